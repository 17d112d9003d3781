"""A run's folder is the user's work: nothing in it is lost, mixed, or passed off as new."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from kosumi.data import dataset
from kosumi.data.dataset import GameTable
from kosumi.data.folder import Folder
from kosumi.nets.model import Model, read_model
from kosumi.tools.arena.final_checks import Checks, engine_command
from kosumi.tools.arena.strength import strength
from kosumi.tools.training import search
from kosumi.tools.training.provenance import without_paths
from tests.support import random_game

CPU = "--threads 1 --device cpu"
SHAPE = f"--blocks 1 --width 4 --batch 8 {CPU}"
SELF_PLAY = f"--size 5 --games 4 --match-games 2 {CPU}"
#: Each ends with its budget's option.
RUNS = {
    "policy": f"train policy a {SHAPE} --steps",
    "critic": f"train critic a --from start {CPU} --steps",
    "reinforce": f"train reinforce --from start {SELF_PLAY} --opening-moves 3 --steps",
    "search": f"train search --from start {SELF_PLAY} --visits 4 --gate-games 0 --generations",
    "q": f"train q --size 4 --games 2 --updates 2 --match-games 2 {SHAPE} --steps",
}


def write_games(folder, *shards):
    for shard in shards:
        games = [random_game(10 * shard + seed, 5, 20) for seed in range(6)]
        dataset.write_shard(Path(folder), GameTable.of(games))


def history(folder):
    return json.loads(Path(folder, "history.json").read_text())


def identity(path):
    return read_model(Path(path)).identity()


def moved(path, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(path, folder)


@pytest.fixture(autouse=True)
def _inputs(kosumi, old_files, no_plots):
    write_games("a", 1, 2)
    write_games("b", 3)
    moved(old_files / "policy/model.safetensors", "start")


@pytest.fixture
def verdict(monkeypatch):
    """Decides the final match, and counts how often it is played."""
    state = {"kept": "new", "played": 0}

    def better_of(checks, new, start, *_):
        state["played"] += 1
        result = {"against_start": strength(1, checks.games), "kept": state["kept"]}
        return new if state["kept"] == "new" else start, result

    monkeypatch.setattr(Checks, "better_of", better_of)
    return state


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_survives_losing_either_file_and_is_extended(kind, kosumi, verdict):
    first = kosumi(f"{RUNS[kind]} 2 --out run")
    trained, logged = identity("run"), history("run")
    assert logged
    assert trained != identity("start")
    for lost in ("model.safetensors", "checkpoint.safetensors"):
        Path("run", lost).unlink()
        assert kosumi(f"{RUNS[kind]} 2 --out run")["minutes"] == first["minutes"]
        assert (identity("run"), history("run")) == (trained, logged)
    moved("run/model.safetensors", "moved")
    assert kosumi(f"{RUNS[kind]} 2 --out moved")["model"] == str(Path("moved/model.safetensors"))
    assert (identity("moved"), history("moved")) == (trained, logged)
    assert verdict["played"] <= 1

    assert kosumi(f"{RUNS[kind]} 4 --out moved")["steps"] == 4
    assert history("moved")[: len(logged)] == logged
    assert history("moved")[len(logged)]["step"] > 2
    assert identity("moved") != trained
    assert "larger budget" in kosumi.refusal(f"{RUNS[kind]} 3 --out moved")


def test_more_minutes_extend_a_run(kosumi):
    line = f"train policy a {SHAPE} --out run --minutes"
    first = kosumi(f"{line} 0.001")
    assert kosumi(f"{line} 0.001") == first
    assert kosumi(f"{line} {first['minutes'] + 0.001}")["steps"] > first["steps"]


def test_a_model_that_comes_back_further_on_wins_over_the_checkpoint(kosumi):
    kosumi(f"{RUNS['policy']} 2 --out home")
    moved("home/model.safetensors", "away")
    kosumi(f"{RUNS['policy']} 4 --out away")
    moved("away/model.safetensors", "home")
    assert kosumi(f"{RUNS['policy']} 4 --out home")["steps"] == 4
    assert (identity("home"), history("home")) == (identity("away"), history("away"))


@pytest.mark.parametrize("kind", ["reinforce", "search"])
def test_a_run_whose_start_was_kept_goes_on_from_what_it_trained(kind, kosumi, verdict):
    verdict["kept"] = "start"
    kosumi(f"{RUNS[kind]} 2 --out run")
    trained = identity("run/trained.safetensors")
    assert identity("run") == identity("start") != trained
    moved("run/model.safetensors", "alone")
    assert "trained.safetensors" in kosumi.refusal(f"{RUNS[kind]} 3 --out alone")

    Path("run/checkpoint.safetensors").unlink()
    verdict["kept"] = "new"
    again = kosumi(f"{RUNS[kind]} 2 --out run --match-games 4")
    assert (again["against_start"]["games"], again["steps"], identity("run")) == (4, 2, trained)
    assert kosumi(f"{RUNS[kind]} 3 --out run --match-games 4")["games"] == 12


def test_a_new_opponent_gets_its_own_match_and_no_path_gets_into_the_model(kosumi, tmp_path):
    line = f"{RUNS['q']} 2 --out '{tmp_path / 'run'}' --opponent-games 1"
    assert "opponent_after" not in kosumi(line)
    trained = identity("run")
    results = [
        kosumi(f"{line} --opponent {json.dumps(engine_command(tmp_path / 'start', *visits))}")
        for visits in (("--visits", "1"), ("--visits", "2"))
    ]
    first, second = (result["opponent_after"] for result in results)
    assert (first["games"], second["games"], identity("run")) == (1, 1, trained)
    assert first["folder"] != second["folder"]
    provenance = read_model(Path("run")).provenance
    assert provenance["result"]["opponent_after"]["wins"] == second["wins"]
    assert not {"/", "\\"} & set(json.dumps(provenance))


def test_paths_of_either_kind_are_taken_out():
    made = {"folder": r"C:\Users\Ann Lee", "forfeits": ["/home/ann/go died"], "games": 2}
    assert without_paths(made) == {"forfeits": ["PATH"], "games": 2}


def test_other_games_are_never_reported_as_finished_work(kosumi):
    line = f"{SHAPE} --steps 2 --out"
    kosumi(f"train policy a {line} run")
    moved("run/model.safetensors", "moved")
    some = dataset.shard_paths(Path("a"))[0].as_posix()
    for data, out in [("b", "run"), ("a b", "run"), (some, "run"), ("b", "moved")]:
        assert "other games (DATA)" in kosumi.refusal(f"train policy {data} {line} {out}")
    assert "other games" in kosumi.refusal(f"train policy b {line} run --steps 3")
    Path("a").rename("renamed")
    assert kosumi(f"train policy renamed {line} run")["steps"] == 2


def test_an_unfinished_run_may_be_given_other_shards_of_its_games(kosumi):
    line = f"{SHAPE} --steps 4 --checkpoint-seconds 0 --out"
    first, second = (path.as_posix() for path in dataset.shard_paths(Path("a")))
    kosumi.stop_at(2, f"train policy {first} {line} run")
    moved("run/model.safetensors", "moved")
    assert "other games" in kosumi.refusal(f"train policy b {line} run")
    assert kosumi(f"train policy a {line} run")["steps"] == 4
    assert kosumi(f"train policy {second} {line} moved")["steps"] == 4
    assert [row["step"] for row in history("moved")] == [1, 2, 3, 4]


def test_a_moved_run_keeps_the_defaults_of_the_device_that_it_began_on(kosumi):
    line = f"train policy a --blocks 1 --width 4 {CPU} --out run --steps"
    kosumi(f"{line} 1 --batch 1024")
    Path("run/checkpoint.safetensors").unlink()
    model = read_model(Path("run"))
    model.provenance["reached"]["began_on"] = "cuda"
    model.save(Path("run/model.safetensors"))
    assert kosumi(f"{line} 2")["positions_seen"] == 2048


def test_other_human_games_or_another_start_are_named(kosumi, verdict):
    kosumi(f"{RUNS['search']} 1 --human a --out run")
    assert "(--human)" in kosumi.refusal(f"{RUNS['search']} 1 --human b --out run")
    kosumi(f"{RUNS['policy']} 1 --out other")
    for start in ("other", "run"):
        line = f"{RUNS['search']} 1 --human a --out run --from {start}"
        assert "(from)" in kosumi.refusal(line)
    line = f"selfplay --model start --size 5 --games 2 {CPU} --out games --human"
    kosumi(f"{line} a")
    assert "(human)" in kosumi.refusal(f"{line} b --games 4")


def test_search_starts_from_the_reinforced_policy(kosumi, verdict, monkeypatch):
    kosumi(f"{RUNS['reinforce']} 1 --out rl")
    seen = {}

    def fill(folder, games, models, *_):
        seen["player"] = models[0].identity()
        raise KeyboardInterrupt

    def learner(network, *others, made=search.Learner, **options):
        seen["learner"] = Model((network.weights(),)).identity()
        return made(network, *others, **options)

    monkeypatch.setattr(search, "fill", fill)
    monkeypatch.setattr(search, "Learner", learner)
    kosumi.stop_at(1, f"{RUNS['search']} 1 --from rl --out run")
    reinforced = read_model(Path("rl")).network_for("logits")
    assert seen == {"player": identity("rl"), "learner": Model((reinforced,)).identity()}
    assert seen["learner"] != identity("start")


@pytest.mark.parametrize("name", ["curves.png", "history.json", "checkpoint.safetensors"])
def test_a_file_of_the_users_in_out_is_refused_before_any_work(name, kosumi):
    Path("run").mkdir()
    Path("run", name).write_text("mine")
    assert name in kosumi.refusal(f"{RUNS['policy']} 1 --out run")
    assert [(path.name, path.read_text()) for path in Path("run").iterdir()] == [(name, "mine")]


def test_edited_files_are_not_replaced(kosumi):
    kosumi(f"{RUNS['policy']} 1 --out run")
    Path("run/curves.png").write_text("mine")
    assert "curves.png has been changed" in kosumi.refusal(f"{RUNS['policy']} 2 --out run")
    Path("run/curves.png").unlink()
    edited = replace(read_model(Path("run")), networks=read_model(Path("start")).networks)
    edited.save(Path("run/model.safetensors"))
    assert "model.safetensors has been changed" in kosumi.refusal(f"{RUNS['policy']} 2 --out run")


def test_the_rollout_policy_is_bound_to_its_games_and_takes_a_larger_budget(kosumi):
    write_games("c", 4)
    assert kosumi("train rollout b --positions 20 --out run")["positions"] == 20
    assert kosumi("train rollout b --positions 40 --out run")["positions"] == 40
    assert "(positions)" in kosumi.refusal("train rollout b --positions 20 --out run")
    assert "(DATA)" in kosumi.refusal("train rollout c --positions 40 --out run")


@pytest.mark.parametrize(
    "line",
    [
        f"{RUNS['policy']} 1",
        "train rollout a",
        "selfplay --model start --size 5",
        "ingest game.sgf",
        "export a",
        "review game.sgf --model start",
        "experiment value a --model start",
        "pipeline --preset smoke",
    ],
)
def test_every_command_respects_the_lock(line, kosumi, monkeypatch):
    monkeypatch.setattr("kosumi.data.folder._LOCK_SECONDS", 0)
    Path("game.sgf").write_text("(;SZ[5];B[cc])")
    with Folder(Path("out")):
        assert "is using" in kosumi.refusal(f"{line} --out out")


def test_a_moved_run_that_was_extended_still_knows_its_stand_in(kosumi, verdict):
    kosumi(f"{RUNS['search']} 1 --out first")
    moved("first/model.safetensors", "run")
    extended = RUNS["search"].replace("--from start", "--from first")
    for _ in range(2):
        kosumi(f"{extended} 2 --out run")
    assert [row["step"] for row in history("run")] == [1, 2]
