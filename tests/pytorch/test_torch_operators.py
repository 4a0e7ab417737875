"""PyTorch's built-in operators on "cuda" behave as they do on a GPU."""

import copy
import io

import pytest
import torch
import torch.nn.functional as F
import torchvision
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.varlen import varlen_attn
from torch.testing import assert_close


def cuda(*shape, **options):
    return torch.randn(*shape, device="cuda", **options)


def first(results):
    return results[0] if isinstance(results, tuple) else results


def assert_trains_as_on_cpu(model, *inputs):
    twin = copy.deepcopy(model).cuda()
    expected = first(model(*inputs))
    actual = first(twin(*(each.cuda() for each in inputs)))
    expected.sin().sum().backward()
    actual.sin().sum().backward()
    options = {"check_device": False, "atol": 1e-4, "rtol": 1e-4}
    assert actual.is_cuda
    assert_close(actual, expected, **options)
    assert_close([each.grad for each in twin.parameters()], [each.grad for each in model.parameters()], **options)
    assert_close(twin.state_dict(), model.state_dict(), **options)


def test_views_share_memory_and_results_keep_strides():
    matrix = torch.zeros(3, 4, device="cuda")
    matrix[1:, ::2] += 2
    assert matrix.tolist() == [[0, 0, 0, 0], [2, 0, 2, 0], [2, 0, 2, 0]]
    assert (matrix.T + 1).stride() == (1, 4)
    with pytest.raises(RuntimeError, match="single memory location"):
        matrix.view(-1)[1:].add_(matrix.view(-1)[:-1])


def test_conjugate_and_negative_bits():
    numbers = torch.tensor([[1 + 2j]], device="cuda")
    assert (numbers.conj() @ numbers).item() == 5
    assert numbers.conj().imag.cpu().item() == -2
    numbers.conj().copy_(torch.tensor(3 + 4j))
    assert numbers.item() == 3 - 4j


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("size", [0, 2, 1000, 2000])
def test_outputs_are_resized(size):
    out = torch.empty(size, device="cuda")
    assert torch.add(torch.ones(1000, device="cuda"), 1, out=out) is out
    assert out.tolist() == [2] * 1000


def test_forward_mode_and_vmap():
    ones = torch.ones(2, device="cuda")
    jacobian = torch.func.jacfwd(lambda values: torch.cat([values * values, ones]))(3 * ones)
    assert jacobian.tolist() == [[6, 0], [0, 6], [0, 0], [0, 0]]


def test_empty_tensors():
    assert torch.zeros(0, 3).cuda().add_(1).sum(0).tolist() == [0, 0, 0]


def test_python_numbers_promote_as_numbers():
    whole = torch.tensor([5, 6], device="cuda", dtype=torch.int8)
    assert_close(whole % 4, torch.tensor([1, 2], device="cuda", dtype=torch.int8))
    assert_close(torch.xlogy(2, whole), torch.xlogy(2, whole.cpu()).cuda())
    assert_close(torch.where(whole > 5, 0.5, whole), torch.tensor([5, 0.5], device="cuda"))
    assert torch.empty_like(whole).copy_(3).tolist() == [3, 3]
    assert_close(2**whole, torch.tensor([32, 64], device="cuda", dtype=torch.int8))


def test_mixing_devices_fails_as_on_a_gpu():
    ones = torch.ones(3, device="cuda")
    for mix in (torch.add, torch.dot, lambda a, b: torch.cat([a, b]), lambda a, b: b.add_(a.sum())):
        with pytest.raises(RuntimeError, match="Expected all tensors to be on the same device"):
            mix(ones, torch.ones(3))
    assert (ones + torch.tensor(2)).tolist() == [3, 3, 3]
    assert ones[torch.tensor([0, 1])].tolist() == [1, 1]


