"""The value network's opinion of each move, with no search."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kosumi.data.coordinates import sign
from kosumi.data.errors import KosumiError
from kosumi.engine.board import Board
from kosumi.engine.engine import Engine


def winrates_after(engine: Engine, board: Board, moves: Sequence[str]) -> NDArray[np.float32]:
    """For the player to move, after each of these legal moves."""
    if not engine.model.gives("lead"):
        raise KosumiError("this model has no value network")
    engine.model.check_size(board.size)
    words, komis = [], []
    for move in moves:
        later = board.copy()
        later.play(board.to_move, move)
        words.append(later.core().planes())
        komis.append(sign(later.to_move) * later.core().area_komi)
    return 1 - engine.evaluator(np.stack(words)).winrate(np.array(komis, np.float32))
