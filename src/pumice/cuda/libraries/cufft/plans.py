"""Plans and their layouts, which are those of "Data Layout" in cuFFT's manual."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.cufft.transforms import COMPLEX_BFLOAT16, COMPLEX_FLOAT16, NARROW_TYPES, is_complex
from pumice.cuda.libraries.data_types import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, Dtype, dtype_of
from pumice.cuda.libraries.headers import cufft as header
from pumice.cuda.libraries.headers.common import cudaDataType
from pumice.cuda.libraries.headers.cufft import cufftProperty, cufftResult, cufftType
from pumice.cuda.libraries.operands import Operand, Use
from pumice.cuda.libraries.table import Library, LibraryError, Statuses, set_stream
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported

if TYPE_CHECKING:
    from pumice.cuda.libraries.cufft.callbacks import Callback

_FORWARD = -1
_INVERSE = 1
MOST_DIMENSIONS = 3
_TYPES: dict[int, tuple[Dtype, Dtype]] = {
    cufftType.CUFFT_R2C: (FLOAT32, COMPLEX64),
    cufftType.CUFFT_C2R: (COMPLEX64, FLOAT32),
    cufftType.CUFFT_C2C: (COMPLEX64, COMPLEX64),
    cufftType.CUFFT_D2Z: (FLOAT64, COMPLEX128),
    cufftType.CUFFT_Z2D: (COMPLEX128, FLOAT64),
    cufftType.CUFFT_Z2Z: (COMPLEX128, COMPLEX128),
}
# These are the types of the arithmetic, each with the type of its real part.
_REAL_PARTS: dict[int, int] = {
    cudaDataType.CUDA_C_16F: cudaDataType.CUDA_R_16F,
    cudaDataType.CUDA_C_16BF: cudaDataType.CUDA_R_16BF,
    cudaDataType.CUDA_C_32F: cudaDataType.CUDA_R_32F,
    cudaDataType.CUDA_C_64F: cudaDataType.CUDA_R_64F,
}
_NARROW_COMPLEX: dict[int, Dtype] = {
    cudaDataType.CUDA_C_16F: COMPLEX_FLOAT16,
    cudaDataType.CUDA_C_16BF: COMPLEX_BFLOAT16,
}
# These properties only trade the time spent on planning. The others would change the arithmetic.
_HINTS = (
    cufftProperty.NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT,
    cufftProperty.NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS,
)


class Side(NamedTuple):
    """The input or the output. The batch is the first axis. `advanced_steps` is None in the basic layout."""

    dtype: Dtype
    shape: tuple[int, ...]
    advanced_steps: tuple[int, ...] | None

    def steps(self, is_in_place: bool) -> tuple[int, ...]:
        if self.advanced_steps:
            return self.advanced_steps
        *others, last = self.shape
        if is_in_place and not is_complex(self.dtype):
            last = 2 * (last // 2 + 1)  # a real row is padded to hold its transform
        return dense_steps([*others, last])

    def operand(self, call: Call, name: str, use: Use) -> Operand:
        require(call[name])
        return Operand(name, call[name], self.dtype, self.shape, self.steps(call.idata == call.odata), use)


@dataclass(eq=False)
class Plan(Handle):
    sides: tuple[Side, Side] | None = None  # until the plan is made
    gpus: list[int] = field(default_factory=list)  # empty, unless the plan is for several
    load: Callback | None = None
    store: Callback | None = None

    def made(self) -> tuple[Side, Side]:
        if self.sides is None:
            raise LibraryError(cufftResult.CUFFT_INVALID_PLAN)
        return self.sides


LIBRARY = Library(
    "cufft",
    header,
    Statuses(
        invalid_value=cufftResult.CUFFT_INVALID_VALUE,
        invalid_handle=cufftResult.CUFFT_INVALID_PLAN,
        not_supported=cufftResult.CUFFT_NOT_SUPPORTED,
        out_of_memory=cufftResult.CUFFT_ALLOC_FAILED,
        execution_failed=cufftResult.CUFFT_EXEC_FAILED,
    ),
    {"plan": "handle", "input": "idata", "output": "odata", "workArea": "workSize"},
    Plan,
)
LIBRARY.serves("Create")(LIBRARY.create)
LIBRARY.serves("Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: call.put("version", LIBRARY.version(1000)))
LIBRARY.serves("SetStream")(set_stream)


def dense_steps(extents: list[int], last_step: int = 1) -> tuple[int, ...]:
    return tuple(last_step * prod(extents[axis + 1 :]) for axis in range(len(extents)))


def require_size(condition: object) -> None:
    if not condition:
        raise LibraryError(cufftResult.CUFFT_INVALID_SIZE)


def require_type(condition: object) -> None:
    if not condition:
        raise LibraryError(cufftResult.CUFFT_INVALID_TYPE)


def is_inverse(call: Call, source: Side, to: Side) -> bool:
    """Check a call that runs a plan against the plan's types. Only a complex transform reads its direction."""
    if kind := call.parts["kind"]:
        require_type(_TYPES[cufftType[f"CUFFT_{kind}"]] == (source.dtype, to.dtype))
    require(source.dtype != to.dtype or call.direction in (_FORWARD, _INVERSE))
    return bool(call.get("direction") == _INVERSE)


