"""The function `@block`, which runs one block of a launch and returns 0 or the number of a fault."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.abi import REPORT_OFFSET, REPORT_THREAD_OFFSET, REPORTED, WORKER_VALUES
from pumice.ir.attributes import UNROLL, UNROLL_BY_8, Rounding, Scope, Symbol, Update
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, from_bits
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.types import F32, F64, I32, VOID, Space, Type, Vector, align_up, signed, vector

_BINARY = {
    **{op: op.name for op in (ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.AND, ops.OR, ops.XOR)},
    **{op: op.name for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV)},
    **{op: f"icmp {op}" for op in (ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE)},
    ops.FEQ: "fcmp oeq",
    ops.FLT: "fcmp olt",
    ops.FLE: "fcmp ole",
}
_CASTS = {
    **{op: op.name for op in (ops.ZEXT, ops.SEXT, ops.TRUNC, ops.BITCAST)},
    ops.UTOF: "uitofp",
    ops.STOF: "sitofp",
    ops.FTOU: "fptoui",
    ops.FTOS: "fptosi",
}
_INTRINSICS = {
    **{op: op.name for op in (ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.FMA, ops.SQRT, ops.FABS)},
    ops.FMIN: "minimumnum",
    ops.FMAX: "maximumnum",
    ops.POPCOUNT: "ctpop",
    ops.REVERSE: "bitreverse",
}
_UNMASKED = "<16 x float> zeroinitializer, i16 -1"
_AVX512 = {
    ops.FRACTION: ("mask.reduce", f"i32 8, {_UNMASKED}, i32 4"),
    ops.SCALE: ("mask.scalef", f"{_UNMASKED}, i32 4"),
    ops.EXPONENT: ("mask.getexp", f"{_UNMASKED}, i32 4"),
    ops.MANTISSA: ("mask.getmant", f"i32 8, {_UNMASKED}, i32 4"),
    ops.RSQRT_ESTIMATE: ("rsqrt14", _UNMASKED),
}
_ROUNDINGS = {Rounding.NEAREST: "roundeven", Rounding.ZERO: "trunc", Rounding.DOWN: "floor", Rounding.UP: "ceil"}
_UPDATES = {Update.EXCHANGE: "xchg", Update.SMIN: "min", Update.SMAX: "max"}
_LONGEST_RUN = 16  # of stores that LLVM sees together; its time to merge them grows with the cube
_STACK_BYTES = 32 << 10
_LIKELY = ', !prof !{!"branch_weights", i32 2000, i32 1}'
_UNROLLING = {UNROLL: '!"llvm.loop.unroll.full"', UNROLL_BY_8: '!"llvm.loop.unroll.count", i32 8'}
_BASES = {Space.PARAM: "%arguments", Space.SHARED: "%shared", Space.PRIVATE: "%private", Space.FRAME: "%frame"}


def write_module(program: Program) -> str:
    writer, place = _Writer(), [f"%{op}{axis}" for op in (ops.BLOCK_ID, ops.GRID_SIZE) for axis in range(3)]
    writer.lines += [f"{name} = trunc i64 {name}.wide to i32" for name in place]
    writer.region(program.region)
    parameters = [*(f"ptr noalias {base}" for base in _BASES.values()), *(f"i64 {name}.wide" for name in place)]
    parameters += [*(f"i64 %{name}" for name in WORKER_VALUES), "ptr %stop"]
    attributes = 'nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512"'
    head = f"define i32 @block({', '.join(parameters)}) {attributes} {{\nentry:"
    return "\n".join([head, *writer.prologue, *writer.lines, "ret i32 0\n}", *writer.metadata])


@cache
def _type(type: Type) -> str:
    """Formats that the CPU does not compute in are only ever moved, as integers."""
    if isinstance(type, Vector):
        return f"<{type.length} x {_type(type.element)}>"
    return {F32: "float", F64: "double", VOID: "void"}.get(type, f"i{type.bits}")


def _constant(type: Type, bits: int) -> str:
    if isinstance(type, Vector):
        return f"splat ({_type(type.element)} {_constant(type.element, bits)})"
    if type is F32:  # spelled as a double; the detour through one would quieten a signalling NaN
        special = bits & F32.nan >= F32.infinity
        wide = bits >> 31 << 63 | F64.infinity | (bits & 0x7FFFFF) << 29
        return f"0x{wide:016X}" if special else "0x" + struct.pack(">d", F32.decode(bits)).hex()
    return f"0x{bits:016X}" if type is F64 else str(bits)


def _symbol_of(address: Value) -> Symbol:
    while isinstance(address, Instr) and address.op is ops.ADD:
        address = address.args[0]
    assert isinstance(address, Instr)
    symbol: Symbol = address.attr
    return symbol


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.prologue: list[str] = []
        self.metadata: list[str] = []
        self.objects: dict[Symbol, str] = {}
        self.frame_bytes = 0
        self.names: dict[Value, str] = {}
        self.count = self.stores = 0
        self.block = "%entry"

    def name(self, value: Value) -> str:
        if isinstance(value, Const):
            return _constant(value.type, value.bits)
        # LLVM's own undef would make a branch on it undefined behaviour.
        return "zeroinitializer" if isinstance(value, Undef) else self.names[value]

    def typed(self, value: Value) -> str:
        return f"{_type(value.type)} {self.name(value)}"

    def fresh(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text: str) -> str:
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def start(self, label: str) -> None:
        self.lines.append(f"{label[1:]}:")
        self.block = label

    def call(self, intrinsic: str, type: Type, *args: str) -> str:
        """LLVM's parser declares an intrinsic, and completes its name, from the call."""
        text = f"call {_type(type)} @llvm.{intrinsic}({', '.join(args)})"
        if type is not VOID:
            return self.emit(text)
        self.lines.append(text)
        return ""

    def intrinsic(self, name: str, instr: Instr, *flags: str) -> str:
        return self.call(name, instr.type, *map(self.typed, instr.args), *flags)

    def region(self, region: Region) -> None:
        for instr in region.body:
            if instr.op not in _WRITERS:
                raise UnsupportedError(f"the CPU device has no `{instr.op}` operation", instr.location)
            self.names[instr] = _WRITERS[instr.op](self, instr) or ""
            self.stores += instr.op in (ops.STORE, ops.STORE_MASKED)
            if self.stores == _LONGEST_RUN:
                self.stores = 0
                self.lines.append('fence syncscope("singlethread") acq_rel')

    def binary(self, instr: Instr) -> str:
        fuses = instr.op in (ops.FADD, ops.FSUB, ops.FMUL) and instr.attr.fuse and instr.attr.loose
        return self.emit(
            f"{_BINARY[instr.op]}{' contract' * fuses} {self.typed(instr.args[0])}, {self.name(instr.args[1])}"
        )

    def shift(self, instr: Instr) -> str:
        limit = from_bits(instr.type, instr.type.scalar.bits - 1)
        count = self.emit(f"and {self.typed(instr.args[1])}, {self.name(limit)}")
        return self.emit(f"{instr.op} {self.typed(instr.args[0])}, {count}")

    def cast(self, instr: Instr, verb: str = "") -> str:
        return self.emit(f"{verb or _CASTS[instr.op]} {self.typed(instr.args[0])} to {_type(instr.type)}")

    def convert(self, instr: Instr) -> str:
        (operand,) = instr.args
        source, result = (_type(t).replace("i16", "half") for t in (operand.type, instr.type))
        verb = "fpext" if instr.type.bits > operand.type.bits else "fptrunc"
        value = self.emit(f"{verb} {source} {self.emit(f'bitcast {self.typed(operand)} to {source}')} to {result}")
        return self.emit(f"bitcast {result} {value} to {_type(instr.type)}")

    def to_integer(self, instr: Instr) -> str:
        return self.emit(f"freeze {_type(instr.type)} {self.cast(instr)}")

    def high(self, instr: Instr) -> str:
        (whole,) = instr.args
        shifted = self.emit(f"lshr {self.typed(whole)}, {_constant(whole.type, instr.type.scalar.bits)}")
        return self.emit(f"trunc {_type(whole.type)} {shifted} to {_type(instr.type)}")

    def join(self, instr: Instr) -> str:
        type = _type(instr.type)
        low, high = (self.emit(f"zext {self.typed(half)} to {type}") for half in instr.args)
        shifted = self.emit(f"shl {type} {high}, {_constant(instr.type, instr.type.scalar.bits // 2)}")
        return self.emit(f"or {type} {low}, {shifted}")

    def assemble(self, type: Type, elements: Sequence[str]) -> str:
        result = "poison"
        for index, element in enumerate(elements):
            result = self.emit(f"insertelement {_type(type)} {result}, {_type(type.scalar)} {element}, i32 {index}")
        return result

    def construct(self, instr: Instr) -> str:
        if all(isinstance(arg, Const) for arg in instr.args):
            return f"<{', '.join(map(self.typed, instr.args))}>"
        return self.assemble(instr.type, [self.name(arg) for arg in instr.args])

    def splat(self, instr: Instr) -> str:
        first, type = self.assemble(instr.type, [self.name(instr.args[0])]), _type(instr.type)
        picks = _type(instr.type.with_scalar(I32))
        return self.emit(f"shufflevector {type} {first}, {type} poison, {picks} zeroinitializer")

    def swizzle(self, instr: Instr) -> str:
        return self.pick(instr.attr, instr.args[0].type, self.name(instr.args[0]), self.name(instr.args[-1]))

    def permute(self, instr: Instr) -> str:
        assert isinstance(instr.type, Vector)
        source, indices = instr.args
        length, type = instr.type.length, _type(indices.type)
        wrapped = self.emit(f"and {self.typed(indices)}, {_constant(indices.type, length - 1)}")
        picks = [self.emit(f"extractelement {type} {wrapped}, i32 {lane}") for lane in range(length)]
        return self.assemble(instr.type, [self.emit(f"extractelement {self.typed(source)}, i32 {p}") for p in picks])

    def address(self, instr: Instr) -> str:
        """Of an object in the frame, from its own start. On the stack, LLVM may turn it into registers."""
        symbol = instr.attr
        if symbol not in self.objects:
            name = self.objects[symbol] = self.fresh()
            place = f"getelementptr i8, ptr %frame, i64 {self.frame_bytes}"
            self.frame_bytes += align_up(symbol.size, symbol.alignment)
            on_stack = self.frame_bytes <= _STACK_BYTES
            self.prologue.append(f"{name} = {f'alloca [{symbol.size} x i8], align 64' if on_stack else place}")
        return "0"

    def pointer(self, instr: Instr) -> str:
        """A small constant term gets a step of its own, where it becomes the instruction's displacement."""
        address, offset = instr.args[0], 0
        if isinstance(address, Instr) and address.op is ops.ADD and isinstance(address.args[1], Const):
            term = signed(address.args[1].bits, address.type.bits)
            if abs(term) < 1 << 30:
                address, offset = address.args[0], term
        if instr.attr.space is Space.GLOBAL:
            base = self.emit(f"inttoptr {self.typed(address)} to ptr")
        else:
            start = self.objects[_symbol_of(address)] if instr.attr.space is Space.FRAME else _BASES[instr.attr.space]
            base = self.emit(f"getelementptr i8, ptr {start}, {self.typed(address)}")
        return self.emit(f"getelementptr i8, ptr {base}, i64 {offset}") if offset else base

    def place(self, instr: Instr, type: Type) -> tuple[str, str]:
        """The words before and after a load's or store's value. Only global memory is shared by threads."""
        if instr.attr.volatile and instr.attr.space is Space.GLOBAL:
            return "atomic volatile", f"ptr {self.pointer(instr)} monotonic, align {type.size}"
        return "", f"ptr {self.pointer(instr)}, align 1"

    def load(self, instr: Instr) -> str:
        manner, place = self.place(instr, instr.type)
        return self.emit(f"load {manner} {_type(instr.type)}, {place}")

    def store(self, instr: Instr) -> None:
        manner, place = self.place(instr, instr.args[1].type)
        self.lines.append(f"store {manner} {self.typed(instr.args[1])}, {place}")

    def store_streaming(self, instr: Instr) -> None:
        self.lines.append(
            f"store {self.typed(instr.args[1])}, ptr {self.pointer(instr)}, align 64, !nontemporal !{{i32 1}}"
        )

    def store_masked(self, instr: Instr) -> None:
        data, mask = map(self.typed, instr.args[1:])
        self.call("masked.store", VOID, data, f"ptr align 1 {self.pointer(instr)}", mask)

    def gather(self, instr: Instr) -> str:
        assert isinstance(instr.type, Vector)
        index, mask = map(self.typed, instr.args[1:])
        steps = self.emit(f"getelementptr [{instr.attr.stride} x i8], ptr {self.pointer(instr)}, {index}")
        pointers = f"<{instr.type.length} x ptr> align 1 {steps}"
        return self.call("masked.gather", instr.type, pointers, mask, f"{_type(instr.type)} zeroinitializer")

    def pick(self, indices: Sequence[int], type: Type, first: str, second: str) -> str:
        picks = f"<{len(indices)} x i32> <{', '.join(f'i32 {index}' for index in indices)}>"
        return self.emit(f"shufflevector {_type(type)} {first}, {_type(type)} {second}, {picks}")

    def avx512(self, instr: Instr) -> str:
        """These take sixteen elements at a time."""
        name, rest = _AVX512[instr.op]
        length, piece = getattr(instr.type, "length", 1), vector(F32, 16)
        whole = instr.type if length > 1 else piece
        operands = [self.name(a) if length > 1 else self.assemble(piece, [self.name(a)]) for a in instr.args]
        pieces = []
        for start in range(0, length, 16):
            picks = [(start + index) % length for index in range(16)]
            parts = [f"{_type(piece)} {self.pick(picks, whole, operand, operand)}" for operand in operands]
            pieces.append(self.call(f"x86.avx512.{name}.ps.512", piece, *parts, rest))
        while pieces[1:]:
            picks = [*range(2 * piece.length)]
            pieces = [self.pick(picks, piece, *pieces[at : at + 2]) for at in range(0, len(pieces), 2)]
            piece = vector(F32, len(picks))
        if length == 1:
            return self.emit(f"extractelement {_type(piece)} {pieces[0]}, i32 0")
        return self.pick(range(length), piece, pieces[0], pieces[0])

    def argument(self, instr: Instr) -> str:
        pointer = self.emit(f"getelementptr i8, ptr %arguments, i32 {instr.attr}")
        return self.emit(f"load {_type(instr.type)}, ptr {pointer}, align 1")

    def atomic(self, instr: Instr) -> str:
        verb = _UPDATES.get(instr.attr.update, instr.attr.update)
        return self.emit(f"atomicrmw volatile {verb} ptr {self.pointer(instr)}, {self.typed(instr.args[1])} monotonic")

    def cas(self, instr: Instr) -> str:
        operands = ", ".join(map(self.typed, instr.args[1:]))
        pair = self.emit(f"cmpxchg volatile ptr {self.pointer(instr)}, {operands} monotonic monotonic")
        return self.emit(f"extractvalue {{{_type(instr.type)}, i1}} {pair}, 0")

    def fence(self, instr: Instr) -> None:
        if instr.attr.scope is not Scope.BLOCK:
            self.lines.append("fence seq_cst" if instr.attr.sequential else "fence acq_rel")

    def stop(self, instr: Instr) -> None:
        self.lines.append(f"ret {self.typed(instr.args[0])}")
        self.start(self.fresh())

    def report(self, instr: Instr) -> None:
        for offset, value in zip((REPORT_OFFSET, REPORT_THREAD_OFFSET), instr.args, strict=True):
            place = self.emit(f"inttoptr i64 {self.emit(f'add i64 %sums, {offset}')} to ptr")
            self.lines.append(f"store {self.typed(value)}, ptr {place}")
        self.lines.append(f"ret i32 {REPORTED}")
        self.start(self.fresh())

    def branch(self, instr: Instr) -> None:
        labels, after = [self.fresh(), self.fresh()], self.fresh()
        (condition,), weights = instr.args, ""
        if isinstance(condition, Instr) and condition.op is ops.EXPECT:
            weights = _LIKELY
        self.lines.append(f"br {self.typed(condition)}, label {labels[0]}, label {labels[1]}{weights}")
        arrivals = []
        for label, arm in zip(labels, instr.regions, strict=True):
            self.start(label)
            self.region(arm)
            arrivals.append([f"[{self.name(value)}, {self.block}]" for value in arm.yields])
            self.lines.append(f"br label {after}")
        self.start(after)
        for result, *choices in zip(instr.results, *arrivals, strict=True):
            self.names[result] = self.emit(f"phi {_type(result.type)} {', '.join(choices)}")

    def loop(self, instr: Instr) -> None:
        (body,), before, top, after = instr.regions, self.block, self.fresh(), self.fresh()
        self.lines.append(f"br label {top}")
        self.start(top)
        first = len(self.lines)
        for param, start in zip(body.params, instr.args, strict=True):
            self.names[param] = self.emit(f"phi {_type(param.type)} [{self.name(start)}, {before}]")
        self.region(body)
        hint, wish = f", !llvm.loop !{first}", _UNROLLING.get(instr.attr, '!"llvm.loop.unroll.disable"')
        self.metadata.append(f"!{first} = distinct !{{!{first}, !{{{wish}}}}}")
        for line, following in enumerate(body.nexts, first):
            self.lines[line] += f", [{self.name(following)}, {self.block}]"
        self.lines.append(f"br {self.typed(body.yields[0])}, label {top}, label {after}{hint}")
        self.start(after)
        self.names.update(zip(instr.results, map(self.name, body.exits), strict=True))


