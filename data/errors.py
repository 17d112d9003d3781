"""What can go wrong through no fault of the program."""

from dataclasses import dataclass


class KosumiError(ValueError):
    """A mistake that the user can mend. The message is one line that names the cause."""


class UnreadableError(KosumiError):
    """A file or a game that cannot be used. `reason` is a short phrase to count it under."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
        self.detail = detail

    def at(self, source: str) -> "Skip":
        return Skip(source, self.reason, self.detail)


@dataclass(frozen=True)
class Skip:
    """A file or a game that was passed over."""

    source: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.reason, self.detail) if part)
