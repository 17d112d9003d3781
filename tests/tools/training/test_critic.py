import json
import shutil

import numpy as np

from kosumi.data.batches import batch_at, sides_at
from kosumi.nets.inference.runtimes import make_evaluator
from kosumi.nets.model import Model, load_model
from kosumi.nets.training.critic import without_critic
from kosumi.tools.selfplay import driver
from tests.nets.inference.test_runtimes import without_komi
from tests.support import kill_once, plays, result_of


def jitter(model, games):
    """In the first twenty moves. Later, a small board is settled and its lead is exact."""
    positions = (games.starts[:-1, None] + np.arange(20)).ravel()
    batch = batch_at(games, positions, np.zeros(len(positions), np.uint8), 7)
    lead = make_evaluator(model, "cpu")(without_komi(batch.words)).lead * sides_at(games, positions)
    return np.abs(np.diff(lead.reshape(-1, 20))).mean()


def test_a_critic_steadies_unseen_games_even_after_a_kill_and_a_move(
    engine, games_folder, tmp_path
):
    words = ("train", "critic", games_folder, "--steps", 700, "--out")
    first, moved = tmp_path / "first", tmp_path / "moved"
    kill_once((first / "model.safetensors").exists, *words, first, "--checkpoint-seconds", 1)
    moved.mkdir()
    shutil.copy(first / "model.safetensors", moved)
    reached = load_model(moved).provenance["reached"]
    assert result_of(*words, moved)["steps"] == 700
    history = json.loads((moved / "history.json").read_text())
    assert history[: len(reached["history"])] == reached["history"]
    assert history[len(reached["history"])]["step"] > max(35, reached["steps"])

    played = []
    unseen = [driver.Assignment(7, 7.5, driver.Plan())] * 20
    driver.play(unseen, [engine.evaluator], played.append, seed=5)
    bare, games = Model((without_critic(load_model().networks[0]),)), driver.table_of(played)
    assert jitter(load_model(moved), games) < 0.95 * jitter(bare, games)
    assert plays(moved)
