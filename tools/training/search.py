"""The loop that keeps improving: self-play with search, and training on it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kosumi.data import dataset
from kosumi.data.batches import Batch, batch_at, prefetched, targets_of
from kosumi.data.dataset import GameTable
from kosumi.data.errors import KosumiError
from kosumi.data.replay import Draw, Replay, correction_at, worth_learning
from kosumi.nets.architectures import Residual
from kosumi.nets.devices import to_device
from kosumi.nets.model import Model, read_model
from kosumi.nets.torch_network import Network
from kosumi.nets.training import losses
from kosumi.nets.training.export import with_calibration
from kosumi.nets.training.learner import Learner
from kosumi.nets.training.optimisers import Recipe
from kosumi.tools.arena.final_checks import Checks, compare
from kosumi.tools.budget import Budget, Machine
from kosumi.tools.selfplay.driver import Assignment
from kosumi.tools.selfplay.openings import Openings
from kosumi.tools.selfplay.store import HORIZON, fill
from kosumi.tools.selfplay.workers import PlayoutCaps
from kosumi.tools.training.ratings import Ratings
from kosumi.tools.training.run import Run, training_device
from kosumi.tools.training.task import Task


@dataclass(frozen=True)
class SearchTraining:
    sizes: tuple[int, ...]
    #: In each generation, which is a step of the budget.
    games: int = 256
    visits: int = 32
    #: The share of the moves that get all the visits, and are learnt from.
    full_share: float = 0.4
    #: Generations whose games are trained on. 0 lets it grow with the run.
    window: int = 0
    #: How often each position is drawn, on average, while it is in the window.
    reuse: float = 2
    batch: int = 256
    #: The exponent of prioritized replay, on the value's error.
    priority: float = 0
    #: 0 promotes every generation unseen.
    gate_games: int = 0
    human_share: float = 0.1
    rate: float | None = None
    seed: int = 0

    @property
    def fast_visits(self) -> int:
        return max(3, self.visits // 4)

    def window_at(self, generation: int) -> int:
        """Early games are soon outgrown, and later a network needs many not to learn by heart."""
        return self.window or max(8, round(1.5 * generation**0.75))


def train(
    job: SearchTraining,
    start: Model | Residual,
    human_data: Sequence[Path],
    folder: Path,
    budget: Budget,
    checks: Checks,
    machine: Machine,
) -> dict[str, Any]:
    """`start` may be only an architecture, to begin from random weights."""
    torch.manual_seed(job.seed)
    is_fresh = isinstance(start, Residual)
    origin = Model((Network(start).weights(),)) if isinstance(start, Residual) else start
    policy = origin.network_for("logits", "lead")
    knows_territory = not is_fresh and "ownership" in policy.outputs
    first = replace(policy, untrained=())
    # After `train reinforce` the policy's own value is stale. Until it has been trained, the
    # other network goes on giving it.
    valuer = origin.network_for("value", "lead") if origin.has_value else policy
    unimproved = Model((first,) if valuer is policy else (valuer, policy))
    if not isinstance(first.architecture, Residual):
        raise KosumiError("search training needs a residual network; distil one with --teacher")
    human = dataset.load(human_data, "train") if human_data else None
    if human:
        human = human.select(human.headers["size"] <= max(job.sizes))

    with training_device(machine, alone=True) as device:
        # A critic marks a finished network, whose value large steps or moving norms would wreck.
        is_finished = "uncertainty" in first.outputs
        recipe = Recipe("fast", job.rate or (2e-3 if is_fresh else 5e-5 if is_finished else 1e-3))
        learner = Learner(
            Network.of(first), recipe, device, average_over=100, freeze_norms=is_finished
        )
        settings = {
            "stage": "search",
            "from": origin.identity(),
            "human": bool(human),
            **asdict(job),
        }
        writes = "champions/*", "games/*"
        task = Task(settings, budget, origin, {"--human": human_data}, checks, writes)

        def ready(model: Model) -> Model:
            return replace(
                with_calibration(model, device, job.sizes),
                linear=origin.linear,
            )

        def trained() -> Model:
            return Model((learner.weights(),), origin.linear)

        with Run(folder, task, machine, learner) as run:
            if run.result:
                return run.result
            original = ready(unimproved)
            champion = ready(_champion_of(run) or original)
            ratings = Ratings(run, original, job.sizes, job.visits, checks, machine)
            replay, window = Replay(job.priority), job.window_at(run.steps + 1)
            for earlier in range(max(1, run.steps - window + 2), run.steps + 1):
                if _games_folder(folder, earlier).exists():
                    replay.add(dataset.load([_games_folder(folder, earlier)]), window * job.games)
            for progress in run:
                generation, started = run.steps, time.process_time()
                # The searches of a network that knows nothing are worth less than the results.
                horizon = HORIZON if knows_territory else max(HORIZON, 4 / generation)
                _play(job, run, champion, human, horizon, machine)
                played = time.process_time()
                row = _learn(job, run, replay, human, progress)
                challenger = ready(trained())
                learnt = time.process_time()
                if job.gate_games:
                    terms = job.sizes, job.gate_games, job.fast_visits, machine
                    gate = compare(challenger, champion, *terms, seed=generation)
                    row["gate_win_rate"] = gate["win_rate"]
                if row.get("gate_win_rate", 1) >= 0.5:
                    champion, run.state["champion"] = challenger, generation
                    champion.save(_champion_path(run))
                row |= {"play_seconds": played - started, "learn_seconds": learnt - played}
                row["core_hours"] = _core_hours(run) + (time.process_time() - started) / 3600
                run.log(row | ratings.when_due(champion))
                run.save(champion, trained())

            kept, result = run.better_of(champion, original, job.sizes, job.visits)
            ratings.record_final(result)
            if run.start_state:
                result |= {"start_generation": run.start_state.get("champion")}
            totals = {"games": run.steps * job.games, "core_hours": _core_hours(run)}
            return run.finish(kept, totals | result, trained())


def _core_hours(run: Run) -> float:
    """Of this process, on the work that improves the network; ratings are left out."""
    return run.history[-1].get("core_hours", 0) if run.history else 0


def _play(
    job: SearchTraining,
    run: Run,
    champion: Model,
    human: GameTable | None,
    horizon: float,
    machine: Machine,
) -> None:
    before = _games_folder(run.folder, run.steps - 1)

    def assigner(held: int) -> Callable[[], Assignment]:
        openings = Openings(job.sizes, human, job.seed, run.steps, held)
        return (openings.forking(dataset.load([before])) if before.exists() else openings).search

    caps = PlayoutCaps(job.visits, job.fast_visits, job.full_share)
    folder, seed = _games_folder(run.folder, run.steps), job.seed + run.steps * job.games
    fill(folder, job.games, [champion], assigner, caps, machine, seed, horizon)


def _champion_path(run: Run) -> Path:
    return run.folder / "champions" / f"{run.state['champion']:04}.safetensors"


def _champion_of(run: Run) -> Model | None:
    """None while the start is unbeaten."""
    # The number is in the run's state, so a promotion and its record cannot come apart.
    if not run.state.setdefault("champion", run.steps):
        return None
    path = _champion_path(run)
    if path.exists():
        return run.model or read_model(path)
    (champion := run.model or Model((run.learner.weights(),))).save(path)
    return champion


def _games_folder(folder: Path, generation: int) -> Path:
    return folder / "games" / f"{generation:04}"


def _learn(
    job: SearchTraining, run: Run, replay: Replay, human: GameTable | None, progress: float
) -> dict[str, float]:
    generation, learner = run.steps, run.learner
    newest = dataset.load([_games_folder(run.folder, generation)])
    replay.add(newest, job.window_at(generation) * job.games)
    table, human_share = replay.table, job.human_share if human else 0
    human_targets = np.empty(0, np.int64)
    if human and human_share:
        mixed = _some_of(human, len(table), job.seed, generation)
        human_targets = len(table.actions) + targets_of(mixed).astype(np.int64)
        table = GameTable.join([table, mixed])
    sizes = table.headers["size"]

    def draw(step: int) -> tuple[Draw, Batch]:
        random = np.random.default_rng([job.seed, generation, step])
        others = random.choice(human_targets, random.binomial(job.batch, human_share))
        drawn = replay.draw(job.batch - len(others), correction_at(progress), random)
        symmetries = random.integers(8, size=job.batch, dtype=np.uint8)
        batch = batch_at(table, np.append(drawn.positions, others), symmetries, int(sizes.max()))
        return drawn, batch

    batches = prefetched(draw, 0, run.loader_threads)
    for _ in range(max(1, round(job.reuse * int(worth_learning(newest).sum()) / job.batch))):
        drawn, batch = next(batches)
        own = len(drawn.positions)
        labels = losses.Labels.of(batch, learner.device)
        weights = np.pad(drawn.weights, (0, job.batch - own), constant_values=1)
        heads = learner.forward(labels.words, bool(sizes.min() < sizes.max()))
        found = losses.from_labels(
            heads, labels, imitate=human_share > 0, weights=to_device(weights, learner.device)
        )
        learner.descend(found, progress)
        if job.priority:
            errors = losses.win_logit(heads, labels.komi).detach().sigmoid() - labels.search_winrate
            replay.report(drawn.positions, 2 * errors[:own].cpu().numpy())
    return learner.take_means()


def _some_of(human: GameTable, games: int, *key: int) -> GameTable:
    """About this many, which spares copying the whole archive each time."""
    chances = np.random.default_rng(key).random(len(human))
    return human.select(chances <= max(chances.min(), games / len(human)))
