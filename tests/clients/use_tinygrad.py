"""tinygrad's CUDA back end. From its third call, a function under TinyJit is a CUDA graph with new arguments."""

import numpy as np
from tinygrad import Tensor, TinyJit


@TinyJit
def step(x, weights):
    hidden = (x @ weights).relu().contiguous().realize()
    return (hidden - hidden.mean(axis=1, keepdim=True)).realize()


random = np.random.default_rng(0)
for _ in range(5):
    x, weights = random.standard_normal((2, 16, 16), np.float32)
    hidden = np.maximum(x @ weights, 0)
    result = step(Tensor(x, device="CUDA").realize(), Tensor(weights, device="CUDA").realize())
    np.testing.assert_allclose(result.numpy(), hidden - hidden.mean(axis=1, keepdims=True), atol=1e-4)
