"""The API for training loops of one's own."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from kosumi.data import KosumiError
from kosumi.engine import Board, Engine
from kosumi.nets import load_network, save_network
from kosumi.nets.architectures import Residual
from kosumi.nets.model import Model, load_model
from tests.nets.inference.test_runtimes import random_weights
from tests.support import diagram, random_board

ATARI = """
    . . . . .
    . X X X .
    X O O O a
    . X X X .
    . . . . .
"""


class Returning(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.outputs = outputs

    def forward(self, planes):
        return self.outputs(planes)


def flat(planes):
    return torch.zeros(len(planes), planes.shape[-1] ** 2 + 1)


def test_the_shipped_module_answers_as_the_engine_does(engine):
    board, network = random_board(0, 11, 20), load_network("shipped")
    outputs = network(torch.from_numpy(board.planes())[None])
    ours = engine.evaluator.evaluate([board.core()])
    assert (outputs.logits.shape, outputs.ownership.shape) == ((1, 122), (1, 11, 11))
    assert outputs.logits.softmax(1).detach().numpy() == pytest.approx(
        np.exp(ours.logits), abs=0.05
    )
    assert outputs.lead.item() - 7.5 == pytest.approx(ours.lead[0], abs=2)
    through_torch = Engine(network, seed=1, threads=2).analyze(board, 1)
    assert through_torch.lead == pytest.approx(engine.analyze(board, 1).lead, abs=2)


def test_a_changed_network_is_saved_to_play_in_int8(tmp_path):
    Model((random_weights(Residual(1, 16)),)).save(path := tmp_path / "model.safetensors")
    network = load_network(path)
    optimiser, planes = torch.optim.Adam(network.parameters(), 0.02), Board(5).planes()[None]
    for _ in range(20):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(planes).logits, torch.tensor([12])).backward()
        optimiser.step()
    save_network(network, path)
    assert load_model(path).networks[0].calibration
    assert Engine(path, visits=1).choose(Board(5)) == "C3"


def test_an_unchanged_network_keeps_its_calibration(tmp_path):
    save_network(load_network(), tmp_path)
    saved, shipped = (load_model(path).networks[0].calibration for path in (tmp_path, None))
    np.testing.assert_equal(saved, shipped)


def test_saving_refuses_what_would_lose_something(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    network = load_network()
    with pytest.raises(KosumiError, match="not a model"):
        save_network(network, notes)
    with pytest.raises(KosumiError, match="load_network"):
        save_network(nn.Linear(1, 1), tmp_path / "own.safetensors")
    nn.init.constant_(next(network.parameters()), math.nan)
    with pytest.raises(KosumiError, match="NaN"):
        save_network(network, tmp_path / "broken.safetensors")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_a_module_needs_only_a_value_to_find_a_capture():
    def outputs(planes):
        return {
            "logits": flat(planes),
            "value": ((planes[:, 0] - planes[:, 1]).sum((1, 2)) / 9).tanh(),
        }

    board, points = diagram(ATARI)
    engine = Engine(module := Returning(outputs), rollout_weight=0, threads=1, seed=0)
    assert (engine.analyze(board, 300).moves[0].move, module.training) == (points["a"], True)


def test_a_bare_tensor_is_a_policy_that_may_rule_moves_out():
    logits = torch.full((26,), -math.inf).index_fill(0, torch.tensor([12]), 0)
    engine = Engine(Returning(lambda planes: logits.expand(len(planes), -1)))
    assert (engine.analyze(Board(5), 20).moves[0].move, engine.rollout_weight) == ("C3", 1)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (lambda x: x[:, 0].flatten(1), r"logits must have the shape \(1, 26\), not \(1, 25\)"),
        (lambda x: {"logits": flat(x), "value": flat(x)}, r"value .* \(1,\), not \(1, 26\)"),
        (lambda x: (flat(x), flat(x)), "must return `logits`"),
        (lambda x: {"logits": flat(x), "lead": flat(x)[:, 0]}, "score_scale"),
        (lambda x: flat(x) / 0, "NaN"),
        (lambda x: {"logits": flat(x), "value": flat(x)[:, 0] / 0}, "NaN"),
    ],
)
def test_a_wrong_output_gets_one_line(outputs, cause):
    with pytest.raises(KosumiError, match=cause) as raised:
        Engine(Returning(outputs)).analyze(Board(5), 5)
    assert "\n" not in str(raised.value)


def test_nan_never_reaches_the_cache():
    numbers = np.array([math.nan])
    engine = Engine(
        Returning(lambda x: {"logits": flat(x), "value": flat(x)[:, 0] + numbers[0]}),
        rollout_weight=0,
    )
    with pytest.raises(KosumiError, match="NaN"):
        engine.analyze(Board(5), 1)
    numbers[0] = 0.5
    assert engine.analyze(Board(5), 1).winrate == 0.75
