"""The kinds of array that a user's function may take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

ARRAYS = ("numpy", "torch", "torch-cuda", "cupy", "jax")


@dataclass(frozen=True)
class Arrays:
    """One library's arrays on one device."""

    device: str
    make: Callable[[Any], Any]  # Copies a NumPy array into this library.
    synchronise: Callable[[], Any] = lambda: None
    finish: Callable[[Any], Any] | None = None  # Waits for one result, instead of `synchronise`.

    @staticmethod
    def named(name: str) -> "Arrays":
        if name not in ARRAYS:
            raise ValueError(f"unknown arrays '{name}'; choose from {', '.join(ARRAYS)}")
        library = import_module(name.removesuffix("-cuda"))
        if name == "numpy":
            return Arrays("cpu", np.array)
        if name == "torch":
            return Arrays("cpu", partial(library.tensor, device="cpu"))
        if name == "torch-cuda":
            # The cheapest wait: torch.cuda.synchronize looks the device up at every call.
            wait = library.cuda.current_stream().synchronize
            return Arrays("cuda", partial(library.tensor, device="cuda"), wait)
        if name == "cupy":
            return Arrays("cuda", library.array, library.cuda.get_current_stream().synchronize)
        device = "cpu" if library.default_backend() == "cpu" else "cuda"
        return Arrays(device, library.numpy.array, finish=library.block_until_ready)
