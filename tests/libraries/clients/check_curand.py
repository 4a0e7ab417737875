import ctypes

import numpy as np
import pytest
import scipy.stats
from calling import RUNTIME, Host, Library

library = Library("curand")
XORWOW, MRG32K3A, MTGP32, MT19937, PHILOX = 101, 121, 141, 142, 161
SOBOL32, SCRAMBLED32, SOBOL64, SCRAMBLED64 = 201, 202, 203, 204
SEEDED, LEGACY, QUASI_ORDER = 102, 103, 201
NOT_INITIALIZED, TYPE_ERROR, OUT_OF_RANGE, LENGTH_NOT_MULTIPLE = 101, 103, 104, 105
# The first and the last of 300,002 numbers after three others, as the host generators of cuRAND 10.4.5 give them.
KNOWN = {
    (XORWOW, ""): [290911341, 4242026196],
    (XORWOW, "Uniform"): [0.06773307174, 0.9876736999],
    (XORWOW, "UniformDouble"): [0.9998094448, 0.143112307],
    (XORWOW, "Normal"): [0.4980562329, 1.012595415],
    (XORWOW, "NormalDouble"): [0.4912986329, 1.32241533],
    (XORWOW, "LogNormal"): [1.645519614, 2.75273633],
    (PHILOX, ""): [610555655, 4165573379],
    (PHILOX, "Uniform"): [0.1421560645, 0.9698731303],
    (PHILOX, "UniformDouble"): [0.2861194932, 0.6966032382],
    (PHILOX, "Normal"): [1.847228765, 1.654056907],
    (PHILOX, "NormalDouble"): [0.0128149502, 0.03981274168],
    (MRG32K3A, ""): [3146344776, 3476005737],
    (MRG32K3A, "Uniform"): [0.7325654626, 0.8093206286],
    (MRG32K3A, "NormalDouble"): [0.3942880942, 1.241255604],
    (SOBOL32, ""): [805306368, 3092996096],
    (SOBOL32, "Normal"): [-0.1210025549, 0.9082890749],
    (SOBOL64, "UniformDouble"): [0.1875, 0.7201442719],
    (SOBOL64, "LogNormalDouble"): [0.8860316636, 2.480075746],
}


def seeded(kind, offset=0, create="CreateGenerator"):
    generator = library.create(create, kind)
    if kind < SOBOL32:
        library.SetPseudoRandomGeneratorSeed(generator, 2**40 + 7)
    if offset:
        library.SetGeneratorOffset(generator, offset)
    return generator


def draw(generator, count, name=""):
    numbers = np.zeros(count, np.float64 if "Double" in name else np.float32 if name else np.uint32)
    library[f"Generate{name}"](generator, numbers, count, *([0.5, 0.7] if "Normal" in name else []))
    return numbers


@pytest.mark.parametrize(("kind", "name"), KNOWN)
def test_known_numbers(kind, name):
    generator = seeded(kind, 2**45 + 5)
    draw(generator, 3, "Uniform")
    numbers = draw(generator, 300_002, name)
    np.testing.assert_allclose(
        numbers[[0, -1]], KNOWN[kind, name], rtol={"f": 1e-5, "d": 1e-9, "I": 0}[numbers.dtype.char]
    )


@pytest.mark.parametrize("kind", [XORWOW, MRG32K3A, PHILOX])
def test_the_sequence_is_the_same_however_it_is_drawn(kind):
    whole, generator, on_host = draw(seeded(kind), 9000), seeded(kind), Host(np.zeros(5, np.uint32))
    assert np.concatenate([draw(generator, count) for count in (1, 0, 4100, 6, 4893)]).tolist() == whole.tolist()
    library.SetGeneratorOffset(generator, 0)
    draw(generator, 6)
    library.SetPseudoRandomGeneratorSeed(generator, 2**40 + 7)
    assert draw(generator, 3).tolist() == whole[6:9].tolist()
    library.Generate(seeded(kind, 4099, "CreateGeneratorHost"), on_host, 5)
    assert on_host.array.tolist() == whole[4099:4104].tolist()


def test_the_legacy_order_of_mrg32k3a():
    generator = seeded(MRG32K3A)
    library.SetGeneratorOrdering(generator, LEGACY)
    assert draw(generator, 5000)[-1] == 2259538218


@pytest.mark.parametrize("kind", [MTGP32, MT19937, SCRAMBLED32, SCRAMBLED64])
@pytest.mark.parametrize("name", ["Uniform", "UniformDouble", "Normal", "NormalDouble"])
def test_the_distributions_of_the_other_generators(kind, name):
    generator = seeded(kind)
    numbers = np.concatenate([draw(generator, count, name) for count in (7, 0, 70_000)])
    np.testing.assert_array_equal(draw(seeded(kind), len(numbers), name), numbers)
    distribution = scipy.stats.norm(0.5, 0.7) if "Normal" in name else scipy.stats.uniform()
    assert scipy.stats.kstest(numbers, distribution.cdf).pvalue > 1e-3


