"""The rule sets, as far as they differ in play and in the count."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kosumi._core.native import KoRule
from kosumi.data.errors import KosumiError


@dataclass(frozen=True)
class Rules:
    name: str
    ko: KoRule
    #: Territory and prisoners are counted, not area.
    territory: bool = False
    #: Of more than one stone.
    suicide: bool = False
    #: White gets a point for each handicap stone past this many; None for no such points.
    free_handicap_stones: int | None = None
    #: Nothing is taken off as dead.
    capture_all: bool = False

    def handicap_bonus(self, stones: int) -> int:
        free = self.free_handicap_stones
        return 0 if free is None else max(0, stones - free)


RULES = {
    rules.name: rules
    for rules in (
        Rules("chinese", KoRule.POSITIONAL, free_handicap_stones=0),
        Rules("japanese", KoRule.SIMPLE, territory=True),
        Rules("korean", KoRule.SIMPLE, territory=True),
        Rules("aga", KoRule.SITUATIONAL, free_handicap_stones=1),
        Rules("new-zealand", KoRule.SITUATIONAL, suicide=True),
        Rules("tromp-taylor", KoRule.POSITIONAL, suicide=True, capture_all=True),
    )
}
_SPELLINGS = {re.sub("-", "", name): name for name in RULES} | {
    **dict.fromkeys(("cn", "chineseogs", "chinesekgs", "中国"), "chinese"),
    **dict.fromkeys(("jp", "jpn", "japan", "日本"), "japanese"),
    **dict.fromkeys(("ko", "kr", "한국"), "korean"),
    **dict.fromkeys(("bga", "french"), "aga"),
    "nz": "new-zealand",
    "tt": "tromp-taylor",
}


def find_rules(text: str | None) -> Rules | None:
    """For the free text of a game record."""
    return RULES.get(_SPELLINGS.get(re.sub(r"[\W_]|rules?$", "", (text or "").lower()), ""))


def _nearest(parts: dict[str, Any]) -> Rules:
    if parts.get("scoring") == "TERRITORY":
        return RULES["japanese"]
    if parts.get("suicide"):
        return RULES["tromp-taylor" if parts.get("ko") == "POSITIONAL" else "new-zealand"]
    return RULES["aga" if parts.get("ko") == "SITUATIONAL" else "chinese"]


def rules_named(name: str) -> Rules:
    """It may also be a JSON object in KataGo's terms."""
    if name.startswith("{"):
        with suppress(ValueError, RecursionError):
            return _nearest(json.loads(name))
    elif rules := find_rules(name):
        return rules
    raise KosumiError(f"{name!r:.40} is not a rule set; choose from {', '.join(RULES)}")
