"""Streams, graphs and compilers."""

import numpy as np
import pytest
from support import Arrays, greedy, scene

from nms_bench import batched_nms, chainercv_nms, nms, padded_nms

BUSY_CYCLES = 200_000_000  # Long enough that work on another stream would overtake it.


def expected_padding(columns, size):
    kept = greedy(*columns[:2], 0.5, columns[2])[:size]
    return kept + [-1] * (size - len(kept)), len(kept)


@pytest.fixture(params=["exchange", "capsules"])
def as_tensor(request):
    """Before PyTorch 2.10, tensors had no C interface."""
    torch = pytest.importorskip("torch")
    old = type("Old", (torch.Tensor,), {"__dlpack_c_exchange_api__": None})
    return (lambda it: it.as_subclass(old)) if request.param == "capsules" else lambda it: it


def test_a_tensor_in_a_model_will_do(tensors, as_tensor):
    boxes, scores, _ = scene(300)
    kept = nms(as_tensor(tensors(boxes).requires_grad_() * 1), tensors(scores), 0.5)
    assert kept.tolist() == greedy(boxes, scores, 0.5)
    assert type(kept) is tensors.module.Tensor
    assert not kept.requires_grad


def test_a_tensor_without_plain_memory_is_refused(tensors):
    boxes, scores = tensors(np.ones((3, 4))), tensors(np.ones(3))
    for odd in (boxes.to("meta"), boxes.to_sparse()):
        with pytest.raises(TypeError, match="boxes cannot be shared"):
            nms(odd, scores, 0.5)
    with pytest.raises(TypeError, match=r"same library as boxes: it is .*ndarray"):
        nms(boxes, np.ones(3), 0.5)


def test_a_lazily_negated_tensor_is_read_as_it_prints(tensors):
    boxes, scores, _ = scene(100)
    negated = tensors(1j * scores.astype("c8")).conj().imag
    assert nms(tensors(boxes), negated, 0.5).tolist() == greedy(boxes, -scores, 0.5)


def test_mixed_devices_are_refused(on_gpu):
    boxes, scores = on_gpu(np.ones((3, 4))), on_gpu(np.ones(3))
    with pytest.raises(ValueError, match="scores is on the CPU, but boxes is on cuda:0"):
        nms(boxes, scores.cpu(), 0.5)
    assert nms(boxes.cpu().pin_memory(), scores.cpu(), 0.5).tolist() == [0, 1, 2]


def test_the_work_joins_torchs_current_stream(on_gpu, as_tensor):
    torch, columns = on_gpu.module, scene(2000)
    given = [on_gpu(it) for it in columns]
    padded_nms(given[0], given[1], 0.5, idxs=given[2])  # Loading a kernel may wait.
    late = as_tensor(torch.zeros_like(given[0]))
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        late.copy_(given[0])
        kept, count = padded_nms(late, given[1], 0.5, idxs=given[2])
        assert (kept.tolist(), int(count)) == expected_padding(columns, 2000)
        late.zero_()
        torch.cuda._sleep(BUSY_CYCLES)
        late.copy_(given[0])
        assert nms(late, given[1], 0.5).tolist() == greedy(*columns[:2], 0.5)
    stream.synchronize()


def test_the_work_joins_cupys_current_stream():
    arrays, columns = Arrays.named("cupy"), scene(2000)
    cupy, given = arrays.module, [arrays(it) for it in columns]
    with cupy.cuda.Stream(non_blocking=True) as stream:
        padded_nms(given[0], given[1], 0.5, idxs=given[2])
        stream.begin_capture()
        kept, count = padded_nms(given[0], given[1], 0.5, idxs=given[2])
        graph = stream.end_capture()
        columns = scene(2000, seed=1)
        for array, column in zip(given, columns, strict=True):
            array.set(column)
        graph.launch()
        assert (kept.tolist(), int(count)) == expected_padding(columns, 2000)


