"""The paper's experiments, at toy size."""

import pytest

from kosumi.tools import cli
from kosumi.tools.arena.strength import elo, ratings
from kosumi.tools.experiments import tournaments
from tests.support import result_of


def experiment(folder, *words):
    result = result_of("experiment", *words, "--out", folder)
    assert result.pop("plot") == str(folder / "plot.png")
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    return result


def test_ratings_add_up_along_a_chain_and_survive_a_sweep():
    (anchor, _), (second, near), (third, far) = ratings([(1, 0, 74.5, 99), (1, 2, 0, 9)])
    assert (anchor, second) == (0, pytest.approx(elo(0.75, 100)))
    assert third - second == pytest.approx(elo(0.95, 100))
    assert near == pytest.approx(1.96 * 173.72 / (100 * 0.75 * 0.25) ** 0.5, rel=1e-3)
    assert far > near


def test_ratings_of_a_circle_are_level():
    found = ratings([(0, 1, 8, 10), (1, 2, 8, 10), (2, 0, 8, 10)])
    assert [rating for rating, _ in found] == pytest.approx([0, 0, 0], abs=1e-6)


def test_strength_by_time(tmp_path):
    words = ("time", "--size", 5, "--games", 2, "--doublings", 1, "--seconds", 0.005)
    result = experiment(tmp_path, *words)
    assert list(result) == ["no search", "0.005 s", "0.01 s"]
    assert result["no search"]["wins against 0.005 s"].endswith(" of 2")
    assert experiment(tmp_path, *words) == result


def test_every_lambda_meets_every_other(tmp_path, monkeypatch):
    # Each pair launches two engines, which is all that takes time here.
    monkeypatch.setattr(tournaments, "_LAMBDAS", {"policy network": (0, 0.5), "tree policy": (1,)})
    words = f"experiment lambda --size 3 --games 1 --seconds 0.001 --out {tmp_path}"
    assert len(cli.prepared(words.split())().keys() - {"plot"}) == 4
    assert len(list(tmp_path.glob("*/game-0001.sgf"))) == 6
    assert not any('"forfeit"' in path.read_text() for path in tmp_path.glob("*/results.json"))


def test_the_value_network_foresees_more_than_uniform_rollouts(games_folder, tmp_path):
    result = experiment(tmp_path, "value", games_folder, "--positions", 500)
    assert result["value network"]["all"] < result["uniform rollouts"]["all"] < 1


def test_accuracy_by_filters_planes_and_symmetries(games_folder, tmp_path):
    small = ("--filters", 4, 16, "--steps", 30, "--positions", 300, "--size", 7)
    result = experiment(tmp_path, "accuracy", games_folder, games_folder, *small)
    assert [list(row) for row in result.values()] == [
        ["4", "16"],
        ["4", "12", "20", "48"],
        [*"1248"],
    ]
    assert result["filters"]["16"] == result["planes"]["48"] == result["symmetries"]["1"] > 0
