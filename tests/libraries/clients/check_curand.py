import numpy as np
import pytest
from calling import Host, Library

library = Library("curand")
XORWOW, PHILOX, MTGP32 = 101, 161, 141
NOT_INITIALIZED, TYPE_ERROR, OUT_OF_RANGE, LENGTH_NOT_MULTIPLE = 101, 103, 104, 105
# The first and the last of 300,002 numbers after three words, as the host generators of cuRAND 10.4.5 give them.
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
}


def seeded(kind, offset=0, create="CreateGenerator"):
    generator = library.create(create, kind)
    library.SetPseudoRandomGeneratorSeed(generator, 2**40 + 7)
    library.SetGeneratorOffset(generator, offset)
    return generator


def draw(generator, count, name=""):
    numbers = np.zeros(count, np.float64 if "Double" in name else np.float32 if name else np.uint32)
    library[f"Generate{name}"](generator, numbers, count, *([0.5, 0.7] if "Normal" in name else []))
    return numbers


@pytest.mark.parametrize(("kind", "name"), KNOWN)
def test_known_numbers(kind, name):
    generator = seeded(kind, 2**45 + 5)
    draw(generator, 3)
    numbers = draw(generator, 300_002, name)
    np.testing.assert_allclose(
        numbers[[0, -1]], KNOWN[kind, name], rtol={"f": 1e-5, "d": 1e-9, "I": 0}[numbers.dtype.char]
    )


@pytest.mark.parametrize("kind", [XORWOW, PHILOX])
def test_the_sequence_is_the_same_however_it_is_drawn(kind):
    whole, generator, on_host = draw(seeded(kind), 9000), seeded(kind), Host(np.zeros(5, np.uint32))
    assert np.concatenate([draw(generator, count) for count in (1, 0, 4100, 6, 4893)]).tolist() == whole.tolist()
    library.SetGeneratorOffset(generator, 0)
    draw(generator, 6)
    library.SetPseudoRandomGeneratorSeed(generator, 2**40 + 7)
    assert draw(generator, 3).tolist() == whole[6:9].tolist()
    library.Generate(seeded(kind, 4099, "CreateGeneratorHost"), on_host, 5)
    assert on_host.array.tolist() == whole[4099:4104].tolist()


def test_bad_arguments(capfd):
    numbers, generator = np.zeros(4, np.float32), seeded(XORWOW)
    assert library.status("GenerateNormal", generator, numbers, 3, 0, 1) == LENGTH_NOT_MULTIPLE
    assert library.status("GenerateUniform", generator, numbers, 5) == OUT_OF_RANGE
    assert library.status("GenerateUniform", 0, numbers, 4) == NOT_INITIALIZED
    assert library.status("CreateGenerator", 0, MTGP32) == TYPE_ERROR
    assert "CURAND_RNG_PSEUDO_MTGP32 is not supported" in capfd.readouterr().err