def test_what_cannot_run_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="aten::_cslt_compress"):
        torch.ops.aten._cslt_compress(cuda(32, 32))
    whole = torch.ones(2, 2, dtype=torch.long, device="cuda")
    with pytest.raises(NotImplementedError, match="not implemented for 'Long'"):
        whole @ whole


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
def test_halves_accumulate_in_float32(half):
    rows = cuda(4096, 8, dtype=half)
    gradients = []
    for dtype in (half, torch.float32):
        norm = nn.LayerNorm(8, device="cuda", dtype=dtype)
        norm(rows.to(dtype)).sum().backward()
        gradients.append(norm.weight.grad)
    assert torch.equal(gradients[0], gradients[1].to(half))
    assert torch.native_layer_norm(rows, [8], None, None, 1e-5)[1].dtype is torch.float32
    assert torch.mm(rows.T, rows, out_dtype=torch.float32).dtype is torch.float32
    with pytest.raises(RuntimeError, match="same dtype"):
        rows.T @ rows.float()


def test_cases_that_the_cpus_kernels_refuse():
    matrix = torch.tensor([[1.0, 2], [3, 4]], device="cuda")
    _, lower, upper = torch.linalg.lu(matrix, pivot=False)
    assert (lower.tolist(), upper.tolist()) == ([[1, 0], [3, 1]], [[1, 2], [0, -2]])
    assert_close(matrix.long().histc(2), torch.tensor([2, 2], device="cuda"))
    assert torch.tensor([1j, float("nan"), 2], device="cuda").nansum().item() == 2 + 1j
    halves = matrix.half() / 4
    assert torch._softmax_backward_data(matrix, halves, 1, torch.half).tolist()[0] == [-0.0625, 0.375]
    assert (matrix > 1).abs().trace().item() == 1
    assert matrix.nansum(0).tolist() == [4, 6]
    assert torch.mode(matrix, out=(matrix.new_empty(0), matrix.new_empty(0).long())).values.tolist() == [1, 3]
    assert torch.ldexp(matrix, matrix.int()).tolist() == [[2, 8], [24, 64]]


def test_cuda_has_its_own_generator():
    host_state = torch.get_rng_state()
    state = torch.cuda.get_rng_state()
    drawn = [cuda(8), F.dropout(torch.ones(64, device="cuda"))]
    assert not torch.equal(cuda(8), drawn[0])
    torch.cuda.set_rng_state(state)
    assert_close([cuda(8), F.dropout(torch.ones(64, device="cuda"))], drawn)
    assert torch.equal(torch.get_rng_state(), host_state)
    assert torch.equal(cuda(8, generator=torch.Generator("cuda").manual_seed(0)), drawn[0])
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        cuda(8, generator=torch.Generator())


def test_convolutional_networks():
    torch.backends.cudnn.enabled = True
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.ConvTranspose2d(4, 2, 2)
    )
    assert_trains_as_on_cpu(model, torch.randn(2, 3, 8, 8))
    images = cuda(2, 3, 8, 8).contiguous(memory_format=torch.channels_last)
    assert model.cuda()(images).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_networks(kind):
    assert_trains_as_on_cpu(kind(3, 4, num_layers=2, bidirectional=True), torch.randn(5, 2, 3))


def test_rms_norm():
    assert_trains_as_on_cpu(nn.Sequential(nn.Linear(4, 8), nn.RMSNorm(8)), torch.randn(2, 3, 4))


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_transformers_and_their_fast_path():
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 16, dropout=0, batch_first=True), 1)
    tokens = torch.randn(2, 5, 16)
    assert_trains_as_on_cpu(model, tokens)
    padding = torch.arange(5) >= torch.tensor([[5], [3]])
    with torch.no_grad():
        expected = model.eval()(tokens, src_key_padding_mask=padding)
        assert_close(model.cuda()(tokens.cuda(), src_key_padding_mask=padding.cuda()).cpu(), expected)


