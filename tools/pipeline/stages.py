"""The pipeline's stages. Each is an ordinary command, and resumes as it would."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kosumi.data.dataset import shard_paths
from kosumi.data.errors import KosumiError
from kosumi.data.sources import files_under
from kosumi.nets.model import FILE_NAME
from kosumi.tools.budget import Machine
from kosumi.tools.pipeline.plan import Plan, as_words

#: Holds the model that later stages build on, where the earlier ones ran on another machine.
ARRIVED = "arrived"
_LINEAGE = ("policy", "reinforce", "priors", "selfplay", "value", "search", "hindsight", "critic")
#: The stages that always read recorded games, and those that do unless they have `human = false`.
_READERS, _MIXERS = {"rollout", "policy", "selfplay", "hindsight"}, {"search", "critic"}


@dataclass(frozen=True)
class Stage:
    name: str
    words: list[str]
    #: What it reads of the earlier stages' work.
    inputs: tuple[Path, ...] = ()
    #: A match that leaves the first of these as its model if that clearly wins, else the second.
    rivals: tuple[Path | str, ...] = ()

    @property
    def start(self) -> str | None:
        return self.words[self.words.index("--from") + 1] if "--from" in self.words else None

    @property
    def trains_a_network(self) -> bool:
        return self.words[0] == "train" and self.name != "rollout"


def is_data_set(games: Sequence[Path]) -> bool:
    """Games that were ingested elsewhere. A folder that has records too is read for those."""
    return len(games) == 1 and not files_under(games[0]) and bool(shard_paths(games[0]))


def stages_of(
    plan: Plan,
    games: Sequence[Path],
    start: Path | str | None,
    folder: Path,
    machine: Machine,
    arrival: str | None = None,
) -> Iterator[Stage]:
    """As in the paper, the RL policy only makes the value's games, unless it wins with search.

    `arrival` is a stage that was moved here, so that those that led to it need not be run.
    """
    threads = ["--threads", str(machine.threads)]
    hardware = ["--device", machine.device, *threads]
    players = hardware + ["--ray", machine.ray or ""] * (machine.ray is not None)
    data, plan = folder / "ingest", copy.deepcopy(plan)
    is_paper = plan.get("policy", {}).get("arch") == "paper"
    if arrival:
        start = folder / ARRIVED
        for name in _LINEAGE[: _LINEAGE.index("selfplay" if arrival == "value" else arrival)]:
            plan.pop(name, None)

    def stage(name: str, *words: str | Path) -> Stage:
        everything = [*map(str, words), "--out", str(folder / name), *as_words(plan.get(name, {}))]
        inputs = tuple(word for word in words if isinstance(word, Path))
        return Stage(name, everything, inputs)

    def trained(name: str, *words: str | Path) -> Stage:
        return stage(name, "train", name, *words)

    def matched(name: str, first: Path | str, second: Path | str) -> Stage:
        plan[name].setdefault("visits", 32)
        return stage(name, "match", first, second, "--parallel", str(machine.threads))

    mixers = {name for name in plan.keys() & _MIXERS if plan[name].pop("human", True)}
    reads_games = bool(games or mixers or plan.keys() & _READERS)
    needed = {"policy": not start, "ingest": reads_games, "seed-games": reads_games and not games}
    for name in (name for name, is_needed in needed.items() if is_needed and name not in plan):
        remedy = " without --from" if name == "policy" else " here"
        raise KosumiError(f"the {name} stage cannot be skipped{remedy}")
    if needed["seed-games"]:
        yield stage("seed-games", "selfplay", *players)
        yield stage("seed-records", "export", folder / "seed-games")
    records: list[str | Path] = [*map(str, games)] or [folder / "seed-records"]
    if is_data_set(games):
        data = games[0]
    elif reads_games:
        yield stage("ingest", "ingest", *records, *threads)
    if "rollout" in plan:
        yield trained("rollout", data)
    latest: Path | str = start or ""
    if "policy" in plan:
        if start:
            plan["policy"] |= {"blocks": False, "width": False}
        yield trained("policy", data, *["--from", latest] * bool(start), *hardware)
        latest = folder / "policy"
    supervised = finisher = latest
    if "reinforce" in plan:
        yield trained("reinforce", "--from", latest, *players)
        finisher = folder / "reinforce"
        if "priors" in plan:
            rivals = finisher, supervised
            sizes = plan["reinforce"].get("size") or 19
            plan["priors"].setdefault("size", max(sizes) if isinstance(sizes, list) else sizes)
            yield replace(matched("priors", *rivals), rivals=rivals)
            latest = folder / "priors"
    has_critic = "critic" in plan and not is_paper
    own_games: list[Path] = []
    if "selfplay" in plan and ("value" in plan or has_critic):
        model = ["--model", finisher] * (finisher != "shipped")
        yield stage(
            "selfplay", "selfplay", *model, "--opening-model", supervised, "--human", data, *players
        )
        own_games.append(folder / "selfplay")
    if own_games and "value" in plan:
        human = ("--human", data) if plan["selfplay"].get("kind") != "paper" else ()
        yield trained("value", folder / "selfplay", "--from", latest, *human, *hardware)
        latest = folder / "value"
    if "search" in plan and not is_paper:
        human = ("--human", data) if "search" in mixers else ()
        yield trained("search", "--from", latest, *human, *players)
        latest = folder / "search"
        own_games.append(folder / "search" / "games")
    if "hindsight" in plan and not is_paper:
        yield trained("hindsight", data, "--from", latest, *players)
        latest = folder / "hindsight"
    if has_critic:
        if not (studied := [data] * ("critic" in mixers) + own_games):
            raise KosumiError("with human = false, the critic needs the selfplay or search stage")
        yield trained("critic", *studied, "--from", latest, *hardware)
        latest = folder / "critic"
    yield Stage("export", [str(latest)])
    if "match" in plan:
        opponent = plan["match"].pop("opponent", None) or start or supervised
        yield matched("match", folder / FILE_NAME, opponent)
