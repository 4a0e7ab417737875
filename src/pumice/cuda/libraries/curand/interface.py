"""The functions that create generators, set their options and draw from them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.curand import sobol
from pumice.cuda.libraries.curand.generators import (
    LONG_WORD,
    WORD,
    Base,
    Generator,
    LaneGenerator,
    Request,
    SobolGenerator,
    Twister,
)
from pumice.cuda.libraries.curand.sequences import LegacyMrg32k3a, Mrg32k3a, Philox, Xorwow
from pumice.cuda.libraries.data_types import POINTER, Array
from pumice.cuda.libraries.headers import curand as header
from pumice.cuda.libraries.headers.curand import curandDirectionVectorSet, curandOrdering, curandRngType, curandStatus
from pumice.cuda.libraries.operands import WRITE, Job
from pumice.cuda.libraries.table import Library, LibraryError, Statuses, set_stream
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, say

_GENERATORS: dict[int, Callable[..., Generator]] = {
    curandRngType.CURAND_RNG_PSEUDO_DEFAULT: LaneGenerator,
    curandRngType.CURAND_RNG_PSEUDO_XORWOW: LaneGenerator,
    curandRngType.CURAND_RNG_PSEUDO_MRG32K3A: partial(LaneGenerator, kind=Mrg32k3a),
    curandRngType.CURAND_RNG_PSEUDO_PHILOX4_32_10: partial(LaneGenerator, kind=Philox),
    curandRngType.CURAND_RNG_PSEUDO_MTGP32: Twister,
    curandRngType.CURAND_RNG_PSEUDO_MT19937: Twister,
    curandRngType.CURAND_RNG_QUASI_DEFAULT: SobolGenerator,
    curandRngType.CURAND_RNG_QUASI_SOBOL32: SobolGenerator,
    curandRngType.CURAND_RNG_QUASI_SCRAMBLED_SOBOL32: partial(SobolGenerator, is_scrambled=True),
    curandRngType.CURAND_RNG_QUASI_SOBOL64: partial(SobolGenerator, word=LONG_WORD),
    curandRngType.CURAND_RNG_QUASI_SCRAMBLED_SOBOL64: partial(SobolGenerator, word=LONG_WORD, is_scrambled=True),
}

LIBRARY = Library(
    "curand",
    header,
    Statuses(
        invalid_value=curandStatus.CURAND_STATUS_OUT_OF_RANGE,
        invalid_handle=curandStatus.CURAND_STATUS_NOT_INITIALIZED,
        not_supported=curandStatus.CURAND_STATUS_TYPE_ERROR,
        out_of_memory=curandStatus.CURAND_STATUS_ALLOCATION_FAILED,
        execution_failed=curandStatus.CURAND_STATUS_PREEXISTING_FAILURE,
    ),
    {"generator": "handle", "num": "n"},
    Generator,
)
LIBRARY.serves("DestroyGenerator", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: call.put("version", LIBRARY.version(1000)))
LIBRARY.serves("SetStream")(set_stream)


def _require_type(condition: object) -> None:
    if not condition:
        raise LibraryError(curandStatus.CURAND_STATUS_TYPE_ERROR)


@LIBRARY.serves("CreateGenerator(?P<host>Host)?", needs_device=False)
def create(call: Call) -> None:
    require(call.handle)
    _require_type(call.rng_type in _GENERATORS)
    if call.rng_type == curandRngType.CURAND_RNG_PSEUDO_MTGP32:  # a kernel could tell, by using NVIDIA's parameters
        say("CURAND_RNG_PSEUDO_MTGP32 draws from MT19937, so a seed gives other numbers than on a GPU")
    call.put("handle", SESSION.add(_GENERATORS[call.rng_type](is_on_host=bool(call.parts["host"]))))


@LIBRARY.serves("SetPseudoRandomGeneratorSeed")
def set_seed(call: Call) -> None:
    """The generator keeps the offset that it has reached."""
    generator = call.thing("handle", Generator)
    _require_type(not isinstance(generator, SobolGenerator))
    generator.seed = call.seed
    generator.restart()


@LIBRARY.serves("SetGeneratorOffset")
def set_offset(call: Call) -> None:
    generator = call.thing("handle", Generator)
    _require_type(not isinstance(generator, Twister))
    generator.offset = call.offset
    generator.restart()


@LIBRARY.serves("SetGeneratorOrdering")
def set_ordering(call: Call) -> None:
    """Only MRG32k3a's legacy order differs. The manual leaves the numbers of the seeded and dynamic orders open."""
    generator = call.thing("handle", Generator)
    kind = generator.kind if isinstance(generator, LaneGenerator) else None
    require((call.order == curandOrdering.CURAND_ORDERING_QUASI_DEFAULT) == isinstance(generator, SobolGenerator))
    require(call.order != curandOrdering.CURAND_ORDERING_PSEUDO_SEEDED or kind is Xorwow)
    require(call.order != curandOrdering.CURAND_ORDERING_PSEUDO_DYNAMIC or not generator.is_on_host)
    if isinstance(generator, LaneGenerator) and issubclass(generator.kind, Mrg32k3a):
        generator.kind = LegacyMrg32k3a if call.order == curandOrdering.CURAND_ORDERING_PSEUDO_LEGACY else Mrg32k3a
        generator.restart()