@pytest.mark.parametrize("backend", [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION], ids=str)
def test_attention(backend):
    inputs = [cuda(2, 2, 5, 8, dtype=torch.float16, requires_grad=True) for _ in range(3)]
    outcomes = []
    for choice in (backend, SDPBackend.MATH):
        with sdpa_kernel(choice):
            result = F.scaled_dot_product_attention(*inputs, is_causal=True)
        outcomes.append([result, *torch.autograd.grad(result.square().sum(), inputs)])
    assert_close(*outcomes, atol=1e-2, rtol=1e-2)


def test_attention_drops_the_same_weights_in_both_passes():
    values = torch.eye(8, device="cuda").expand(1, 1, 8, 8).requires_grad_()
    weights = F.scaled_dot_product_attention(cuda(1, 1, 8, 8), cuda(1, 1, 8, 8), values, dropout_p=0.5)
    weights.sum().backward()
    assert 0 < weights.count_nonzero() < 64
    assert_close(values.grad[0, 0, :, 0], weights[0, 0].sum(0))


def outcome_of(attend, inputs):
    result = attend(*inputs)
    return [result, *torch.autograd.grad(result.square().sum(), inputs)]


@pytest.mark.parametrize("kind", ["shared heads", "blind query", "causal mask", "narrow values"])
def test_attention_agrees_with_the_plain_formula(kind):
    heads = 2 if kind == "shared heads" else 4
    shapes = [(2, 4, 5, 16), (2, heads, 7, 16), (2, heads, 7, 8 if kind == "narrow values" else 16)]
    inputs = [cuda(*shape, dtype=torch.float16, requires_grad=True) for shape in shapes]
    mask = cuda(5, 7) > -0.5
    mask[2] = False
    options = {
        "shared heads": {"enable_gqa": True},
        "blind query": {"attn_mask": mask},
        "causal mask": {"is_causal": True},
        "narrow values": {"scale": 0.5},
    }[kind]
    outcomes = []
    for choices in ([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION], [SDPBackend.MATH]):
        with sdpa_kernel(choices):
            outcomes.append(outcome_of(lambda *each: F.scaled_dot_product_attention(*each, **options), inputs))
    assert_close(*outcomes, atol=2e-2, rtol=2e-2)


@pytest.mark.parametrize("window", [(-1, -1), (-1, 0), (2, 1)])
def test_attention_on_packed_sequences(window):
    inputs = [cuda(total, 2, 8, dtype=torch.float16, requires_grad=True) for total in (7, 9, 9)]
    query_offsets, key_offsets = torch.tensor([[0, 3, 7], [0, 5, 9]], dtype=torch.int32, device="cuda")
    is_same_sequence = (torch.arange(7) < 3)[:, None] == (torch.arange(9) < 5)
    distances = torch.arange(9) - (torch.arange(7)[:, None] + 2)  # each sequence's last query meets its last key
    left, right = (9 if side < 0 else side for side in window)
    mask = (is_same_sequence & (distances >= -left) & (distances <= right)).cuda()

    def masked(*inputs):
        return F.scaled_dot_product_attention(*(each.transpose(0, 1) for each in inputs), mask).transpose(0, 1)

    def packed(*inputs):
        return varlen_attn(*inputs, query_offsets, key_offsets, 4, 5, window_size=window)

    assert_close(outcome_of(packed, inputs), outcome_of(masked, inputs), atol=1e-2, rtol=1e-2)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=["flash", "efficient"])
def test_attention_on_jagged_tensors(dtype):
    inputs = [cuda(7, 2, 8, dtype=dtype, requires_grad=True) for _ in range(3)]
    offsets = torch.tensor([0, 3, 7], device="cuda")

    def jagged(*inputs):
        nested = [torch.nested.nested_tensor_from_jagged(each, offsets).transpose(1, 2) for each in inputs]
        return F.scaled_dot_product_attention(*nested, is_causal=True).transpose(1, 2).values()

    def one_by_one(*inputs):
        sequences = zip(*(each.transpose(0, 1).split([3, 4], 1) for each in inputs), strict=True)
        results = [F.scaled_dot_product_attention(*each, is_causal=True) for each in sequences]
        return torch.cat(results, 1).transpose(0, 1)

    assert_close(outcome_of(jagged, inputs), outcome_of(one_by_one, inputs), atol=1e-2, rtol=1e-2)


