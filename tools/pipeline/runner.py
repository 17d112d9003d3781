"""Runs the stages in turn, and again where what they were built on has changed."""

import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from kosumi.data.errors import KosumiError
from kosumi.data.files import read_json
from kosumi.data.folder import SETTINGS, Folder, file_digest, shard_digests, short_digest
from kosumi.data.sources import files_under
from kosumi.nets.model import FILE_NAME, Model, load_model, read_model
from kosumi.tools.budget import Machine
from kosumi.tools.pipeline.plan import Plan
from kosumi.tools.pipeline.report import training_report
from kosumi.tools.pipeline.stages import ARRIVED, Stage, is_data_set, stages_of
from kosumi.tools.training.provenance import model_digest, opponent_digest, without_paths
from kosumi.tools.training.snapshots import snapshot_of, snapshots_in, upgraded

Result = dict[str, Any]
Prepare = Callable[[list[str]], Callable[[], Result]]

_RESULTS, _REPORT, _STAGES = "results.json", "report.html", "stages.json"
_FILES = FILE_NAME, _RESULTS, _REPORT, _STAGES, f"priors/{FILE_NAME}", f"{ARRIVED}/{FILE_NAME}"
_MATCHES = "priors", "match"
#: Any other stage soon finds by itself that it has nothing to do.
_SKIPPED_WHEN_DONE = "ingest", "rollout", *_MATCHES
#: With any other options than a number of games, these begin again. The rest refuse by name.
_BOUND_TO_OPTIONS = "ingest", *_MATCHES


def run_pipeline(
    plan: Plan,
    games: Sequence[Path],
    start: str | None,
    folder: Path,
    machine: Machine,
    prepare: Prepare,
) -> Result:
    """`prepare` checks a command's words, and returns the call that runs it."""
    stages = list(stages_of(plan, games, start, folder, machine))
    # A mistake in the last stage's options should not wait hours to be found.
    for stage in stages:
        if stage.name != "export":
            prepare(stage.words)
    _refuse_a_misplaced_model(folder, plan)
    arrival, base = _Pipeline(folder, plan).arrival(stages, start)
    origin = _model_at(start) if arrival else start and load_model(start)
    is_own = start and any(Path(start).resolve().is_relative_to(folder / name) for name in plan)
    settings = {
        "stage": "pipeline",
        "--games": _games_digest(games, folder),
        "--from": model_digest(origin) if origin and not is_own else None,
    }
    out = Folder(folder, settings, writes=_FILES, formerly=("plan", "from", "games"))
    # Version 1 kept its plan in the settings, which are about to be rewritten.
    former = read_json(folder / SETTINGS).get("plan", {}) if (folder / SETTINGS).exists() else {}
    with out:
        out.check(*_FILES)
        if base:
            out.save(f"{ARRIVED}/{FILE_NAME}", _as_start(base).save)
        stages = list(stages_of(plan, games, start, folder, machine, arrival))
        results = _Pipeline(folder, plan).run(stages, arrival, former, out, prepare)
        out.write(_REPORT, training_report(folder, results))
    return {
        "model": str(folder / FILE_NAME),
        "report": str(folder / _REPORT),
        "match": results.get("match"),
    }


