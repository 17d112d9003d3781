"""The clock commands of GTP, KGS and KataGo."""

import math

from kosumi.data.coordinates import parse_colour
from kosumi.data.errors import KosumiError
from kosumi.engine.clock import Clock, TimeControl
from kosumi.engine.gtp.session import Session, command, integer, number

_SYSTEMS = ("none", "absolute", "byoyomi", "canadian", "fischer", "fischer-capped")


def _seconds(text: str) -> float:
    if (seconds := number(text)) < 0:
        raise KosumiError("syntax error: a time cannot be negative")
    return seconds


def _cap(text: str) -> float:
    return number(text) if number(text) >= 0 else math.inf


@command("time_settings")
def time_settings(session: Session, main: str, period: str, stones: str) -> None:
    unlimited = _seconds(period) > 0 and integer(stones) == 0 and _seconds(main) >= 0
    named_time_settings(session, *(["none"] if unlimited else ["canadian", main, period, stones]))


@command("kgs-time_settings", "kata-time_settings")
def named_time_settings(session: Session, system: str, *words: str) -> None:
    control: TimeControl | None
    match system.lower(), *words:
        case ("none",):
            control = None
        case "absolute", main:
            control = TimeControl(_seconds(main))
        case "byoyomi" | "canadian", main, period, count if (
            min(_seconds(period), integer(count)) <= 0
        ):
            control = TimeControl(_seconds(main))
        case "byoyomi", main, period, periods:
            control = TimeControl(_seconds(main), _seconds(period), 1, integer(periods))
        case "canadian", main, period, stones:
            control = TimeControl(_seconds(main), _seconds(period), integer(stones), 1)
        case "fischer", main, increment:
            control = TimeControl(_seconds(main), increment=_seconds(increment))
        case "fischer-capped", main, increment, main_cap, move_cap:
            control = TimeControl(
                _seconds(main),
                increment=_seconds(increment),
                main_cap=_cap(main_cap),
                move_cap=_cap(move_cap),
            )
        case _:
            raise KosumiError(f"syntax error: give one of {', '.join(_SYSTEMS)}, and its times")
    # Some clients send the settings again before every move, which must not wind the clock back.
    if control != (session.player.clock and session.player.clock.control):
        session.player.clock = Clock(control) if control and control != TimeControl(0) else None


@command("kata-list_time_settings")
def list_time_settings(session: Session) -> str:
    return " ".join(_SYSTEMS)


@command("time_left")
def time_left(session: Session, colour: str, seconds: str, count: str) -> None:
    player, left, stones = parse_colour(colour), max(0.0, number(seconds)), integer(count)
    if session.player.clock is None:
        control = TimeControl(0, left, stones, 1) if stones > 0 else TimeControl(left)
        session.player.clock = Clock(control) if left else None
    if session.player.clock:
        session.player.clock.report(player, left, stones)