def test_autocast_with_a_scaler_and_a_fused_optimiser():
    model = nn.Linear(4, 3).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.1, fused=True)
    scaler = torch.amp.GradScaler(init_scale=256)
    inputs, labels = cuda(8, 4), torch.arange(8, device="cuda") % 3
    losses = []
    for _ in range(10):
        optimiser.zero_grad()
        with torch.autocast("cuda"):
            logits = model(inputs)
            loss = F.cross_entropy(logits, labels)
        scaler.scale(loss).backward()
        scaler.step(optimiser)
        scaler.update()
        losses.append(loss.item())
    assert (logits.dtype, loss.dtype) == (torch.float16, torch.float32)
    assert losses[-1] < 0.8 * losses[0]


def test_the_threads_modes_do_not_reach_the_cpu_kernels():
    matrix = cuda(2, 2)
    with torch.autocast("cpu"), torch.device("cuda"), torch.inference_mode():
        assert (matrix @ matrix).dtype is torch.float32
    assert matrix.zero_().tolist() == [[0, 0], [0, 0]]


def test_pinned_memory_and_loaders():
    batches = list(torch.utils.data.DataLoader(torch.arange(6), batch_size=3, pin_memory=True))
    assert all(batch.is_pinned() for batch in batches)
    assert [batch.cuda(non_blocking=True).sum().item() for batch in batches] == [3, 12]


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_the_sync_debug_mode_finds_what_a_gpu_would_wait_for():
    values = cuda(2)
    torch.cuda.set_sync_debug_mode("error")
    try:
        total = values.sum()
        for waiting in (total.item, values.cpu, values.nonzero):
            with pytest.raises(RuntimeError, match="synchronizing"):
                waiting()
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_extensions_get_a_handle_of_pumices_cublas():
    assert torch.cuda.current_blas_handle()


def test_memory_statistics():
    before = torch.cuda.memory_allocated()
    tensor = torch.ones(1024, device="cuda") + 1
    assert torch.cuda.memory_allocated() == before + tensor.nbytes
    del tensor
    assert torch.cuda.memory_allocated() == before


def test_saving_loading_and_dlpack():
    tensor = cuda(3, 2).T
    file = io.BytesIO()
    torch.save(tensor, file)
    file.seek(0)
    assert_close(torch.load(file), tensor, check_stride=True)
    assert torch.from_dlpack(tensor).data_ptr() == tensor.data_ptr()


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr], ids=str)
def test_sparse_tensors(layout):
    dense = cuda(4, 4).relu()
    sparse = dense.to_sparse(layout=layout)
    assert_close(sparse @ dense, dense @ dense)
    assert_close((sparse + sparse).to_dense(), 2 * dense)
    assert_close(sparse.add_(dense.T.contiguous().to_sparse(layout=layout)).cpu().to_dense(), (dense + dense.T).cpu())


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_gradients():
    table = nn.Embedding(4, 2, sparse=True).cuda()
    before = table.weight.detach().clone()
    table(torch.tensor([1, 1, 3], device="cuda")).sum().backward()
    torch.optim.SGD(table.parameters(), lr=1).step()
    assert_close((before - table.weight)[:, 0].cpu(), torch.tensor([0.0, 2, 0, 1]))


def test_torchvision():
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6]], device="cuda")
    assert torchvision.ops.nms(boxes, torch.tensor([0.5, 0.9, 0.1], device="cuda"), 0.5).tolist() == [1, 2]
