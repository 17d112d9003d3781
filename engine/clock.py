"""Time control: both players' clocks, and how much of one to spend on a move."""

from dataclasses import dataclass, replace

from kosumi.data.coordinates import Colour

#: Server clocks may run for days, and nobody wants to wait that long.
LONGEST_MOVE = 60.0
_EXTENSION = 2


@dataclass(frozen=True)
class TimeControl:
    """Main time, and then `periods` periods in each of which `stones` moves are due.

    Absolute time has no periods, Canadian time one, and byo-yomi several of one stone each.
    """

    main: float
    period: float = 0
    stones: int = 1
    periods: int = 0
    #: Fischer's, after each move.
    increment: float = 0
    main_cap: float = float("inf")
    move_cap: float = float("inf")


@dataclass(frozen=True)
class Allowance:
    #: What a move should take, and what it may take when the search is in doubt.
    usual: float
    most: float


@dataclass(frozen=True)
class _Reading:
    main: float
    period: float
    stones: int
    periods: int


class Clock:
    """Runs by itself; a client that reports the time corrects it."""

    def __init__(self, control: TimeControl) -> None:
        self.control = control
        self.restart()

    def restart(self) -> None:
        control = self.control
        start = _Reading(control.main, control.period, control.stones, control.periods)
        self._readings: dict[Colour, _Reading] = {"b": start, "w": start}

    def report(self, colour: Colour, seconds: float, count: int) -> None:
        """GTP's time_left. `count` is 0 in main time, and later the stones or periods left."""
        control, seconds = self.control, max(0.0, seconds)
        if count <= 0 or not control.periods:
            reading = _Reading(seconds, control.period, control.stones, control.periods)
        elif control.stones == 1 and seconds > control.period:
            # Fischer time, which the client passes off as Canadian.
            reading = _Reading(seconds - control.period, control.period, 1, count)
        elif control.stones == 1:
            reading = _Reading(0, seconds, 1, count)
        else:
            reading = _Reading(0, seconds, count, 1)
        self._readings[colour] = reading

    def spend(self, colour: Colour, seconds: float) -> None:
        control, now = self.control, self._readings[colour]
        if seconds <= now.main or not now.periods:
            main = min(max(0.0, now.main - seconds) + control.increment, control.main_cap)
            self._readings[colour] = replace(now, main=main)
        elif now.stones > 1:
            period = max(0.0, now.period - (seconds - now.main))
            self._readings[colour] = _Reading(0, period, now.stones - 1, now.periods)
        else:
            self._readings[colour] = _Reading(0, control.period, control.stones, now.periods)

    def allowance(self, colour: Colour, empty_points: int, area: int, lag: float) -> Allowance:
        control, now = self.control, self._readings[colour]
        # About a third of the board is still empty when a game ends.
        likely_moves = max((empty_points - area / 3) / 2, area / 12, 8)
        if now.periods:
            steady = 0.9 * now.period / now.stones - lag
            usual = now.main / likely_moves + 0.8 * steady
            safe = now.main / 4 + steady
        else:
            # An opponent who never resigns can make us play on nearly every empty point.
            reserve = max(0, lag - control.increment) * (empty_points + area / 4)
            # A game too short for the whole reserve can only be a local one, with little real lag.
            is_local = control.main < lag * area
            spare = max(now.main - reserve, is_local * now.main / 4)
            usual = spare / (1.3 * likely_moves) + 0.8 * max(0, control.increment - lag)
            safe = now.main / 3 - lag
        most = max(0.0, min(_EXTENSION * usual, safe, control.move_cap - lag, LONGEST_MOVE))
        return Allowance(max(0.0, min(usual, most)), most)
