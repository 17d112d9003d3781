"""Networks as plain torch modules: ours for a training loop of one's own, and anyone's to play."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kosumi._core import native
from kosumi.data.errors import KosumiError
from kosumi.data.planes import ONES, POLICY_PLANES, Words, as_planes
from kosumi.nets.inference.evaluator import Evaluator
from kosumi.nets.inference.runtimes import GPU_BATCH, ForeignModel, planes_evaluator
from kosumi.nets.model import (
    FILE_NAME,
    SHIPPED_NAME,
    Arrays,
    Model,
    check_finite,
    digest,
    load_model,
    read_model,
)
from kosumi.nets.torch_network import Network, TorchLayers
from kosumi.nets.training.export import with_calibration

_CPU_BATCH = 8


class Outputs(NamedTuple):
    """For the player to move. A network leaves out what it does not predict."""

    logits: Tensor  # (n, size * size + 1), with the pass last
    value: Tensor | None = None  # (n,), from -1 for a loss to 1 for a win
    lead: Tensor | None = None  # (n,), the area count before komi
    score_scale: Tensor | None = None  # (n,); P(win) = sigmoid((lead - komi) / score_scale)
    ownership: Tensor | None = None  # (n, size, size), from -1 to 1
    uncertainty: Tensor | None = None  # (n,), the lead's likely error


class PlanesNetwork(nn.Module):
    """A model's policy network, on planes as `Board.planes()` gives them."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.start = model, model.network_for("logits")
        if self.start.architecture.input_planes > POLICY_PLANES:
            raise KosumiError("this network reads more than the 48 planes")
        self.network, self.ladder_penalty = Network.of(self.start), self.start.ladder_penalty
        self.eval()

    def forward(self, planes: Tensor | np.ndarray) -> Outputs:
        x = torch.as_tensor(planes).to(next(self.parameters()))
        if x.ndim != 4 or x.shape[1] != POLICY_PLANES or x.shape[2] != x.shape[3]:
            raise KosumiError(f"the planes must be (N, 48, size, size), not {tuple(x.shape)}")
        architecture = self.network.architecture
        layers = TorchLayers(self.network.by_name, x[:, ONES : ONES + 1], padded=True)
        heads = architecture.forward(layers, x[:, : architecture.input_planes]).squashed(torch.tanh)
        shapes = _shapes(len(x), x.shape[2])
        return Outputs(**{n: getattr(heads, n).reshape(shapes[n]) for n in self.start.outputs})


def _shapes(rows: int, size: int) -> dict[str, tuple[int, ...]]:
    maps = {"logits": (rows, size * size + 1), "ownership": (rows, size, size)}
    return dict.fromkeys(Outputs._fields, (rows,)) | maps


def load_network(path: str | os.PathLike[str] = SHIPPED_NAME) -> PlanesNetwork:
    """From a model file, a run's folder or "shipped". It comes in eval mode."""
    return PlanesNetwork(load_model(path))


def save_network(network: PlanesNetwork, path: str | os.PathLike[str]) -> None:
    """Writes a model that plays in int8, with the other parts of the one that it came from."""
    if not isinstance(network, PlanesNetwork):
        raise KosumiError("a model file holds only a network from load_network, and no other code")
    if (path := Path(path)).is_dir():
        path /= FILE_NAME
    if path.exists():
        try:
            read_model(path)
        except KosumiError:
            raise KosumiError(f"{path} exists and is not a model; choose another name") from None
    start, model = network.start, network.model
    weights = replace(network.network.weights(), untrained=start.untrained)
    check_finite(weights.arrays.values(), "the network")
    # Calibrating takes up to a minute on a CPU.
    if Model((weights,)).identity() == Model((start,)).identity():
        weights = replace(weights, calibration=start.calibration)
    networks = tuple(weights if held is start else held for held in model.networks)
    changed = Model(networks, model.linear, {"from": model.identity()})
    with_calibration(changed, next(network.parameters()).device).save(path)


@dataclass(frozen=True)
class ModuleModel(ForeignModel):
    """Stands in for a model file. What the module gives is known once it has seen a board."""

    module: nn.Module = field(default_factory=nn.Module)
    _outputs: set[str] = field(default_factory=set)
    _sizes: set[int] = field(default_factory=set)
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, module: object) -> "ModuleModel":
        if not isinstance(module, nn.Module):
            raise KosumiError(f"a model is a file or a torch module, not {type(module).__name__}")
        return cls(name=type(module).__name__, module=module)

    def gives(self, output: str) -> bool:
        return output in self._outputs

    def check_size(self, size: int) -> None:
        if size not in self._sizes:
            self._outputs.update(self._run(native.Game(size).planes()[None]))
            self._sizes.add(size)

    def identity(self) -> str:
        tensors = self.module.state_dict().items()
        return digest({name: t.detach().cpu().float().numpy() for name, t in tensors})[:16]

    def evaluator(self, device: str, threads: int) -> Evaluator:
        """The module runs where its weights are."""
        batch = _CPU_BATCH if self._example().device.type == "cpu" else GPU_BATCH
        return planes_evaluator([self._run], getattr(self.module, "ladder_penalty", 0), batch)

    def _example(self) -> Tensor:
        """Of the device and the type that the module computes in."""
        return next(self.module.parameters(), torch.empty(0))

    def _run(self, words: Words) -> Arrays:
        with self._turn, torch.no_grad():
            training = [part for part in self.module.modules() if part.training]
            try:
                for part in training:
                    part.training = False
                returned = self.module(torch.from_numpy(as_planes(words)).to(self._example()))
            finally:
                for part in training:
                    part.training = True
        return _checked(returned, *words.shape[:2])


def _checked(returned: Any, rows: int, size: int) -> Arrays:
    given = {"logits": returned} if isinstance(returned, Tensor) else returned
    arrays = {}
    for name, shape in _shapes(rows, size).items():
        output = given.get(name) if isinstance(given, Mapping) else getattr(given, name, None)
        if output is None:
            continue
        found = tuple(output.shape)
        if found[:1] != shape[:1] or np.prod(found) != np.prod(shape):
            raise KosumiError(f"the module's {name} must have the shape {shape}, not {found}")
        arrays[name] = output.reshape(rows, -1).float().cpu().numpy()
    if "logits" not in arrays:
        raise KosumiError("the module must return `logits`, in a dict or a named tuple")
    if "lead" in arrays and not arrays.keys() & {"value", "score_scale"}:
        raise KosumiError("the module's `lead` needs a `score_scale` or a `value` beside it")
    return arrays
