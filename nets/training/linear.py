"""Fits the rollout and tree policies: linear softmaxes, by AdaGrad on the log likelihood."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from kosumi._core import native
from kosumi.data.batches import targets_of
from kosumi.data.dataset import GameTable
from kosumi.nets.model import Arrays

#: The most patterns kept of each kind, and the fewest times that one must have been seen.
_VOCABULARIES = {"squares": (20_000, 3), "responses": (32_207, 20), "diamonds": (32_207, 8)}
_VOCABULARY_POSITIONS = 4_000_000
_CHUNK = 2048
_RATE = 0.25


@numba.njit(nogil=True, fastmath=True)  # type: ignore[untyped-decorator]
def _descend(
    weights: Any, squares: Any, rows: Any, starts: Any, played: Any, groups: int, rate: float
) -> None:
    """One step for each position. `squares` sums each weight's squared gradients."""
    odds = np.empty(19 * 19, np.float32)
    gradient = np.zeros_like(weights)
    for position in range(len(played)):
        if played[position] < 0:
            continue
        moves = rows[starts[position] : starts[position + 1]]
        total = np.float32(0)
        for move in range(len(moves)):
            logit = np.float32(0)
            for group in range(groups):
                logit += weights[moves[move, group]]
            odds[move] = np.exp(min(logit, np.float32(60)))
            total += odds[move]
        chosen = played[position]
        odds[chosen] = odds[chosen] - total
        for move in range(len(moves)):
            for group in range(groups):
                gradient[moves[move, group]] += odds[move] / total
        gradient[0] = 0
        for move in range(len(moves)):
            for group in range(groups):
                feature = moves[move, group]
                slope = gradient[feature]
                if slope != 0:
                    squares[feature] += slope * slope
                    weights[feature] -= rate * slope / np.sqrt(squares[feature])
                    gradient[feature] = 0


def _vocabularies(table: GameTable, positions: NDArray[np.int64]) -> Arrays:
    keys = table.records.pattern_keys(np.sort(positions))
    found = {}
    for column, (name, (most, fewest)) in enumerate(_VOCABULARIES.items()):
        patterns, counts = np.unique(keys[:, column], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:most]
        found[name] = patterns[commonest[counts[commonest] >= fewest]]
    return found


def fit(table: GameTable, positions: int, seed: int, progress: Callable[[int], object]) -> Arrays:
    """Learns from this many positions, drawn at random. Returns what Model.linear holds."""
    random = np.random.default_rng(seed)
    targets = targets_of(table)
    sample = random.choice(targets, min(len(targets), positions, _VOCABULARY_POSITIONS), False)
    arrays = _vocabularies(table, sample)
    features = native.MoveFeatures(arrays["squares"], arrays["responses"], arrays["diamonds"])
    counts = {"rollout": features.rollout_count, "tree": features.tree_count}
    weights = {name: np.zeros(count, np.float32) for name, count in counts.items()}
    # Starting above zero damps the first steps of the rare patterns.
    squares = {name: np.full(count, 0.5, np.float32) for name, count in counts.items()}

    def next_chunk() -> tuple[Any, ...]:
        return table.records.move_features(features, random.choice(targets, min(_CHUNK, positions)))

    with ThreadPoolExecutor(1) as extractor:
        coming = extractor.submit(next_chunk)
        for done in range(0, positions, _CHUNK):
            rows, starts, played = coming.result()
            coming = extractor.submit(next_chunk)
            rate = _RATE * min(1.0, 2 * (1 - done / positions))
            for name, groups in ("rollout", features.ROLLOUT_GROUPS), ("tree", rows.shape[1]):
                _descend(weights[name], squares[name], rows, starts, played, groups, rate)
            progress(min(_CHUNK, positions - done))
    return arrays | {name: fitted.astype(np.float16) for name, fitted in weights.items()}
