"""A pipeline that is stopped, moved, extended, or given other inputs."""

import json
import shutil
from pathlib import Path

import pytest

from kosumi.data import dataset, to_sgf
from kosumi.nets.model import read_model
from kosumi.tools.arena.final_checks import Checks
from kosumi.tools.arena.strength import strength
from tests.support import random_game

PLAN = """
preset = "smoke"
rollout.skip = true
reinforce.skip = true
selfplay.skip = true
policy = {{ blocks = 1, width = 4, batch = 8, steps = {steps} }}
critic.steps = 2
match = {{ size = 5, games = 2, visits = 2 }}
[search]
size = 5
generations = {generations}
games = 4
visits = 4
gate-games = 2
"""


@pytest.fixture(autouse=True)
def _games(kosumi, no_plots, monkeypatch):
    Path("ann").mkdir()
    Path("ann/a.sgf").write_text("".join(to_sgf(random_game(seed, 5, 20)) for seed in range(12)))
    won = strength(2, 2)
    monkeypatch.setattr("kosumi.tools.training.search.compare", lambda *_, **__: won)
    verdict = {"against_start": won, "against_shipped": won, "kept": "new"}
    monkeypatch.setattr(Checks, "better_of", lambda _, new, *__: (new, verdict))


def pipeline(out, steps=2, generations=2):
    Path("plan.toml").write_text(PLAN.format(steps=steps, generations=generations))
    games = Path("ann").resolve()
    return f"pipeline --config plan.toml --games '{games}' --threads 1 --device cpu --out {out}"


def identity(path):
    return read_model(Path(path)).identity()


def history(folder):
    return json.loads(Path(folder, "history.json").read_text())


def superseded(folder):
    return sorted(path.name.split("-")[0] for path in Path(folder).glob("superseded/*"))


def test_a_larger_budget_extends_its_stage_and_redoes_those_after_it(kosumi):
    kosumi(pipeline("run"))
    policy, final, logged = identity("run/policy"), identity("run"), history("run/search")
    provenance = json.dumps(read_model(Path("run")).provenance)
    assert "ingest PATH" in provenance
    assert "ann" not in provenance
    assert Path.cwd().name not in provenance

    assert kosumi(pipeline("run", generations=3))["match"]["games"] == 2
    assert (identity("run/policy"), history("run/search")[:-1]) == (policy, logged)
    assert len(dataset.load([Path("run/search/games")])) == 12
    assert identity("run") == identity("run/critic") != final
    assert superseded("run") == ["critic", "match"]
    assert identity(*Path("run/superseded").glob("critic-*")) == final


def test_a_model_that_is_gone_is_made_again_and_other_games_are_refused(kosumi):
    line = pipeline("run", generations=1)
    first, final = kosumi(line), identity("run")
    for folder in ("run", "run/policy"):
        Path(folder, "model.safetensors").unlink()
    assert (kosumi(line), identity("run"), superseded("run")) == (first, final, [])

    Path("ann/b.sgf").write_text(to_sgf(random_game(99, 5, 20)))
    assert "(--games)" in kosumi.refusal(line)
    assert len(dataset.load([Path("run/ingest")])) == 12
    Path("ann/b.sgf").unlink()
    shutil.rmtree("run/policy")
    assert "policy is gone" in kosumi.refusal(line)


def test_the_elo_of_a_moved_search_goes_on_from_its_last_rating(kosumi):
    kosumi(pipeline("home"))
    Path("away/search").mkdir(parents=True)
    shutil.copy("home/search/model.safetensors", "away/search")
    kosumi(pipeline("away", generations=4))
    rows = history("away/search")
    assert rows[3]["elo"] == pytest.approx(2 * rows[1]["elo"]) != 0


def test_a_stopped_search_moves_by_its_model_alone_and_is_extended(kosumi):
    kosumi.stop_at(2, pipeline("home", generations=3), "search")
    logged = read_model(Path("home/search")).provenance["reached"]["history"]
    Path("away").mkdir()
    shutil.copy("home/search/model.safetensors", "away")
    assert str(Path("away/search")) in kosumi.refusal(pipeline("away"))
    Path("away/search").mkdir()
    Path("away/model.safetensors").rename("away/search/model.safetensors")

    kosumi.stop_at(3, pipeline("away", generations=4), "search")
    kosumi(pipeline("away", generations=4))
    assert not Path("away/policy").exists()
    assert identity("away/arrived") == identity("home/search")
    rows = history("away/search")
    assert (rows[:2], [row["step"] for row in rows]) == (logged, [1, 2, 3, 4])
    # Nothing says how far the model that arrived was above the start, which stayed at home.
    assert ("elo" in rows[3], rows[3]["elo_over_shipped"]) == (False, strength(2, 2)["elo"])
    assert read_model(Path("away")).gives("uncertainty")

    # Back at home the finished model overtakes the checkpoint, and a third machine needs no more.
    for folder in ("home", "third"):
        Path(folder, "search").mkdir(parents=True, exist_ok=True)
        shutil.copy("away/search/model.safetensors", f"{folder}/search")
        kosumi(pipeline(folder, generations=4))
        assert (identity(f"{folder}/search"), history(f"{folder}/search")) == (
            identity("away/search"),
            rows,
        )


def test_a_search_moves_without_the_file_that_it_started_from(kosumi, old_files):
    shutil.copytree(old_files / "policy", "start")
    plan = PLAN.replace("critic.steps = 2", "critic.skip = true").replace(
        "blocks = 1", "skip = true"
    )
    line = pipeline("home") + " --from start"
    Path("plan.toml").write_text(plan.format(steps=1, generations=2))
    kosumi.stop_at(1, line, "search")
    shutil.copytree("home/search", "away/search")
    assert "another --from" in kosumi.refusal(f"{line} --out away --from shipped")
    shutil.rmtree("start")
    for _ in range(2):
        kosumi(f"{line} --out away")
    assert [row["step"] for row in history("away/search")] == [1, 2]
    assert "no model at" in kosumi.refusal(f"{line} --out fresh")


def test_the_9x9_preset_needs_only_a_start(kosumi, old_files):
    Path("plan.toml").write_text(
        "search = { minutes = false, generations = 1, games = 2, visits = 3 }\n"
        "critic.steps = 2\n"
        "match = { games = 2, seconds = false, visits = 1 }"
    )
    line = "pipeline --preset 9x9 --config plan.toml --threads 1 --device cpu --out run"
    assert "without --from" in kosumi.refusal(line)
    assert kosumi(f"{line} --from {old_files / 'policy'}")["match"]["games"] == 2
    assert dataset.load([Path("run/search/games")]).headers["size"].tolist() == [9, 9]
    assert read_model(Path("run")).gives("uncertainty")
    shutil.rmtree("run/search/games")
    assert "copy that here" in kosumi.refusal(f"{line} --from {old_files / 'policy'}")
