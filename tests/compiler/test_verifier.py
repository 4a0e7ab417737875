"""The verifier, the forms and the order of the passes."""

import pytest

from pumice import CompileError
from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.forms import Form
from pumice.ir.parser import parse_program
from pumice.ir.verifier import InvalidIR, verify
from pumice.passes import PassOrderError, compiler_pass, pipeline
from pumice.passes.pipeline.cpu import FOR_CPU
from pumice.passes.pipeline.targets import all_passes
from pumice.passes.threads.barriers import check_barriers
from pumice.runtime import launch_values
from pumice.source import Source

PASSES = all_passes()


def kernel(body, form="kernel", head=""):
    return parse_program(Source("test.ir", f"form {form}\n{head}\nkernel @k {{\n{body}\n}}"))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%a: i32 = add i32 1, i64 1", "does not fit"),
        ("%a: i32 = fadd i32 1, i32 1", "does not fit"),
        ("%a: i32 = load[shared] i64 0", "does not fit"),
        ("%a: i8 = zext i32 1", "wrong types"),
        ("%a: i32 = if true {\nyield i32 1\n} {\n}", "wrong types or regions"),
        ("loop i32 0 (%i: i32) {\nyield true\n}", "wrong types or regions"),
        ("if true {\n%a: i32 = lane_id\n} {\n}\n%b: i32 = clz %a", "not visible"),
        ("%v: vector<i32, 2> = construct i32 1", "wrong types"),
    ],
)
def test_the_verifier_refuses_wrong_types_and_scopes(body, complaint):
    with pytest.raises(InvalidIR, match=complaint):
        verify(kernel(body))


# Each line with the forms that allow it.
MIXED = {
    "%a: i32 = subgroup_lane": Form.INVOCATION | Form.VULKAN,
    "%b: bool = each_lane": Form.KERNEL | Form.PLACED | Form.LOCKSTEP | Form.PLANNED,
    "%c: i32 = load_row[global, 4] i64 0": Form.PLANNED,
    "stop i32 1": Form.LOCKSTEP | Form.PLANNED | Form.VECTOR | Form.CPU,
    "%d: i32 = thread_id[7]": Form(0),
    "%e: i32 = native[NoSuchInstruction]": Form(0),
    "%f: i32 = load[payload] i32 0": Form(0),
    "leave[9]": Form(0),
    "%g: i32 = load[generic] i64 0": Form.KERNEL_SOURCE | Form.GENERIC,
}


@pytest.mark.parametrize("form", Form)
def test_each_line_of_a_mixed_kernel_is_legal_only_in_its_own_forms(form):
    for line, forms in MIXED.items():
        if form in forms:
            verify(kernel(line, form))
        else:
            with pytest.raises(InvalidIR):
                verify(kernel(line, form))
    with pytest.raises(InvalidIR):
        verify(kernel("\n".join(MIXED), form))


def test_a_launch_value_must_be_known():
    with pytest.raises(CompileError, match="no LaunchValue 'hepa'"):
        kernel("%h: i64 = launch_value[hepa]")
    program = kernel("%h: i64 = launch_value[heap]")
    program.region.body[0].attr = "hepa"
    with pytest.raises(InvalidIR, match="has the attribute 'hepa'"):
        verify(program)


def test_each_launch_value_has_one_provider():
    groups = [launch_values.FIXED, launch_values.FROM_CALLER, launch_values.FROM_DEVICE]
    assert sorted(value for group in groups for value in group) == sorted(LaunchValue)


def test_a_barrier_that_threads_skip_is_refused():
    with pytest.raises(InvalidIR, match="not every thread"):
        check_barriers(kernel("%t: i32 = thread_id[0]\n%c: bool = eq %t, i32 0\nif %c {\nbarrier\n} {\n}"))


def test_a_pass_refuses_the_wrong_form_by_name():
    with pytest.raises(PassOrderError, match="widen takes the form planned, but was given kernel"):
        PASSES["widen"](kernel(""))


@pytest.mark.parametrize(
    ("moved", "complaint"),
    [
        ("lay_out_memory", "split_vectors takes the form placed, but was given kernel"),
        ("interleave_private", "plan_accesses must come after interleave_private"),
        ("converge_barriers", "group_products must come after converge_barriers"),
        ("number_faults", "place_cpu_arguments must come after number_faults"),
    ],
)
def test_a_pass_that_is_moved_to_the_end_fails_by_name(moved, complaint):
    steps = [step for step in FOR_CPU if step is not PASSES[moved]]
    with pytest.raises(PassOrderError, match=complaint):
        pipeline.run([*steps, PASSES[moved]], kernel("", head='target cpu="avx2" block=[32, 1, 1]'))


def test_a_pass_is_held_to_the_form_that_it_gives():
    @compiler_pass(takes=Form.KERNEL, gives=Form.VULKAN)
    def forgetful(program):
        assert program.region.body[0].op is ops.LANE_ID

    with pytest.raises(InvalidIR, match=r"after forgetful: .*lane_id.* is not legal in the form vulkan"):
        pipeline.run([forgetful], kernel("%l: i32 = lane_id"))
