"""Puts our NMS into Ultralytics, torchvision and SAHI, and takes it out again."""

import inspect
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from nms_bench import _core, _sahi
from nms_bench._boxes import batched_nms, nms
from nms_bench._kinds import is_traced, torch_of
from nms_bench._ultralytics import non_max_suppression

Function = Callable[..., Any]

# Where each library defines its function, and ours with the same parameters.
TARGETS: dict[str, list[tuple[str, str, Function]]] = {
    "ultralytics": [("ultralytics.utils.nms", "non_max_suppression", non_max_suppression)],
    "torchvision": [
        ("torchvision.ops.boxes", "nms", nms),
        ("torchvision.ops.boxes", "batched_nms", batched_nms),
    ],
}
LIBRARIES = [*TARGETS, "sahi"]


class Swap(NamedTuple):
    original: Function
    stand_in: Function
    owner: type | None = None  # The class whose __call__ it is.

    def replace(self, old: Function, new: Function) -> None:
        if self.owner is None:
            replace_everywhere(old, new)
        elif vars(self.owner)["__call__"] is old:
            self.owner.__call__ = new  # type: ignore[method-assign]


_lock = threading.RLock()
_is_suspended = threading.Event()
_swaps: dict[str, list[Swap]] = {}  # By library.


def replace_everywhere(old: Function, new: Function) -> None:
    """Also in each module that has imported the function by name."""
    for module in list(sys.modules.values()):
        if not isinstance(module, ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")  # A lazy module stays unloaded.
        names.update({name: new for name, value in list(names.items()) if value is old})


def _is_ours_to_take(tensor: Any, ours: Function) -> bool:
    """Other devices, types and shapes keep the library's own function."""
    torch = torch_of(tensor)
    if torch is None:
        return False
    if ours is not non_max_suppression and (tensor.ndim != 2 or tensor.shape[1] != 4):
        return False  # Ours would take another width for another shape.
    is_narrow = tensor.dtype in (torch.float32, torch.float16, torch.bfloat16)
    has_cuda: Callable[[int], bool] = runs_on_gpu
    if is_traced(tensor):
        from nms_bench import torch_operators

        if torch.onnx.is_in_onnx_export():
            # torchvision's nms is one plain ONNX node, and a runtime may depend on that.
            if ours is nms or not is_narrow:
                return False
        elif not torch_operators.is_compiled_to_run():
            return False  # A saved program is to load without nms_bench.
        has_cuda = torch_operators.has_cuda
    is_reachable = tensor.is_cpu or (tensor.is_cuda and has_cuda(tensor.get_device()))
    is_wide = tensor.dtype == torch.float64
    return is_reachable and (is_narrow or (is_wide and ours is not non_max_suppression))


@cache
def runs_on_gpu(device: int) -> bool:
    """The question creates a context, so it is put to the GPU that is in use."""
    with sys.modules["torch"].cuda.device(device):
        return _core.cuda_unavailable_reason() is None


def _stand_in(original: Function, ours: Function) -> Function:
    names = list(inspect.signature(original).parameters)
    if names != list(inspect.signature(ours).parameters)[: len(names)]:
        raise RuntimeError(
            f"this version of {original.__module__}.{original.__name__} takes other parameters"
            f" than nms_bench's: {', '.join(names)}"
        )
    is_for_heads = ours is non_max_suppression

    @wraps(original)
    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        first = arguments[0] if arguments else keywords.get(names[0])
        first = first[0] if is_for_heads and isinstance(first, (list, tuple)) else first
        if not _is_ours_to_take(first, ours):
            return original(*arguments, **keywords)
        try:
            return ours(*arguments, **keywords)
        except (TypeError, ValueError) as error:
            refusal = str(error)
        # The library may take what we refuse, and else raises its usual error.
        answer = original(*arguments, **keywords)
        if not is_traced(first):
            warnings.warn(f"nms_bench left this call to the library: {refusal}", stacklevel=2)
        return answer

    vars(stand_in)["__prepare_scriptable__"] = lambda: original  # For torch.jit.script.
    return stand_in


def _swaps_for(library: str) -> list[Swap]:
    if library == "sahi":
        if reason := _sahi.unfit_reason():
            raise RuntimeError(reason)
        calls = [(vars(it)["__call__"], it) for it in _sahi.classes()]
        return [Swap(original, _sahi.stand_in_for(original), it) for original, it in calls]
    originals = [(getattr(import_module(it), name), ours) for it, name, ours in TARGETS[library]]
    return [Swap(original, _stand_in(original, ours)) for original, ours in originals]


def _installed() -> list[str]:
    """Many have an older SAHI beside the library that they mean, so that is no error."""
    found = [name for name in LIBRARIES if name in sys.modules or find_spec(name)]
    if "sahi" in found and len(found) > 1 and (reason := _sahi.unfit_reason()):
        warnings.warn(f"SAHI is left as it is: {reason}", stacklevel=3)
        found.remove("sahi")
    return found


class Patch:
    """What one call of patch() has swapped in. As a context manager, it undoes that at the end."""

    def __init__(self, libraries: list[str]) -> None:
        self.libraries = libraries

    def undo(self) -> None:
        if self.libraries:
            unpatch(*self.libraries)
        self.libraries = []

    def __enter__(self) -> "Patch":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.undo()


def _require_known(libraries: tuple[str, ...]) -> None:
    if unknown := set(libraries) - set(LIBRARIES):
        raise ValueError(f"cannot patch '{min(unknown)}'; choose from {', '.join(LIBRARIES)}")


def patch(*libraries: str) -> Patch:
    """Makes Ultralytics, torchvision and SAHI use nms_bench: those named, or each installed one.

    It imports them. Models and imports from before the call are covered too. A library that is
    already patched stays so, and is not part of the result.
    """
    _require_known(libraries)
    if _is_suspended.is_set():
        raise RuntimeError("record() needs the libraries' own functions; call patch() before it")
    chosen = libraries or _installed()
    if not chosen:
        raise ModuleNotFoundError(f"there is nothing to patch without {' or '.join(LIBRARIES)}")
    with _lock:
        # Nothing is swapped until every library has been found fit.
        swaps = {library: _swaps_for(library) for library in chosen if library not in _swaps}
        for own in swaps.values():
            for swap in own:
                swap.replace(swap.original, swap.stand_in)
        _swaps.update(swaps)
    return Patch(list(swaps))


def unpatch(*libraries: str) -> None:
    """Gives those libraries, or all, their own functions back."""
    _require_known(libraries)
    with _lock:
        for library in libraries or list(_swaps):
            for swap in _swaps.pop(library, []):
                swap.replace(swap.stand_in, swap.original)


@contextmanager
def suspended() -> Iterator[None]:
    """The libraries have their own functions inside the block."""
    patched = list(_swaps)
    unpatch()
    _is_suspended.set()
    try:
        yield
    finally:
        _is_suspended.clear()
        if patched:
            patch(*patched)
