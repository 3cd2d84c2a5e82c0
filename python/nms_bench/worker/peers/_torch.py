"""What the libraries built on PyTorch share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from ..library import THREADS, Call, Library, Unavailable


def call_on(device: str, function: Callable[..., Any], columns: list[Any], iou: float) -> Call:
    tensors = [torch.as_tensor(column, device=device) for column in columns]
    return Call(partial(function, *tensors, iou))


def on_device(device: str, library: Library) -> Library:
    """Sets PyTorch up, and adds its versions and the device to the description."""
    torch.set_num_threads(THREADS)
    torch.set_grad_enabled(False)
    versions = library.versions | {"torch": str(torch.__version__)}
    if device == "cpu":
        return replace(library, versions=versions)
    if not torch.cuda.is_available():
        raise Unavailable("PyTorch finds no GPU" if torch.version.cuda else "PyTorch lacks CUDA")
    gpu = torch.cuda.get_device_properties(torch.cuda.current_device())
    return replace(
        library,
        device=device,
        versions=versions | {"cuda": str(torch.version.cuda)},
        # The cheapest wait: torch.cuda.synchronize looks the device up at every call.
        synchronise=torch.cuda.current_stream().synchronize,
        gpu={
            "name": gpu.name,
            "compute_capability": f"{gpu.major}.{gpu.minor}",
            "multiprocessors": gpu.multi_processor_count,
            "memory_bytes": gpu.total_memory,
        },
    )
