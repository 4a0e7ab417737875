"""Random PTX kernels, and a plain evaluator that runs them one thread at a time.

Each statement is its PTX beside a Python function of the same meaning. Programs cannot race: a thread writes
only its own cells, and reads another's only across a barrier. Every backward jump burns fuel, so they end.
"""

import operator
import random
from collections import namedtuple
from math import prod
from types import SimpleNamespace

import numpy as np
from helpers import ptx_kernel

MASK = 0xFFFFFFFF
VARYING, UNIFORM = ["v0", "v1", "v2", "v3"], ["u0", "u1"]
REGISTERS = [*VARYING, *UNIFORM, "tid", "x", "y", "gid", "fuel"]
CELLS = 4  # that each thread has in each space
TABLE = 8192
TABLE_DATA = np.random.default_rng(0).integers(0, 1 << 32, TABLE, np.uint32)
BLOCKS = [(1, 1, 1), (32, 1, 1), (50, 1, 1), (96, 1, 1), (16, 6, 1), (8, 5, 1), (7, 5, 2), (64, 2, 1), (16, 2, 2)]

Statement = namedtuple("Statement", "ptx run")
Jump = namedtuple("Jump", "ptx choose targets")  # `choose` picks an index into `targets`


def signed(x):
    return x - (x >> 31 << 32)


ARITHMETIC = {
    "add.u32": operator.add,
    "sub.u32": operator.sub,
    "mul.lo.u32": operator.mul,
    "xor.b32": operator.xor,
    "and.b32": operator.and_,
    "or.b32": operator.or_,
    "min.u32": min,
    "max.s32": lambda a, b: max(signed(a), signed(b)),
    "shr.u32": lambda a, b: a >> min(b, 32),
}