class _Pipeline:
    def __init__(self, folder: Path, plan: Plan) -> None:
        def read(name: str) -> Any:
            return upgraded(read_json(folder / name)) if (folder / name).exists() else {}

        self._folder, self._plan = folder, plan
        self._results: dict[str, Result] = read(_RESULTS)
        #: For each stage that has begun, digests of its `inputs` and of what it has `done`.
        self._records: dict[str, Result] = read(_STAGES)

    def arrival(self, stages: list[Stage], start: str | None) -> tuple[str | None, Model | None]:
        """The stage that was moved here alone, and if it is new here, the model to build on."""
        for before, stage in reversed([*pairwise(stages)]):
            if self._records.get(stage.name, {}).get("arrived"):
                return stage.name, None
            is_from_here = stage.name in self._records or before.name in self._results
            if is_from_here or not stage.trains_a_network or not stage.start:
                continue
            found = [s for s in snapshots_in(self._folder / stage.name) if s.model and s.settings]
            if not found:
                continue
            settings, given = found[-1].settings or {}, _model_at(stage.start)
            if given and given.identity() == settings["from"]:
                return stage.name, given
            own = given and snapshot_of(given)
            if given and stage.start == start and not (own and own.settings == settings):
                raise KosumiError(f"{self._folder / stage.name} holds a run with another --from")
            return stage.name, found[-1].model
        return None, None

    def run(
        self, stages: list[Stage], arrival: str | None, former: Plan, out: Folder, prepare: Prepare
    ) -> dict[str, Result]:
        for stage in stages:
            if stage.name in self._results and stage.name not in self._records:
                self._records[stage.name] = self._record_of(stage, former.get(stage.name, {}))
        if arrival:
            self._records.setdefault(arrival, {})["arrived"] = True
        self._refuse_lost_work(stages)
        for number, stage in enumerate(stages, 1):
            name, options = stage.name, self._plan.get(stage.name, {})
            wanted = self._record_of(stage, options)
            record = self._records.setdefault(name, {})
            if name in _SKIPPED_WHEN_DONE and name in self._results and record == wanted:
                continue
            print(f"[{number}/{len(stages)}] {name}", file=sys.stderr, flush=True)
            # Version 1's matches name their players in another way.
            held = record.get("inputs", "unknown" if name in _MATCHES else wanted["inputs"])
            if held != wanted["inputs"]:
                self._set_aside(name, str(held), wanted["inputs"])
                record.pop("done", None)
            record["inputs"] = wanted["inputs"]
            self._save(out)
            result = self._result_of(stage, stages, out, prepare)
            if result.get("new_games") != 0 or name not in self._results:
                self._results[name] = result
            record["done"] = self._record_of(stage, options)["done"]
            self._save(out)
        return {stage.name: self._results[stage.name] for stage in stages}

    def _save(self, out: Folder) -> None:
        out.write_json(_STAGES, self._records)
        out.write_json(_RESULTS, self._results)

    def _record_of(self, stage: Stage, options: Result) -> Result:
        options = options | {"opponent": opponent_digest(options.get("opponent"))}
        bound = options | {"games": None} if stage.name in _BOUND_TO_OPTIONS else {}
        return {
            "inputs": short_digest([*map(_content, stage.inputs), bound]),
            "done": short_digest([_content(self._folder / stage.name), options]),
        }

    def _refuse_lost_work(self, stages: list[Stage]) -> None:
        """Training and self-play seldom repeat exactly, so all that follows would be redone."""
        for index, stage in enumerate(stages):
            path = self._folder / stage.name
            is_made_by_chance = stage.trains_a_network or stage.words[0] == "selfplay"
            later = [
                other.name
                for other in stages[index + 1 :]
                if other.trains_a_network
                and "inputs" in self._records.get(other.name, {})
                and (self._folder / other.name).exists()
            ]
            is_done = is_made_by_chance and "done" in self._records.get(stage.name, {})
            holds = snapshots_in(path) if stage.trains_a_network else shard_digests([path])
            if is_done and later and not holds:
                raise KosumiError(
                    f"the work in {path} is gone; put it back, or move away the stages that were "
                    f"built on it ({', '.join(later)})"
                )

    def _set_aside(self, name: str, held: str, wanted: str) -> None:
        """Nothing is deleted, and work comes back if its inputs do."""
        path, shelf = self._folder / name, self._folder / "superseded"
        if path.exists():
            print(f"its inputs have changed; the old work is in {shelf}", file=sys.stderr)
            shelf.mkdir(exist_ok=True)
            path.rename(shelf / f"{name}-{held}")
        if (earlier := shelf / f"{name}-{wanted}").exists():
            earlier.rename(path)
        self._results.pop(name, None)

    def _result_of(
        self, stage: Stage, stages: list[Stage], out: Folder, prepare: Prepare
    ) -> Result:
        if stage.name == "export":
            return _export(stage.words[0], stages, out)
        # A search that was moved here when it had finished has no games here.
        absent = {str(path) for path in stage.inputs if path.name == "games" and not path.exists()}
        if absent and len(stage.inputs) == 2:  # those games, and the model
            raise KosumiError(f"the critic learns from {absent.pop()}; copy that here too")
        result = prepare([word for word in stage.words if word not in absent])()
        if not stage.rivals:
            return result
        is_won = result["interval"][0] > 0.5
        winner = load_model(stage.rivals[0 if is_won else 1])
        out.save(f"{stage.name}/{FILE_NAME}", _as_start(winner).save)
        return result | {"kept": "policy gradient" if is_won else "supervised"}


def _as_start(model: Model) -> Model:
    """A copy for later stages to build on, which no longer stands for a finished run."""
    made = {key: value for key, value in model.provenance.items() if key != "result"}
    return replace(model, provenance=without_paths(made))


def _model_at(name: str | None) -> Model | None:
    with suppress(KosumiError):
        return load_model(name) if name else None
    return None


def _content(path: Path) -> object:
    """Of a model or a data set, or of the game records in a folder."""
    if path.suffix == ".safetensors" or (path / FILE_NAME).exists():
        return path.exists() and model_digest(read_model(path))
    return shard_digests([path]) or sorted(map(file_digest, path.glob("*.sgf")))


def _games_digest(games: Sequence[Path], folder: Path) -> str:
    def is_ours(file: Path, path: Path) -> bool:
        return file.resolve().is_relative_to(folder) and folder.is_relative_to(path.resolve())

    if is_data_set(games):
        return short_digest(shard_digests(games))
    files = [file for path in games for file in files_under(path) if not is_ours(file, path)]
    if games and not files:
        raise KosumiError(f"there are no SGF files or archives in {games[0]}")
    # Ingest reports those that cannot be read.
    digests = []
    for file in files:
        with suppress(OSError):
            digests.append(file_digest(file))
    return short_digest(sorted(digests))


def _refuse_a_misplaced_model(folder: Path, plan: Plan) -> None:
    for found in snapshots_in(folder):
        if found.settings and (stage := found.settings["stage"]) in plan:
            raise KosumiError(
                f"{folder / found.name} is not from this run's export; to carry on its {stage} "
                f"stage, put it in {folder / stage}"
            )


def _export(latest: str, stages: Sequence[Stage], out: Folder) -> Result:
    model = load_model(latest)
    commands = [
        "kosumi " + shlex.join(_portable(stage.words, out.path))
        for stage in stages
        if stage.name not in ("export", *_MATCHES)
    ]
    has_rollout = any(stage.name == "rollout" for stage in stages)
    linear = load_model(out.path / "rollout").linear if has_rollout else model.linear
    out.save(FILE_NAME, Model(model.networks, linear, {"commands": commands}).save)
    return {"model": str(out.path / FILE_NAME), "commands": commands}


def _portable(words: list[str], folder: Path) -> list[str]:
    """Paths are from the run's folder, and nothing tells of what lies outside it."""
    return [
        Path(word).relative_to(folder).as_posix()
        if Path(word).is_relative_to(folder)
        else without_paths("ADDRESS" if before == "--ray" else word)
        for before, word in zip(["", *words], words, strict=False)
    ]
