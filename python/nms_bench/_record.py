"""Captures what a running model passes to torchvision's NMS."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path as FilePath
from typing import Any

import numpy as np

from nms_bench import _core
from nms_bench._box_set import Path, on_host, save
from nms_bench.worker.box_set import BoxSet

PARAMETERS = ("dets", "boxes", "scores", "idxs", "iou_threshold")

_one_at_a_time = threading.Lock()


@dataclass
class Recording:
    """The boxes and the threshold of each call so far. Each call becomes one image in the file."""

    calls: list[tuple[BoxSet, float]] = field(default_factory=list)

    def joined(self) -> BoxSet:
        parts = [part for part, _ in self.calls]
        sizes = [len(part.scores) for part in parts]
        classes = [
            np.zeros(size, np.int32) if part.classes is None else part.classes
            for part, size in zip(parts, sizes, strict=True)
        ]
        return BoxSet(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate(classes) if any(part.classes is not None for part in parts) else None,
            np.repeat(np.arange(len(parts)), sizes) if len(parts) > 1 else None,
        )


class _Tap:
    """Wraps a function to record its calls. Forwards attributes, such as operator overloads."""

    def __init__(self, function: Any, listen: Callable[..., None], state: threading.local) -> None:
        self._function, self._listen, self._state = function, listen, state

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        # batched_nms calls nms, with the classes already shifted or split off.
        if getattr(self._state, "is_inside", False):
            return self._function(*arguments, **keywords)
        self._state.is_inside = True
        try:
            kept = self._function(*arguments, **keywords)
        finally:
            self._state.is_inside = False
        self._listen(*arguments, *(keywords[name] for name in PARAMETERS if name in keywords))
        return kept


@contextmanager
def record(path: Path, iou_threshold: float | None = None) -> Iterator[Recording]:
    """Saves every call of torchvision's nms and batched_nms in the block, each as an image.

    With `iou_threshold`, it saves only the calls at that threshold, which selects one stage of a
    detector. `path` must end in .npz or .csv. If the block raises, the calls so far are still
    saved; if `path` already exists, they go to NAME.partial.npz instead.
    """
    import torch
    import torchvision

    path = FilePath(path).absolute()
    _core.require_set_output(path)
    recording = Recording()

    def listen(*arguments: Any) -> None:
        *columns, threshold = arguments
        if iou_threshold in (None, threshold):
            plain = [it.dequantize() if it.is_quantized else it for it in columns]
            recording.calls.append((on_host(*plain), float(threshold)))

    # The public functions look these up at each call, so it does not matter how they were imported.
    targets = [
        (torch.ops.torchvision, "nms"),
        (torchvision.ops.boxes, "_batched_nms_coordinate_trick"),
        (torchvision.ops.boxes, "_batched_nms_vanilla"),
    ]
    if not _one_at_a_time.acquire(blocking=False):
        raise RuntimeError("another recording is under way")
    state = threading.local()
    with ExitStack() as at_exit:
        at_exit.callback(_one_at_a_time.release)
        for owner, name in targets:
            function = getattr(owner, name)
            setattr(owner, name, _Tap(function, listen, state))
            at_exit.callback(setattr, owner, name, function)
        try:
            yield recording
        except BaseException:
            if recording.calls:
                beside = path.with_suffix(f".partial{path.suffix}")
                _write(beside if path.exists() else path, recording)
            raise
    if not recording.calls:  # An earlier file of this name would be taken for the recording.
        at = "" if iou_threshold is None else f" at iou_threshold={iou_threshold}"
        raise RuntimeError(f"no call of torchvision's NMS{at} was seen, so {path} is not written")
    _write(path, recording)


def _write(path: Path, recording: Recording) -> None:
    save(path, *recording.joined())
    if len(thresholds := sorted({threshold for _, threshold in recording.calls})) > 1:
        message = f"{path} mixes calls at the thresholds {thresholds}; iou_threshold picks one"
        warnings.warn(message, stacklevel=4)
