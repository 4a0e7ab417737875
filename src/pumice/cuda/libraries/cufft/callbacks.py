"""A program's device functions that load and store a transform's elements: "cuFFT Callback Routines" in the manual.

The kernel in `callback.ptx` is linked with the program's code. It calls the function once for each element, and
exchanges the elements with the transform through a dense array.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from string import Template

import numpy as np

from pumice.cuda.api.code_images import read_image
from pumice.cuda.api.modules import Code
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cufft.plans import LIBRARY, MOST_DIMENSIONS, Plan, Side, require_type
from pumice.cuda.libraries.data_types import (
    BYTE,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    POINTER,
    Array,
    Dtype,
    real_type,
)
from pumice.cuda.libraries.headers.cufft import cufftResult, cufftXtCallbackType
from pumice.cuda.libraries.operands import BadArgumentError
from pumice.cuda.libraries.table import LibraryError
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.frontends.library import plain_names
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.frontends.ptx.syntax import Routine
from pumice.runtime.array import Array as DeviceArray
from pumice.runtime.kernel import Kernel
from pumice.runtime.launches import Launch
from pumice.runtime.module import Module
from pumice.source import Source

_KERNEL = Path(__file__).with_name("callback.ptx")
_ARGUMENTS = struct.Struct("<QQQ8x8q")
_THREADS = 128
_MOST_SHARED_BYTES = 16 * 1024  # the manual's limit
_ELEMENT_TYPES = {"COMPLEX": COMPLEX64, "COMPLEX_DOUBLE": COMPLEX128, "REAL": FLOAT32, "REAL_DOUBLE": FLOAT64}
# A function that is given no name has one that ends like this. nvmath-python relies on that.
_DEFAULT_NAMES = {COMPLEX64: "Complex", COMPLEX128: "DoubleComplex", FLOAT32: "Real", FLOAT64: "DoubleReal"}


@dataclass(frozen=True)
class _Kind:
    """What a cufftXtCallbackType says."""

    role: str  # "load" or "store", which are attributes of a plan
    dtype: Dtype

    @classmethod
    def of(cls, code: int) -> _Kind:
        require_type(code != cufftXtCallbackType.CUFFT_CB_UNDEFINED)
        way, _, element = cufftXtCallbackType(code).name.removeprefix("CUFFT_CB_").partition("_")
        return cls("load" if way == "LD" else "store", _ELEMENT_TYPES[element])

    def fits(self, function: Routine) -> bool:
        sizes = [each.size for each in function.returns], [each.size for each in function.params]
        word = POINTER.itemsize
        if self.role == "load":
            return sizes == ([self.dtype.itemsize], [word, word, word, word])
        return sizes == ([], [word, word, self.dtype.itemsize, word, word])

    def caller(self, callee: int | str) -> Source:
        """Return the PTX of the kernel. `callee` is a function's address or its name."""
        size = self.dtype.itemsize
        part = f"f{8 * real_type(self.dtype).itemsize}"
        if self.dtype.kind == "c":
            element = f".param .align {size} .b8 element[{size}]"
            moved_type = f"v2.{part}"
            registers = "{%real, %imaginary}"
        else:
            element = f".param .b{8 * size} element"
            moved_type = part
            registers = "%real"
        pointer, offset, info, shared = (f".param .b64 {name}" for name in ("pointer", "offset", "info", "shared"))
        if self.role == "load":
            signature = f"({element}) {{}} ({pointer}, {offset}, {info}, {shared})"
            steps = [
                "call (element), %callee, (pointer, offset, caller_info, shared), prototype;",
                f"ld.param.{moved_type} {registers}, [element];",
                f"st.global.{moved_type} [%dense], {registers};",
            ]
        else:
            signature = f"{{}} ({pointer}, {offset}, {element}, {info}, {shared})"
            steps = [
                f"ld.global.{moved_type} {registers}, [%dense];",
                f"st.param.{moved_type} [element], {registers};",
                "call %callee, (pointer, offset, element, caller_info, shared), prototype;",
            ]
        text = Template(_KERNEL.read_text()).substitute(
            DECLARATION=f".extern .func {signature.format(callee)};" if isinstance(callee, str) else "",
            CALLEE=callee,
            PART=part,
            BYTES=size,
            ELEMENT=element,
            CALL="\n".join([f"prototype: .callprototype {signature.format('_')};", *steps]),
        )
        return Source(_KERNEL.name, text)


@dataclass
class Pass:
    """A callback's launch over one side of a transform."""

    side: Side
    launch: Launch
    dense: DeviceArray

    def empty(self) -> Array:
        return np.empty(self.side.shape, self.side.dtype)

    def load(self) -> Array:
        self._run()
        elements = self.empty()
        self.launch.kernel.backend.read(self.dense.address, elements.reshape(-1).view(BYTE).data)
        return elements

    def store(self, elements: Array) -> None:
        self.launch.kernel.backend.write(self.dense.address, elements.reshape(-1).view(BYTE).data)
        self._run()

    def _run(self) -> None:
        self.launch.run()
        self.launch.kernel.backend.finish_launches()


