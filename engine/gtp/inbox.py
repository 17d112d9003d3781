"""Reads a client's lines on a thread of their own, so that a search can see them coming."""

import queue
import re
import threading
import time
from dataclasses import dataclass
from typing import BinaryIO

from kosumi.engine.lines import read_lines

# A script sends its `quit` along with everything else; a client that leaves sends it later.
_SCRIPT_SECONDS = 0.05


@dataclass(frozen=True)
class Line:
    text: str
    arrived: float
    too_long: bool = False


class Inbox:
    def __init__(self, stream: BinaryIO) -> None:
        self._lines: queue.SimpleQueue[Line | None] = queue.SimpleQueue()
        self._interrupted = self._closed = -1.0
        threading.Thread(target=self._read, args=(stream,), daemon=True).start()

    def _read(self, stream: BinaryIO) -> None:
        try:
            for text, too_long in read_lines(stream):
                line = Line(text, time.monotonic(), too_long)
                if re.fullmatch(r"\s*#\s*interrupt\s*", line.text):
                    self._interrupted = line.arrived
                elif re.fullmatch(r"\s*(\d+\s+)?quit\s*", line.text, re.IGNORECASE):
                    self._closed = max(self._closed, line.arrived)
                self._lines.put(line)
        finally:
            self._closed = time.monotonic()
            self._lines.put(None)

    def next(self) -> Line | None:
        """Waits for a line. None is the end of input."""
        return self._lines.get()

    def has_more(self) -> bool:
        return not self._lines.empty()

    def wants_answer_now(self, line: Line) -> bool:
        """Whether the client has interrupted this line's command, or has left since sending it."""
        return self._interrupted >= line.arrived or self._closed > line.arrived + _SCRIPT_SECONDS
