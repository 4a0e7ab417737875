"""The table of operations: types, effects, constant evaluation and meaning, declared once.

In a signature, each word is a type or a class of types. A class stands for one type wherever it recurs;
a prime makes it independent. `I` is an integer or bool, `F` a float, `T` anything, `B` bool, `A` an
address in the instruction's space. `I`, `F` and `B` may be vectors, all of one length. `...` leaves the
types to a rule in the verifier.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from enum import Enum

from pumice.ir.attributes import (
    Access,
    Atomic,
    Fault,
    Fence,
    FloatMode,
    Hint,
    Manner,
    Native,
    Patterned,
    Strided,
    Symbol,
    Variable,
)
from pumice.ir.nodes import Function
from pumice.ir.types import Space, signed

# Takes the first operand's width, then the operands' bits. The caller cuts the result to its type.
Evaluate = Callable[..., int]


class Effect(Enum):
    NONE = "depends on its operands alone"
    READS = "reads memory or a variable"
    EXCHANGES = "depends on which other lanes run it"
    WRITES = "must run, and in order"
    NESTED = "has the effects of its regions"


OPS: dict[str, Op] = {}


class Op:
    __slots__ = ("attribute", "commutes", "doc", "effect", "evaluate", "name", "operands", "pure", "real", "result")

    def __init__(
        self,
        name: str,
        signature: str,
        doc: str,
        evaluate: Evaluate | None = None,
        *,
        attribute: type | None = None,
        effect: Effect = Effect.NONE,
        commutes: bool = False,
        real: Callable[..., float] | None = None,
    ) -> None:
        """`real` evaluates a float operation on Python's floats."""
        operands, _, result = signature.partition("->")
        self.name = name
        self.operands = operands.split()
        self.result = result.strip()
        self.doc = doc
        self.evaluate = evaluate
        self.attribute = attribute
        self.effect = effect
        self.pure = effect is Effect.NONE
        self.commutes = commutes
        self.real = real
        OPS[name] = self

    def __repr__(self) -> str:
        return self.name


def _unsigned(function: Callable[[int, int], int]) -> Evaluate:
    return lambda _, a, b: function(a, b)


def _signed(function: Callable[[int, int], int]) -> Evaluate:
    return lambda bits, a, b: function(signed(a, bits), signed(b, bits))


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b or 1) * (-1 if (a < 0) != (b < 0) else 1)


def _remainder(a: int, b: int) -> int:
    return a - _quotient(a, b) * b


def _float(name: str, signature: str, doc: str, real: Callable[..., float] | None = None, commutes: bool = False) -> Op:
    return Op(name, signature, doc, attribute=FloatMode, commutes=commutes, real=real)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _log2(a: float) -> float:
    return math.log2(a) if a else -math.inf


_READS, _WRITES, _EXCHANGES = Effect.READS, Effect.WRITES, Effect.EXCHANGES

