"""Seeded GLSL compute shaders whose results are exact: floats only ever hold small whole numbers."""

import random

THREADS, OUTPUTS = 48, 24
PRELUDE = f"""#version 450
layout(local_size_x = {THREADS // 2}) in;
struct Part {{ ivec3 v; bool flag; uint list[3]; mat2 m; }};
layout(std140, binding = 0) uniform Settings {{ Part given[2]; int scale; }} settings;
layout(std430, binding = 1) readonly buffer Inputs {{ int inputs[]; }} source;
layout(std430, binding = 2) buffer Outputs {{ int outputs[][{OUTPUTS}]; }} target;
shared int board[{THREADS // 2}];
const int primes[5] = int[](2, 3, 5, 7, 11);
int counter = 1;
"""
LOCALS = """int a = seed, b = seed * 7 - 3; uint u = uint(seed) * 2654435761u; ivec4 v = ivec4(seed, 1, -2, b);
    int few[4] = int[](a, b, 3, 4), many[70]; for (int i = 0; i < 70; i++) many[i] = i ^ seed;
    Part part = settings.given[seed & 1]; part.m = mat2(1, seed & 3, -2, 2); vec3 f = vec3(v.xyz & 7);"""


class Generator:
    def __init__(self, seed):
        self.random, self.functions, self.loops, self.names = random.Random(seed), 0, 0, 0

    def pick(self, *makers):
        return self.random.choice(makers)()

    def one(self, text):
        return self.random.choice(text.split())

    def index(self, count, depth=1):
        return str(self.random.randrange(count)) if self.random.random() < 0.5 else f"{self.uint(depth)} % {count}u"

    def swizzle(self, count):
        return "".join(self.random.sample("xyzw", count))

    def place(self, depth=1):
        return self.pick(
            lambda: self.one("a b counter"),
            lambda: f"few[{self.index(4, depth)}]",
            lambda: f"many[{self.index(70, depth)}]",
            lambda: f"v.{self.swizzle(3)}[{self.index(3, depth)}]",
            lambda: f"part.v[{self.index(3, depth)}]",
        )

    def int(self, depth=3):
        if depth <= 0:
            return self.pick(
                lambda: self.one("a b counter v.y settings.scale"), lambda: str(self.random.randint(0, 40))
            )
        x, d = lambda: self.int(depth - 1), depth - 1
        return self.pick(
            lambda: self.place(d),
            lambda: f"({x()} {self.one('+ - * & | ^')} {x()})",
            lambda: f"({x()} {self.one('<< >>')} ({self.uint(d)} & 31u))",
            lambda: f"(({x()} & 0xFFFF) {self.one('/ %')} (({x()} & 15) + 1))",
            lambda: f"({self.bool(d)} ? {x()} : {x()})",
            lambda: f"{self.one('abs sign ~ - bitCount findLSB findMSB bitfieldReverse')}({x()})",
            lambda: f"{self.one('min max')}({x()}, {x()})",
            lambda: f"bitfieldExtract({x()}, {x()} & 15, {x()} & 15)",
            lambda: f"bitfieldInsert({x()}, {x()}, {x()} & 15, {x()} & 15)",
            lambda: f"int({self.pick(lambda: self.uint(d), lambda: self.bool(d), lambda: self.float(d))})",
            lambda: f"{self.vector(d)}[{self.index(4, d)}]",
            lambda: f"primes[{self.index(5, d)}]",
            lambda: f"source.inputs[{self.uint(d)} % source.inputs.length()]",
        )

    def uint(self, depth):
        if depth <= 0:
            return self.one("u 5u 0x80000001u")
        x = lambda: self.uint(depth - 1)  # noqa: E731
        return self.pick(
            lambda: f"uint({self.int(depth - 1)})",
            lambda: f"({x()} {self.one('+ * ^')} {self.int(depth - 1)})",
            lambda: f"({x()} {self.one('/ %')} ({x()} | 1u))",
            lambda: f"clamp({x()}, 3u, 1000u)",
            lambda: f"part.list[{self.index(3, depth - 1)}]",
            lambda: f"packHalf2x16(vec2({self.int(depth - 1)} & 255, -2))",
        )

    def bool(self, depth):
        d = depth - 1
        if depth <= 0:
            return self.pick(lambda: "part.flag", lambda: f"({self.int(0)} < {self.int(0)})")
        return self.pick(
            lambda: f"(({self.int(d)} & 3) {self.one('< > <= >= == !=')} ({self.int(d)} & 3))",
            lambda: f"({self.uint(d)} {self.one('< >=')} {self.uint(d)})",
            lambda: f"({self.bool(d)} {self.one('&& || ^^ ==')} !{self.bool(d)})",
            lambda: f"{self.one('any all')}({self.one('lessThan notEqual')}({self.vector(d)}, {self.vector(d)}))",
            lambda: f"(few {self.one('== !=')} int[](a, b, 3, 4))",
        )

    def vector(self, depth):
        if depth <= 0:
            return f"v.{self.swizzle(4)}"
        x, d = lambda: self.vector(depth - 1), depth - 1
        return self.pick(
            lambda: f"({x()} {self.one('+ - * ^')} {self.pick(x, lambda: self.int(d))})",
            lambda: f"ivec4({self.int(d)}, {x()}.{self.swizzle(2)}, {self.bool(d)})",
            lambda: f"mix({x()}, {x()}, greaterThan({x()}, ivec4(2)))",
            lambda: f"max({x()}, {self.int(d)})",
        )

    def float(self, depth):
        small = lambda: f"float({self.int(depth - 1)} & 7)"  # noqa: E731
        return self.pick(
            lambda: f"dot(f, cross(f.zxy, vec3({small()}, 1, 2)))",
            lambda: f"(part.m * transpose(part.m) * vec2({small()}, 2))[{self.index(2, 0)}]",
            lambda: f"determinant(mat3(part.m) + outerProduct(f, vec3({small()})))",
            lambda: f"{self.one('floor ceil trunc roundEven abs sign')}({small()} * 0.25 - 1.0)",
            lambda: f"mix({small()}, 8.0, 0.5) * 2.0 + step(3.0, {small()}) + mod({small()}, 4.0)",
        )

    def block(self, depth, *extra):
        return f"{{ {' '.join([*(self.statement(depth - 1) for _ in range(self.random.randint(1, 3))), *extra])} }}"

    def loop(self, depth):
        self.loops, self.names = self.loops + 1, self.names + 1
        i, bound, body = f"i{self.names}", f"({self.int(1)} & 3)", self.block(depth)
        self.loops -= 1
        return self.pick(
            lambda: f"for (int {i} = 0; {i} < {bound}; {i}++) {body}",
            lambda: f"{{ int {i} = 0; while ({i}++ < {bound}) {body} }}",
            lambda: f"{{ int {i} = 0; do {body} while (++{i} < {bound}); }}",
        )

    def switch(self, depth):
        labels = self.random.sample(["case 0:", "case 1: case 5:", "case 2:", "case 3:", "default:"], 4)
        cases = (f"{label} {self.block(depth)} {self.one('break; break; a++;')}" for label in labels)
        return f"switch ({self.int(1)} & 7) {{ {' '.join(cases)} }}"

    def call(self):
        return f"b += step{self.random.randrange(self.functions)}({self.int(1)}, {self.one('a counter few[1] v.z')}, part, many);"

    def statement(self, depth):
        simple = [
            lambda: f"{self.place()} {self.one('= += ^= -= *=')} {self.int()};",
            lambda: f"v.{self.swizzle(2)} {self.one('= +=')} {self.vector(2)}.{self.swizzle(2)};",
            lambda: f"u = {self.uint(2)}; part.list[{self.index(3)}]++; part.flag = {self.bool(1)};",
            lambda: f"part.m[{self.index(2)}][{self.index(2)}] = {self.int(1)} & 3; f.zx = vec2(v.xy & 3);",
            lambda: f"{{ int old[70] = many; {self.place()} = {self.int(1)}; a += old[{self.index(70)}]; }}",
            lambda: f"if ({self.bool(1)}) {self.one('break continue') if self.loops else 'b++'};",
            *[self.call] * bool(self.functions),
        ]
        nested = [
            lambda: f"if ({self.bool(2)}) {self.block(depth)} else {self.block(depth)}",
            lambda: f"if ({self.bool(1)} && {self.bool(1)}) {self.block(depth, f'return {self.int(2)};')}",
            lambda: self.loop(depth),
            lambda: self.switch(depth),
        ]
        return self.pick(*simple, *nested * (2 * (depth > 0)))

    def function(self):
        body = "\n    ".join(self.statement(2) for _ in range(3))
        self.functions += 1
        return f"""int step{self.functions - 1}(int seed, inout int both, Part copy, inout int table[70]) {{
    {LOCALS} part.v += copy.v; copy.v.x++; both += table[seed & 63]++;
    {body}
    both ^= a;
    return b + int(u) + v.x + v.w + few[2] + many[a & 63] + part.v.y + int(part.m[1].x + f.z);
}}"""

    def shader(self):
        functions = "\n".join(self.function() for _ in range(3))
        calls = " ".join(f"{self.call()} target.outputs[t][{n}] = {self.int(2)} + b;" for n in range(2))
        checks = " ".join(f"target.outputs[t][{n}] = {self.int()};" for n in range(2, OUTPUTS - 1))
        return f"""{PRELUDE}{functions}
void main() {{
    uint t = gl_GlobalInvocationID.x; int seed = source.inputs[t];
    {LOCALS}
    {calls}
    {checks}
    board[gl_LocalInvocationIndex] = a; barrier();
    target.outputs[t][{OUTPUTS - 1}] = board[(t * 5u) % gl_WorkGroupSize.x];
}}
"""
