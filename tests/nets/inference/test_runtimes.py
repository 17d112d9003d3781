import os
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from kosumi.data import planes
from kosumi.data.batches import Sampler
from kosumi.data.dataset import GameTable
from kosumi.nets.architectures import ActionValues, Criticised, PaperPolicy, PaperValue, Residual
from kosumi.nets.inference.cpu_runtime import CpuRunner
from kosumi.nets.inference.evaluator import Inputs
from kosumi.nets.inference.quantisation import quantise
from kosumi.nets.inference.runtimes import make_evaluator, planes_evaluator
from kosumi.nets.inference.torch_runtime import TorchRunner
from kosumi.nets.model import Model, load_model
from kosumi.nets.torch_network import Network
from kosumi.nets.training.critic import without_critic
from kosumi.nets.training.export import with_calibration
from tests.support import random_board, random_game, shared

CPU = torch.device("cpu")
ARCHITECTURES = [
    Residual(3, 16),
    Criticised(1, 16),
    ActionValues(1, 16, 2),
    PaperPolicy(16, 7),
    PaperPolicy(16, 7, 12),
    PaperValue(16, 7),
]


def random_weights(architecture):
    torch.manual_seed(0)
    network = Network(architecture)
    with torch.no_grad():
        for tensor in network.state_dict().values():
            if tensor.is_floating_point():
                tensor += (
                    0.02
                    * torch.rand_like(tensor)
                    * (1 if tensor.ndim == 1 else torch.randn_like(tensor))
                )
    return network.weights()


def without_komi(words):
    return Inputs(words, np.zeros((len(words), 1), np.float32))


def against_reference(runner):
    """For each position: whether the top move is the same, the lead's error and the worst one."""
    reference = dict(np.load(shared("starter/reference.npz")))
    words = (
        reference["planes"].astype(np.uint64) << np.arange(49, dtype=np.uint64)[:, None, None]
    ).sum(1)
    for row, size in enumerate(reference["size"]):
        board = words[row : row + 1, :size, :size].copy()
        ours, legal = (
            runner(board),
            np.append(board >> np.uint64(planes.CAPTURE_SIZE) & np.uint64(255) > 0, True),
        )
        logits = np.append(
            reference["logits"][row, :-1].reshape(19, 19)[:size, :size],
            reference["logits"][row, -1],
        )
        theirs = (
            logits,
            reference["ownership"][row, :size, :size].ravel(),
            reference["lead"][row],
            reference["spread"][row],
        )
        worst = max(
            np.abs(mine[0] - given).max()
            for mine, given in zip(
                map(ours.get, ("logits", "ownership", "lead", "score_scale")), theirs, strict=True
            )
        )
        yield (
            ours["logits"][0, legal].argmax() == logits[legal].argmax(),
            ours["lead"][0, 0] - theirs[2],
            worst,
        )


def test_fp32_matches_the_reference():
    exact = replace(without_critic(load_model().networks[0]), calibration={})
    assert max(worst for _, _, worst in against_reference(CpuRunner(exact, 1))) < 1e-2


def test_int8_keeps_the_top_move_and_the_lead():
    rounded = CpuRunner(without_critic(load_model().networks[0]), 1)
    same, lead_error, _ = np.mean(list(against_reference(rounded)), axis=0)
    assert same >= 0.95
    assert abs(lead_error) < 0.5


@pytest.mark.parametrize("architecture", ARCHITECTURES, ids=repr)
def test_torch_and_the_cpu_runtime_agree(architecture, self_play_games):
    weights, words = random_weights(architecture), Sampler(self_play_games).draw(19, 0).words
    ours, theirs = CpuRunner(weights, 1)(words), TorchRunner(weights, CPU, half=False)(words)
    assert ours.keys() == theirs.keys() == architecture.gives
    for name in ours:
        assert ours[name] == pytest.approx(theirs[name], abs=2e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES, ids=repr)