@dataclass
class Callback:
    dtype: Dtype
    kernel: Kernel
    caller_info: int
    shared_bytes: int = 0
    dense: DeviceArray | None = None  # like a work area, it serves one execution of the plan at a time

    def over(self, side: Side, pointer: int, is_in_place: bool) -> Pass:
        """Only the callback knows what the pointer points to, so nothing about it can be checked here."""
        count = prod(side.shape)
        if self.dense is None:
            self.dense = DeviceArray(self.kernel.module.device, (count,), self.dtype)
        batch_step, *steps = side.steps(is_in_place)
        axes = list(zip(side.shape[1:], steps, strict=True))[::-1]
        axes += [(1, 0)] * (MOST_DIMENSIONS - len(axes))
        layout = count, batch_step, *(number for axis in axes for number in axis)
        arguments = _ARGUMENTS.pack(pointer, self.dense.address, self.caller_info, *layout)
        grid = -(-count // _THREADS), 1, 1
        return Pass(side, self.kernel.prepare(grid, (_THREADS, 1, 1), arguments, self.shared_bytes), self.dense)


def _linked(sources: Sequence[Source]) -> Module:
    return Module(SESSION.device, PtxLibrary([parse_unit(source) for source in sources]))


def _attach(call: Call, plan: Plan, kind: _Kind, module: Module) -> None:
    info = int(call.on_host("caller_info", 1, POINTER)[0]) if call.caller_info else 0
    setattr(plan, kind.role, Callback(kind.dtype, module.kernel("__pumice_callback"), info))


@LIBRARY.serves("XtSetJITCallback")
def set_by_name(call: Call) -> None:
    """Under Pumice, a compiler that is asked for LTO IR gives relocatable PTX."""
    plan = call.thing("handle", Plan)
    require(plan.sides is None, Status.INVALID_HANDLE)
    require(call.lto_callback_fatbin_size)
    kind = _Kind.of(call.type)
    if call.lto_callback_symbol_name:
        name = ctypes.string_at(call.lto_callback_symbol_name).decode(errors="replace")
    else:
        name = f"cufftJITCallback{kind.role.title()}{_DEFAULT_NAMES[kind.dtype]}"
    sources = read_image("<callback>", call.lto_callback_fatbin, call.lto_callback_fatbin_size).sources()
    functions = [
        function.name
        for function in PtxLibrary([parse_unit(source) for source in sources]).linker.routines
        if function.linkage and kind.fits(function) and name in (function.name, *plain_names(function.name))
    ]
    if len(functions) != 1:
        raise BadArgumentError(f"the code exports {len(functions)} functions named {name} of this callback's type")
    _attach(call, plan, kind, _linked([*sources, kind.caller(functions[0])]))


def _code_with(address: int, kind: _Kind) -> Code:
    """A function's address is a number within its module, so the function's type has to tell the modules apart."""
    found = [
        code
        for code in list(SESSION.objects.values())
        if isinstance(code, Code) and SESSION.current in code.loaded
        for function in code.library.parsed.linker.address_taken
        if code.library.parsed.linker.numbers[function] == address and kind.fits(function)
    ]
    if not found:
        raise BadArgumentError("the callback is not the address of a device function of its type")
    if len(found) > 1:
        raise unsupported("cufftXtSetCallback, where several modules have a function of this type at this address,")
    if found[0].module.library is not found[0].library:
        raise unsupported("cufftXtSetCallback, in a second context of a module with managed variables,")
    return found[0]


@LIBRARY.serves("XtSetCallback")
def set_by_address(call: Call) -> None:
    plan = call.thing("handle", Plan)
    source, to = plan.made()
    kind = _Kind.of(call.cbType)
    require_type(kind.dtype == (source if kind.role == "load" else to).dtype)
    if plan.gpus:
        raise unsupported("a transform on several GPUs with a callback")
    address = int(call.on_host("callback_routine", 1, POINTER)[0])
    code = _code_with(address, kind)
    # The kernel comes last and has no variables, so the program's functions and variables keep their addresses.
    module = _linked([*code.library.image.sources(), kind.caller(address)])
    module.data = code.module.data
    _attach(call, plan, kind, module)


@LIBRARY.serves("XtClearCallback")
def clear(call: Call) -> None:
    setattr(call.owner, _Kind.of(call.cbType).role, None)


@LIBRARY.serves("XtSetCallbackSharedSize")
def set_shared_size(call: Call) -> None:
    callback = getattr(call.owner, _Kind.of(call.cbType).role)
    require(callback, Status.INVALID_HANDLE)
    if call.sharedSize > _MOST_SHARED_BYTES:
        raise LibraryError(cufftResult.CUFFT_ALLOC_FAILED)
    callback.shared_bytes = call.sharedSize
