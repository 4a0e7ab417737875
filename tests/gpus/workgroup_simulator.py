"""Runs the finished IR of an integer kernel as one Vulkan workgroup, with subgroups that no device here has.

All the invocations move together under a mask, which is what maximal reconvergence promises. A value is a list with an
element for each invocation. The kernel's one parameter is the address of an array of words.
"""

from pumice.ir import ops
from pumice.ir.nodes import Const
from pumice.ir.types import Space

_BASE = 1 << 32


class Workgroup:
    def __init__(self, program, words):
        self.size = program.plan.subgroup_size
        self.count = -(-program.target.threads // self.size) * self.size
        self.memory = {Space.GLOBAL: {_BASE + 4 * index: word for index, word in enumerate(words)}, Space.SHARED: {}}
        self.values = {}
        self.run(program.region, range(self.count))
        self.words = list(self.memory[Space.GLOBAL].values())

    def get(self, value, invocation):
        return value.bits if isinstance(value, Const) else self.values.get((value, invocation), 0)

    def assign(self, targets, sources, active):
        pairs = list(zip(targets, sources, strict=True))
        self.values |= {(target, n): self.get(source, n) for target, source in pairs for n in active}

    def run(self, region, active):
        for instr in region.body:
            if instr.op is ops.IF:
                for arm, outcome in zip(instr.regions, (1, 0), strict=True):
                    taking = [n for n in active if self.get(instr.selector, n) == outcome]
                    if taking:
                        self.run(arm, taking)
                        self.assign(instr.results, arm.yields, taking)
            elif instr.op is ops.LOOP:
                self.loop(instr, active)
            else:
                for n in active:
                    self.values[instr, n] = self.evaluate(instr, n, active)

    def loop(self, loop, active):
        (body,) = loop.regions
        self.assign(body.params, loop.args, active)
        while active:
            self.run(body, active)
            self.assign(loop.results, body.exits, active)
            active = [n for n in active if self.get(body.yields[0], n)]
            self.assign(body.params, body.nexts, active)

    def evaluate(self, instr, n, active):
        op = instr.op
        args = [self.get(arg, n) for arg in instr.args]
        if op.evaluate:
            return op.evaluate(instr.args[0].type.bits, *args) % (1 << instr.type.bits)
        first = n - n % self.size
        peers = [peer for peer in active if first <= peer < first + self.size]

        def ballot():
            return sum(self.get(instr.args[0], peer) << (peer - first) for peer in peers)

        return {
            ops.SELECT: lambda: args[1] if args[0] else args[2],
            ops.ARGUMENT: lambda: _BASE >> 8 * instr.attr & 0xFFFFFFFF,
            ops.LOAD: lambda: self.memory[instr.attr.space].get(args[0], 0),
            ops.STORE: lambda: self.memory[instr.attr.space].update({args[0]: args[1]}),
            ops.BARRIER: lambda: None,
            ops.SUBGROUP_BARRIER: lambda: None,
            ops.SUBGROUP_ID: lambda: n // self.size,
            ops.SUBGROUP_LANE: lambda: n % self.size,
            ops.SUBGROUP_BALLOT: ballot,
            ops.EXTRACT: lambda: args[0] >> 32 * instr.attr & 0xFFFFFFFF,
            ops.SUBGROUP_ANY: lambda: int(ballot() != 0),
            ops.SUBGROUP_SHUFFLE: lambda: self.get(instr.args[0], first + args[1]),
        }[op]()
