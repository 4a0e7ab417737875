"""Builds and runs a CUDA extension. It includes few of PyTorch's headers, which take minutes to compile."""

import torch
from torch.utils.cpp_extension import load_inline

HOST = """
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>
void launch_square(float* values, int count, cudaStream_t stream);
at::Tensor square(const at::Tensor& input) {
    at::Tensor result = input.clone();
    launch_square(result.data_ptr<float>(), result.numel(), c10::cuda::getCurrentCUDAStream());
    return result;
}
TORCH_LIBRARY(example, library) { library.def("square", square); }
"""
DEVICE = """
__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }
void launch_square(float* values, int count, cudaStream_t stream) { square<<<1, count, 0, stream>>>(values); }
"""

load_inline("example", HOST, DEVICE, is_python_module=False, no_implicit_headers=True, extra_cflags=["-O0"])
assert torch.ops.example.square(torch.arange(4.0, device="cuda")).tolist() == [0, 1, 4, 9]
