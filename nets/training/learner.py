"""A network in training: its optimisers, its running average, and their checkpoint."""

import copy
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, distributed, nn

from kosumi.data.errors import KosumiError
from kosumi.data.files import write_atomically
from kosumi.nets.devices import can_compile, precision, short_float
from kosumi.nets.layers import Heads
from kosumi.nets.model import Weights
from kosumi.nets.torch_network import Network
from kosumi.nets.training.losses import Losses, total
from kosumi.nets.training.optimisers import Recipe

CHECKPOINT_VERSION = 2
_GRADIENT_LIMIT = 3.0
_FIRST_LOSS_SCALE = 256.0


class Compiled(nn.Module):
    def __init__(self, network: Network, **options: Any) -> None:
        super().__init__()
        self.network = network
        # A plain tuple leaves the graph, since torch 2.11 cannot rebuild a generic named one.
        self._graph = torch.compile(lambda words, padded: (*network(words, padded),), **options)

    def forward(self, words: Tensor, padded: bool) -> Heads[Tensor]:
        return Heads(*self._graph(words, padded))


class Learner:
    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        device: torch.device,
        *,
        average_over: int = 200,
        freeze_norms: bool = False,
    ) -> None:
        """Frozen norms keep their statistics, so that the network trains exactly as it plays."""
        self.network, self.recipe, self.device = (
            network.to(device).train(not freeze_norms),
            recipe,
            device,
        )
        self.steps = 0
        self._average = copy.deepcopy(self.network).requires_grad_(False)
        self._average_over = average_over
        self._optimisers = recipe.optimisers(self.network)
        self._forward: nn.Module = self.network
        self.is_compiled = can_compile(device)
        if self.is_compiled:
            # Its batches have one shape, so the search for the best kernels is soon repaid.
            torch.backends.cudnn.benchmark = True
            self._forward = Compiled(self.network)
        if distributed.is_initialized():
            self._forward = nn.parallel.DistributedDataParallel(self._forward)
        self._floats = short_float(device, training=True)
        # Small gradients vanish in fp16 unless the loss is scaled up.
        self._scaler = torch.amp.GradScaler(
            device.type, _FIRST_LOSS_SCALE, enabled=self._floats == torch.float16
        )
        self._sums: Losses = {}
        self._summed = 0

    def forward(self, words: Tensor, padded: bool = False) -> Heads[Tensor]:
        with precision(self.device, self._floats):
            heads: Heads[Tensor] = self._forward(words, padded)
        return heads

    def descend(self, losses: Losses, progress: float) -> None:
        """One step, at the rate due when this share of the budget is spent."""
        loss = total(losses)
        self.network.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        limit = torch.inf if self.recipe.name == "paper" else _GRADIENT_LIMIT
        gradient = nn.utils.clip_grad_norm_(self.network.parameters(), limit)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.recipe.rate_at(self.steps, progress)
            self._scaler.step(optimiser)
        self._scaler.update()
        if self._scaler.is_enabled():
            # It has skipped a step that overflowed, which is no sign of divergence.
            gradient = gradient.nan_to_num(posinf=0)
        self.steps += 1
        self._update_average()
        for name, value in (losses | {"loss": loss, "gradient": gradient}).items():
            self._sums[name] = self._sums.get(name, 0) + value.detach()
        self._summed += 1

    @torch.no_grad()
    def _update_average(self) -> None:
        share = 1 / min(self._average_over, 1 + self.steps / 20)
        held, latest = (_floats(network) for network in (self._average, self.network))
        torch._foreach_lerp_(held, latest, share)

    def take_means(self) -> dict[str, float]:
        """Of the losses since the last call. This is where a run that has diverged is stopped."""
        means = {name: float(value) / self._summed for name, value in self._sums.items()}
        self._sums, self._summed = {}, 0
        # The last step's weights have met no loss yet, and a model file holds them in fp16.
        largest = torch.stack([p.detach().abs().max() for p in self.network.parameters()]).max()
        if not torch.tensor([*means.values(), float(largest.half())]).isfinite().all():
            raise KosumiError(
                f"the loss or a weight stopped being finite by step {self.steps}; the last good "
                "checkpoint is kept; start from its model with --from and a lower --rate"
            )
        return means

    def weights(self) -> Weights:
        """The running average, which plays better than the last step's weights."""
        return self._average.weights()

    def adopt(self, weights: Weights) -> None:
        for network in (self.network, self._average):
            network.load_arrays(weights.arrays)

    def save(self, path: Path, state: dict[str, Any]) -> None:
        """`state` is whatever else the run needs to carry on, as JSON."""
        tensors = {f"network/{k}": v for k, v in self.network.state_dict().items()}
        tensors |= {f"average/{k}": v for k, v in self._average.state_dict().items()}
        for index, optimiser in enumerate(self._optimisers):
            for parameter, held in optimiser.state_dict()["state"].items():
                tensors |= {
                    f"optimiser{index}/{parameter}/{k}": v for k, v in held.items() if v is not None
                }
        description = {"format_version": CHECKPOINT_VERSION, "steps": self.steps, "state": state}
        plain = {
            name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()
        }
        write_atomically(path, save(plain, {"kosumi-checkpoint": json.dumps(description)}))

    def restore(self, path: Path) -> None:
        description, tensors = _read_checkpoint(path, with_tensors=True)

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.network.load_state_dict(under("network/"))
        self._average.load_state_dict(under("average/"))
        for index, optimiser in enumerate(self._optimisers):
            held: dict[int, dict[str, Tensor]] = {}
            for name, tensor in under(f"optimiser{index}/").items():
                parameter, key = name.split("/")
                held.setdefault(int(parameter), {})[key] = tensor
            optimiser.load_state_dict(optimiser.state_dict() | {"state": held})
        self.steps = description["steps"]


def saved_state(path: Path) -> dict[str, Any]:
    """What `Learner.save` was given."""
    return dict(_read_checkpoint(path, with_tensors=False)[0]["state"])


def _read_checkpoint(path: Path, *, with_tensors: bool) -> tuple[Any, dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["kosumi-checkpoint"])
            names = file.keys() if with_tensors else ()
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise KosumiError(
            f"{path} is damaged; delete it to carry on from the model beside it"
        ) from None
    if description["format_version"] > CHECKPOINT_VERSION:
        raise KosumiError(f"{path} was written by a later version; upgrade Kosumi")
    return description, tensors


def _floats(network: Network) -> list[Tensor]:
    return [t for t in (*network.parameters(), *network.buffers()) if t.is_floating_point()]
