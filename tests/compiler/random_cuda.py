"""Random CUDA C++ kernels that have one right result.

**No races.** Barriers divide a kernel into phases. In each phase an array is either only read, only updated by one
kind of atomic operation, or divided among the threads by one exclusive pattern. Each block has its own part of every
global buffer.

**No undefined behaviour.** Integers wrap in unsigned types, shift counts are masked and divisors are positive.
Structs have no padding. A floating-point variable holds a multiple of 1/4 of at most 256, so `a * b + c` is exact,
whether it is fused or not.
"""

import random
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from index_patterns import LAYERS, Patterns

INTEGERS = {
    "signed char": "i1", "unsigned char": "u1", "short": "i2", "unsigned short": "u2",
    "int": "i4", "unsigned": "u4", "long long": "i8", "unsigned long long": "u8",
}  # fmt: skip
FLOATS = {"float": "f4", "double": "f8"}
SCALARS = {name: np.dtype(code) for name, code in (INTEGERS | FLOATS).items()}
BLOCKS = [
    (32, 1, 1), (64, 1, 1), (64, 1, 1), (128, 1, 1), (96, 1, 1), (33, 1, 1), (50, 1, 1), (7, 1, 1), (8, 8, 1),
    (16, 4, 1), (32, 2, 1), (16, 6, 1), (4, 16, 1), (5, 7, 1), (24, 3, 1), (1, 40, 1), (4, 4, 4), (8, 4, 2), (7, 5, 2),
    (3, 3, 5),
]  # fmt: skip
GRIDS = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1), (1, 2, 2)]
MARGIN = 70  # the elements on either side of a block's part of a buffer, which show stray stores
MOST_NESTING = 2


@dataclass
class Array:
    """A global buffer or a shared array. Its length grows to hold every pattern that is used on it."""

    name: str
    type: str
    length: int = 8


class Place(NamedTuple):
    """Something that can be read or assigned, as long as `guard` holds."""

    text: str
    type: str
    guard: str | None = None


