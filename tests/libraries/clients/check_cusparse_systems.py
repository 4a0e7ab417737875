"""cuSPARSE's incomplete factorisations and banded systems."""

import numpy as np
import pytest
import scipy.sparse
from calling import Host, N, OnDevice, close, each_type, ld, padded, random
from check_cusparse import BUFFER, INVALID_VALUE, Dense, Sparse, handle, holes, library, older
from check_cusparse_blocks import COLUMN_MAJOR, bsr

ZERO_PIVOT = 9


def factor(letter, routine, a, base=0, boost=None):
    """Returns the factors in one dense matrix, and the zero pivots after the analysis and after the work."""
    size = 2 if routine.startswith("bsr") else 1
    values, offsets, indices = parts = bsr(a, (size, size), COLUMN_MAJOR, base)
    info, pivots = library.create(f"Create{routine.title()}Info"), []
    matrix = len(a) // size, len(indices), older(base), *parts
    arguments = (handle, *matrix, info) if size == 1 else (handle, COLUMN_MAJOR, *matrix, size, info)
    if boost:
        library[f"{letter}{routine}_numericBoost"](handle, info, 1, *boost)
    library[f"{letter}{routine}_bufferSize"](*arguments, 0)
    for stage in ("_analysis", ""):
        library[letter + routine + stage](*arguments, 0, BUFFER)
        position = Host(7, np.int32)
        status = library.status(f"X{routine}_zeroPivot", handle, info, position)
        assert status == (0 if position.value == -1 else ZERO_PIVOT)
        pivots.append(position.value)
    library[f"Destroy{routine.title()}Info"](info)
    blocks = values.reshape(-1, size, size).swapaxes(1, 2)
    return scipy.sparse.bsr_array((blocks, indices - base, offsets - base), a.shape).toarray(), pivots


@each_type
@pytest.mark.parametrize("kind", ["csr", "bsr"])
@pytest.mark.parametrize(("order", "base"), [(12, 0), (8, 1), (0, 0)])
def test_the_factors_give_the_matrix_where_it_has_elements(letter, kind, order, base):
    a = holes(letter, order, order) * (random("S", order, order) > 0.3)
    a += a.conj().T + 8 * np.eye(order, dtype=a.dtype)
    factors, pivots = factor(letter, f"{kind}ilu02", a, base)
    close(((np.tril(factors, -1) + np.eye(order, dtype=a.dtype)) @ np.triu(factors))[a != 0], a[a != 0])
    assert pivots == [-1, -1]
    factors, pivots = factor(letter, f"{kind}ic02", a, base)
    close((np.tril(factors) @ np.tril(factors).conj().T)[a != 0], a[a != 0])
    close(np.triu(factors, 1), np.triu(a, 1))
    assert pivots == [-1, -1]


@pytest.mark.parametrize("method", ["ilu", "ic"])
def test_zero_pivots(method):
    assert factor("D", f"csr{method}02", np.array([[1.0, 1], [1, 0]]), base=1)[1] == [2, 2]
    assert factor("D", f"csr{method}02", np.ones((3, 3)))[1] == [-1, 1]
    assert factor("D", f"bsr{method}02", np.diag([1.0, 1, 1, 0]))[1] == [-1, 1]


@each_type
@pytest.mark.parametrize("kind", ["csr", "bsr"])
def test_a_small_pivot_is_boosted(letter, kind):
    factors, pivots = factor(letter, f"{kind}ilu02", np.ones((2, 2), random(letter).dtype), boost=(0.5, 3))
    assert (factors.tolist(), pivots) == ([[1, 1], [1, 3]], [-1, -1])


@pytest.mark.parametrize("kind", ["SpSV", "SpSM"])
def test_a_triangle_can_be_updated(kind):
    def solution():
        library[f"{kind}_solve"](*arguments)
        return x.fetch().ravel()

    shape = (2,) if kind == "SpSV" else (2, 1)
    matrix, b, x = Sparse(np.array([[1.0, 0], [2, 4]])), Dense(np.ones(shape)), Dense(np.zeros(shape))
    solver = library.create(f"{kind}_createDescr")
    assert library.status(f"{kind}_updateMatrix", handle, solver, BUFFER, 0) == INVALID_VALUE
    arguments = handle, *[N] * len(shape), Host(1.0), matrix.id, b.id, x.id, 1, 0, solver
    library[f"{kind}_analysis"](*arguments, BUFFER)
    close(solution(), [1, -0.25])
    library[f"{kind}_updateMatrix"](handle, solver, np.array([2.0, 6, 1]), 0)
    close(solution(), [0.5, -2])
    library[f"{kind}_updateMatrix"](handle, solver, np.array([1.0, 10]), 1)
    close(solution(), [1, -0.5])


def banded(letter, reach, *shape):
    """Returns the diagonals by row, with junk where they are outside the matrices, and the matrices."""
    diagonals = random(letter, 2 * reach + 1, *shape)
    diagonals[reach] += 5
    offsets = range(-reach, reach + 1)
    return diagonals, sum(rows[..., None] * np.eye(shape[-1], k=k) for k, rows in zip(offsets, diagonals, strict=True))


@each_type
@pytest.mark.parametrize("name", ["gtsv2", "gtsv2_nopivot"])
@pytest.mark.parametrize(("order", "sides"), [(5, 2), (1, 1), (4, 0), (0, 2)])
def test_one_tridiagonal_system(letter, name, order, sides):
    (diagonals, a), b = banded(letter, 1, order), random(letter, order, sides)
    x = padded(b)
    library[letter + name](handle, order, sides, *map(np.copy, diagonals), x, ld(x), BUFFER)
    close(x, np.linalg.solve(a, b))


@each_type
@pytest.mark.parametrize("count", [0, 3])
def test_batches_of_banded_systems(letter, count):
    b = random(letter, count, 6)
    for name, reach in [("gtsv", 1), ("gpsv", 2)]:
        (diagonals, a), x = banded(letter, reach, count, 6), b.T.copy()
        library[f"{letter}{name}InterleavedBatch"](
            handle, 0, 6, *(each.T.copy() for each in diagonals), x, count, BUFFER
        )
        close(x.T, np.linalg.solve(a, b[..., None])[..., 0])
    (diagonals, a), x = banded(letter, 1, count, 6), padded(b.T)
    library[f"{letter}gtsv2StridedBatch"](handle, 6, *(padded(each.T) for each in diagonals), x, count, ld(x), BUFFER)
    close(x.T, np.linalg.solve(a, b[..., None])[..., 0])


def test_a_singular_member_spoils_only_itself():
    zeros, middle, x = OnDevice(np.zeros(9)), np.repeat([2.0, 0, 4], 3), np.ones(9)
    library.Dgtsv2StridedBatch(handle, 3, zeros, middle, zeros, x, 3, 3, BUFFER)
    close(x, np.repeat([0.5, np.nan, 0.25], 3))
    assert library.status("Dgtsv2StridedBatch", handle, 3, zeros, middle, zeros, x, 4, 3, BUFFER) == INVALID_VALUE
