"""The table of operations: types, effects, legal forms, constant evaluation and meaning, declared once.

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
from functools import partial

from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import (
    Access,
    Atomic,
    Clustered,
    Fault,
    Fence,
    FloatMode,
    Hint,
    Manner,
    Native,
    Patterned,
    Product,
    Signs,
    Staging,
    Strided,
    Symbol,
    Variable,
)
from pumice.ir.forms import (
    ANY_FORM,
    KERNELS,
    ON_VECTORS,
    ON_VULKAN,
    PER_LANE,
    PER_THREAD,
    SHADERS,
    SOURCES,
    UNPLACED,
    Form,
)
from pumice.ir.nodes import Function
from pumice.ir.types import Space, signed

# An evaluator takes the first operand's width, and then the operands' bits. Its caller cuts the result to its type.
Evaluate = Callable[..., int]


class Effect(Enum):
    NONE = "depends on its operands alone"
    READS = "reads memory or a variable"
    EXCHANGES = "depends on which other lanes run it"
    WRITES = "must run, and in order"
    NESTED = "has the effects of its regions"


OPS: dict[str, Op] = {}


class Op:
    __slots__ = (
        "attribute",
        "commutes",
        "doc",
        "effect",
        "evaluate",
        "forms",
        "name",
        "operands",
        "pure",
        "real",
        "result",
    )

    def __init__(
        self,
        name: str,
        signature: str,
        doc: str,
        evaluate: Evaluate | None = None,
        *,
        attribute: type | None = None,
        effect: Effect = Effect.NONE,
        forms: Form = ANY_FORM,
        commutes: bool = False,
        real: Callable[..., float] | None = None,
    ) -> None:
        """`forms` are those in which the operation is legal. `real` evaluates it on Python's floats."""
        operands, _, result = signature.partition("->")
        self.name = name
        self.operands = operands.split()
        self.result = result.strip()
        self.doc = doc
        self.evaluate = evaluate
        self.attribute = attribute
        self.effect = effect
        self.forms = forms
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
    """Rounds towards zero, where Python rounds down. A divisor of 0 may give anything, so it counts as 1."""
    magnitude = abs(a) // abs(b or 1)
    return -magnitude if (a < 0) != (b < 0) else magnitude


def _remainder(a: int, b: int) -> int:
    return a - _quotient(a, b) * b


def _float(name: str, signature: str, doc: str, real: Callable[..., float] | None = None, commutes: bool = False) -> Op:
    return Op(name, signature, doc, attribute=FloatMode, commutes=commutes, real=real)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _log2(a: float) -> float:
    return math.log2(a) if a else -math.inf


_READS = Effect.READS
_WRITES = Effect.WRITES
_EXCHANGES = Effect.EXCHANGES
_PLANNED_ON = Form.PLANNED | ON_VECTORS