class RandomKernel:
    """Has the kernel's `name` and `source`, and the `grid`, `block` and `arguments()` of its launch."""

    def __init__(self, seed):
        self.seed = seed
        self.name = f"kernel{seed}"
        self.rng = rng = random.Random(seed)
        self.block = rng.choice(BLOCKS)
        self.grid = rng.choice(GRIDS)
        self.threads = prod(self.block)
        self.n = rng.choice([self.threads, rng.randint(1, self.threads), rng.randint(self.threads // 2, self.threads)])
        self.m = rng.randint(1, 5)
        self.patterns = Patterns(rng, self.block, self.n, self.m)

        self.struct = f"Record{seed}"
        self.fields = self.choose_fields() if rng.random() < 0.25 else {}
        self.buffers = [Array(f"g{i}", self.element_type()) for i in range(rng.randint(1, 3))]
        self.shared = Array("s", self.element_type()) if rng.random() < 0.3 else None
        self.variables = [Place(f"v{i}", rng.choice(list(SCALARS))) for i in range(rng.randint(1, 2))]
        self.local = Array("local", rng.choice(list(SCALARS)), rng.randint(2, 6)) if rng.random() < 0.2 else None

        self.counters = []  # of the loops around the statement that is being written; each stays below LAYERS
        self.readable = []  # the arrays that nobody writes in this phase
        self.owned = []  # the arrays that are divided among the threads in this phase, each with its pattern
        self.accumulated = []  # the arrays that are updated atomically in this phase, each with its function
        self.source = self.kernel()

    # Types

    def choose_fields(self):
        """The widest fields come first, and small ones fill the end, so that there is no padding."""
        types = self.rng.choices(list(SCALARS), k=self.rng.randint(2, 3))
        types.sort(key=lambda type: -SCALARS[type].itemsize)
        for filler in ("unsigned char", "short", "int"):
            size = sum(SCALARS[type].itemsize for type in types)
            if size % SCALARS[types[0]].itemsize & SCALARS[filler].itemsize:
                types.append(filler)
        types.sort(key=lambda type: -SCALARS[type].itemsize)
        return {f"f{i}": type for i, type in enumerate(types)}

    def element_type(self):
        if self.fields and self.rng.random() < 0.6:
            return self.struct
        return self.rng.choice(list(SCALARS))

    def dtype(self, type):
        if type == self.struct:
            return np.dtype([(name, SCALARS[field]) for name, field in self.fields.items()])
        return SCALARS[type]

    def struct_definition(self):
        size = self.dtype(self.struct).itemsize
        alignment = f"alignas({size}) " if size in (4, 8, 16) and self.rng.random() < 0.5 else ""
        fields = " ".join(f"{type} {name};" for name, type in self.fields.items())
        return f"struct {alignment}{self.struct} {{ {fields} }};"

    # Places

    def scalar_in(self, place):
        if place.type != self.struct:
            return place
        field = self.rng.choice(list(self.fields))
        return Place(f"{place.text}.{field}", self.fields[field], place.guard)

    def private_place(self):
        rng = self.rng
        if self.local and rng.random() < 0.4:
            index = rng.choice(["t", "m", "t / 3", f"(int){self.variables[0].text}", *self.counters])
            return Place(f"local[(unsigned)({index}) % {self.local.length}]", self.local.type)
        if self.fields and rng.random() < 0.3:
            return self.scalar_in(Place("record", self.struct))
        return rng.choice(self.variables)

    def element(self, array, pattern):
        array.length = max(array.length, pattern.end)
        index = pattern.index
        if pattern.layer_step:
            layer = self.rng.choice([self.rng.randrange(LAYERS), *self.counters, *self.counters])
            index = f"{index} + {layer} * {pattern.layer_step}"
        return Place(f"{array.name}[{index}]", array.type, pattern.guard)

    def readable_element(self):
        rng = self.rng
        if not self.readable or (self.owned and rng.random() < 0.2):
            return self.element(*rng.choice(self.owned))
        array = rng.choice(self.readable)
        if rng.random() < 0.15:
            return Place(f"{array.name}[{self.expression('unsigned', 1)} % {array.length}]", array.type)
        return self.element(array, self.patterns.pattern(exclusive=False))

    # Expressions

    def converted(self, place, type):
        if place.type == type:
            return place.text
        if type in FLOATS and place.type in INTEGERS:
            return f"(({type})(signed char){place.text} * 0.25f)"
        if type in INTEGERS and place.type in FLOATS:
            return f"({type})(int)({place.text} * 4)"
        return f"({type}){place.text}"

    def operand(self, type):
        rng = self.rng
        if rng.random() < 0.6:
            return self.converted(self.private_place(), type)
        number = rng.choice([1, 3, 255, rng.getrandbits(15), rng.getrandbits(63)])
        text = rng.choice(["t", "t", "x", "y", "b", "n", f"{number}ll", *self.counters])
        return f"({type}){text}" if type in INTEGERS else f"({type})(unsigned char){text}"

    def expression(self, type, depth):
        if depth == 0 or self.rng.random() < 0.2:
            return self.operand(type)
        left = self.expression(type, depth - 1)
        right = self.expression(type, depth - 1)
        if self.rng.random() < 0.1:
            return f"({self.condition()} ? {left} : {right})"
        if type in FLOATS:
            return self.float_operation(type, left, right)
        return self.integer_operation(type, left, right)

    def float_operation(self, type, a, b):
        return self.rng.choice([
            f"(-{a})", f"({a} < {b} ? {a} : {b})", f"({type})floor(({a} + {b}) * 0.5f)", f"({type})fabs({a})",
            f"({type})(signed char)(int)({a} * {b} + {self.operand(type)})", f"({type})trunc(({a} - {b}) / 2)",
        ])  # fmt: skip

    def integer_operation(self, type, a, b):
        rng = self.rng
        bits = max(32, 8 * SCALARS[type].itemsize)
        unsigned = "unsigned" if bits == 32 else "unsigned long long"
        count = rng.choice([rng.randrange(bits), rng.randrange(8), f"({b} & {bits - 1})"])
        divisor = rng.choice([3, 4, 7, 10, f"(({b} & 63) + 1)"])
        wrapping = f"({unsigned}){a} {rng.choice('++-*')} ({unsigned}){b}"
        text = rng.choice([
            wrapping, wrapping, wrapping, f"{a} {rng.choice('^^&|')} {b}", f"({unsigned}){a} << {count}",
            f"{a} >> {count}", f"{a} {rng.choice('/%')} {divisor}", f"{a} {rng.choice('<>')} {b} ? {a} : {b}",
        ])  # fmt: skip
        return f"({type})({text})"

    def condition(self):
        rng = self.rng
        if rng.random() < 0.5:
            return f"({self.patterns.condition()})"
        place = self.private_place()
        if place.type in INTEGERS and rng.random() < 0.5:
            return f"({place.text} & {rng.choice([1, 2, 5])})"
        return f"({place.text} {rng.choice(['<', '>=', '!='])} {self.operand(place.type)})"

    # Statements. Each method returns lines.

    def store(self):
        target = self.element(*self.rng.choice(self.owned))
        if target.type == self.struct and self.rng.random() < 0.6:
            return _guarded(f"{target.text} = record;", target)
        target = self.scalar_in(target)
        return _guarded(f"{target.text} = {self.expression(target.type, 1)};", target)

    def load(self):
        source = self.readable_element()
        if source.type == self.struct and self.rng.random() < 0.6:
            return _guarded(f"record = {source.text};", source)
        source = self.scalar_in(source)
        target = self.private_place()
        operator = "^=" if target.type in INTEGERS else "="
        return _guarded(f"{target.text} {operator} {self.converted(source, target.type)};", source)

    def copy(self):
        source = self.readable_element()
        target = self.element(*self.rng.choice(self.owned))
        if source.type != target.type:
            source = self.scalar_in(source)
            target = self.scalar_in(target)
        return _guarded(f"{target.text} = {self.converted(source, target.type)};", source, target)

    def assignment(self):
        target = self.private_place()
        return [f"{target.text} = {self.expression(target.type, 2)};"]

    def atomic(self):
        array, function = self.rng.choice(self.accumulated)
        target = self.element(array, self.patterns.pattern(exclusive=False))
        return _guarded(f"{function}(&{target.text}, {self.expression(array.type, 1)});", target)

    def branch(self, nesting):
        lines = [f"if {self.condition()} {{", *_indented(self.statements(nesting + 1))]
        if self.rng.random() < 0.4:
            lines += ["} else {", *_indented(self.statements(nesting + 1))]
        return [*lines, "}"]

    def loop(self, nesting):
        rng = self.rng
        counter = f"i{len(self.counters)}"
        count = rng.choice(["m", "t", "t / 8", self.expression("unsigned", 1)])
        self.counters.append(counter)
        body = self.statements(nesting + 1)
        if rng.random() < 0.4:
            body.insert(rng.choice([0, len(body)]), f"if {self.condition()} {rng.choice(['break', 'continue'])};")
        self.counters.pop()
        header = f"for (int {counter} = 0, end = {count} % {LAYERS + 1}; {counter} < end; {counter}++) {{"
        return ["#pragma unroll 1", header, *_indented(body), "}"]

    def statement(self, nesting):
        rng = self.rng
        if nesting < MOST_NESTING and rng.random() < 0.25 / (1 + nesting):
            return rng.choice([self.branch, self.loop])(nesting)
        if self.accumulated and rng.random() < 0.4:
            return self.atomic()
        return rng.choice([self.store, self.store, self.copy, self.copy, self.load, self.assignment])()

    def statements(self, nesting):
        return [line for _ in range(self.rng.randint(1, 2)) for line in self.statement(nesting)]

    # Phases and the whole kernel

    def phase(self):
        rng = self.rng
        arrays = [*self.buffers, self.shared] if self.shared else [*self.buffers]
        rng.shuffle(arrays)
        self.readable = []
        self.accumulated = []
        self.owned = [(arrays.pop(), self.patterns.pattern(exclusive=True))]
        for array in arrays:
            if array.type in ("unsigned", "unsigned long long") and rng.random() < 0.4:
                self.accumulated.append((array, rng.choice(["atomicAdd", "atomicXor", "atomicMax"])))
            elif rng.random() < 0.35:
                self.owned.append((array, self.patterns.pattern(exclusive=True)))
            else:
                self.readable.append(array)
        return [*self.statements(0), *rng.choice([self.store, self.copy])()]

    def phases(self):
        rng = self.rng
        lines = self.phase()
        if rng.random() < (0.7 if self.shared else 0.1):
            lines += ["__syncthreads();", *self.phase()]
            if rng.random() < 0.25:
                return ["#pragma unroll 1", "for (int round = 0; round < m; round++) {",
                        *_indented([*lines, "__syncthreads();"]), "}"]  # fmt: skip
        elif not self.shared and rng.random() < 0.15:
            lines.insert(0, f"if {self.condition()} return;")
        return lines

    def private_declarations(self):
        def initial(type):
            value = f"(t * {self.rng.randrange(1, 1 << 20, 2)}u + b + m)"
            return f"({type}){value}" if type in INTEGERS else f"({type})(signed char){value}"

        lines = [f"{variable.type} {variable.text} = {initial(variable.type)};" for variable in self.variables]
        if self.local:
            values = ", ".join(initial(self.local.type) for _ in range(self.local.length))
            lines.append(f"{self.local.type} local[] = {{{values}}};")
        if self.fields:
            lines.append(f"{self.struct} record = {{{', '.join(map(initial, self.fields.values()))}}};")
        return lines

    def through_shared_memory(self, body):
        """The shared array is filled from a buffer and copied back, so that all of it is compared."""
        shared = self.shared
        self.buffers.append(Array("image", shared.type, shared.length))
        each = ["#pragma unroll 1", f"for (int i = t; i < {shared.length}; i += {self.threads})"]
        return [
            f"__shared__ {shared.type} s[{shared.length}];", *each, "  s[i] = image[i];", "__syncthreads();",
            *body, "__syncthreads();", *each, "  image[i] = s[i];",
        ]  # fmt: skip

    def kernel(self):
        rng = self.rng
        body = self.phases()
        if self.shared:
            body = self.through_shared_memory(body)
        width, height, depth = self.block
        linear = rng.choice([f"(z * {height} + y) * {width} + x", "(z * blockDim.y + y) * blockDim.x + x"])
        if height == depth == 1:
            linear = "x"
        index_type = rng.choice(["int", "int", "int", "unsigned", "unsigned", "long long"])
        start = [
            f"{index_type} x = threadIdx.x, y = threadIdx.y, z = threadIdx.z, t = {linear};",
            "int b = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;",
            *(f"{buffer.name} += b * {buffer.length + MARGIN} + {MARGIN};" for buffer in self.buffers),
            *self.private_declarations(),
        ]
        pointers = ", ".join(f"{buffer.type} *{buffer.name}" for buffer in self.buffers)
        lines = [f'extern "C" __global__ void {self.name}(int n, int m, {pointers}) {{', *_indented(start + body), "}"]
        if self.fields:
            lines.insert(0, self.struct_definition())
        return "\n".join(lines) + "\n"

    def arguments(self):
        """Returns `n`, `m` and new buffers, which always start with the same contents."""
        rng = np.random.default_rng(self.seed)
        buffers = []
        for buffer in self.buffers:
            array = np.empty(prod(self.grid) * (buffer.length + MARGIN) + MARGIN, self.dtype(buffer.type))
            columns = [array[field] for field in array.dtype.names] if array.dtype.names else [array]
            for column in columns:
                if column.dtype.kind == "f":
                    column[:] = rng.integers(-1000, 1000, len(column)) / 4
                else:
                    column[:] = np.frombuffer(rng.bytes(column.nbytes), column.dtype)
            buffers.append(array)
        return [self.n, self.m, *buffers]


def _indented(lines):
    return [f"  {line}" for line in lines]


def _guarded(statement, *places):
    guards = [f"({place.guard})" for place in places if place.guard]
    if len(guards) > 1:
        return [f"if ({' && '.join(guards)}) {statement}"]
    return [f"if {guards[0]} {statement}" if guards else statement]
