"""Runs a network in torch: on a GPU, or on a CPU that has no OpenVINO."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from kosumi.data.planes import Words
from kosumi.nets.devices import short_float
from kosumi.nets.inference import cuda_graphs, quantisation
from kosumi.nets.inference.cuda_graphs import Forward, Graphs, Outputs
from kosumi.nets.inference.folded_layers import FoldedLayers, FusedLayers, tensors_of
from kosumi.nets.inference.merging import Merging
from kosumi.nets.model import Arrays, Weights
from kosumi.nets.torch_network import inputs_of, to_tensor


class TorchRunner(Merging):
    """Several threads may call it at once."""

    def __init__(
        self,
        weights: Weights,
        device: torch.device,
        outputs: Sequence[str] = (),
        *,
        half: bool = True,
    ) -> None:
        kind = short_float(device, training=False) if half else None
        tensors = tensors_of(quantisation.folded(weights), device, kind)
        layers = FusedLayers if device.type == "cuda" and kind else FoldedLayers

        def forward(words: Tensor, padded: bool) -> Outputs:
            on_board, planes = inputs_of(words, weights.architecture)
            heads = weights.architecture.forward(layers(tensors, on_board, padded), planes)
            given = heads.squashed(torch.tanh)._asdict()
            return {name: given[name].float() for name in outputs or weights.outputs}

        if device.type == "cuda":
            cuda_graphs.release_old_graphs()
            super().__init__(*(_in_lane(forward, device, n) for n in range(cuda_graphs.LANES)))
        else:
            super().__init__(partial(_run, forward, device))


@torch.inference_mode()
def _run(forward: Forward, device: torch.device, words: Words) -> Arrays:
    answer = forward(to_tensor(words, device), not words[:, -1, -1].all())
    answer = cuda_graphs.downloaded(answer) if device.type == "cuda" else answer
    # Pinned memory must be freed here. Elsewhere, that could touch this stream during a capture.
    return {name: output.cpu().numpy().copy() for name, output in answer.items()}


def _in_lane(forward: Forward, device: torch.device, number: int) -> Callable[[Words], Arrays]:
    graphs, lane = Graphs(forward), cuda_graphs.lane(device, number)
    return lambda words: lane.submit(_run, graphs, device, words).result()