class Generator:
    """`meeting` is the one kind of waiting statement that may stand anywhere; two kinds could deadlock."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.block, self.grid = rng.choice(BLOCKS), rng.randint(1, 3)
        self.threads = prod(self.block)
        self.divergence = rng.choice([0, 0.1, 0.4, 0.9])
        self.meeting = rng.choice([self.barrier, self.barrier, self.ballot])
        self.barrier_opcode = rng.choice(["bar.sync 0", "bar.sync 0", "bar.red.popc.u32 u1, 0, p"])
        self.labels = 0
        self.body = self.graph(rng.randint(3, 10), self.divergence, outermost=True)

    def operand(self, names):
        choice = self.rng.choice([*names, None])
        number = self.rng.choice([1, 2, 3, 5, 31, 32, 64, MASK, self.rng.getrandbits(32)])
        return (choice, lambda t: t.r[choice]) if choice else (str(number), lambda t: number)

    def arithmetic(self):
        opcode, target = self.rng.choice(list(ARITHMETIC)), self.rng.choice(VARYING + UNIFORM)
        names = UNIFORM if target in UNIFORM else REGISTERS
        (a, get_a), (b, get_b) = self.operand([target]), self.operand(names)

        def run(t):
            t.r[target] = ARITHMETIC[opcode](get_a(t), get_b(t)) & MASK

        return Statement(f"{opcode} {target}, {a}, {b};", run)

    def condition(self, divergence):
        """Sets p."""
        rng = self.rng
        if rng.random() < divergence / 2:
            name, limit = rng.choice(["tid", "x", "y"]), rng.choice([1, 3, 16, 32, 33, 64])
            return Statement(f"setp.lt.u32 p, {name}, {limit};", lambda t: t.r[name] < limit)
        name, bit = (rng.choice([*VARYING, "tid"] if rng.random() < divergence else UNIFORM), 1 << rng.randrange(6))
        return Statement(f"and.b32 a, {name}, {bit}; setp.ne.u32 p, a, 0;", lambda t: bool(t.r[name] & bit))

    def lookup(self):
        """A read of the table, at an index that steps evenly, or nearly, or not at all."""
        rng = self.rng
        name, scale = rng.choice(["tid", "x", "y", "gid", "u0", "v0"]), rng.choice([1, 1, 2, 3, 4, 7, -1])
        bias, target = rng.choice([0, -1, -17, 40]), rng.choice(VARYING)
        limit, fit = rng.choice([("and.b32", operator.and_), ("min.u32", min), ("", lambda a, b: a)])
        extend = rng.choice(["u32", "s32"])
        ptx = f"mad.lo.u32 a, {name}, {scale}, {bias};" + (f"{limit} a, a, 1023;" if limit else "")
        ptx += f"setp.lt.u32 p, a, {TABLE}; mad.wide.{extend} w, a, 4, table; @p ld.global.u32 {target}, [w];"

        def run(t):
            index = fit(t.r[name] * scale + bias & MASK, 1023)
            if index < TABLE:
                t.r[target] = t.table[index]

        return Statement(ptx, run)

    def choose_pointer(self):
        test, pointer = self.condition(0.7), self.rng.choice(["p0", "p1"])
        other = self.rng.choice(["p0", "p1", "in_global", "in_shared", "in_local", "0"])

        def run(t):
            if test.run(t):
                t.pointers[pointer] = t.pointers.get(other)

        return Statement(f"{test.ptx} selp.b64 {pointer}, {other}, {pointer}, p;", run)

    def through_pointer(self):
        rng = self.rng
        pointer, name, value = rng.choice(["p0", "p1"]), rng.choice(REGISTERS), rng.choice(VARYING)
        ptx = f"and.b32 a, {name}, {CELLS - 1}; mad.wide.u32 w, a, 4, {pointer}; setp.ne.u64 p, {pointer}, 0;"
        stores = rng.random() < 0.5

        def run(t):
            if cells := t.pointers[pointer]:
                index = t.r[name] % CELLS
                cells[index], t.r[value] = (t.r[value],) * 2 if stores else (cells[index],) * 2

        return Statement(ptx + (f"@p st.u32 [w], {value};" if stores else f"@p ld.u32 {value}, [w];"), run)

    def tally(self):
        name = self.rng.choice(REGISTERS)

        def run(t):
            t.total[0] = t.total[0] + t.r[name] & MASK

        return Statement(f"red.global.add.u32 [total], {name};", run)

    def barrier(self):
        """Pass a value on, through one of two boards in turn."""
        value, distance = self.rng.choice(VARYING), self.rng.randrange(40)
        ptx = f"""mad.lo.u32 a, tid, 4, board; st.shared.u32 [a], {value}; setp.lt.s32 p, {value}, 0;
            {self.barrier_opcode};
            add.u32 a, tid, {distance}; rem.u32 a, a, {self.threads}; mad.lo.u32 a, a, 4, board;
            ld.shared.u32 {value}, [a]; xor.b32 board, board, 1024;"""

        def run(t):
            t.boards[t.turn][t.r["tid"]] = t.r[value]
            votes = yield "block", "red" in self.barrier_opcode and signed(t.r[value]) < 0
            if "red" in self.barrier_opcode:
                t.r["u1"] = votes.bit_count()
            t.r[value] = t.boards[t.turn][(t.r["tid"] + distance) % self.threads]
            t.turn ^= 1

        return Statement(ptx, run)

    def ballot(self):
        test, target = self.condition(1), self.rng.choice(VARYING)

        def run(t):
            t.r[target] = yield "warp", test.run(t)

        return Statement(f"{test.ptx} vote.sync.ballot.b32 {target}, p, -1;", run)

    def nested(self):
        """A graph of its own, which diverges but comes together again."""
        graph = self.graph(self.rng.randint(2, 4), 0.8, outermost=False)
        return Statement(graph.ptx, graph.run)

    def jump(self, labels, here, divergence):
        rng = self.rng
        forward, backward = labels[here + 1 :], labels[: here + 1]
        kind = rng.random()
        if kind < 0.1:
            name, targets = (rng.choice(VARYING if rng.random() < divergence else UNIFORM), rng.choices(forward, k=4))
            ptx = f"and.b32 a, {name}, 3; {labels[here]}_table: .branchtargets {', '.join(targets)};"
            return Jump(f"{ptx} brx.idx a, {labels[here]}_table;", lambda t: t.r[name] & 3, targets)
        test, other = self.condition(divergence), rng.choice(forward[:2])
        if kind < 0.6:
            targets = [other, rng.choice(forward)]
            return Jump(f"{test.ptx} @p bra {targets[1]}; bra {other};", test.run, targets)
        targets, fuel = [other, rng.choice(backward)], "fuel" if divergence else "steady_fuel"

        def choose(t):
            t.r[fuel] = t.r[fuel] - 1 & MASK
            return (test.run(t) or kind > 0.85) and signed(t.r[fuel]) > 0

        ptx = f"sub.u32 {fuel}, {fuel}, 1; {test.ptx} {'setp.eq.u32 p, 0, 0;' * (kind > 0.85)}"
        return Jump(f"{ptx} setp.gt.and.s32 p, {fuel}, 0, p; @p bra {targets[1]}; bra {other};", choose, targets)

    def graph(self, size, divergence, outermost):
        labels = [f"L{self.labels + n}" for n in range(size + 1)]
        self.labels += size + 1
        kinds = [self.arithmetic] * 4 + [self.lookup, self.choose_pointer, self.through_pointer, self.tally]
        if outermost:
            kinds += [self.meeting, self.meeting, self.nested]
        blocks = {
            label: ([self.rng.choice(kinds)() for _ in range(self.rng.randint(0, 4))], self.jump(labels, n, divergence))
            for n, label in enumerate(labels[:-1])
        }

        def run(t):
            label = labels[0]
            while label in blocks:
                statements, jump = blocks[label]
                for statement in statements:
                    yield from statement.run(t) or ()
                label = jump.targets[jump.choose(t)]

        lines = [
            line for label, (body, jump) in blocks.items() for line in (f"{label}:", *(s.ptx for s in [*body, jump]))
        ]
        return Statement("\n".join([*lines, f"{labels[-1]}:"]), run)

    def ptx(self):
        def clear(pointer):
            return "".join(f"st.u32 [{pointer}+{4 * cell}], 0;" for cell in range(CELLS))

        def fold(pointer):
            return "".join(f"ld.u32 a, [{pointer}+{4 * c}]; mad.lo.u32 v0, v0, 31, a;" for c in range(CELLS))

        return f"""
