"""Generators, and the order in which their lanes' numbers reach memory.

A lane's turn gives a group of numbers. XORWOW's group is one number, or a pair of normal ones, and its offset counts
groups. Philox's group is always four numbers, and its offset counts numbers, so a call may start or end within a group.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.curand import distributions
from pumice.cuda.libraries.curand.sequences import Lanes, Philox, Xorwow
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.headers import curand as header
from pumice.cuda.libraries.headers.curand import curandOrdering, curandRngType, curandStatus
from pumice.cuda.libraries.operands import WRITE, Job
from pumice.cuda.libraries.table import Library, LibraryError, Statuses, set_stream
from pumice.cuda.session import SESSION
from pumice.cuda.status import require, unsupported

_KINDS: dict[int, type[Lanes]] = {
    curandRngType.CURAND_RNG_PSEUDO_DEFAULT: Xorwow,
    curandRngType.CURAND_RNG_PSEUDO_XORWOW: Xorwow,
    curandRngType.CURAND_RNG_PSEUDO_PHILOX4_32_10: Philox,
}
# These give the same order. The dynamic one permits any order.
_ORDERINGS = (
    curandOrdering.CURAND_ORDERING_PSEUDO_BEST,
    curandOrdering.CURAND_ORDERING_PSEUDO_DEFAULT,
    curandOrdering.CURAND_ORDERING_PSEUDO_LEGACY,
    curandOrdering.CURAND_ORDERING_PSEUDO_DYNAMIC,
)
_WORD_BYTES = 4
_GROUPS_AT_ONCE = 1 << 16  # few enough for their words to stay in the processor's cache
_OFFSETS = 2**64


@dataclass(eq=False)
class Generator(Handle):
    kind: type[Lanes] = Xorwow
    is_on_host: bool = False
    seed: int = 0
    offset: int = 0  # it advances as calls are made, and `lanes` as their work runs
    lanes: Lanes | None = None

    def started(self) -> Lanes:
        if self.lanes is None:
            rounds, next_lane = divmod(self.offset // self.kind.words_per_step, self.kind.count)
            skipped = np.full(self.kind.count, rounds, np.uint64)
            skipped[:next_lane] += 1
            self.lanes = self.kind(self.seed, skipped)
        return self.lanes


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


@LIBRARY.serves("CreateGenerator(?P<host>Host)?", needs_device=False)
def create(call: Call) -> None:
    require(call.handle)
    if call.rng_type not in list(curandRngType):
        raise LibraryError(curandStatus.CURAND_STATUS_TYPE_ERROR)
    if call.rng_type not in _KINDS:
        raise unsupported(f"the generator {curandRngType(call.rng_type).name}")
    call.put("handle", SESSION.add(Generator(kind=_KINDS[call.rng_type], is_on_host=bool(call.parts["host"]))))


@LIBRARY.serves("SetPseudoRandomGeneratorSeed|SetGeneratorOffset")
def restart(call: Call) -> None:
    """Setting the seed keeps the offset that the generator has reached."""
    generator = call.thing("handle", Generator)
    generator.seed = call.get("seed", generator.seed)
    generator.offset = call.get("offset", generator.offset)
    generator.lanes = None


@LIBRARY.serves("SetGeneratorOrdering")
def set_ordering(call: Call) -> None:
    require(call.order != curandOrdering.CURAND_ORDERING_QUASI_DEFAULT)
    if call.order not in _ORDERINGS:
        raise unsupported(curandOrdering(call.order).name)


@LIBRARY.serves("GenerateSeeds")
def generate_seeds(call: Call) -> None:
    call.thing("handle", Generator).started()


@LIBRARY.serves("GenerateLongLong|SetQuasiRandomGeneratorDimensions")
def for_quasirandom_generators(call: Call) -> None:
    raise LibraryError(curandStatus.CURAND_STATUS_TYPE_ERROR)


def _fill(output: Array, lanes: Lanes, offset: int, group_size: int, convert: Callable[[Array], Array]) -> None:
    steps = group_size * output.itemsize // _WORD_BYTES // lanes.words_per_step  # in a group
    group, unwanted = divmod(offset, lanes.words_per_step)
    while len(output):
        first = group % lanes.count
        wanted = -(-(unwanted + len(output)) // group_size)
        width = min(lanes.count - first, wanted)
        rounds = min(wanted, _GROUPS_AT_ONCE) // width if width == lanes.count else 1
        words = lanes.draw(slice(first, first + width), rounds * steps)
        by_group = words.reshape(rounds, steps, width, -1).swapaxes(1, 2).reshape(rounds * width, -1)
        numbers = convert(by_group).ravel()[unwanted:]
        if len(numbers) > len(output):
            assert isinstance(lanes, Philox)
            lanes.counters[first + width - 1] -= steps  # the next call takes the rest of this group
        output[: len(numbers)] = numbers[: len(output)]
        output = output[len(numbers) :]
        group += rounds * width
        unwanted = 0


@LIBRARY.serves("Generate(?P<distribution>|Uniform|Normal|LogNormal)(Double)?")
def generate(call: Call) -> None:
    def convert(words: Array) -> Array:
        if not distribution:
            return words
        if distribution == "Uniform":
            return distributions.uniform(words, dtype)
        numbers: Array = call.mean + call.stddev * distributions.normal(words, dtype)
        return np.exp(numbers) if distribution == "LogNormal" else numbers

    generator = call.thing("handle", Generator)
    distribution = call.parts["distribution"]
    dtype = call.dtype("outputPtr")
    words_per_step = generator.kind.words_per_step
    group_size = max(words_per_step, 2 if "Normal" in distribution else 1)
    numbers_per_offset = group_size // words_per_step
    if call.n % numbers_per_offset:
        raise LibraryError(curandStatus.CURAND_STATUS_LENGTH_NOT_MULTIPLE)
    arguments = generator.started(), generator.offset, group_size, convert
    if generator.is_on_host:
        Job(call.function, _fill, [call.result_on_host("outputPtr", call.n, WRITE, dtype), *arguments]).run()
    else:
        call.submit(_fill, call.array("outputPtr", call.n, WRITE), *arguments)
    generator.offset = (generator.offset + call.n // numbers_per_offset) % _OFFSETS
