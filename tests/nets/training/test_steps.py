import math
from dataclasses import replace

import pytest
import torch

from kosumi.data import KosumiError
from kosumi.data.batches import Sampler, targets_of
from kosumi.data.dataset import GameTable
from kosumi.nets.architectures import Criticised, Residual
from kosumi.nets.layers import Heads
from kosumi.nets.model import linear_policy_of
from kosumi.nets.torch_network import Network
from kosumi.nets.training import linear, losses
from kosumi.nets.training.learner import Compiled, Learner, saved_state
from kosumi.nets.training.optimisers import Recipe
from tests.support import random_game

CPU = torch.device("cpu")


def labels_of(table, rows=1):
    return losses.Labels.of(Sampler(table).draw(rows, 0), CPU)


def flat_heads(size, lead=0.0):
    zeros = torch.zeros(1, size * size + 1, requires_grad=True)
    return Heads(zeros, None, zeros[:, 1:], torch.tensor([[lead]]), torch.tensor([[2.0]]))


def test_the_losses_of_a_human_move():
    labels = labels_of(GameTable.of([random_game(0, 5, 1)]))
    found = losses.from_labels(flat_heads(5, lead=9.5), labels, imitate=True)
    assert found["policy"].item() == pytest.approx(math.log(26))
    assert found["outcome"].item() == pytest.approx(math.log(1 + math.exp(-1)))


def test_self_play_teaches_the_value_but_not_its_own_moves(self_play_games):
    labels = labels_of(self_play_games)
    found = losses.from_labels(flat_heads(7, lead=labels.score.item()), labels, imitate=True)
    assert found["policy"].item() == 0
    assert found["ownership"].item() == pytest.approx(math.log(2))
    assert found["score"].item() == pytest.approx(math.log(4 * 2))


def test_a_searchs_lead_stands_in_for_the_final_count(self_play_games):
    labels = labels_of(self_play_games)
    labels = replace(labels, search_lead=labels.score + 30 - labels.komi)
    found = losses.from_labels(flat_heads(7, lead=labels.score.item() + 30), labels, imitate=False)
    assert found["score"].item() == pytest.approx(math.log(4 * 2))


def test_the_gradient_of_the_lead_is_its_true_slope(self_play_games):
    torch.manual_seed(0)
    network, words = Network(Residual(1, 8)).eval(), labels_of(self_play_games).words
    bias = network.by_name["points"].bias
    (before := network(words).lead.sum()).backward()
    with torch.no_grad():
        bias += 1e-3
        slope = (network(words).lead.sum() - before).item() / 1e-3
    assert abs(slope) > 1
    assert bias.grad.sum().item() == pytest.approx(slope, rel=0.01)


@pytest.mark.parametrize(("outcome", "baseline", "direction"), [(1, 0, 1), (-1, 0, -1), (1, 1, 0)])
def test_reinforce_follows_the_advantage(outcome, baseline, direction):
    labels = replace(
        labels_of(GameTable.of([random_game(0, 5, 1)])), outcome=torch.tensor([float(outcome)])
    )
    heads = flat_heads(5)
    losses.total(losses.reinforce(heads, labels, baseline)).backward()
    assert -heads.logits.grad[0, labels.moves[0]].sign() == direction


def test_the_entropy_bonus_flattens_the_policy():
    labels = replace(labels_of(GameTable.of([random_game(0, 5, 1)])), outcome=torch.zeros(1))
    logits = torch.zeros(1, 26).index_fill(1, torch.tensor([12]), 2).requires_grad_()
    found = losses.reinforce(flat_heads(5)._replace(logits=logits), labels, 0, entropy_weight=0.1)
    losses.total(found).backward()
    assert logits.grad[0, 12] > 0 > logits.grad[0, 0]


def test_reinforce_scores_a_move_at_the_temperature_that_drew_it():
    labels = replace(labels_of(GameTable.of([random_game(0, 5, 1)])), outcome=torch.ones(1))
    logits = torch.linspace(0, 1, 26)[None]
    cold, doubled = (
        losses.reinforce(flat_heads(5)._replace(logits=given), labels, 0, temperature=temperature)
        for given, temperature in ((logits, 0.5), (2 * logits, 1))
    )
    assert cold == doubled


def test_the_papers_rate_halves_four_times():
    assert [Recipe("paper").rate_at(0, progress) for progress in (0, 0.25, 0.99)] == [
        0.003,
        0.0015,
        0.003 / 16,
    ]


def test_a_checkpoint_restores_the_optimiser_exactly(tmp_path, self_play_games):
    labels = labels_of(self_play_games, 16)

    def step(learner):
        learner.descend(
            losses.from_labels(learner.forward(labels.words), labels, imitate=False), 0.5
        )

    first, second = (Learner(Network(Residual(3, 8)), Recipe(), CPU) for _ in range(2))
    step(first)
    first.save(tmp_path / "checkpoint", {"anything": [1]})
    second.restore(tmp_path / "checkpoint")
    assert saved_state(tmp_path / "checkpoint") == {"anything": [1]}
    step(first)
    step(second)
    assert all(
        (second.weights().arrays[name] == array).all()
        for name, array in first.weights().arrays.items()
    )


@pytest.mark.parametrize("padded", [False, True])
def test_the_network_compiles_as_one_graph(padded, self_play_games):
    network, words = Network(Criticised(3, 8)).eval(), labels_of(self_play_games, 4).words
    heads = Compiled(network, backend="aot_eager", fullgraph=True)(words, padded)
    torch.testing.assert_close(heads._asdict(), network(words, padded)._asdict())


def test_divergence_is_caught():
    learner = Learner(Network(Residual(1, 8)), Recipe(), CPU)
    learner.descend(
        {"policy": learner.forward(torch.full((2, 3, 3), 8)).logits.sum() * math.nan}, 0
    )
    with pytest.raises(KosumiError, match="finite"):
        learner.take_means()


def test_the_linear_policies_learn(self_play_games):
    policy = linear_policy_of(linear.fit(self_play_games, 20_000, 0, int))
    assert (
        self_play_games.records.predicted(policy, targets_of(self_play_games)).mean(0) > 0.3
    ).all()
