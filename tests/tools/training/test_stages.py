"""The training commands at toy size, as a user runs them."""

import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

from kosumi.data import dataset, read_games
from kosumi.data.batches import targets_of
from kosumi.nets.model import load_model
from kosumi.nets.training.optimisers import Recipe
from kosumi.tools import cli
from kosumi.tools.budget import Machine
from kosumi.tools.pipeline.plan import PRESETS, STAGES, read_plan
from kosumi.tools.pipeline.stages import stages_of
from tests.support import kill_once, plays, refusal, result_of

TINY = ("--blocks", 1, "--width", 16, "--batch", 32, "--threads", 1)


def policy_words(games_folder):
    return ("train", "policy", games_folder, *TINY, "--steps", 200, "--rate", 0.01)


@pytest.fixture(scope="module")
def policy(games_folder, tmp_path_factory):
    result_of(*policy_words(games_folder), "--out", folder := tmp_path_factory.mktemp("policy"))
    return folder


def test_a_policy_learns_and_plays(policy, games_folder):
    scores = result_of(
        "eval", games_folder, "--model", policy, "--positions", 1000, "--symmetries", 8
    )
    assert scores["positions"] == 1000
    assert 0.3 < scores["top1"] < scores["top5"]
    assert plays(policy / "model.safetensors")
    assert (policy / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert list(policy.glob("tensorboard/events*"))
    assert load_model(policy).networks[0].untrained == ("ownership",)


def test_a_killed_run_ends_exactly_as_an_unbroken_one(policy, games_folder, tmp_path):
    words = (*policy_words(games_folder), "--out", tmp_path)
    kill_once((tmp_path / "model.safetensors").exists, *words, "--checkpoint-seconds", 0.3)
    assert 0 < load_model(tmp_path).provenance["reached"]["steps"] < 200
    shutil.copytree(
        tmp_path, moved := tmp_path / "moved", ignore=lambda *_: ["checkpoint.safetensors", "moved"]
    )
    result_of(*words)
    assert load_model(tmp_path).identity() == load_model(policy).identity()
    assert "other settings (batch)" in refusal(*words, "--batch", 8)

    reached = load_model(moved).provenance["reached"]
    assert result_of(*policy_words(games_folder), "--out", moved)["steps"] == 200
    history = json.loads((moved / "history.json").read_text())
    assert history[: len(reached["history"])] == reached["history"]
    assert history[len(reached["history"])]["step"] > reached["steps"]


@pytest.mark.parametrize("rate", [math.nan, 1e9])
def test_divergence_keeps_the_last_good_checkpoint(
    rate, games_folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(Recipe, "rate_at", lambda _, step, __: 0.001 if step < 5 else rate)
    words = (*policy_words(games_folder), "--checkpoint-seconds", 0, "--out", tmp_path)
    assert cli.main([*map(str, words)]) == 2
    assert "finite" in capsys.readouterr().err
    model = load_model(tmp_path)
    assert model.provenance["reached"]["steps"] == 5
    assert all(np.isfinite(array).all() for array in model.networks[0].arrays.values())


def test_fine_tuning_the_shipped_model_keeps_its_value(games_folder, tmp_path):
    result_of(
        "train",
        "policy",
        games_folder,
        "--from",
        "shipped",
        "--steps",
        10,
        "--batch",
        32,
        "--out",
        tmp_path,
    )
    before, after = (
        result_of("eval", games_folder, "--positions", 500, *model)
        for model in ((), ("--model", tmp_path))
    )
    assert load_model(tmp_path).identity() != load_model().identity()
    assert load_model(tmp_path).gives("ownership")
    assert after["value_mse"] < before["value_mse"] + 0.05


def test_two_processes_train_one_network(games_folder, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    words = [*map(str, policy_words(games_folder)), "--out", str(tmp_path), "--json"]
    finished = subprocess.run(
        [*launch, "-m", "--", "kosumi.tools", *words], capture_output=True, text=True, timeout=300
    )
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout)["positions_seen"] == 200 * 32
    assert json.loads((tmp_path / "history.json").read_text())[-1]["top1"] > 0.2


def test_training_needs_neither_sgfmill_nor_the_cpu_runtime(games_folder, tmp_path):
    code = "import sys; sys.modules.update(sgfmill=None, openvino=None, charset_normalizer=None);"
    code += "from kosumi.tools.cli import main; sys.exit(main())"
    words = ["train", "policy", games_folder, *TINY, "--minutes", 0.01, "--out", tmp_path]
    subprocess.run([sys.executable, "-c", code, *map(str, words)], check=True, capture_output=True)
    assert load_model(tmp_path).networks[0].calibration


def test_killed_self_play_keeps_its_games_and_they_export(policy, tmp_path):
    words = (
        "selfplay",
        "--model",
        policy,
        "--size",
        7,
        "--out",
        tmp_path / "games",
        "--threads",
        1,
    )
    kill_once(
        lambda: dataset.shard_paths(tmp_path / "games"),
        *words,
        "--games",
        100_000,
        "--checkpoint-seconds",
        0.2,
    )
    held = set(dataset.load([tmp_path / "games"]).fingerprints())
    games = len(dataset.load([tmp_path / "games"])) + 5
    assert result_of(*words, "--games", games)["new_games"] == 5
    assert held < set(dataset.load([tmp_path / "games"]).fingerprints())
    result_of("export", tmp_path / "games", "--out", tmp_path / "sgf")
    exported = list(read_games(tmp_path / "sgf"))
    assert len(exported) == games
    assert all(
        abs(game.replay(strict=True).owners().sum() - game.komi) == game.margin for game in exported
    )


def test_the_papers_stages_with_the_papers_networks(games_folder, tmp_path):
    sl, rl, games, value = (tmp_path / name for name in ("sl", "rl", "games", "value"))
    small = ("--filters", 16, "--batch", 32, "--steps", 30, "--threads", 1)
    result_of(
        "train",
        "policy",
        games_folder,
        "--arch",
        "paper",
        "--size",
        7,
        "--planes",
        12,
        *small,
        "--out",
        sl,
    )
    quick = ("--steps", 2, "--games", 16, "--pool-every", 1, "--match-games", 20)
    assert (
        result_of("train", "reinforce", "--from", sl, *quick, "--out", rl)["against_start"]["games"]
        == 20
    )
    result_of(
        "selfplay",
        "--kind",
        "paper",
        "--opening-model",
        sl,
        "--model",
        rl,
        "--games",
        200,
        "--out",
        games,
    )
    assert 100 < len(targets_of(dataset.load([games]))) <= 200
    result_of("train", "value", games, "--from", sl, *small, "--out", value)
    bundle = load_model(value)
    assert [network.architecture.kind for network in bundle.networks] == [
        "paper-policy",
        "paper-value",
    ]
    assert plays(value)
    result_of(
        "train",
        "reinforce",
        "--from",
        value,
        "--baseline",
        *quick,
        "--out",
        tmp_path / "second pass",
    )
    assert "only on 7x7" in refusal(
        "selfplay", "--model", value, "--size", 9, "--out", tmp_path / "nine"
    )


def test_reinforce_takes_small_strides_whatever_the_rate(policy, tmp_path):
    words = ("--size", 7, "--steps", 8, "--games", 64, "--match-games", 2, "--threads", 1)
    result_of("train", "reinforce", "--from", policy, *words, "--rate", 0.1, "--out", tmp_path)
    later = json.loads((tmp_path / "history.json").read_text())[4:]
    assert np.mean([row["win_rate"] for row in later]) > 0.35
    assert all(0 < row["stride"] < 0.01 for row in later)


def test_search_training_from_nothing_survives_a_kill(tmp_path):
    words = ("train", "search", "--size", 5, *TINY, "--generations", 6, "--games", 96)
    words += ("--visits", 12, "--rate", 0.005, "--reuse", 4)
    words += ("--gate-games", 16, "--match-games", 40, "--priority", 0.5, "--out", tmp_path)
    kill_once(lambda: dataset.shard_paths(tmp_path / "games/0002"), *words)
    finished = dataset.shard_paths(tmp_path / "games")
    result = result_of(*words)
    assert set(finished) < set(dataset.shard_paths(tmp_path / "games"))
    assert len(dataset.load([tmp_path / "games"])) == 6 * 96
    assert result["against_start"]["interval"][0] > 0.5


def test_the_smoke_pipeline_survives_a_kill_and_leaves_a_model_and_a_report(tmp_path):
    words = ("pipeline", "--preset", "smoke", "--out", tmp_path)
    kill_once((tmp_path / "reinforce/settings.json").exists, *words)
    trained = (tmp_path / "policy/model.safetensors").stat().st_mtime_ns
    result = result_of(*words)
    assert (tmp_path / "policy/model.safetensors").stat().st_mtime_ns == trained
    assert (result["match"]["games"], result["match"]["forfeits"]) == (6, [])
    assert plays(result["model"])
    model = load_model(result["model"])
    assert model.linear
    assert model.gives("uncertainty")
    priors = json.loads((tmp_path / "results.json").read_text())["priors"]
    winner = "reinforce" if priors["wins"] == 6 else "policy"
    assert load_model(tmp_path / "priors").identity() == load_model(tmp_path / winner).identity()
    assert str(tmp_path) not in json.dumps(model.provenance)
    assert "Elo against core-hours" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("preset", "start"),
    [
        (p, start)
        for p in PRESETS
        for start in (None, "shipped")
        if start or p in ("smoke", "cpu", "gpu")
    ],
)
def test_every_preset_spells_its_commands_right(preset, start, tmp_path):
    stages = list(stages_of(read_plan(preset, None), [], start, tmp_path, Machine()))
    skipped = {
        "9x9": set(STAGES) - {"search", "critic", "match"},
        "sprint": set(STAGES) - {"seed-games", "ingest", "hindsight"},
    }
    assert set(STAGES) - {stage.name for stage in stages} == skipped.get(preset, {"hindsight"})
    assert all(callable(cli.prepared(stage.words)) for stage in stages if stage.name != "export")


def test_a_mistake_in_the_last_stage_is_found_before_the_first(tmp_path):
    (tmp_path / "plan.toml").write_text('preset = "smoke"\n[search]\nvisitz = 3\n')
    assert "visitz" in refusal(
        "pipeline", "--config", tmp_path / "plan.toml", "--out", tmp_path / "out"
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["train policy", "train rollout", "pipeline --games"])
def test_a_model_from_elsewhere_is_never_replaced(command, policy, games_folder, tmp_path):
    shutil.copy(policy / "model.safetensors", tmp_path)
    assert "not from this run" in refusal(*command.split(), games_folder, "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]