# Integers
ADD = Op("add", "I I -> I", "Sum, wrapping.", _unsigned(operator.add), commutes=True)
SUB = Op("sub", "I I -> I", "Difference, wrapping.", _unsigned(operator.sub))
MUL = Op("mul", "I I -> I", "Low half of the product.", _unsigned(operator.mul), commutes=True)
UMULHI = Op("umulhi", "I I -> I", "High half of the product.", lambda n, a, b: a * b >> n, commutes=True)
SMULHI = Op("smulhi", "I I -> I", "As umulhi, signed.", lambda n, a, b: signed(a, n) * signed(b, n) >> n, commutes=True)
UDIV = Op("udiv", "I I -> I", "Quotient; unspecified for a divisor of 0.", _unsigned(_quotient))
SDIV = Op("sdiv", "I I -> I", "As udiv, signed, rounded towards zero; wraps.", _signed(_quotient))
UREM = Op("urem", "I I -> I", "Remainder of udiv.", _unsigned(_remainder))
SREM = Op("srem", "I I -> I", "Remainder of sdiv, with the sign of the dividend.", _signed(_remainder))
AND = Op("and", "I I -> I", "Bitwise and.", _unsigned(operator.and_), commutes=True)
OR = Op("or", "I I -> I", "Bitwise or.", _unsigned(operator.or_), commutes=True)
XOR = Op("xor", "I I -> I", "Bitwise exclusive or.", _unsigned(operator.xor), commutes=True)
SHL = Op("shl", "I I -> I", "Shift left by the count modulo the width.", lambda n, a, b: a << b % n)
LSHR = Op("lshr", "I I -> I", "As shl, to the right, shifting in zeros.", lambda n, a, b: a >> b % n)
ASHR = Op("ashr", "I I -> I", "As lshr, shifting in the sign.", lambda n, a, b: signed(a, n) >> b % n)
UMIN = Op("umin", "I I -> I", "The lesser.", _unsigned(min), commutes=True)
UMAX = Op("umax", "I I -> I", "The greater.", _unsigned(max), commutes=True)
SMIN = Op("smin", "I I -> I", "The lesser, signed.", _signed(min), commutes=True)
SMAX = Op("smax", "I I -> I", "The greater, signed.", _signed(max), commutes=True)
POPCOUNT = Op("popcount", "I -> I", "The number of set bits.", lambda _, a: a.bit_count())
CLZ = Op("clz", "I -> I", "The number of leading zeros; the width for 0.", lambda n, a: n - a.bit_length())
REVERSE = Op("reverse", "I -> I", "The bits in reverse order.", lambda n, a: int(f"{a:0{n}b}"[::-1], 2))
EQ = Op("eq", "I I -> B", "Equal.", _unsigned(operator.eq), commutes=True)
NE = Op("ne", "I I -> B", "Not equal.", _unsigned(operator.ne), commutes=True)
ULT = Op("ult", "I I -> B", "Less.", _unsigned(operator.lt))
ULE = Op("ule", "I I -> B", "Less or equal.", _unsigned(operator.le))
SLT = Op("slt", "I I -> B", "Less, signed.", _signed(operator.lt))
SLE = Op("sle", "I I -> B", "Less or equal, signed.", _signed(operator.le))

