"""Commands for the rules and the engine's settings."""

import json
from dataclasses import asdict

from kosumi.data.errors import KosumiError
from kosumi.engine.gtp.session import Session, command
from kosumi.engine.settings import LEVELS

_KATAGO_NAMES = {
    "maxVisits": "visits",
    "maxPlayouts": "visits",
    "maxTime": "seconds",
    "numSearchThreads": "threads",
}


@command("kgs-rules", "kata-set-rules")
def set_rules(session: Session, name: str) -> None:
    session.board.rules = name


@command("kata-get-rules")
def get_rules(session: Session) -> str:
    rules = session.board.rule_set
    description = {
        "ko": str(rules.ko).rpartition(".")[2],
        "scoring": "TERRITORY" if rules.territory else "AREA",
        "suicide": rules.suicide,
        "tax": "SEKI" if rules.territory else "NONE",
        "whiteHandicapBonus": {None: "0", 0: "N", 1: "N-1"}[rules.free_handicap_stones],
        "hasButton": False,
        "friendlyPassOk": not rules.capture_all,
    }
    return json.dumps(description, separators=(",", ":"))


@command("kosumi-settings", "kata-set-param")
def settings(session: Session, name: str | None = None, value: str | None = None) -> str:
    """With no arguments, it lists them all in GoGui's format."""
    if name is None:
        kinds = {"level": "list/" + "/".join(LEVELS)}
        return "\n".join(
            f"[bool] {key} {held:d}"
            if isinstance(held, bool)
            else f"[{kinds.get(key, 'string')}] {key} {'auto' if held is None else held}"
            for key, held in asdict(session.engine.settings).items()
            if key != "device"
        )
    if value is None or name == "device":
        raise KosumiError("syntax error: give a setting other than the device, and its value")
    session.engine.configure(
        session.engine.settings.with_text({_KATAGO_NAMES.get(name, name): value})
    )
    return ""


@command("clear_cache")
def clear_cache(session: Session) -> None:
    session.engine.clear()


@command("kgs-game_over", "stop")
def stop(session: Session) -> None:
    """Any line ends analysis and pondering, so there is nothing left to do."""
