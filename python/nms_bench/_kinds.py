"""Adapters for NumPy, PyTorch, CuPy and JAX arrays. Only NumPy is imported from here."""

import sys
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=SupportsDLPack)

Sizes = tuple[int, ...]

CPU = 1  # DLPack's device type.
LEGACY_STREAM = 1  # DLPack's name for CUDA's stream 0.


class Kind:
    """The adapter for any DLPack library. The core allocates the results, and waits for them."""

    exchange: object = None  # A capsule of DLPack's C interface.
    is_pending: Callable[[Any], bool]  # Used with `exchange`: whether the array needs export().
    empty: Callable[[Any, list[int], str], Any] | None = None  # Takes (like, shape, dtype).
    has_int64 = True

    def __init__(self, array_type: type) -> None:
        self.array_type = array_type

    def export(self, array: Any, name: str) -> Any:
        """Returns an object that nanobind can import, whose data is ready on stream()."""
        try:
            return self._export(array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error

    def _export(self, array: Any) -> Any:
        device_type, device = array.__dlpack_device__()
        stream = None if device_type == CPU else self.stream(device) or LEGACY_STREAM
        return array.__dlpack__(stream=stream)

    def require_array(self, value: object, name: str) -> None:
        """The core calls this before it complains that `value` is of another library."""
        kind_of(value, name)

    def stream(self, device: int) -> int:
        return 0

    def adopt(self, result: Any, like: Any) -> Any:
        return like.__array_namespace__().from_dlpack(result)

    def in_type_of(self, result: Any, like: Any) -> Any:
        return result if result.dtype == like.dtype else result.astype(like.dtype)

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def part_of(self, flat: Any, shape: Sizes, strides: Sizes, start: int) -> Any:
        """A dense part of an array of one axis."""
        return flat[start : start + shape[0] * strides[0]].reshape(shape)

    def beside(self, values: Any, like: Any) -> Any:
        """Numbers from the host as an array of this library, on the device of `like`."""
        if values is None or isinstance(values, self.array_type):
            return values
        return self._from_host(np.asarray(values, np.float32), like)

    def _from_host(self, values: Any, like: Any) -> Any:
        return self.adopt(values, like)


class NumPy(Kind):
    def _export(self, array: Any) -> Any:
        if isinstance(array, np.ma.MaskedArray) and array.mask.any():
            raise BufferError("its mask would be lost")
        dtype = array.dtype
        if dtype.kind in "SUT":
            raise BufferError(
                "it holds text; np.unique(names, return_inverse=True)[1] numbers a list of names"
            )
        if dtype.kind == "V" and dtype.name == "bfloat16":  # NumPy cannot export ml_dtypes' type.
            return array.astype(np.float32)
        if dtype.isnative and array.flags.aligned:
            return array
        return array.astype(dtype.newbyteorder("="))

    def adopt(self, result: Any, like: Any) -> Any:
        # nanobind gives np.longlong, whose items are no instances of np.int64.
        return result.view(np.int64) if result.dtype.char == "q" else result


class Torch(Kind):
    def __init__(self, array_type: type) -> None:
        super().__init__(array_type)
        self.exchange = getattr(array_type, "__dlpack_c_exchange_api__", None)
        torch = self._torch = sys.modules["torch"]
        self.is_pending = torch.Tensor.is_neg
        self.part_of = torch.as_strided  # type: ignore[method-assign]
        # new_empty() would give a subclass, which torchvision's functions do not.
        self.empty = lambda like, shape, dtype: torch.empty(
            shape, dtype=getattr(torch, dtype), device=like.device
        )

    def _export(self, array: Any) -> Any:
        if array.layout != self._torch.strided or array.is_meta:
            raise BufferError("it is not a dense tensor in memory")
        return self._torch.utils.dlpack.to_dlpack(array.detach().resolve_neg())

    def stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def in_type_of(self, result: Any, like: Any) -> Any:
        return result.to(like.dtype)

    def to_numpy(self, array: Any) -> Any:
        return array.detach().cpu().numpy()

    def _from_host(self, values: Any, like: Any) -> Any:
        return self._torch.as_tensor(values, device=like.device)


class CuPy(Kind):
    def __init__(self, array_type: type) -> None:
        super().__init__(array_type)
        cupy = self._cupy = sys.modules["cupy"]
        self.empty = lambda like, shape, dtype: cupy.empty(shape, dtype)

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def _from_host(self, values: Any, like: Any) -> Any:
        with like.device:
            return self._cupy.asarray(values)


class Jax(Kind):
    @property
    def has_int64(self) -> bool:  # type: ignore[override]
        return bool(sys.modules["jax"].config.jax_enable_x64)

    def _export(self, array: Any) -> Any:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise BufferError("JAX is tracing it; call through jax.pure_callback")
        return super()._export(array)

    def adopt(self, result: Any, like: Any) -> Any:
        if isinstance(result, np.ndarray):
            return sys.modules["jax"].device_put(result, *like.devices())
        return sys.modules["jax"].numpy.from_dlpack(result)


NUMPY = NumPy(np.ndarray)
_KNOWN = [("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax)]
_by_type: dict[type, Kind] = {}


def _described(value: object) -> str:
    if isinstance(value, np.generic):
        return f"a NumPy scalar ({value.dtype})"
    if isinstance(value, (list, tuple, int, float)):
        return f"a Python {type(value).__name__}"
    return "None" if value is None else type(value).__name__


def _find_kind(array: object, name: str) -> Kind:
    if isinstance(array, np.ndarray):
        return NUMPY
    for module, type_name, kind in _KNOWN:
        array_type = getattr(sys.modules.get(module), type_name, None)
        if array_type is not None and isinstance(array, array_type):
            return kind(array_type)
    if hasattr(array, "__dlpack__") and hasattr(array, "__array_namespace__"):
        return Kind(type(array))
    raise TypeError(
        f"{name} must be an array of NumPy, PyTorch, CuPy or JAX, not {_described(array)}"
    )


def torch_of(value: object) -> Any:
    """The module torch if `value` is a tensor, and otherwise None. Traced code must not read
    sys.modules: torch.compile walks all of it, and fails if a lazy module loads meanwhile."""
    if not hasattr(value, "__torch_function__"):
        return None
    import torch

    return torch if isinstance(value, torch.Tensor) else None


def is_traced(array: object, or_compiled: bool = True) -> bool:
    """Whether PyTorch is recording or transforming the code, and so cannot see into the core."""
    torch = torch_of(array)
    return torch is not None and (
        (or_compiled and getattr(torch.compiler, "is_compiling", bool)())
        or torch._C._is_tracing()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._are_functorch_transforms_active()
    )


def require_untraced(array: object, call: str) -> None:
    """For calls with no PyTorch operator. torch.compile breaks its graph there."""
    if is_traced(array, or_compiled=False):
        raise RuntimeError(
            "PyTorch can trace only nms, batched_nms, padded_nms, soft_nms and detect, and not"
            f" {call}; call it on the model's output"
        )


def untraced_kind_of(array: object, name: str, call: str = "this function") -> Kind:
    require_untraced(array, call)
    return kind_of(array, name)


def kind_of(array: object, name: str) -> Kind:
    """`name` is the argument's, for the error if it is no array."""
    return _by_type.get(type(array)) or _by_type.setdefault(type(array), _find_kind(array, name))


def kind_of_rows(boxes: object, scores: object) -> Kind:
    """Run-length masks come in a list, so there the scores decide."""
    if isinstance(boxes, (list, tuple)) and (not boxes or isinstance(boxes[0], dict)):
        return kind_of(scores, "scores")
    return kind_of(boxes, "boxes")
