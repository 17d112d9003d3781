"""Turns a model into an evaluator, on the runtime that suits the device."""

import ctypes
import importlib.util
import re
import sys
from collections.abc import Callable, Sequence

import numpy as np

from kosumi._core import native
from kosumi.data.errors import KosumiError
from kosumi.data.planes import Words
from kosumi.nets.inference.evaluator import Answer, Evaluator, Inputs
from kosumi.nets.model import Arrays, Model, Weights

#: From the planes to some of the Heads, squashed.
Runner = Callable[[Words], Arrays]

GPU_BATCH = 32
#: On a CPU, only a network with fewer weights than this gains from a batch.
_SMALL_NETWORK, _SMALL_BATCH = 1_000_000, 4
_LOGISTIC_DEVIATION = np.float32(np.pi / 3**0.5)


class ForeignModel(Model):
    """A player that is not just one model file of ours, and so makes its own evaluator."""

    def evaluator(self, device: str, threads: int) -> Evaluator:
        raise NotImplementedError


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def check_device(device: str) -> None:
    """Refuses what it can without importing torch, which takes seconds."""
    if not re.fullmatch(r"auto|cpu|mps|(cuda|xpu)(:\d+)?", device):
        raise KosumiError(
            f"{device!r:.40} is not a device; use auto, cpu, cuda, cuda:N, mps or xpu"
        )
    if device not in ("auto", "cpu") and importlib.util.find_spec("torch") is None:
        raise KosumiError(f"the device {device} needs torch: pip install '.[train]'")


def choose_device(device: str) -> str:
    check_device(device)
    if device != "auto":
        return device
    if not _has_cuda_driver() or importlib.util.find_spec("torch") is None:
        return "cpu"
    from kosumi.nets.devices import device_named

    return device_named("auto").type


def make_runner(weights: Weights, device: str, threads: int, outputs: Sequence[str] = ()) -> Runner:
    """With no `outputs` named, it gives all that the network has learnt."""
    # A rented machine may have only torch.
    if device == "cpu" and importlib.util.find_spec("openvino"):
        from kosumi.nets.inference.cpu_runtime import CpuRunner

        return CpuRunner(weights, threads, outputs)
    from kosumi.nets.devices import device_named
    from kosumi.nets.inference.torch_runtime import TorchRunner

    return TorchRunner(weights, device_named(device), outputs)


def planes_evaluator(
    runners: Sequence[Runner], ladder_penalty: float = 0, batch_size: int = 1
) -> Evaluator:
    """For networks that read the planes. They do not see komi, so it is taken from their lead."""

    def predict(inputs: Inputs) -> Answer:
        heads: Arrays = {}
        for runner in runners:
            heads |= runner(inputs.spatial)
        rows, width, _ = inputs.spatial.shape
        value, lead, scale, uncertainty = (
            heads[name][:, 0] if name in heads else None
            for name in ("value", "lead", "score_scale", "uncertainty")
        )
        lead = None if lead is None else lead - inputs.globals[:, 0]
        if value is None and lead is not None and scale is not None:
            value = np.tanh(lead / (2 * scale))
        elif value is None:
            value = np.zeros(rows, np.float32)
        logits = heads["logits"] if "logits" in heads else np.zeros((rows, width**2 + 1), "f4")
        deviation = None if scale is None else scale * _LOGISTIC_DEVIATION
        return Answer(logits, value, lead, heads.get("ownership"), uncertainty, deviation)

    return Evaluator(native.PlanesEncoder(ladder_penalty), predict, batch_size)


def make_evaluator(
    model: Model, device: str = "auto", threads: int = 1, *, with_value: bool = True
) -> Evaluator:
    if isinstance(model, ForeignModel):
        return model.evaluator(device, threads)
    device = choose_device(device)
    policy = model.network_for("logits") if model.gives("logits") else None
    valuer = model.network_for("value", "lead") if with_value and model.has_value else None
    runners = [make_runner(valuer, device, threads)] if valuer else []
    if policy and policy is not valuer:
        runners.append(make_runner(policy, device, threads, ["logits"]))
    penalty = policy.ladder_penalty if policy else 0
    weights = sum(array.size for network in model.networks for array in network.arrays.values())
    on_cpu = _SMALL_BATCH if weights < _SMALL_NETWORK else 1
    return planes_evaluator(runners, penalty, on_cpu if device == "cpu" else GPU_BATCH)