@pytest.mark.parametrize("count", [300, 3000, 9000])
def test_a_graph_replays_on_new_boxes(on_gpu, as_tensor, count):
    torch = on_gpu.module
    given = [as_tensor(on_gpu(it)) for it in scene(count)]
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        with pytest.raises(RuntimeError, match="padded_nms does not wait"):
            batched_nms(*given, 0.5)
        kept, found = padded_nms(given[0], given[1], 0.5, idxs=given[2], max_out=200)
    for seed in (1, 2):
        columns = scene(count, seed)
        for tensor, column in zip(given, columns, strict=True):
            tensor.copy_(on_gpu(column))
        graph.replay()
        assert (kept.tolist(), int(found)) == expected_padding(columns, 200)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_the_padded_form_compiles_whole(tensors, mode):
    if mode != "default" and not tensors.is_on_gpu:
        pytest.skip("this mode captures CUDA graphs")
    torch = tensors.module
    torch.compiler.reset()

    @torch.compile(fullgraph=True, mode=mode)
    def detect(boxes, scores, classes):
        kept, count = padded_nms(boxes * 2, scores, 0.5, idxs=classes, max_out=50)
        return kept + 0, count, padded_nms(boxes, scores, 0.5)[0]

    for seed, count in enumerate([300, 300, 300, 20, 900]):
        columns = scene(count, seed)
        kept, found, uncapped = detect(*map(tensors, columns))
        assert (kept.tolist(), int(found)) == expected_padding(columns, 50)
        assert uncapped.shape == (count,)


def best_scores(boxes, scores, classes):
    return scores[batched_nms(boxes, scores, classes, 0.5, score_min=0.1)]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_the_plain_form_compiles(tensors):
    torch = tensors.module
    boxes, scores, classes = columns = scene(80, seed=1)
    expected = [it for it in scores[greedy(boxes, scores, 0.5, classes)] if it > np.float32(0.1)]
    for fullgraph in (False, True):
        torch.compiler.reset()
        compiled = torch.compile(best_scores, fullgraph=fullgraph, backend="aot_eager")
        assert compiled(*map(tensors, columns)).tolist() == expected


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_traces_the_plain_form_and_no_other(tensors):
    trace = getattr(tensors.module.jit, "trace", None)
    if trace is None:
        pytest.skip("this PyTorch has no torch.jit.trace")
    example, columns = (tuple(map(tensors, scene(80, seed=seed))) for seed in (0, 1))
    assert trace(best_scores, example)(*columns).tolist() == best_scores(*columns).tolist()
    with pytest.raises(RuntimeError, match="PyTorch can trace only"):
        trace(lambda boxes: chainercv_nms(boxes, 0.5), example[:1])


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_no_tracer_records_an_unfilled_result(tensors):
    torch = tensors.module
    make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
    example, (boxes, scores, _) = [tensors(it) for it in scene(40)[:2]], scene(40, seed=1)
    expected = greedy(boxes, scores, 0.5)
    graph = make_fx(lambda boxes, scores: padded_nms(boxes, scores, 0.5, max_out=5)[0])(*example)
    assert graph(tensors(boxes), tensors(scores)).tolist() == expected[:5]
    slope = torch.func.grad(lambda it: it[nms(tensors(boxes), it, 0.5)].sum())(tensors(scores))
    assert slope.nonzero().ravel().tolist() == sorted(expected)
    with pytest.raises(RuntimeError, match="PyTorch can trace only"):
        make_fx(lambda boxes: chainercv_nms(boxes, 0.5))(example[0])
    compiled = torch.compile(lambda boxes: chainercv_nms(boxes, 0.5) + 0, backend="eager")
    assert compiled(tensors(boxes)).tolist() == chainercv_nms(boxes, 0.5).tolist()


def test_jax_gets_its_own_index_type_and_a_hint_under_jit():
    arrays = Arrays.named("jax")
    jax, given = arrays.module, [arrays(it) for it in scene(30)[:2]]
    with jax.enable_x64():
        assert nms(*given, 0.5).dtype == np.int64
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(lambda *it: padded_nms(*it, 0.5))(*given)


def test_flushing_denormals_changes_no_answer():
    torch = pytest.importorskip("torch")
    boxes = torch.tensor([[0, 0, 9, 9], [0, 0, 9, 9]])
    calls = [
        (boxes * 1e-21, torch.tensor([1.0, 2.0])),  # The areas are denormal.
        (boxes.half(), torch.tensor([1e-6, 2e-6]).half()),  # Denormal until they are widened.
        (boxes.double(), torch.tensor([1e-40, 2e-40])),
    ]
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush denormals")
    try:
        answers = [nms(*call, 0.5).tolist() for call in calls]
        still_flushes = (torch.tensor(2e-38) / 4).view(torch.int32).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert answers == [[1]] * 3
    assert still_flushes
