"""Finds game files in folders and archives, and streams them without unpacking to disk."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from kosumi.data.errors import KosumiError, Skip, UnreadableError

MAX_FILE_BYTES = 64 << 20
MAX_ARCHIVE_DEPTH = 2
#: Past MAX_FILE_BYTES, an archive may unpack to this many times its own size.
MAX_EXPANSION = 200

_GAME_SUFFIXES = (".sgf", ".sgfs", ".mgt", ".gib", ".ngf", ".ugf", ".ugi")
_TAR_SUFFIXES = (".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_FOREIGN_ARCHIVES = (".7z", ".rar", ".zst")
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_READ_ERRORS = (
    *(OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error),
    *(RuntimeError, ValueError),  # zipfile's words for a password and for damaged names
)


@dataclass(frozen=True)
class SourceFile:
    name: str
    content: bytes


class _ExpansionError(Exception):
    """Ends the outermost archive, however deep inside it the limit was reached."""


def files_under(path: Path) -> list[Path]:
    """The file itself whatever its name, or a folder's game files and archives in order."""
    if not path.exists():
        raise KosumiError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    seen: set[Path] = set()
    for folder, children, names in os.walk(path, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            children.clear()
            continue
        seen.add(real)
        children.sort()
        found += (Path(folder, name) for name in sorted(names) if _is_wanted(name))
    return found


def walk(
    path: Path, progress: Callable[[int], object] | None = None
) -> Iterator[SourceFile | Skip]:
    """`progress` is told how many more bytes on disk have been read."""
    for file in files_under(path):
        try:
            with file.open("rb") as stream:
                size, reported = file.stat().st_size, 0
                unpacker = _Unpacker(max(MAX_FILE_BYTES, MAX_EXPANSION * size))
                for item in unpacker.unpack(str(file), stream, size, depth=0):
                    yield item
                    if progress and stream.seekable():
                        progress(max(0, stream.tell() - reported))
                        reported = max(reported, stream.tell())
                if progress:
                    progress(max(0, size - reported))
        except OSError as error:
            yield Skip(str(file), "unreadable file", error.strerror or "")
        except _ExpansionError:
            yield Skip(str(file), "too large", f"it unpacks to over {MAX_EXPANSION} times its size")


def _is_wanted(name: str) -> bool:
    path = PurePosixPath(name.lower())
    if path.suffix in _DECOMPRESSORS:
        path = path.with_suffix("")
    # macOS adds a "._" file of its own beside each real one.
    wanted = (*_GAME_SUFFIXES, *_TAR_SUFFIXES, *_FOREIGN_ARCHIVES, ".zip")
    return path.name.endswith(wanted) and not path.name.startswith("._")


class _Unpacker:
    def __init__(self, allowance: int) -> None:
        self._allowance = allowance

    def unpack(
        self, name: str, stream: IO[bytes], size: int, depth: int
    ) -> Iterator[SourceFile | Skip]:
        lower = name.lower()
        suffix = PurePosixPath(lower).suffix
        try:
            if lower.endswith((*_TAR_SUFFIXES, ".zip")):
                if depth >= MAX_ARCHIVE_DEPTH:
                    raise UnreadableError("too large", f"archives may nest {depth} deep")
                members = self._zip(stream, size, depth) if suffix == ".zip" else self._tar(stream)
                for member, member_size, content in members:
                    yield from self.unpack(f"{name}/{member}", content, member_size, depth + 1)
            elif suffix in _FOREIGN_ARCHIVES:
                raise UnreadableError("unreadable file", f"unpack {suffix} archives first")
            elif suffix in _DECOMPRESSORS:
                unpacked = self._read(_DECOMPRESSORS[suffix](stream), 0)
                self._spend(len(unpacked))
                yield SourceFile(name, unpacked)
            else:
                yield SourceFile(name, self._read(stream, size))
        except UnreadableError as error:
            yield error.at(name)
        except _READ_ERRORS as error:
            yield Skip(name, "unreadable file", " ".join(str(error).split())[:200])

    def _zip(
        self, stream: IO[bytes], size: int, depth: int
    ) -> Iterator[tuple[str, int, IO[bytes]]]:
        with zipfile.ZipFile(io.BytesIO(self._read(stream, size)) if depth else stream) as archive:
            for member in archive.infolist():
                if not member.is_dir() and _is_wanted(member.filename):
                    self._spend(min(member.file_size, MAX_FILE_BYTES))
                    yield member.filename, member.file_size, archive.open(member)

    def _tar(self, stream: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            while member := archive.next():
                # Even a member that we pass over has to be decompressed.
                self._spend(member.size + tarfile.BLOCKSIZE)
                content = (
                    member.isfile() and _is_wanted(member.name) and archive.extractfile(member)
                )
                if content:
                    yield member.name, member.size, content
                # Otherwise tarfile remembers every member, and memory grows with the archive.
                vars(archive)["members"].clear()

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise _ExpansionError

    @staticmethod
    def _read(stream: IO[bytes], size: int) -> bytes:
        if size <= MAX_FILE_BYTES:
            content = stream.read(size + 1 if size else MAX_FILE_BYTES + 1)
            if len(content) <= MAX_FILE_BYTES:
                return content
        raise UnreadableError("too large", f"a file may have {MAX_FILE_BYTES >> 20} MB; split it")
