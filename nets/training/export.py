"""Makes a model ready for the int8 path."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import torch

from kosumi._core import native
from kosumi.data.planes import Words
from kosumi.nets.inference import batching
from kosumi.nets.inference.runtimes import planes_evaluator
from kosumi.nets.inference.torch_runtime import TorchRunner
from kosumi.nets.model import Model, load_model
from kosumi.nets.training.calibration import calibrated

_SIZES = (19, 19, 13, 9)
#: Eight times as many leave int8 no closer to fp32.
_GAMES, _POSITIONS = 4, 128


def with_calibration(model: Model, device: torch.device, sizes: Sequence[int] = _SIZES) -> Model:
    """Calibrates each network that is not yet, on games of these sizes that the model plays."""
    if all(network.calibration for network in model.networks):
        return model
    words = _own_positions(model, device, [model.only_size] if model.only_size else sizes)
    networks = (n if n.calibration else calibrated(n, words, device) for n in model.networks)
    return replace(model, networks=tuple(networks))


def _own_positions(model: Model, device: torch.device, sizes: Sequence[int]) -> Words:
    player = model if model.gives("logits") else load_model()
    evaluator = planes_evaluator([TorchRunner(player.network_for("logits"), device)])
    driver = native.SelfPlay(
        [evaluator.encoder], 0, native.PlayoutCaps(), native.SearchSettings(), 0, 0
    )
    for game in range(max(len(sizes), _GAMES)):
        size = sizes[game % len(sizes)]
        # Some wild games show the network the large captures and odd shapes that search will.
        is_wild = game % 4 == 1
        plan = native.Plan(
            temperature=1 if is_wild else 0.7, random_share=0.3 * is_wild, most_moves=size**2
        )
        driver.start(native.Game(size), plan, game)
    seen = []
    for _, batch in chain.from_iterable(iter(driver.gather, [])):
        words = batch.inputs()[0]
        margin = 0, max(sizes) - words.shape[1]
        seen.append(np.pad(words, ((0, 0), margin, margin)))
        batching.answer([(evaluator, batch)])
    return np.random.default_rng(0).choice(np.concatenate(seen), _POSITIONS)
