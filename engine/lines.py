"""Lines from a client, however long or ill-formed."""

from collections.abc import Iterator
from typing import BinaryIO

MAX_LINE_BYTES = 1 << 20


def read_lines(stream: BinaryIO) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it was too long and has been cut."""
    while start := stream.readline(MAX_LINE_BYTES):
        piece, too_long = start, False
        while len(piece) == MAX_LINE_BYTES and not piece.endswith(b"\n"):
            piece, too_long = stream.readline(MAX_LINE_BYTES), True
        yield start.decode("utf-8-sig", "replace"), too_long
