"""What a training run is bound to, and how much of that may change as it carries on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kosumi.data.errors import KosumiError
from kosumi.data.folder import shard_digests, short_digest
from kosumi.nets.model import Model, Weights
from kosumi.tools.arena.final_checks import Checks
from kosumi.tools.budget import Budget
from kosumi.tools.training.provenance import opponent_digest
from kosumi.tools.training.snapshots import Snapshot, snapshot_of

State = dict[str, Any]


@dataclass(frozen=True)
class Task:
    settings: dict[str, Any]
    budget: Budget
    start: Model | None = None
    #: Data sets, by the name that the user knows them by.
    data: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    checks: Checks | None = None
    #: Glob patterns for the files that only this kind of run makes.
    writes: tuple[str, ...] = ()
    #: Which of a saved model's networks is the learner's.
    trainee: Callable[[Model], Weights] = lambda model: model.networks[-1]

    def is_spent(self, state: State) -> bool:
        return self.budget.progress(state["steps"], state["seconds"]) >= 1

    def final_matches(self) -> dict[str, Any] | None:
        """As the state records them."""
        if not (checks := self.checks):
            return None
        outside = {"opponent": opponent_digest(checks.opponent), "its_games": checks.opponent_games}
        return {"games": checks.games} | (outside if checks.opponent else {})

    def stand_in(self, latest: Snapshot) -> Snapshot | None:
        """A run that was moved without its start may be given one of its own models instead."""
        own = snapshot_of(self.start) if self.start else None
        if not (self.start and own and own.settings and own.settings == latest.settings):
            return None
        # Otherwise a finished run that was given as its own start would pass for a new one.
        is_no_further = latest.steps <= own.steps
        is_old_work = "result" in own.state and self.is_spent(latest.state) and is_no_further
        return None if is_old_work or self.start.identity() == own.settings["from"] else own

    def bind_budget(self, folder: Path, state: State, model: Snapshot | None) -> None:
        # Version 1 has it only in the model.
        held = state.get("budget") or (model and model.state["budget"])
        if not (self.is_spent(state) and "result" in state and held):
            state["budget"] = vars(self.budget)
        elif not self.budget.covers(Budget(**held)):
            raise KosumiError(
                f"{folder} holds a run that finished on a larger budget; "
                "give at least that, or choose another --out"
            )

    def bind_data(self, folder: Path, state: State, *, is_moved: bool) -> bool:
        """Steps that are still to come may use other shards of a data set. Finished work may not.

        After a move the shards may have nothing in common with those used before. Returns whether
        they differ from the last steps'.
        """
        given = {name: set(shard_digests(paths)) for name, paths in self.data.items()}
        held = {name: set(state.get("data", given).get(name, ())) for name in given}
        digest = short_digest({name: sorted(shards) for name, shards in given.items()})
        differs: bool = state.setdefault("last_data", digest) != digest
        for name, shards in given.items() if differs else ():
            if self.is_spent(state):
                is_allowed = is_moved and shards <= held[name]
            else:
                is_allowed = is_moved or bool(shards & held[name])
            if not is_allowed and shards != held[name]:
                raise KosumiError(
                    f"{folder} holds a run on other games ({name}); "
                    "give it the same ones, or choose another --out"
                )
        state["data"] = {name: sorted(held[name] | given[name]) for name in given}
        if not self.is_spent(state):
            state["last_data"] = digest
        return differs