def test_any_model_gets_the_int8_path(architecture, self_play_games):
    exact, words = (
        Model((random_weights(architecture),)),
        Sampler(self_play_games).draw(64, 0).words,
    )
    rounded = with_calibration(exact, CPU, [7])
    before, after = (
        make_evaluator(model, "cpu")(without_komi(words)) for model in (exact, rounded)
    )
    name = "logits" if exact.gives("logits") else "value"
    error = np.abs(getattr(before, name) - getattr(after, name)).mean()
    assert 0 < error < 0.1 * getattr(before, name).std()


def test_padding_changes_nothing():
    runner = TorchRunner(load_model().networks[0], CPU, half=False)
    words = random_board(0, 9, 40).core().planes()[None]
    small, padded = (
        planes_evaluator([runner])(without_komi(words)),
        planes_evaluator([runner])(without_komi(np.pad(words, ((0, 0), (0, 4), (0, 4))))),
    )
    assert padded.logits[0, :-1].reshape(13, 13)[:9, :9].ravel() == pytest.approx(
        small.logits[0, :-1], abs=1e-3
    )
    assert np.array(padded[1:3] + padded[4:]) == pytest.approx(
        np.array(small[1:3] + small[4:]), abs=1e-3
    )


def test_no_pair_of_weights_can_saturate():
    integers, _ = quantise(np.random.default_rng(0).normal(size=(64, 48, 3, 3)).astype(np.float32))
    assert np.abs(integers[:, 0::2].astype(int) + integers[:, 1::2]).max() * 255 < 2**15


def in_a_fresh_python(code, **environment):
    finished = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="AVX2 is an x86 matter")
def test_a_cpu_with_only_avx2_gives_the_same_answers(engine, tmp_path):
    words = Sampler(GameTable.of([random_game(0, 19, 300)])).draw(16, 0).words
    np.save(tmp_path / "words.npy", words)
    in_a_fresh_python(
        f"import numpy, os; from kosumi.engine import Engine; os.chdir({str(tmp_path)!r});"
        "from kosumi.nets.inference.evaluator import Inputs;"
        "inputs = Inputs(numpy.load('words.npy'), numpy.zeros((16, 1)));"
        "numpy.save('logits.npy', Engine(device='cpu').evaluator(inputs).logits)",
        ONEDNN_MAX_CPU_ISA="AVX2",
    )
    assert (
        np.abs(
            np.load(tmp_path / "logits.npy") - engine.evaluator(without_komi(words)).logits
        ).mean()
        < 0.02
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it asks Linux for the signal stack")
def test_the_signal_stack_stays_put_as_networks_come_and_go():
    """Otherwise it may be left in freed memory, and Ctrl-C or a child's end is a crash."""
    stacks = in_a_fresh_python(
        "import ctypes; from kosumi.engine import Board, Engine\n"
        "for size in (5, 6, 7):\n"
        "    (engine := Engine(device='cpu', threads=1)).evaluator.evaluate([Board(size).core()])\n"
        "    ctypes.CDLL(None).sigaltstack(None, stack := (ctypes.c_size_t * 3)())\n"
        "    print(stack[0])\n"
        "    earlier = engine"
    ).split()
    assert (len(stacks), len(set(stacks))) == (3, 1)


def test_playing_imports_neither_torch_nor_telemetry():
    modules = in_a_fresh_python(
        "import sys; from kosumi.engine import Board, Engine;"
        "Engine(device='cpu').analyze(Board(9), 5); print(*sys.modules)"
    ).split()
    assert "openvino" in modules
    assert not [name for name in modules if name == "torch" or "telemetry" in name]


def test_answers_do_not_carry_torchs_memory_to_other_threads(self_play_games):
    answer = TorchRunner(random_weights(Residual(1, 8)), CPU)(
        Sampler(self_play_games).draw(2, 0).words
    )
    assert all(array.base.flags.owndata for array in answer.values())
