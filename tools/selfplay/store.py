"""Fills a folder with self-play games. A killed run keeps what it had finished."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kosumi.data import dataset
from kosumi.data.folder import Folder, shard_digests, short_digest
from kosumi.nets.model import Model
from kosumi.tools.budget import Machine
from kosumi.tools.progress import progress_bar
from kosumi.tools.selfplay.driver import Assignment, Played, table_of
from kosumi.tools.selfplay.openings import Openings
from kosumi.tools.selfplay.workers import PlayoutCaps, play_games

#: Of the value targets. A shorter one is less noisy, but teaches the network its own errors.
HORIZON = 1 / 2
_SAVE_SECONDS = 10
# Search targets make an action 27 times as large, and this keeps such a shard small too.
_SHARD_ACTIONS = 250_000


@dataclass(frozen=True)
class SelfPlay:
    kind: Literal["value", "paper", "search"]
    model: Model
    opening_model: Model
    sizes: tuple[int, ...]
    games: int
    visits: int
    #: Data sets from whose positions some games begin.
    human: Sequence[Path]
    seed: int


def play_into(folder: Path, job: SelfPlay, machine: Machine) -> dict[str, float]:
    """Makes a data set, or adds to the one that the same job has begun."""
    human = dataset.load(job.human, "train") if job.human else None
    searches = job.kind == "search"
    models = [job.model] if searches else [job.opening_model, job.model]
    caps = PlayoutCaps(job.visits if searches else 0)
    for size in job.sizes:
        job.model.check_size(size)
    settings = {
        "kind": job.kind,
        "models": [model.identity() for model in models],
        "sizes": job.sizes,
        "visits": caps.visits,
        "human": short_digest(shard_digests(job.human)),
        "seed": job.seed,
    }
    with Folder(folder, settings, writes=["games-*.npz"]):
        return fill(
            folder,
            job.games,
            models,
            lambda held: getattr(Openings(job.sizes, human, job.seed, held), job.kind),
            caps,
            machine,
            job.seed,
        )


def fill(
    folder: Path,
    games: int,
    models: Sequence[Model],
    assigner: Callable[[int], Callable[[], Assignment]],
    caps: PlayoutCaps,
    machine: Machine,
    seed: int,
    horizon: float = HORIZON,
) -> dict[str, float]:
    """Plays until the folder holds this many games. `assigner` is told how many it holds so far."""
    held = sum(len(dataset.read_shard(path)) for path in dataset.shard_paths(folder))
    assign, unsaved = assigner(held), list[Played]()
    started = saved = time.monotonic()
    played = moves = black_wins = unsaved_actions = 0

    def save() -> None:
        nonlocal saved, unsaved_actions
        if unsaved:
            dataset.write_shard(folder, table_of(unsaved, horizon=horizon))
        unsaved.clear()
        saved, unsaved_actions = time.monotonic(), 0

    def on_game(game: Played) -> None:
        nonlocal played, moves, black_wins, unsaved_actions
        unsaved.append(game)
        played, black_wins = played + 1, black_wins + (game.score > 0)
        moves += len(game.actions) - len(game.assignment.opening)
        unsaved_actions += len(game.actions)
        bar.update()
        is_full = unsaved_actions > _SHARD_ACTIONS * (1 if caps.visits else 20)
        if is_full or time.monotonic() - saved > min(_SAVE_SECONDS, machine.checkpoint_seconds):
            save()

    with progress_bar(games, "self-play", "game", initial=min(held, games)) as bar:
        try:
            if held < games:
                assignments = [assign() for _ in range(games - held)]
                play_games(models, assignments, caps, machine, seed + held, on_game)
        finally:
            save()
    return {
        "games": held + played,
        "new_games": played,
        "moves_per_second": moves / max(time.monotonic() - started, 1e-9),
        "black_win_rate": black_wins / max(played, 1),
    }
