import numpy as np
import pytest

from kosumi.data.coordinates import handicap_moves, vertices
from kosumi.engine import Board, Engine
from kosumi.nets.model import load_model
from kosumi.nets.shipped_player import specialist
from tests.support import random_board


def leads(model, *sizes):
    engine = Engine(model, threads=1, device="cpu")
    boards = [random_board(0, size, 12) for size in sizes]
    return [engine.evaluator.evaluate([board.core()]).lead[0] for board in boards]


def test_one_engine_picks_the_network_by_the_size():
    general, special = leads(load_model(), 7, 9, 13), leads(specialist(9), 9)
    assert leads(None, 7, 9, 13) == [general[0], special[0], general[2]]
    assert special[0] != general[1]


def test_the_networks_can_share_an_encoder():
    assert specialist(9).networks[0].ladder_penalty == load_model().networks[0].ladder_penalty


def test_a_match_tells_the_player_from_the_general_network():
    assert Engine("shipped").model.identity() != load_model().identity()


def test_each_handicap_stone_on_9x9_adds_to_blacks_lead(engine):
    found = []
    for stones in range(2, 6):
        board = Board(9, 0.5)
        board.place(("b", vertices(9)[move]) for move in handicap_moves(9, stones))
        board.to_move = "w"
        found.append(-engine.analyze(board, 16).lead)
    assert found[0] > 10
    assert (np.diff(found) > 0).all()


@pytest.mark.parametrize("komi", [-20.5, 0.5, 7, 30.5])
def test_fair_komi_on_9x9_is_about_seven(engine, komi):
    assert engine.analyze(Board(9, komi), 1).lead + komi == pytest.approx(7, abs=2)
