"""The analyses, on a few lines of IR each."""

from pumice.ir import ops
from pumice.ir.parser import parse_program
from pumice.ir.verifier import verify
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.loops import Inductions, trip_count
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.optimize.reroll import reroll
from pumice.source import Source


def region(body):
    return parse_program(Source("test.ir", f"form kernel\nkernel @k (%n: i32) {{\n{body}\n}}")).region


def test_a_counter_is_uniform_inside_a_divergent_loop_but_not_after_it():
    code = region("""
        %t: i32 = thread_id[0]
        %last: i32 = loop i32 0 (%i: i32) {
          %next: i32 = add %i, i32 1
          %more: bool = ult %next, %t
          yield %more, %next, %next
        }""")
    loop, levels = code.body[1], Uniformity(code)
    assert (levels[loop.regions[0].params[0]], levels[loop.results[0]]) == (Level.BLOCK, Level.LANE)


def test_linear_forms_wrap_as_their_type_does():
    code = region("""
        %a: i32 = shl %n, i32 31
        %b: i32 = add %a, %a
        %c: i32 = xor %n, i32 -1
        %d: i32 = or %a, i32 5""")
    (n,), forms = code.params, LinearForms(code)
    assert [forms[instr] for instr in code.body[1:]] == [Linear(0, {}), Linear(-1, {n: -1}), Linear(5, {n: -(2**31)})]


def test_induction_variables_and_trip_counts():
    code = region("""
        loop i32 0, i32 0, i32 3 (%i: i32, %sum: i32, %count: i32) {
          %half: i32 = add %i, %n
          %next: i32 = add %half, %n
          %more: i32 = add %sum, %i
          %less: i32 = sub %count, i32 1
          %again: bool = ne %less, i32 0
          %wide: i64 = sext %count
          %offset: i64 = mul %wide, i64 8
          yield %again, %next, %more, %less
        }""")
    (n,), (loop,) = code.params, code.body
    (i, _, count), inductions = loop.regions[0].params, Inductions(loop)
    assert inductions.steps == {i: Linear(0, {n: 2}), count: Linear(-1, {})}
    assert (inductions.constant_step(i), inductions.constant_step(count)) == (None, -1)
    assert inductions.likely_movement(loop.regions[0].body[-1]) == -8
    assert (trip_count(loop, limit=3), trip_count(loop, limit=2)) == (3, None)


def test_long_code_that_repeats_becomes_a_loop():
    lines = ["form kernel", "kernel @k {", "%x: i64 = argument[0]", "%v0: i32 = thread_id[0]"]
    for index in range(4000):
        op = "add" if index % 400 else "mul"
        lines.append(f"%v{index + 1}: i32 = {op} %v{index}, i32 {index}")
    program = parse_program(Source("long.ir", "\n".join([*lines, "store[global] %x, %v4000", "}"])))
    assert reroll(program)
    verify(program)
    (loop,) = (instr for instr in program.region.body if instr.op is ops.LOOP)
    assert trip_count(loop, 64) >= 9


def test_a_walk_from_a_pointer_to_a_constant_past_it_has_a_trip_count():
    def walk(test):
        code = region(f"""
            %first: i32 = add %n, i32 8
            %end: i32 = add %n, i32 32
            loop %first (%p: i32) {{
              %next: i32 = add %p, i32 4
              %more: bool = {test} %next, %end
              yield %more, %next
            }}""")
        return trip_count(code.body[-1], 64)

    assert walk("ne") == 6
    # The sums may wrap, which changes their order.
    assert walk("ult") is None
