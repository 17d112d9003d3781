"""The paper's second stage: REINFORCE against a pool of the policy's earlier selves."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kosumi.data.batches import Indices, batch_at, games_of, targets_of
from kosumi.data.coordinates import MOVE_BITS
from kosumi.data.errors import KosumiError
from kosumi.nets.model import Model, Weights, read_model
from kosumi.nets.torch_network import Network
from kosumi.nets.training import losses
from kosumi.nets.training.export import with_calibration
from kosumi.nets.training.learner import Learner
from kosumi.nets.training.optimisers import Recipe
from kosumi.nets.training.teachers import Teacher, teacher_of
from kosumi.tools.arena.final_checks import Checks
from kosumi.tools.budget import Budget, Machine
from kosumi.tools.selfplay.driver import Assignment, Plan, Played, table_of
from kosumi.tools.selfplay.workers import PlayoutCaps, collect_games
from kosumi.tools.training.run import Run, training_device
from kosumi.tools.training.task import Task

_RATE = 2e-4
#: The KL divergence by which a step should move the policy. A rate that suits one network wrecks
#: another in two steps, and a policy that loses every game cannot recover.
_STRIDE = 0.003
_FIRST_RATE_SHARE, _PROBED_POSITIONS = 1 / 16, 256
_POSITIONS_A_STEP = 2048
_OPENING_TEMPERATURE = 1.5


@dataclass(frozen=True)
class Reinforcement:
    sizes: tuple[int, ...]
    #: In each step of the budget.
    games: int = 128
    #: Steps between additions to the pool of opponents.
    pool_every: int = 20
    baseline: bool = False
    #: The paper has none of these three.
    temperature: float | None = None
    entropy: float | None = None
    opening_moves: int | None = None
    rate: float | None = None
    seed: int = 0


def train(
    job: Reinforcement, start: Model, folder: Path, budget: Budget, checks: Checks, machine: Machine
) -> dict[str, Any]:
    policy = start.network_for("logits")
    if job.baseline and not start.has_value:
        raise KosumiError("--baseline needs a model that has a value network")
    # The policy's other heads get no labels here, so the start model goes on supplying them.
    stale = tuple(sorted(policy.architecture.gives - {"logits"}))
    others = tuple(network for network in start.networks if network.outputs != ["logits"])

    def alone(weights: Weights) -> Model:
        return Model((replace(weights, untrained=stale),))

    def bundled(weights: Weights) -> Model:
        return Model((*others, *alone(weights).networks), start.linear)

    with training_device(machine, alone=True) as device:
        recipe = Recipe("adam", peak := job.rate or _RATE, warm_up=False)
        learner = Learner(Network.of(policy), recipe, device, average_over=1, freeze_norms=True)
        value = (
            teacher_of(start, ("value", "lead", "score_scale"), device) if job.baseline else None
        )
        settings = {"stage": "reinforce", "from": start.identity(), **asdict(job)}
        task = Task(settings, budget, start, checks=checks, writes=("pool/*",))
        with Run(folder, task, machine, learner) as run:
            if run.result:
                return run.result
            for progress in run:
                random = np.random.default_rng([job.seed, run.steps])
                players = [alone(learner.weights()), _from_pool(run, random) or start]
                games = _play(job, players, machine, random)
                rate = run.state.get("rate", peak * _FIRST_RATE_SHARE)
                learner.recipe = replace(recipe, rate=rate)
                won, stride = _learn_from(games, job, learner, value, progress, random)
                run.log(learner.take_means() | {"win_rate": won, "stride": stride})
                run.state["rate"] = min(peak, rate * _rate_change(stride, progress))
                if run.steps % job.pool_every == 0:
                    alone(learner.weights()).save(folder / "pool" / f"{run.steps:06}.safetensors")
                if run.checkpoint_is_due():
                    run.save(bundled(learner.weights()))

            model = with_calibration(bundled(learner.weights()), device, job.sizes)
            run.save(model)
            kept, result = run.better_of(model, start, job.sizes, 0)
            result = {"games": run.steps * job.games} | result
            return run.finish(kept, result, None if kept is model else model)


def _rate_change(stride: float, progress: float) -> float:
    """A divergence grows with the square of the rate, which the schedule is lowering too."""
    return min(2, (1 - progress) * math.sqrt(_STRIDE / max(stride, 1e-9)))


def _from_pool(run: Run, random: np.random.Generator) -> Model | None:
    """None stands for the start, which is as likely as any other."""
    paths = sorted(run.folder.glob("pool/*.safetensors"))
    earlier = [path for path in paths if int(path.stem) < run.steps]
    drawn = int(random.integers(len(earlier) + 1))
    return read_model(earlier[drawn - 1]) if drawn else None


def _play(
    job: Reinforcement, players: list[Model], machine: Machine, random: np.random.Generator
) -> list[Played]:
    def assignment(game: int) -> Assignment:
        loose = int(random.integers(job.opening_moves + 1)) if job.opening_moves else 0
        plan = Plan(
            (game % 2, 1 - game % 2),
            job.temperature or 1,
            loose,
            opening_temperature=_OPENING_TEMPERATURE,
            symmetry=game // 2 % 8,
        )
        return Assignment(int(random.choice(job.sizes)), 7.5, plan, targets=slice(loose, None))

    assignments = [assignment(game) for game in range(job.games)]
    seed = int(random.integers(1 << 62))
    return collect_games(players, assignments, PlayoutCaps(), machine, seed)


def _learn_from(
    games: list[Played],
    job: Reinforcement,
    learner: Learner,
    value: Teacher | None,
    progress: float,
    random: np.random.Generator,
) -> tuple[float, float]:
    """Steps along the learner's own moves. Returns its share of the wins, and how far it moved."""
    table = table_of(games)
    # The learner is player 0, so Black's player number is also the kind of the learner's actions.
    own_kinds = np.array([game.assignment.plan.players[0] for game in games])
    positions = targets_of(table).astype(np.int64)
    own = random.permutation(
        positions[table.actions[positions] >> MOVE_BITS == own_kinds[games_of(table, positions)]]
    )
    won = float(np.mean(table.headers["outcome"] == 1 - 2 * own_kinds))
    # Each move is learnt in the orientation that it was drawn in. In any other the gradient is
    # off-policy, and the network can lower the loss without end by losing its symmetry.
    seen_in = np.array([game.assignment.plan.symmetry for game in games], np.uint8)
    width, padded = max(job.sizes), min(job.sizes) < max(job.sizes)
    if not len(own):
        raise KosumiError("the games ended within their openings; lower --opening-moves")

    def labels_at(part: Indices) -> losses.Labels:
        symmetries = seen_in[games_of(table, part)]
        return losses.Labels.of(batch_at(table, part, symmetries, width), learner.device)

    probe, policy = labels_at(own[:_PROBED_POSITIONS]), torch.no_grad()(learner.network.forward)
    before = policy(probe.words, padded)
    parts = -(-len(own) // _POSITIONS_A_STEP)
    if learner.is_compiled:
        # Each new shape would be compiled again, so a few positions come twice.
        own = np.resize(own, parts * _POSITIONS_A_STEP)
    for part in np.array_split(own, parts):
        labels = labels_at(part)
        baseline: torch.Tensor | float = 0.0
        if value:
            baseline = (losses.win_logit(value(labels.words, padded), labels.komi) / 2).tanh()
        heads = learner.forward(labels.words, padded)
        found = losses.reinforce(
            heads,
            labels,
            baseline,
            temperature=job.temperature or 1,
            entropy_weight=job.entropy or 0,
        )
        learner.descend(found, progress)
    after = policy(probe.words, padded)
    return won, float(losses.from_teacher(after, before, probe)["teacher_policy"])
