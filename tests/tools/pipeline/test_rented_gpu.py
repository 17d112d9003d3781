"""The commands for a rented GPU, at toy size on a CPU, where sgfmill and OpenVINO are absent."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from kosumi.nets.architectures import Residual
from kosumi.nets.inference.torch_runtime import TorchRunner
from kosumi.nets.model import Model, load_model, read_model
from kosumi.nets.torch_network import Network
from kosumi.tools.arena.match import referee_for

TOY = """
[hindsight]
size = [5, 7]
minutes = false
steps = 9
batch = 8
records = 2
games = 2
visits = 3
match-games = 2
checkpoint-seconds = 0
"""


@pytest.fixture(autouse=True)
def _bare_machine(kosumi, monkeypatch, no_plots):
    for name in list(sys.modules):
        if name.startswith(("sgfmill", "openvino", "kosumi.nets.inference.cpu_runtime")):
            monkeypatch.delitem(sys.modules, name)
    for name in ("sgfmill", "openvino"):
        monkeypatch.setitem(sys.modules, name, None)
    Model((Network(Residual(1, 8)).weights(),)).save(Path("start.safetensors"))
    referee_for.cache_clear()
    yield
    referee_for.cache_clear()


def test_the_sprint_carries_on_from_one_model_file_at_each_step(kosumi, games_folder):
    Path("toy.toml").write_text(TOY)
    line = f"pipeline --preset sprint --config toy.toml --games '{games_folder}' "
    line += "--from start.safetensors --device cpu --threads 1 --out "
    for machine in range(2):
        kosumi.stop_at(3 * machine + 3, f"{line}{machine}", "hindsight")
        Path(f"{machine + 1}/hindsight").mkdir(parents=True)
        shutil.copy(f"{machine}/hindsight/model.safetensors", f"{machine + 1}/hindsight")
    result = kosumi(f"{line}2")
    trained = read_model(Path("2/hindsight/trained.safetensors"))
    assert trained.gives("uncertainty")
    assert trained.provenance["reached"]["steps"] == 9
    # Two games cannot show a gain.
    assert (
        read_model(Path(result["model"])).identity() == load_model("start.safetensors").identity()
    )
    assert not any(Path("2/hindsight/lessons").iterdir())


def test_the_check_passes_a_sound_device_and_fails_a_wrong_one(kosumi, monkeypatch):
    line = "check --size 5 --seconds 0.05 --device cpu --threads 1"
    sound = kosumi(line)
    assert sound["passed"], sound
    assert sound["self_play"]["policy_moves_per_second"] > 0

    def mirrored(weights, *_):
        import torch

        runner = TorchRunner(weights, torch.device("cpu"))
        return lambda words: runner(np.ascontiguousarray(words[:, ::-1]))

    monkeypatch.setattr("kosumi.tools.device_check.make_runner", mirrored)
    monkeypatch.setattr("kosumi.nets.training.learner.total", lambda found: found["outcome"])
    wrong = kosumi(line)
    assert not any(wrong[part]["passed"] for part in ("inference", "training", "self_play"))


def test_a_hindsight_run_that_was_stopped_reads_its_lessons_again(kosumi, games_folder):
    line = f"train hindsight '{games_folder}' --from start.safetensors --size 7 --records 2 "
    line += "--games 2 --visits 3 --batch 8 --steps 60 --match-games 2 --checkpoint-seconds 0 "
    line += "--device cpu --threads 1 --out run"
    kosumi.stop_at(2, line)
    written = (first := Path("run/lessons/0001.lessons")).stat().st_mtime_ns
    kosumi.stop_at(4, line)
    assert first.stat().st_mtime_ns == written
    result = kosumi(line)
    assert result["steps"] == 60
    assert result["generations"] > 2


def test_on_a_cpu_the_final_match_does_not_outlast_the_run(kosumi, games_folder, monkeypatch):
    monkeypatch.setattr("kosumi.tools.training.hindsight.train", lambda *given: vars(given[-2]))
    line = f"train hindsight '{games_folder}' --device cpu --out run"
    assert [kosumi(line + more)["games"] for more in ("", " --match-games 6")] == [40, 6]
