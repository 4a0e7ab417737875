"""Spells types and constants as LLVM does, and collects the lines of one function."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import Symbol
from pumice.ir.nodes import Const, Instr, Region, Undef, Value
from pumice.ir.ops import Op
from pumice.ir.types import F32, F64, VOID, Type, Vector

# A rule writes one instruction. It returns the text that stands for the result, if the instruction has one.
Rule = Callable[["Emitter", Instr], str | None]

_TYPE_NAMES = {F32: "float", F64: "double", VOID: "void"}

# The time that LLVM takes to merge a run of stores grows with the cube of its length. So a fence, which costs nothing
# at run time, ends each run after this many stores.
_LONGEST_STORE_RUN = 16


@cache
def llvm_type(type: Type) -> str:
    """Spells a type. Float formats that the CPU does not compute in are only ever moved, so they become integers."""
    if isinstance(type, Vector):
        return f"<{type.length} x {llvm_type(type.element)}>"
    return _TYPE_NAMES.get(type, f"i{type.bits}")


def llvm_constant(type: Type, bits: int) -> str:
    if isinstance(type, Vector):
        return f"splat ({llvm_type(type.element)} {llvm_constant(type.element, bits)})"
    if type is F32:
        return _float_constant(bits)
    if type is F64:
        return f"0x{bits:016X}"
    return str(bits)


def _float_constant(bits: int) -> str:
    """Spells an f32, which LLVM wants as the bits of the double that has the same value."""
    if (bits & F32.infinity) != F32.infinity:
        return "0x" + struct.pack(">d", F32.decode(bits)).hex()
    # Converting a signalling NaN would make it quiet, so the fields are moved one by one.
    sign = F64.sign if bits & F32.sign else 0
    fraction = bits & ((1 << F32.fraction_bits) - 1)
    wide = sign | F64.infinity | (fraction << (F64.fraction_bits - F32.fraction_bits))
    return f"0x{wide:016X}"


class Emitter:
    """The text of the module so far, and the name that each of the IR's values has in it."""

    # The frame's first objects go on the stack, where LLVM may turn them into registers. The rest go in the worker's
    # frame, so that no kernel can overflow the stack.
    stack_bytes = 32 << 10

    def __init__(self, rules: Mapping[Op, Rule]) -> None:
        self.rules = rules
        self.functions: list[str] = []
        # The prologue of the current function comes before its lines, in the entry block.
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.metadata: list[str] = []
        self.names: dict[Value, str] = {}
        self.name_count = 0
        self.current_block = "%entry"
        self.stores_since_fence = 0
        # Each object of the frame that has been placed has an offset, and a pointer in the current function.
        self.frame_offsets: dict[Symbol, int] = {}
        self.frame_pointers: dict[Symbol, str] = {}
        self.frame_bytes = 0

    @contextmanager
    def function(self, header: str) -> Iterator[None]:
        """Makes a function of what is written inside, which returns 0 at its end."""
        outer = self.prologue, self.lines, self.frame_pointers, self.current_block
        self.prologue = []
        self.lines = []
        self.frame_pointers = {}
        self.current_block = "%entry"
        yield
        self.functions.append("\n".join([f"{header} {{", "entry:", *self.prologue, *self.lines, "ret i32 0", "}"]))
        self.prologue, self.lines, self.frame_pointers, self.current_block = outer

    def module_text(self) -> str:
        return "\n".join([*self.functions, *self.metadata])

    def name(self, value: Value) -> str:
        if isinstance(value, Const):
            return llvm_constant(value.type, value.bits)
        if isinstance(value, Undef):
            # LLVM's own `undef` would make a branch on this value undefined behaviour.
            return "zeroinitializer"
        return self.names[value]

    def typed(self, value: Value) -> str:
        return f"{llvm_type(value.type)} {self.name(value)}"

    def fresh_name(self) -> str:
        """Returns a new name for a value or a basic block."""
        self.name_count += 1
        return f"%v{self.name_count}"

    def statement(self, text: str) -> None:
        """Writes an instruction that has no result."""
        self.lines.append(text)

    def define(self, text: str) -> str:
        """Writes an instruction, and returns the name of its result."""
        name = self.fresh_name()
        self.lines.append(f"{name} = {text}")
        return name

    def start_block(self, label: str) -> None:
        self.lines.append(f"{label.removeprefix('%')}:")
        self.current_block = label

    def call(self, intrinsic: str, type: Type, *args: str) -> str:
        """Calls an intrinsic. LLVM's parser declares it, and completes its name, from the types in the call."""
        text = f"call {llvm_type(type)} @llvm.{intrinsic}({', '.join(args)})"
        if type is VOID:
            self.statement(text)
            return ""
        return self.define(text)

    def write_region(self, region: Region) -> None:
        self.write_instrs(region.body)

    def write_instrs(self, instrs: Sequence[Instr]) -> None:
        for instr in instrs:
            rule = self.rules.get(instr.op)
            if rule is None:
                raise UnsupportedError(f"the CPU device has no `{instr.op}` operation", instr.location)
            self.names[instr] = rule(self, instr) or ""
            if instr.op is ops.STORE or instr.op is ops.STORE_MASKED:
                self.count_store()

    def count_store(self) -> None:
        self.stores_since_fence += 1
        if self.stores_since_fence == _LONGEST_STORE_RUN:
            self.stores_since_fence = 0
            self.statement('fence syncscope("singlethread") acq_rel')