def table(name, dtype, shape, *arguments):
    address = library.create(name, *arguments)
    return np.frombuffer(ctypes.string_at(address, np.prod(shape).item() * np.dtype(dtype).itemsize), dtype).reshape(
        shape
    )


def test_points_follow_from_the_direction_vectors():
    """This is how `curand_init` finds a point."""
    generator, points = seeded(SCRAMBLED64, offset=1000), np.zeros((3, 50), np.uint64)
    library.SetQuasiRandomGeneratorDimensions(generator, 3)
    library.GenerateLongLong(generator, points, points.size)
    vectors = table("GetDirectionVectors64", np.uint64, (3, 64), 104)
    constants = table("GetScrambleConstants64", np.uint64, 3)
    for index, point in enumerate(points.T, 1000):
        chosen = [bit for bit in range(64) if (index ^ index >> 1) >> bit & 1]
        assert point.tolist() == (np.bitwise_xor.reduce(vectors[:, chosen], axis=1) ^ constants).tolist()


def test_scrambled_points_are_still_even():
    generator = seeded(SCRAMBLED32)
    library.SetQuasiRandomGeneratorDimensions(generator, 2)
    x, y = draw(generator, 512).reshape(2, 256) >> 28
    assert sorted(16 * x + y) == list(range(256))


@pytest.mark.parametrize("kind", [XORWOW, PHILOX, MT19937, SOBOL32])
@pytest.mark.parametrize("mean", [0.3, 40, 400_000])
def test_poisson_numbers(kind, mean):
    counts = np.zeros(20_001, np.uint32)
    library.GeneratePoisson(seeded(kind), counts, len(counts), mean)
    values, times = np.unique(counts, return_counts=True)
    assert abs(times.cumsum() / len(counts) - scipy.stats.poisson.cdf(values, mean)).max() < 0.015


def test_the_table_of_a_poisson_distribution():
    """This follows the pointers as `curand_discrete` does."""

    def read(address, dtype, count=1):
        values = np.zeros(count, dtype)
        assert RUNTIME.cudaMemcpy(values.ctypes, ctypes.c_void_p(int(address)), ctypes.c_size_t(values.nbytes), 2) == 0
        return values

    distribution = Host(0, np.uint64)
    library.CreatePoissonDistribution(300, distribution)
    (shifted,) = read(distribution.value + 8, np.uint64)
    least, length = read(shifted + 16, np.uint32, 2).tolist()
    thresholds, _, aliases = read(read(shifted, np.uint64)[0], np.uint64, 3)
    own = (read(thresholds, np.float64, length) - np.arange(length) / length).clip(0, 1 / length)
    probabilities = own + np.bincount(read(aliases, np.uint32, length), 1 / length - own, length)
    np.testing.assert_allclose(probabilities, scipy.stats.poisson.pmf(least + np.arange(length), 300), atol=1e-12)
    library.DestroyDistribution(distribution.value)
    assert library.status("DestroyDistribution", distribution.value) == NOT_INITIALIZED


def test_bad_arguments():
    numbers, generator, points = np.zeros(4, np.float32), seeded(XORWOW), seeded(SOBOL64)
    library.SetQuasiRandomGeneratorDimensions(points, 3)
    for status, *call in [
        (LENGTH_NOT_MULTIPLE, "GenerateNormal", generator, numbers, 3, 0, 1),
        (LENGTH_NOT_MULTIPLE, "GenerateUniform", points, numbers, 4),
        (OUT_OF_RANGE, "GenerateUniform", generator, numbers, 5),
        (OUT_OF_RANGE, "GeneratePoisson", generator, numbers, 4, 0),
        (OUT_OF_RANGE, "SetQuasiRandomGeneratorDimensions", points, 20001),
        (OUT_OF_RANGE, "SetGeneratorOrdering", generator, QUASI_ORDER),
        (OUT_OF_RANGE, "SetGeneratorOrdering", seeded(PHILOX), SEEDED),
        (OUT_OF_RANGE, "GetDirectionVectors32", 0, 104),
        (NOT_INITIALIZED, "GenerateUniform", 0, numbers, 4),
        (TYPE_ERROR, "CreateGenerator", 0, 7),
        (TYPE_ERROR, "Generate", points, numbers, 3),
        (TYPE_ERROR, "SetPseudoRandomGeneratorSeed", points, 1),
        (TYPE_ERROR, "SetGeneratorOffset", seeded(MT19937), 1),
    ]:
        assert library.status(*call) == status, call