# Integers
ADD = Op("add", "I I -> I", "Sum, wrapping.", _unsigned(operator.add), commutes=True)
SUB = Op("sub", "I I -> I", "Difference, wrapping.", _unsigned(operator.sub))
MUL = Op("mul", "I I -> I", "Low half of the product.", _unsigned(operator.mul), commutes=True)
UMULHI = Op("umulhi", "I I -> I", "High half of the product.", lambda n, a, b: (a * b) >> n, commutes=True)
SMULHI = Op(
    "smulhi", "I I -> I", "As umulhi, signed.", lambda n, a, b: (signed(a, n) * signed(b, n)) >> n, commutes=True
)
UDIV = Op("udiv", "I I -> I", "Quotient; unspecified for a divisor of 0.", _unsigned(_quotient))
SDIV = Op("sdiv", "I I -> I", "As udiv, signed, rounded towards zero; wraps.", _signed(_quotient))
UREM = Op("urem", "I I -> I", "Remainder of udiv.", _unsigned(_remainder))
SREM = Op("srem", "I I -> I", "Remainder of sdiv, with the sign of the dividend.", _signed(_remainder))
AND = Op("and", "I I -> I", "Bitwise and.", _unsigned(operator.and_), commutes=True)
OR = Op("or", "I I -> I", "Bitwise or.", _unsigned(operator.or_), commutes=True)
XOR = Op("xor", "I I -> I", "Bitwise exclusive or.", _unsigned(operator.xor), commutes=True)
SHL = Op("shl", "I I -> I", "Shift left by the count modulo the width.", lambda n, a, b: a << (b % n))
LSHR = Op("lshr", "I I -> I", "As shl, to the right, shifting in zeros.", lambda n, a, b: a >> (b % n))
ASHR = Op("ashr", "I I -> I", "As lshr, shifting in the sign.", lambda n, a, b: signed(a, n) >> (b % n))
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
HIGH = Op("high", "I -> I'", "The upper half.", lambda n, a: a >> (n // 2))
JOIN = Op("join", "I I -> I'", "The integer with these lower and upper halves.", lambda n, a, b: a | (b << n))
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
FNEG = Op("fneg", "F -> F", "Flip the sign bit.", lambda n, a: a ^ (1 << (n - 1)))
FABS = Op("fabs", "F -> F", "Clear the sign bit.", lambda n, a: a & ~(1 << (n - 1)))
RSQRT = _float("rsqrt", "F -> F", "1 / sqrt(a), within 2 ulp.", lambda a: _divide(1, math.sqrt(a)))
EXP2 = _float("exp2", "F -> F", "2 to the power, within 2 ulp.", math.exp2)
LOG2 = _float("log2", "F -> F", "Binary logarithm, within 2 ulp or 2**-22.", _log2)
SIN = _float("sin", "F -> F", "Sine, within 2**-21 up to 100 pi.", math.sin)
COS = _float("cos", "F -> F", "Cosine, as sin.", math.cos)
TANH = _float("tanh", "F -> F", "Hyperbolic tangent, within a relative 2**-16.", math.tanh)

# The steps of functions for which AVX-512 has instructions, on f32
_step = partial(Op, forms=Form.PLACED | Form.LOCKSTEP | Form.PLANNED | ON_VECTORS)
FRACTION = _step("fraction", "F -> F", "The operand less the nearest integer; 0 for an infinity.")
SCALE = _step("scale", "F F -> F", "The first operand times 2 to the power of the floor of the second.")
EXPONENT = _step("exponent", "F -> F", "The floor of the binary logarithm of the magnitude.")
MANTISSA = _step("mantissa", "F -> F", "The operand scaled into [1, 2); NaN below 0, and 1 or -1 for 0 or infinity.")
QUIET = _step("quiet", "F -> F", "The operand, but a quiet NaN for a signalling one.")
QUIET_MIN = _step("quiet_min", "F F -> F", "As fmin, if neither operand is a signalling NaN.")
QUIET_MAX = _step("quiet_max", "F F -> F", "As fmax, if neither operand is a signalling NaN.")
RSQRT_ESTIMATE = _step("rsqrt_estimate", "F -> F", "As rsqrt, within a relative 2**-14.")

DOT_BYTES = Op(
    "dot_bytes", "I I I -> I", "The third operand, plus the products of the four bytes of the others.", attribute=Signs
)
# Dot products of the two halves of 32-bit words, for which processors have instructions
DOT_S16 = _step("dot_s16", "I I I -> I", "The third operand, plus the products of the signed halves of the others.")
DOT_BF16 = _step("dot_bf16", "I I F -> F", "As dot_s16, of bf16 halves. Subnormals count as zeros.")

# Composites
CONSTRUCT = Op("construct", "...", "A vector, matrix, array or struct of these parts.")
EXTRACT = Op("extract", "...", "One part of a composite.", attribute=int)
INSERT = Op("insert", "...", "A composite with one part replaced.", attribute=int)
SPLAT = Op("splat", "...", "A vector with this scalar in every element.")
SWIZZLE = Op("swizzle", "...", "These elements of one vector, or of two laid end to end.", attribute=tuple)
PERMUTE = Op("permute", "...", "The first vector's elements at the indices in the second.", forms=ON_VECTORS)

# Variables
GET = Op("get", "-> T", "A variable's value.", attribute=Variable, effect=_READS, forms=SOURCES)
SET = Op("set", "T ->", "Assign to a variable.", attribute=Variable, effect=_WRITES, forms=SOURCES)

# Addresses. On the CPU, the objects of the frame keep their symbols, so that LLVM can tell them apart.
_unplaced = partial(Op, forms=UNPLACED)
ADDRESS = Op("address", "-> i32", "A symbol's address in its space.", attribute=Symbol, forms=UNPLACED | ON_VECTORS)
SIZE_OF = _unplaced("size_of", "-> i32", "The bytes of a stack, which depend on the launch.", attribute=Symbol)
TO_GENERIC = _unplaced("to_generic", "i32 -> i64", "An address made generic; trunc undoes it.", attribute=Space)
IN_SPACE = _unplaced("in_space", "i64 -> bool", "Whether a generic address lies in a space.", attribute=Space)

# Memory. An access is aligned to its size, except that the CPU's vectors need only their elements' alignment.
_memory = partial(Op, attribute=Access, effect=_WRITES, forms=KERNELS)
LOAD = _memory("load", "A -> T", "Read memory.", effect=_READS)
STORE = _memory("store", "A T ->", "Write memory.")
ATOMIC = _memory("atomic", "A T -> T", "Update memory, and give the old value.", attribute=Atomic)
CAS = _memory("cas", "A I I -> I", "Store the third operand if memory holds the second, and give the old value.")
FENCE = _memory("fence", "->", "Order this thread's accesses.", attribute=Fence)

# What shaders have. Metal's front end uses these too, for its textures and for the inputs and outputs of a stage.
_shader = partial(Op, forms=SHADERS | Form.KERNEL_SOURCE | Form.GENERIC)
# What is read or written through a typed pointer has the pointee's shape, but may have another layout.
LOCAL = _shader("local", "-> T", "A pointer to a new private object.", attribute=str, effect=_READS)
PATH = _shader("path", "...", "A pointer to the part that these indices reach, one for each level.")
READ = _shader("read", "...", "What a typed pointer points to.", attribute=Manner, effect=_READS)
WRITE = _shader("write", "...", "Store through a typed pointer.", attribute=Manner, effect=_WRITES)
# What only Vulkan has is one generic operation, in three kinds that differ in their effects.
_native = partial(_shader, attribute=Native)
NATIVE = _native("native", "...", "An instruction of SPIR-V that depends on its operands alone.")
NATIVE_READ = _native("native_read", "...", "An instruction of SPIR-V that depends on where it runs.", effect=_READS)
NATIVE_EFFECT = _native("native_effect", "...", "An instruction of SPIR-V that must run.", effect=_WRITES)
HANDLE = _shader("handle", "I -> T", "The image or sampler that has this address or, in graphics, this binding.")
NONUNIFORM = _shader("nonuniform", "T -> T", "The operand, which may pick a different descriptor in each thread.")
PRECISE = Op(
    "precise",
    "T ->",
    "Compute as written whatever may flow into the operand.",
    effect=_WRITES,
    forms=Form.SHADER_SOURCE,
)

# Control
_construct = partial(Op, effect=Effect.NESTED)
IF = _construct("if", "...", "Run the first region if the condition holds, else the second.", attribute=Hint)
LOOP = _construct("loop", "...", "Run the region until the first value that it yields is false.", attribute=Hint)
SWITCH = _construct("switch", "...", "Run the region at an index, or else the last.", forms=SHADERS | UNPLACED)
SCOPE = _construct("scope", "...", "Run the region to its end or a `leave`.", attribute=int, forms=Form.SHADER_SOURCE)
LEAVE = Op("leave", "->", "Go on after the scope of this number.", attribute=int, effect=_WRITES, forms=SCOPE.forms)
# A shader that is written out unoptimised keeps its calls.
CALL = Op("call", "...", "Run a function.", attribute=Function, effect=_WRITES, forms=SOURCES | SHADERS)
FUNCTION = Op("function_name", "-> T", "A function, as an operand of a `native`.", attribute=Function, forms=SHADERS)

# Failures
_failure = partial(Op, effect=_WRITES, forms=PER_LANE | Form.VECTOR)
FAULT = _failure("fault", "->", "Fail the launch. A device may or may not stop here.", attribute=Fault)
REQUIRE = _failure("require", "bool ->", "Fail the launch unless the operand holds.", attribute=Fault)
VERIFY = _failure(
    "verify", "bool i64 i64 ->", "Unless the condition holds, make a checker's report with a detail.", forms=PER_LANE
)

# What the profiler is to count. These hold a place in the source until `count_marks` makes counters of them.
_mark = partial(Op, effect=_WRITES, forms=SHADERS | Form.KERNEL_SOURCE | Form.GENERIC)
MARK_LINE = _mark("mark_line", "->", "The thread has reached this instruction's line.")
MARK_BRANCH = _mark("mark_branch", "T ->", "The thread is about to branch on the operand.")

# What the heap tells the checker. The first operand is the address of a block's header.
_note = partial(Op, effect=_WRITES, forms=PER_THREAD)
NOTE_MALLOC = _note("note_malloc", "i64 i64 ->", "Lend this many bytes after the header to the program.")
NOTE_FREE = _note("note_free", "i64 bool -> bool", "Whether to free a block, given whether it lies in the heap.")

# The launch. An axis is 0, 1 or 2.
_launch = partial(Op, attribute=int, forms=KERNELS)
_thread = partial(_launch, forms=PER_THREAD | ON_VULKAN)
THREAD_ID = _thread("thread_id", "-> i32", "This thread's index in its block, along an axis.")
BLOCK_SIZE = _launch("block_size", "-> i32", "The threads of a block along an axis.", forms=PER_LANE | ON_VULKAN)
BLOCK_ID = _launch("block_id", "-> i32", "This block's index in the grid, along an axis.")
GRID_SIZE = _launch("grid_size", "-> i32", "The blocks of the grid along an axis.")
LANE_ID = Op("lane_id", "-> i32", "This thread's index in its warp.", forms=PER_THREAD)
WARP_ID = Op("warp_id", "-> i32", "This warp's index in its block.", forms=PER_LANE | Form.VECTOR)
ARGUMENT = _launch("argument", "-> T", "What the kernel's arguments hold at an offset.")
FUNCTION_CONSTANT = _launch("function_constant", "-> i32", "A word of a function constant; see CONSTANT_WORD.")
LAUNCH_VALUE = Op(
    "launch_value", "-> i64", "A value that the runtime supplies.", attribute=LaunchValue, forms=KERNELS & ~Form.VULKAN
)

# Cooperation in a block
_block = partial(Op, effect=_WRITES)
BARRIER = _block("barrier", "->", "Wait for the block's live threads, and order memory.", forms=KERNELS & ~Form.CPU)
BARRIER_COUNT = _block(
    "barrier_count", "bool -> i32", "A barrier that counts the threads in which the operand holds.", forms=PER_LANE
)
PAUSE = _block(
    "pause",
    "bool ->",
    "Let the block's other threads run. The operand is true if this thread has only read memory since its last pause, "
    "which lets the scheduler detect a deadlock.",
    forms=Form.KERNEL | Form.PLACED,
)

# Cooperation in a warp. The last operand is the members: a bit for each lane that takes part. Exited lanes are excused.
_warp = partial(Op, effect=_EXCHANGES, forms=PER_LANE)
WARP_SYNC = _warp("warp_sync", "i32 ->", "Wait for the members, and order memory among them.", effect=_WRITES)
BALLOT = _warp("ballot", "bool i32 -> i32", "A bit for each member in which the first operand holds.")
SHUFFLE = _warp("shuffle", "i32 i32 i32 -> i32", "The first operand, as the lane that the second names has it.")
ACTIVE_LANES = _warp("active_lanes", "-> i32", "A bit for each lane that runs this instruction with this one.")

# Matrices that are spread over a warp. All of its lanes must have come together, for these operations wait for none.
MATRIX_PRODUCT = _warp(
    "matrix_product",
    "...",
    "The sums, plus A times B. The operands are this lane's sums, its chunks of A, and its chunks of B. Of floats "
    "narrower than f64, the order of the additions, their rounding and the subnormals are unspecified.",
    attribute=Product,
)
TRANSPOSE_TILE = _warp("transpose_tile", "i32 -> i32", "The transpose of a tile of 16-bit elements, in PTX's layout.")
DEAL_ROWS = _warp("deal_rows", "...", "Four tiles in PTX's layout. The vector of lane 8m + r is row r of tile m.")

# A lane's place in its warp. A row is a run of lanes that differ only in thread_id[0].
_lane = partial(Op, forms=Form.KERNEL | Form.PLACED | Form.LOCKSTEP | Form.PLANNED)
LANE_ROW = _lane("lane_row", "-> i32", "The index of this lane's row in the warp.")
LANE_COLUMN = _lane("lane_column", "-> i32", "This lane's index in its row.")
EACH_LANE = _lane("each_lane", "-> bool", "True. An `if` on it runs for one lane after another.", effect=_READS)

# Warps in lockstep. These see every lane, whether it is active or not.
ANY_LANE = Op("any_lane", "bool -> bool", "Whether the operand holds in any lane.", forms=Form.LOCKSTEP | Form.PLANNED)
ROW_FIRST = Op("row_first", "T -> T", "The operand, as the first lane of the row has it.", forms=Form.PLANNED)

# The CPU's plans for the accesses of a warp
_load = partial(Op, attribute=Strided, effect=_READS, forms=Form.PLANNED)
_store = partial(_load, effect=_WRITES)
LOAD_ROW = _load("load_row", "A -> T", "Load at the address plus lane_column times the stride.")
STORE_ROW = _store("store_row", "A T B ->", "Store where load_row loads. The last operand permits streaming.")
LOAD_PATTERN = _load("load_pattern", "A -> T", "Load at the address plus this lane's offset.", attribute=Patterned)
STORE_PATTERN = _store("store_pattern", "A T ->", "Store where load_pattern loads.", attribute=Patterned)
LOAD_CLUSTERS = _load(
    "load_clusters", "A A -> T", "Load at addresses in clusters. Prefetch at any distance but 0.", attribute=Clustered
)
STORE_CLUSTERS = _store("store_clusters", "A T ->", "Store where load_clusters loads.", attribute=Clustered)
IN_CLUSTER = Op(
    "in_cluster", "A -> bool", "Whether this lane's address is in its cluster.", attribute=Clustered, forms=Form.PLANNED
)
LOAD_INDEXED = _load("load_indexed", "A I -> T", "Load at the address plus a signed index times the stride.")
PREFETCH = _memory("prefetch", "A ->", "Start to fetch a cache line. Any address will do.", forms=_PLANNED_ON)
PREFETCH_FAR = _memory("prefetch_far", "A ->", "As prefetch, into the second level of the cache.", forms=ON_VECTORS)

# The CPU's vectors
_vector = partial(_memory, forms=ON_VECTORS)
STORE_MASKED = _vector("store_masked", "A T B ->", "Store the elements for which the mask holds.")
STORE_STREAMING = _vector("store_streaming", "A T ->", "Store whole cache lines, past the cache.")
GATHER = _vector("gather", "A I B -> T", "load_indexed for each lane of the mask.", attribute=Strided, effect=_READS)
BLOCK_SUM = _block("block_sum", "i32 -> i32", "A barrier that sums over the block's warps.", forms=Form.VECTOR)

# How a block on the CPU ends early
EXPECT = Op("expect", "T -> T", "The operand, which nearly always holds.", lambda _, a: a, forms=KERNELS)
_stopping = partial(Op, effect=_WRITES, forms=Form.LOCKSTEP | _PLANNED_ON)
STOP = _stopping("stop", "i32 ->", "Leave the block, with the number of a fault.")
STOPPED = _stopping("stopped", "-> i32", "The number of the fault that has stopped the launch, or 0.", effect=_READS)
REPORT = _stopping("report", "i64 i64 i32 ->", "Make a thread's report, and leave if told to.", forms=ON_VECTORS)

# How a block on the CPU calls the program's routines
_routine = partial(Op, forms=Form.PLACED | Form.LOCKSTEP | _PLANNED_ON)
ROUTINE = _routine("routine", "...", "Run the routine of this number, which may fail.", attribute=int, effect=_WRITES)
ROUTINE_SCALAR = _routine("routine_scalar", "-> T", "An argument that all the lanes share.", attribute=int)
ROUTINE_LANES = _routine("routine_lanes", "-> T", "An argument that varies by lane.", attribute=int)
ROUTINE_RESULT = _routine("routine_result", "T ->", "Give this routine's result.", effect=_WRITES)

# How a block on the CPU waits for other blocks, other launches and the host
_spinning = partial(Op, effect=_WRITES, forms=Form.PLACED | Form.LOCKSTEP | _PLANNED_ON)
SPIN = _spinning(
    "spin",
    "i32 i32 ->",
    "Count a trip of a waiting loop for the block. At each multiple of the first constant, which is a power of two, "
    "call the scheduler. From the second constant on, let it sleep.",
)
END_SPIN = _spinning("end_spin", "->", "Set the block's count of spins back to 0.")

# Vulkan's subgroups
_subgroup = partial(Op, effect=_EXCHANGES, forms=ON_VULKAN)
SUBGROUP_ID = Op("subgroup_id", "-> i32", "This subgroup's index in its workgroup.", forms=ON_VULKAN)
SUBGROUP_LANE = Op("subgroup_lane", "-> i32", "This invocation's index in its subgroup.", forms=ON_VULKAN)
SUBGROUP_BALLOT = _subgroup("subgroup_ballot", "bool -> T", "Four words, with a bit for each invocation.")
SUBGROUP_ANY = _subgroup("subgroup_any", "bool -> bool", "Whether the operand holds in any invocation.")
SUBGROUP_SHUFFLE = _subgroup("subgroup_shuffle", "i32 i32 -> i32", "The first operand, as another invocation has it.")
SUBGROUP_BARRIER = _subgroup("subgroup_barrier", "->", "A barrier for the subgroup.", effect=_WRITES)
SAMPLE_NATIVELY = Op(
    "sample_natively",
    "i32 i32 f32 f32 -> T",
    "The four channels of the device's image in a slot, by its sampler of a number, at normalised coordinates.",
    effect=_READS,
    forms=PER_LANE | ON_VULKAN,
)
SUBGROUP_PRODUCT = Op(
    "subgroup_product",
    "i32 ->",
    "Add A times B to the sums, all of which lie in memory from this address. The whole subgroup takes part.",
    attribute=Staging,
    effect=_WRITES,
    forms=PER_LANE | ON_VULKAN,
)

BARRIERS = frozenset({BARRIER, BARRIER_COUNT, BLOCK_SUM})
# These wait for the lanes that their last operand names.
SYNCING_WARP_OPS = frozenset({WARP_SYNC, BALLOT, SHUFFLE})
MATRIX_OPS = frozenset({MATRIX_PRODUCT, TRANSPOSE_TILE, DEAL_ROWS})
WARP_OPS = SYNCING_WARP_OPS | MATRIX_OPS | {ACTIVE_LANES}
# These have no regions, and yet list their results as constructs do.
WITH_RESULT_LISTS = frozenset({CALL, MATRIX_PRODUCT, DEAL_ROWS})
# Each of these gives one of its last two operands.
CHOICES = frozenset({SELECT, UMIN, UMAX, SMIN, SMAX})
DIVISIONS = frozenset({UDIV, SDIV, UREM, SREM})
NATIVES = frozenset({NATIVE, NATIVE_READ, NATIVE_EFFECT})
HEAP_NOTES = frozenset({NOTE_MALLOC, NOTE_FREE})
ACCESSES = frozenset({LOAD, STORE, ATOMIC, CAS})
# A vertex or fragment function of Metal's is a kernel that is never flattened, so it keeps these in every form.
GRAPHICS_OPS = NATIVES | {READ, WRITE, PATH, HANDLE}
