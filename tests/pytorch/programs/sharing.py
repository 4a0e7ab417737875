"""Imports the clients in the order of the arguments, and has each change the same memory."""

import sys
from importlib import import_module

modules = {name: import_module(name) for name in sys.argv[1:]}
torch = modules["torch"]
cupy = modules["cupy"]
cuda = modules["numba.cuda"]


@cuda.jit
def add_one(values):
    values[cuda.grid(1)] += 1


tensor = torch.arange(4.0, device="cuda")
array = cupy.from_dlpack(tensor)
array *= 2
add_one[1, 4](tensor)
assert tensor.tolist() == [1, 3, 5, 7]

matrix = array.reshape(2, 2)
assert (torch.from_dlpack(matrix @ matrix) + 1).tolist() == [[17, 25], [41, 65]]

torch.as_tensor(cuda.as_cuda_array(array), device="cuda").neg_()
assert array.tolist() == [-1, -3, -5, -7]