def _types(call: Call) -> tuple[Dtype, Dtype]:
    if "type" in call.parameters:
        return _TYPES[call.type]
    # The precision is that of the execution type, which nvmath-python gives as a real type for a real transform.
    whole = next((code for code, real in _REAL_PARTS.items() if real == call.executiontype), call.executiontype)
    part = _REAL_PARTS.get(whole)
    require_type(part is not None)
    require_type((call.inputtype, call.outputtype) in [(whole, whole), (part, whole), (whole, part)])
    source, to = (_NARROW_COMPLEX.get(code) or dtype_of(code) for code in (call.inputtype, call.outputtype))
    return source, to


def _sides(call: Call) -> tuple[Side, Side]:
    if "rank" in call.parameters:
        require_size(1 <= call.rank <= MOST_DIMENSIONS)
        lengths = call.on_host("n", call.rank).tolist()
    else:
        lengths = [call[name] for name in ("nx", "ny", "nz") if name in call.parameters]
    batch = call.get("batch", 1)
    require_size(min(batch, *lengths) > 0)
    source_type, result_type = _types(call)
    if source_type in NARROW_TYPES and any(length.bit_count() > 1 for length in lengths):
        raise unsupported("as in cuFFT, a transform of halves or bfloat16 whose size is no power of two")

    def side(letter: str, dtype: Dtype) -> Side:
        is_halved = is_complex(dtype) and source_type != result_type
        shape = batch, *lengths[:-1], lengths[-1] // 2 + 1 if is_halved else lengths[-1]
        if not (call.get("inembed") and call.get("onembed")):
            return Side(dtype, shape, None)
        extents = call.on_host(f"{letter}nembed", call.rank).tolist()
        stride = call[f"{letter}stride"]
        require(stride > 0 and min(extents[1:], default=1) > 0)
        return Side(dtype, shape, (call[f"{letter}dist"], *dense_steps(extents, stride)))

    return side("i", source_type), side("o", result_type)


@LIBRARY.serves("Plan([123]d|Many)")
def create_and_make(call: Call) -> None:
    require(call.handle)
    call.put("handle", SESSION.add(Plan(sides=_sides(call))))


@LIBRARY.serves("(Xt)?MakePlan([123]d|Many|Many64)")
def make(call: Call) -> None:
    plan = call.thing("handle", Plan)
    require(plan.sides is None, Status.INVALID_HANDLE)
    source, to = _sides(call)
    require_type(plan.load is None or plan.load.dtype == source.dtype)
    require_type(plan.store is None or plan.store.dtype == to.dtype)
    if plan.gpus and (source.advanced_steps or source.dtype in NARROW_TYPES or plan.load or plan.store):
        raise unsupported("a transform on several GPUs with an advanced layout, 16-bit numbers or a callback")
    plan.sides = source, to
    if call.workSize:
        get_size(call)


@LIBRARY.serves("GetSize")
def get_size(call: Call) -> None:
    """No plan needs a work area on any of its GPUs."""
    gpus = call.thing("handle", Plan).gpus if "handle" in call.parameters else []
    call.on_host("workSize", max(1, len(gpus)))[:] = 0


@LIBRARY.serves("(Estimate|GetSize|XtGetSize)([123]d|Many|Many64)")
def estimate(call: Call) -> None:
    _sides(call)
    get_size(call)


@LIBRARY.serves("SetAutoAllocation|(Xt)?SetWorkArea|XtSetWorkAreaPolicy")
def set_work_area(call: Call) -> None:
    """An empty work area satisfies any policy, and lies within any area."""


@LIBRARY.serves("SetPlanPropertyInt64|ResetPlanProperty")
def set_property(call: Call) -> None:
    name = cufftProperty(call.property).name
    value = call.get("inputValueInt", 0)
    if value and call.property not in _HINTS:
        raise unsupported(name)
    call.owner.settings[name] = value


@LIBRARY.serves("GetPlanPropertyInt64")
def get_property(call: Call) -> None:
    call.put("returnPtrValue", call.owner.settings.get(cufftProperty(call.property).name, 0))
