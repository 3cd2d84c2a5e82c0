"""The list of peers. Each module here imports its library only when asked to load it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from peer_bench.libraries import onnx_runtime, opencv, torch_vision
from peer_bench.library import Library


@dataclass(frozen=True)
class Peer:
    name: str
    device: str
    load: Callable[[], Library]


PEERS = {
    peer.name: peer
    for peer in [
        Peer("torchvision-cuda", "cuda", partial(torch_vision.load, "cuda")),
        Peer("torchvision-cpu", "cpu", partial(torch_vision.load, "cpu")),
        Peer("onnxruntime-cpu", "cpu", onnx_runtime.load),
        Peer("opencv-cpu", "cpu", opencv.load),
    ]
}