@LIBRARY.serves("SetQuasiRandomGeneratorDimensions")
def set_dimensions(call: Call) -> None:
    generator = call.owner
    if not isinstance(generator, SobolGenerator):
        raise LibraryError(curandStatus.CURAND_STATUS_TYPE_ERROR)
    require(1 <= call.num_dimensions <= sobol.MOST_DIMENSIONS)
    generator.dimensions = call.num_dimensions


@LIBRARY.serves("GenerateSeeds")
def generate_seeds(call: Call) -> None:
    """Planning for no numbers sets up the state."""
    generator = call.thing("handle", Generator)
    generator.plan(Request(Base.BITS, generator.word), 0)


def draw(call: Call, request: Request) -> None:
    generator = call.thing("handle", Generator)
    fill, offset = generator.plan(request, call.n)
    if generator.is_on_host:
        Job(call.function, fill, [call.result_on_host("outputPtr", call.n, WRITE, call.dtype("outputPtr"))]).run()
    else:
        call.submit(fill, call.array("outputPtr", call.n, WRITE))
    generator.offset = offset


@LIBRARY.serves("Generate(LongLong)?")
def generate_bits(call: Call) -> None:
    _require_type(call.dtype("outputPtr") == call.thing("handle", Generator).word)
    draw(call, Request(Base.BITS, call.dtype("outputPtr")))


@LIBRARY.serves("GenerateUniform(Double)?")
def generate_uniform(call: Call) -> None:
    draw(call, Request(Base.UNIFORM, call.dtype("outputPtr")))


@LIBRARY.serves("Generate(?P<logarithmic>Log)?Normal(Double)?")
def generate_normal(call: Call) -> None:
    def finish(standard: Array) -> Array:
        numbers: Array = call.mean + call.stddev * standard
        return np.exp(numbers) if call.parts["logarithmic"] else numbers

    draw(call, Request(Base.NORMAL, call.dtype("outputPtr"), finish))


@cache
def _lasting(table: Callable[..., Array], *arguments: object) -> Array:
    """The program keeps the address of a table for as long as it likes."""
    return np.ascontiguousarray(table(sobol.MOST_DIMENSIONS, *arguments))


@LIBRARY.serves("GetDirectionVectors(?P<bits>32|64)", needs_device=False)
def get_direction_vectors(call: Call) -> None:
    bits = call.parts["bits"]
    require(call.set in [member for member in curandDirectionVectorSet if f"_{bits}_" in member.name])
    is_scrambled = "SCRAMBLED" in curandDirectionVectorSet(call.set).name
    call.put(
        "vectors", _lasting(sobol.direction_vectors, WORD if bits == "32" else LONG_WORD, is_scrambled).ctypes.data
    )


@LIBRARY.serves("GetScrambleConstants(32|64)", needs_device=False)
def get_scramble_constants(call: Call) -> None:
    call.put("constants", _lasting(sobol.scramble_constants, call.dtype("constants")).ctypes.data, POINTER)
