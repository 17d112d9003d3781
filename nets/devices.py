"""What a torch device can do, and how arrays reach it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from kosumi.data.errors import KosumiError

#: The first CUDA generations with tensor cores for each. Earlier ones imitate them, slowly.
_FP16_CAPABILITY, _BF16_CAPABILITY = (7, 0), (8, 0)


def works(name: str) -> bool:
    """torch lists a card that it has no kernels for, so only running one tells."""
    try:
        return bool(torch.ones(1, device=name).add(1).item() == 2)
    except (RuntimeError, AssertionError, ImportError):
        return False


def device_named(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and works("cuda") else "cpu"
    if not works(name):
        raise KosumiError(f"torch cannot use the device {name!r} here; try --device cpu")
    return torch.empty(0, device=name).device


def short_float(device: torch.device, *, training: bool) -> torch.dtype | None:
    """The fast kind, if there is one. Training prefers bf16's range, and play fp16's precision."""
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None
    if device.type != "cuda":
        return torch.bfloat16 if training else torch.float16
    capability = torch.cuda.get_device_capability(device)
    if training and capability >= _BF16_CAPABILITY:
        return torch.bfloat16
    return torch.float16 if capability >= _FP16_CAPABILITY else None


def precision(device: torch.device, kind: torch.dtype | None) -> AbstractContextManager[Any]:
    """None is fp32."""
    # Some torch releases cannot trace the question, and would give up on the whole graph.
    if not torch.compiler.is_compiling() and not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    # A captured graph must cast the weights itself, and not hold casts that are freed.
    return torch.autocast(device.type, kind, enabled=kind is not None, cache_enabled=False)


def low_precision(device: torch.device, *, training: bool) -> AbstractContextManager[Any]:
    return precision(device, short_float(device, training=training))


@cache
def can_compile(device: torch.device) -> bool:
    """It takes Triton, a C compiler and a recent card, which stock Windows for one lacks."""
    if device.type != "cuda":
        return False
    try:
        torch.compile(lambda x: x + 1)(torch.ones(2, device=device))
    except RuntimeError:
        return False
    return True


def to_device(array: NDArray[Any] | Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory lets the host run on."""
    tensor = torch.as_tensor(array)
    if device.type != "cuda" or tensor.device.type != "cpu":
        return tensor.to(device)
    # torch's own copy would wake a thread on every core, and the games need those.
    pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    pinned.numpy()[...] = tensor.numpy()
    return pinned.to(device, non_blocking=True)