.entry random(.param .u64 table_, .param .u64 cells_, .param .u64 out_, .param .u64 total_, .param .u32 seed) {{
.reg .b32 {", ".join(REGISTERS)}, steady_fuel, a, board;
.reg .b64 table, total, w, p0, p1, in_global, in_shared, in_local;
.reg .pred p;
.shared .align 2048 .b32 boards[512];
.shared .b32 shared_cells[{CELLS * self.threads}];
.local .b32 local_cells[{CELLS}];
mov.u32 x, %tid.x; mov.u32 y, %tid.y; mad.lo.u32 tid, %tid.z, %ntid.y, y; mad.lo.u32 tid, tid, %ntid.x, x;
mad.lo.u32 gid, %ctaid.x, {self.threads}, tid;
ld.param.u64 table, [table_]; ld.param.u64 total, [total_]; ld.param.u64 w, [cells_];
mad.wide.u32 in_global, gid, {4 * CELLS}, w;
cvta.shared.u64 w, shared_cells; mad.wide.u32 in_shared, tid, {4 * CELLS}, w; {clear("in_shared")}
cvta.local.u64 in_local, local_cells; {clear("in_local")}
mov.b64 p0, in_global; mov.b64 p1, in_local;
ld.param.u32 u0, [seed]; add.u32 u1, u0, %ctaid.x; mov.u32 fuel, 9; mov.u32 steady_fuel, 6;
mov.u32 v0, tid; mul.lo.u32 v1, gid, 0x9E3779B1; mov.u32 v2, u0; xor.b32 v3, v1, u1;
mov.u32 board, boards; mad.lo.u32 a, tid, 4, board; st.shared.u32 [a], 0; st.shared.u32 [a+1024], 0; bar.sync 0;
{self.body.ptx}
{fold("in_shared")} {fold("in_local")} add.u32 v2, v2, u0; add.u32 v3, v3, u1;
ld.param.u64 w, [out_]; mad.wide.u32 w, gid, 16, w; st.global.v4.u32 [w], {{v0, v1, v2, v3}};
}}"""

    def launch(self, device, seed):
        """The kernel's cells, out and total."""
        threads = self.grid * self.threads
        results = [np.zeros(shape, np.uint32) for shape in ((threads, CELLS), (threads, 4), 1)]
        ptx_kernel(device, self.ptx())(self.grid, self.block, (TABLE_DATA, *results, np.uint32(seed)))
        return results

    def evaluate(self, seed):
        table = TABLE_DATA.tolist()
        threads, total = [], [0]
        for block in range(self.grid):
            boards = [[0] * self.threads, [0] * self.threads]
            members = [
                self.thread(block, tid, seed, table=table, total=total, boards=boards) for tid in range(self.threads)
            ]
            run_block([self.body.run(thread) for thread in members])
            threads += members
        out = []
        for t in threads:
            for cell in t.pointers["in_shared"] + t.pointers["in_local"]:
                t.r["v0"] = t.r["v0"] * 31 + cell
            out.append([v & MASK for v in (t.r["v0"], t.r["v1"], t.r["v2"] + t.r["u0"], t.r["v3"] + t.r["u1"])])
        return [t.pointers["in_global"] for t in threads], out, total

    def thread(self, block, tid, seed, **shared):
        gid, (width, height, _) = block * self.threads + tid, self.block
        v1, u1 = gid * 0x9E3779B1 & MASK, seed + block & MASK
        r = {"tid": tid, "x": tid % width, "y": tid // width % height, "gid": gid, "fuel": 9, "steady_fuel": 6}
        r |= {"u0": seed, "u1": u1, "v0": tid, "v1": v1, "v2": seed, "v3": v1 ^ u1}
        pointers = {space: [0] * CELLS for space in ("in_global", "in_shared", "in_local")}
        pointers |= {"p0": pointers["in_global"], "p1": pointers["in_local"]}
        return SimpleNamespace(r=r, pointers=pointers, turn=0, **shared)


def run_block(threads):
    """Run every thread until it waits or ends, give each the votes of its group, and go on."""
    answers = dict.fromkeys(range(len(threads)))
    while answers:
        waiting = {}
        for tid, answer in answers.items():
            try:
                waiting[tid] = threads[tid].send(answer)
            except StopIteration:
                continue
        votes = sum(vote << tid for tid, (_, vote) in waiting.items())
        answers = {
            tid: votes if group == "block" else votes >> (tid & ~31) & MASK for tid, (group, _) in waiting.items()
        }