_WRITERS: dict[Op, Callable[[_Writer, Instr], str | None]] = {
    **dict.fromkeys(_BINARY, _Writer.binary),
    **dict.fromkeys(_CASTS, _Writer.cast),
    **dict.fromkeys(_INTRINSICS, lambda w, i: w.intrinsic(_INTRINSICS[i.op], i)),
    **dict.fromkeys([ops.SHL, ops.LSHR, ops.ASHR], _Writer.shift),
    **dict.fromkeys([ops.FTOU, ops.FTOS], _Writer.to_integer),
    **dict.fromkeys([ops.BLOCK_ID, ops.GRID_SIZE], lambda w, i: f"%{i.op}{i.attr}"),
    **dict.fromkeys(_AVX512, _Writer.avx512),
    ops.GATHER: _Writer.gather,
    ops.CLZ: lambda w, i: w.intrinsic("ctlz", i, "i1 false"),
    ops.FROUND: lambda w, i: w.intrinsic(_ROUNDINGS[i.attr.rounding], i),
    ops.FCONVERT: _Writer.convert,
    ops.FNEG: lambda w, i: w.emit(f"fneg {w.typed(i.args[0])}"),
    ops.SELECT: lambda w, i: w.emit(f"select {', '.join(map(w.typed, i.args))}"),
    ops.EXTRACT: lambda w, i: w.emit(f"extractelement {w.typed(i.args[0])}, i32 {i.attr}"),
    ops.EXPECT: lambda w, i: w.name(i.args[0]),
    ops.HIGH: _Writer.high,
    ops.JOIN: _Writer.join,
    ops.CONSTRUCT: _Writer.construct,
    ops.SPLAT: _Writer.splat,
    ops.SWIZZLE: _Writer.swizzle,
    ops.PERMUTE: _Writer.permute,
    ops.LOAD: _Writer.load,
    ops.STORE: _Writer.store,
    ops.STORE_MASKED: _Writer.store_masked,
    ops.ARGUMENT: _Writer.argument,
    ops.ATOMIC: _Writer.atomic,
    ops.CAS: _Writer.cas,
    ops.FENCE: _Writer.fence,
    ops.STOP: _Writer.stop,
    ops.REPORT: _Writer.report,
    ops.STOPPED: lambda w, i: w.emit("load volatile i32, ptr %stop"),
    ops.STORE_STREAMING: _Writer.store_streaming,
    ops.PREFETCH: lambda w, i: w.call("prefetch", VOID, f"ptr {w.pointer(i)}", "i32 0", "i32 3", "i32 1"),
    ops.ADDRESS: _Writer.address,
    ops.LAUNCH_VALUE: lambda w, i: f"%{i.attr}",
    ops.IF: _Writer.branch,
    ops.LOOP: _Writer.loop,
}
