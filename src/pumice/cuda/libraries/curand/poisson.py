"""Poisson numbers on the host, and the table from which a kernel's `curand_discrete` draws them."""

from __future__ import annotations

import math
import struct

import numpy as np
from scipy.special import pdtr

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.curand.generators import WORD, Base, Request
from pumice.cuda.libraries.curand.interface import LIBRARY, draw
from pumice.cuda.libraries.data_types import FLOAT64, Array
from pumice.cuda.libraries.headers.curand import curandMethod
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require
from pumice.cuda.work import wait_for_gpu

_LARGEST_MEAN = 400_000
# Less than 2 ** -53 of the probability lies beyond this many standard deviations and this many more counts.
_DEVIATIONS = 9
_MARGIN = 25
# These are curandDiscreteDistribution_st, curandDistributionM2Shift_st and curandHistogramM2_st of curand_discrete.h,
# with zeros for the fields that kernels do not read.
_DISTRIBUTION = struct.Struct("<8xQ8xddi4x")
_SHIFTED_HISTOGRAM = struct.Struct("<Q8xII8x")
_HISTOGRAM = struct.Struct("<Q8xQ16x")
_TABLES: dict[int, Allocation] = {}


def _cumulative(mean: float) -> tuple[int, Array]:
    """Return the least count that can be drawn, and the probabilities of at most each count from there on."""
    require(0 < mean <= _LARGEST_MEAN)
    reach = _DEVIATIONS * math.sqrt(mean) + _MARGIN
    least = max(0, int(mean - reach))
    probabilities = pdtr(np.arange(least, int(mean + reach)), mean)
    probabilities[-1] = 1
    return least, probabilities


@LIBRARY.serves("GeneratePoisson")
def generate(call: Call) -> None:
    """Inversion keeps the evenness of a quasirandom sequence."""
    least, probabilities = _cumulative(call["lambda"])
    draw(call, Request(Base.UNIFORM, FLOAT64, lambda uniform: least + np.searchsorted(probabilities, uniform)))


def _aliases(probabilities: Array) -> tuple[Array, Array]:
    """Walker's method: cell j of n gives j up to its threshold, which is between j / n and (j + 1) / n."""
    count = len(probabilities)
    shares = (probabilities * count).tolist()
    aliases = np.arange(count, dtype=WORD)
    poor = [cell for cell, share in enumerate(shares) if share < 1]
    rich = [cell for cell, share in enumerate(shares) if share >= 1]
    while poor and rich:
        cell = poor.pop()
        aliases[cell] = rich[-1]
        shares[rich[-1]] -= 1 - shares[cell]
        if shares[rich[-1]] < 1:
            poor.append(rich.pop())
    return (np.arange(count) + shares) / count, aliases


@LIBRARY.serves("CreatePoissonDistribution")
def create_table(call: Call) -> None:
    require(call.discrete_distribution, Status.INVALID_HANDLE)
    mean = call["lambda"]
    least, cumulative = _cumulative(mean)
    thresholds, aliases = _aliases(np.diff(cumulative, prepend=0))
    count = len(aliases)
    # A kernel's uniform number may be exactly 1, which selects one cell more.
    cells = np.append(thresholds, 0).tobytes(), np.append(aliases, aliases[-1]).tobytes()
    headers_size = _DISTRIBUTION.size + _SHIFTED_HISTOGRAM.size + _HISTOGRAM.size
    table = ALLOCATIONS.allocate(headers_size + sum(map(len, cells)), Kind.DEVICE)
    shifted_at = table.address + _DISTRIBUTION.size
    cells_at = table.address + headers_size
    headers = (
        _DISTRIBUTION.pack(shifted_at, math.sqrt(mean), mean, curandMethod.CURAND_M2),
        _SHIFTED_HISTOGRAM.pack(shifted_at + _SHIFTED_HISTOGRAM.size, least, count),
        _HISTOGRAM.pack(cells_at, cells_at + len(cells[0])),
    )
    SESSION.device.backend.write(table.address, memoryview(b"".join([*headers, *cells])))
    _TABLES[table.address] = table
    call.put("discrete_distribution", table.address)


@LIBRARY.serves("DestroyDistribution")
def destroy_table(call: Call) -> None:
    require(call.discrete_distribution in _TABLES, Status.INVALID_HANDLE)
    table = _TABLES.pop(call.discrete_distribution)
    wait_for_gpu(table.gpu)
    ALLOCATIONS.remove(table)