# Bits
ZEXT = Op("zext", "I -> I'", "Widen with zeros.", lambda _, a: a)
SEXT = Op("sext", "I -> I'", "Widen with the sign.", lambda n, a: signed(a, n))
TRUNC = Op("trunc", "I -> I'", "The low bits.", lambda _, a: a)
HIGH = Op("high", "I -> I'", "The upper half.", lambda n, a: a >> n // 2)
JOIN = Op("join", "I I -> I'", "The integer with these lower and upper halves.", lambda n, a, b: a | b << n)
BITCAST = Op("bitcast", "T -> T'", "The same bits; a vector's first element is lowest.", lambda _, a: a)
SELECT = Op("select", "B T T -> T", "The second operand where the first holds, else the third.")

# Floats. A NaN result is any NaN.
FADD = _float("fadd", "F F -> F", "Sum.", operator.add, commutes=True)
FSUB = _float("fsub", "F F -> F", "Difference.", operator.sub)
FMUL = _float("fmul", "F F -> F", "Product.", operator.mul, commutes=True)
FDIV = _float("fdiv", "F F -> F", "Quotient.", _divide)
FMA = _float("fma", "F F F -> F", "a * b + c, rounded once.", lambda a, b, c: a * b + c)
SQRT = _float("sqrt", "F -> F", "Square root.", math.sqrt)
FMIN = _float(
    "fmin",
    "F F -> F",
    "The lesser; -0 is less than +0, and a NaN gives way.",
    lambda a, b: b if b < a or a != a else a,
    commutes=True,
)
FMAX = _float("fmax", "F F -> F", "As fmin, the greater.", lambda a, b: b if b > a or a != a else a, commutes=True)
FROUND = _float("fround", "F -> F", "Round to an integral value.")
FEQ = _float("feq", "F F -> B", "Equal; false with a NaN.", operator.eq, commutes=True)
FLT = _float("flt", "F F -> B", "Less; false with a NaN.", operator.lt)
FLE = _float("fle", "F F -> B", "Less or equal; false with a NaN.", operator.le)
FCONVERT = _float("fconvert", "F -> F'", "Change of format.", float)
UTOF = _float("utof", "I -> F", "From an integer.", float)
STOF = _float("stof", "I -> F", "From a signed integer.", float)
FTOU = Op("ftou", "F -> I", "The integral part; unspecified if it does not fit.", real=int)
FTOS = Op("ftos", "F -> I", "As ftou, signed.", real=int)
FNEG = Op("fneg", "F -> F", "Flip the sign bit.", lambda n, a: a ^ 1 << n - 1)
FABS = Op("fabs", "F -> F", "Clear the sign bit.", lambda n, a: a & ~(1 << n - 1))
RSQRT = _float("rsqrt", "F -> F", "1 / sqrt(a), within 2 ulp.", lambda a: _divide(1, math.sqrt(a)))
EXP2 = _float("exp2", "F -> F", "2 to the power, within 2 ulp.", math.exp2)
LOG2 = _float("log2", "F -> F", "Binary logarithm, within 2 ulp or 2**-22.", _log2)
SIN = _float("sin", "F -> F", "Sine, within 2**-21 up to 100 pi.", math.sin)
COS = _float("cos", "F -> F", "Cosine, as sin.", math.cos)
TANH = _float("tanh", "F -> F", "Hyperbolic tangent, within a relative 2**-16.", math.tanh)

# What AVX-512 has instructions for, on f32
FRACTION = Op("fraction", "F -> F", "a less the nearest integer; 0 for an infinity.")
SCALE = Op("scale", "F F -> F", "a times 2 to the power of b's floor.")
EXPONENT = Op("exponent", "F -> F", "The floor of the binary logarithm of the magnitude.")
MANTISSA = Op("mantissa", "F -> F", "a scaled into [1, 2); NaN below zero, and 1 or -1 for a zero or infinity.")
RSQRT_ESTIMATE = Op("rsqrt_estimate", "F -> F", "rsqrt, within a relative 2**-14.")

# Composites
CONSTRUCT = Op("construct", "...", "A vector, matrix, array or struct of these parts.")
EXTRACT = Op("extract", "...", "One part of a composite.", attribute=int)
INSERT = Op("insert", "...", "A composite with one part replaced.", attribute=int)
SPLAT = Op("splat", "...", "A vector with this scalar in every element.")
SWIZZLE = Op("swizzle", "...", "These elements of one vector, or of two laid end to end.", attribute=tuple)
PERMUTE = Op("permute", "...", "The first vector's elements at the indices in the second.")

# Variables and memory. Accesses are aligned to their size.
GET = Op("get", "-> T", "A variable's value.", attribute=Variable, effect=_READS)
SET = Op("set", "T ->", "Assign to a variable.", attribute=Variable, effect=_WRITES)
ADDRESS = Op("address", "-> i32", "A symbol's address in its space.", attribute=Symbol)
TO_GENERIC = Op("to_generic", "i32 -> i64", "An address made generic; trunc undoes it.", attribute=Space)
IN_SPACE = Op("in_space", "i64 -> bool", "Whether a generic address lies in a space.", attribute=Space)
LOAD = Op("load", "A -> T", "Read memory.", attribute=Access, effect=_READS)
STORE = Op("store", "A T ->", "Write memory.", attribute=Access, effect=_WRITES)
ATOMIC = Op("atomic", "A T -> T", "Update memory; the old value.", attribute=Atomic, effect=_WRITES)
CAS = Op("cas", "A I I -> I", "Store c if memory holds b; the old value.", attribute=Access, effect=_WRITES)
FENCE = Op("fence", "->", "Order this thread's accesses.", attribute=Fence, effect=_WRITES)

# Typed memory. What is read or written has the pointee's shape, but may have another layout.
LOCAL = Op("local", "-> T", "A pointer to a new private object.", attribute=str, effect=_READS)
PATH = Op("path", "...", "A pointer to the part that these indices reach, one for each level.")
READ = Op("read", "...", "What a typed pointer points to.", attribute=Manner, effect=_READS)
WRITE = Op("write", "...", "Store through a typed pointer.", attribute=Manner, effect=_WRITES)

# Control
IF = Op(
    "if", "...", "Run the first region if the condition holds, else the second.", attribute=Hint, effect=Effect.NESTED
)
SWITCH = Op("switch", "...", "Run the region at an index, or else the last.", effect=Effect.NESTED)
LOOP = Op(
    "loop", "...", "Run the region until the first value it yields is false.", attribute=Hint, effect=Effect.NESTED
)
SCOPE = Op("scope", "...", "Run the region, to its end or to a `leave`.", attribute=int, effect=Effect.NESTED)
LEAVE = Op("leave", "->", "Go on after the scope that has this number.", attribute=int, effect=_WRITES)
CALL = Op("call", "...", "Run a function.", attribute=Function, effect=_WRITES)
FAULT = Op("fault", "->", "Fail the launch. A device may or may not stop here.", attribute=Fault, effect=_WRITES)
VERIFY = Op("verify", "bool i64 ->", "Unless a holds, fail with the checker's report b.", effect=_WRITES)
REQUIRE = Op("require", "bool ->", "A fault, unless the operand holds.", attribute=Fault, effect=_WRITES)

# The launch. An axis is 0, 1 or 2.
THREAD_ID = Op("thread_id", "-> i32", "This thread's index in its block, along an axis.", attribute=int)
BLOCK_ID = Op("block_id", "-> i32", "This block's index in the grid, along an axis.", attribute=int)
BLOCK_SIZE = Op("block_size", "-> i32", "The threads of a block along an axis.", attribute=int)
GRID_SIZE = Op("grid_size", "-> i32", "The blocks of the grid along an axis.", attribute=int)
LANE_ID = Op("lane_id", "-> i32", "This thread's index in its warp.")
WARP_ID = Op("warp_id", "-> i32", "This warp's index in its block.")
ARGUMENT = Op("argument", "-> T", "What the kernel's arguments hold at an offset.", attribute=int)
FUNCTION_CONSTANT = Op("function_constant", "-> i32", "The bits of the one at an index.", attribute=int)
LAUNCH_VALUE = Op("launch_value", "-> i64", "A named value that the runtime supplies.", attribute=str)

# Shaders. What only Vulkan has is one generic operation, in three forms that differ in their effects.
NATIVE = Op("native", "...", "An instruction of SPIR-V that depends on its operands alone.", attribute=Native)
NATIVE_READ = Op("native_read", "...", "One that also depends on where it runs.", attribute=Native, effect=_READS)
NATIVE_EFFECT = Op("native_effect", "...", "One that must run.", attribute=Native, effect=_WRITES)
HANDLE = Op("handle", "I -> T", "The image or sampler that has this address or, in graphics, this index.")
NONUNIFORM = Op("nonuniform", "T -> T", "The operand, which may pick different descriptors in different threads.")
PRECISE = Op("precise", "T ->", "Whatever may flow into the operand is computed as written.", effect=_WRITES)

# Cooperation. `members` has a bit for each lane that takes part; lanes that have exited are excused.
BARRIER = Op("barrier", "->", "Wait for the block's live threads, and order memory.", effect=_WRITES)
BARRIER_COUNT = Op("barrier_count", "bool -> i32", "A barrier; in how many threads the operand holds.", effect=_WRITES)
PAUSE = Op(
    "pause",
    "bool ->",
    "Let the block's other threads run. With a, this one has only looked since the last.",
    effect=_WRITES,
)
WARP_SYNC = Op("warp_sync", "i32 ->", "Wait for the members, and order memory among them.", effect=_WRITES)
ACTIVE_LANES = Op("active_lanes", "-> i32", "A bit for each lane that runs this too.", effect=_EXCHANGES)
BALLOT = Op("ballot", "bool i32 -> i32", "A bit for each member in which a holds.", effect=_EXCHANGES)
SHUFFLE = Op("shuffle", "i32 i32 i32 -> i32", "a, as member b has it; c is the members.", effect=_EXCHANGES)

# Warps in lockstep, after masking. These see every lane, masked or not. A row is a run of lanes that
# differ in thread_id 0 alone.
ANY_LANE = Op("any_lane", "bool -> bool", "Whether the operand holds in any lane.")
EACH_LANE = Op("each_lane", "-> bool", "True. An `if` on it runs for one lane after another.", effect=_READS)
LANE_ROW = Op("lane_row", "-> i32", "The index of this lane's row in the warp.")
LANE_COLUMN = Op("lane_column", "-> i32", "This lane's index in its row.")
ROW_FIRST = Op("row_first", "T -> T", "The operand, as the first lane of the row has it.")
LOAD_ROW = Op("load_row", "A -> T", "Load at a + lane_column * stride.", attribute=Strided, effect=_READS)
STORE_ROW = Op("store_row", "A T B ->", "As load_row, a store; c permits streaming.", attribute=Strided, effect=_WRITES)
PREFETCH = Op("prefetch", "A ->", "Start to fetch the line, wherever it is.", attribute=Access, effect=_WRITES)
LOAD_PATTERN = Op("load_pattern", "A -> T", "Load at a + the lane's offset.", attribute=Patterned, effect=_READS)
STORE_PATTERN = Op("store_pattern", "A T ->", "As load_pattern, a store.", attribute=Patterned, effect=_WRITES)
LOAD_INDEXED = Op("load_indexed", "A I -> T", "Load at a + signed b * stride.", attribute=Strided, effect=_READS)

# The CPU's vectors, after widening
STORE_MASKED = Op("store_masked", "A T B ->", "Store the elements where c holds.", attribute=Access, effect=_WRITES)
STORE_STREAMING = Op("store_streaming", "A T ->", "Store whole cache lines.", attribute=Access, effect=_WRITES)
GATHER = Op("gather", "A I B -> T", "load_indexed on vectors, where c holds.", attribute=Strided, effect=_READS)
EXPECT = Op("expect", "bool -> bool", "The operand, which nearly always holds.", lambda _, a: a)
STOP = Op("stop", "i32 ->", "Leave the block, with the number of a fault.", effect=_WRITES)
REPORT = Op("report", "i64 i32 ->", "Leave the block, with a report about a thread.", effect=_WRITES)
STOPPED = Op("stopped", "-> i32", "The number of what has stopped the launch, or 0.", effect=_READS)
BLOCK_SUM = Op("block_sum", "i32 -> i32", "A barrier; the sum over the block's warps.", effect=_WRITES)

# Vulkan's subgroups
SUBGROUP_ID = Op("subgroup_id", "-> i32", "This subgroup's index in its workgroup.")
SUBGROUP_LANE = Op("subgroup_lane", "-> i32", "This invocation's index in its subgroup.")
SUBGROUP_BALLOT = Op("subgroup_ballot", "bool -> T", "Four words, a bit for each invocation.", effect=_EXCHANGES)
SUBGROUP_ANY = Op("subgroup_any", "bool -> bool", "Whether a holds in any invocation.", effect=_EXCHANGES)
SUBGROUP_SHUFFLE = Op("subgroup_shuffle", "i32 i32 -> i32", "a, as invocation b has it.", effect=_EXCHANGES)
SUBGROUP_BARRIER = Op("subgroup_barrier", "->", "A barrier for the subgroup.", effect=_WRITES)

BARRIERS = frozenset({BARRIER, BARRIER_COUNT, BLOCK_SUM})
MEETINGS = frozenset({WARP_SYNC, BALLOT, SHUFFLE})  # their last operand is the members
WARP_OPS = MEETINGS | {ACTIVE_LANES}
NATIVES = frozenset({NATIVE, NATIVE_READ, NATIVE_EFFECT})
ACCESSES = frozenset({LOAD, STORE, ATOMIC, CAS})
