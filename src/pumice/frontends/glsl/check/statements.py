"""Statements. `break`, `continue` and `return` leave scopes, which a pass turns into conditions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from pumice.frontends.glsl.check import blocks, declarations, functions
from pumice.frontends.glsl.check.expressions import condition, evaluate, named_type, value_of, whole_number
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Mistake, Token
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.conversions import implicitly
from pumice.frontends.glsl.values.operators import invert
from pumice.frontends.glsl.values.places import store
from pumice.frontends.glsl.values.unit import MAX_MISTAKES, Unit
from pumice.ir import ops
from pumice.ir.attributes import Hint, Variable
from pumice.ir.nodes import FALSE, TRUE, Region, Value, const
from pumice.ir.shader import MULTIPLE_WAIT_QUEUES
from pumice.ir.types import BOOL, I32, VOID, Int

# The instruction, the stage that has it, and whether it ends the invocation.
_ENDINGS = {
    "discard": ("Kill", "frag", True),
    "terminateInvocation": ("TerminateInvocation", "frag", True),
    "demote": ("DemoteToHelperInvocation", "frag", False),
    "ignoreIntersectionEXT": ("IgnoreIntersectionKHR", "rahit", True),
    "terminateRayEXT": ("TerminateRayKHR", "rahit", True),
}
# The bit that each attribute has in SPIR-V's masks Selection Control and Loop Control.
_SELECTION_HINTS = {"flatten": 0, "dont_flatten": 1, "branch": 1}
_LOOP_HINTS = {"unroll": 0, "dont_unroll": 1, "loop": 1, "dependency_infinite": 2, "dependency_length": 3}
_LOOP_HINTS |= {"min_iterations": 4, "max_iterations": 5, "iteration_multiple": 6, "peel_count": 7, "partial_count": 8}
_POSITIVE_HINTS = ("dependency_length", "iteration_multiple")
_FIRST_COUNTED = 3  # the hints from this bit on take a count
# In both masks, one bit asks to flatten or unroll, and the next asks not to. The first wins if there are both.
_REQUEST = 0
_REFUSAL = 1


def run(unit: Unit, node: Node) -> None:
    """What follows a nested statement, such as a loop's step, belongs to the enclosing statement's line."""
    enclosing = unit.builder.location
    unit.builder.location = node.token.location
    _HANDLERS[node.kind](unit, node.token, *node.parts)
    unit.builder.location = enclosing


def run_all(unit: Unit, nodes: list[Node]) -> None:
    for node in nodes:
        if len(unit.mistakes) < MAX_MISTAKES:
            unit.attempt(run, unit, node)


def _scoped(unit: Unit, nodes: list[Node]) -> None:
    unit.scopes.append({})
    run_all(unit, nodes)
    unit.scopes.pop()


def _mistake(unit: Unit, token: Token, error: Mistake) -> None:
    raise error


def _expression(unit: Unit, token: Token, node: Node | None) -> None:
    if node and not (node.kind in ("name", "template") and named_type(unit, node)):
        evaluate(unit, node)


def _hint(unit: Unit, attributes: list[Node], bits: dict[str, int]) -> Hint | None:
    """Attributes that do not fit are ignored, as GL_EXT_control_flow_attributes says."""
    counts = {}
    for attribute in attributes:
        bit = bits.get(attribute.token.text)
        (arguments,) = attribute.parts
        if attribute.token.text == "multiple_wait_queuesQCOM" and bits is _LOOP_HINTS:
            need(attribute.token, "QCOM_multiple_wait_queues")
            queues = whole_number(unit, arguments[0], "the count") if arguments else 0
            counts[MULTIPLE_WAIT_QUEUES.bit_length() - 1] = [queues & I32.mask]
        if bit is not None and len(arguments) == (1 if bit >= _FIRST_COUNTED else 0):
            need(attribute.token, "EXT_control_flow_attributes", "EXT_control_flow_attributes2")
            numbers = [whole_number(unit, argument, "the count") for argument in arguments]
            if attribute.token.text in _POSITIVE_HINTS and numbers[0] < 1:
                attribute.token.fail(f"{attribute.token.text} needs a positive count")
            counts[bit] = [number & I32.mask for number in numbers]
    if _REQUEST in counts:
        counts.pop(_REFUSAL, None)
    mask = sum(1 << bit for bit in counts)
    return Hint((mask, *(count for bit in sorted(counts) for count in counts[bit]))) if mask else None


def _if(unit: Unit, token: Token, attributes: list[Node], test: Node, then: Node, otherwise: Node | None) -> None:
    branch = unit.builder.construct(ops.IF, [_test(unit, test)], [Region(), Region()])
    branch.attr = _hint(unit, attributes, _SELECTION_HINTS)
    for arm, node in zip(branch.regions, (then, otherwise), strict=True):
        if node:
            unit.branches += 1
            with unit.builder.inside(arm):
                _scoped(unit, [node])
            unit.branches -= 1


def _test(unit: Unit, node: Node) -> Value:
    """The value of a condition. If the condition has a mistake, the statements that it guards are still checked."""
    found: list[Value] = []
    if node.kind == "variables":
        run(unit, node)
        node = Node("name", node.token)
    unit.attempt(lambda: found.append(condition(unit, node)))
    return found[0] if found else TRUE


def _leave_unless(unit: Unit, node: Node | None, label: int) -> None:
    if node and (holds := _test(unit, node)) is not TRUE:
        with unit.builder.unless(holds):
            unit.builder.emit(ops.LEAVE, attr=label)


def _repeat(
    unit: Unit, attributes: list[Node], first: Node | None, body: list[Node], step: Node | None, last: Node | None
) -> None:
    builder = unit.builder
    labels = {"break": unit.new_label(), "continue": unit.new_label()}
    with builder.scope(labels["break"]):
        loop = builder.construct(ops.LOOP, [], [Region(yields=[TRUE])])
        loop.attr = _hint(unit, attributes, _LOOP_HINTS)
        with builder.inside(loop.regions[0]):
            _leave_unless(unit, first, labels["break"])
            following = builder.region(lambda: _expression(unit, step.token, step) if step else None)
            unit.targets.append(labels)
            with builder.scope(labels["continue"]):
                run_all(unit, body)
            unit.targets.pop()
            builder.body += following.body
            _leave_unless(unit, last, labels["break"])


def _loop(
    unit: Unit,
    token: Token,
    attributes: list[Node],
    start: Node | None,
    test: Node | None,
    step: Node | None,
    body: Node,
) -> None:
    """A `for` or a `while`. The body shares the scope of the loop's own variables."""
    unit.scopes.append({})
    run_all(unit, [start] if start else [])
    _repeat(unit, attributes, test, body.parts[0] if body.kind == "compound" else [body], step, None)
    unit.scopes.pop()


def _do(unit: Unit, token: Token, attributes: list[Node], body: Node, test: Node) -> None:
    _repeat(unit, attributes, None, [Node("compound", token, [body], token)], None, test)


class _Case:
    """A run of labels, where None is the default, with the statements that follow it."""

    def __init__(self) -> None:
        self.labels: list[Value | None] = []
        self.statements: list[Node] = []


def _cases(unit: Unit, selector: Value, items: list[Node]) -> list[_Case]:
    cases: list[_Case] = []
    seen = set()
    for item in items:
        if item.kind != "label":
            if not cases:
                item.token.fail("a switch must start with a label")
            cases[-1].statements.append(item)
            continue
        if not cases or cases[-1].statements:
            cases.append(_Case())
        (expression,) = item.parts
        label = const(selector.type, whole_number(unit, expression, "a case")) if expression else None
        bits = label.bits if label else None
        if bits in seen:
            item.token.fail("the switch has this label twice")
        seen.add(bits)
        cases[-1].labels.append(label)
    return cases


def _switch(unit: Unit, token: Token, attributes: list[Node], node: Node, items: list[Node]) -> None:
    """Each case becomes an `if`, in order. The variable `entered` lets a thread fall through to the next."""
    builder = unit.builder
    selector = value_of(unit, node)
    end = unit.new_label()
    if not isinstance(selector.type, Int) or selector.type is BOOL:
        token.fail(f"a switch needs an integer, not {spelled(selector.type)}")
    cases = _cases(unit, selector, items)
    entered = Variable("entered", BOOL)
    may_fall_through = False

    def matches(labels: list[Value | None]) -> Value:
        tests = [unit.emit(ops.EQ, BOOL, selector, label) for label in labels if label]
        return reduce(lambda a, b: unit.emit(ops.OR, BOOL, a, b), tests) if tests else FALSE

    unit.scopes.append({})
    unit.targets.append({"break": end})
    with builder.scope(end):
        for position, case in enumerate(cases):
            if None in case.labels:
                # A thread that is still here has matched no earlier label, or has fallen through.
                later_labels = [label for later in cases[position + 1 :] for label in later.labels]
                enters = invert(unit, matches(later_labels))
            else:
                enters = matches(case.labels)
            if may_fall_through:
                enters = unit.emit(ops.OR, BOOL, enters, builder.get(entered))
            builder.set(entered, enters)
            with builder.when(enters) as arm:
                run_all(unit, case.statements)
            may_fall_through = not (arm.body and arm.body[-1].op is ops.LEAVE)
    unit.targets.pop()
    unit.scopes.pop()


def _leave(unit: Unit, label: int) -> None:
    """Jumps to the end of a scope. The statements after the jump are checked, but their code is dropped."""
    unit.builder.emit(ops.LEAVE, attr=label)
    unit.builder.body = []


def _jump(unit: Unit, token: Token) -> None:
    if token.text not in _ENDINGS:
        label = next((labels[token.text] for labels in unit.targets[::-1] if token.text in labels), None)
        _leave(unit, label or token.fail(f"`{token.text}` has nothing to {token.text} here"))
        return
    name, stage, ends = _ENDINGS[token.text]
    if unit.stage != stage:
        token.fail(f"`{token.text}` is not for this stage")
    unit.native(name, VOID)
    if ends:
        unit.builder.body = []


def _return(unit: Unit, token: Token, node: Node | None) -> None:
    routine = unit.routine
    assert routine
    routine.has_return = True
    if bool(node) != bool(routine.result):
        token.fail(f"{routine.name.text} must return {'no' if node else 'a'} value")
    if node and routine.result:
        store(unit, token, routine.result, implicitly(unit, token, value_of(unit, node), routine.result.type))
    _leave(unit, routine.label)


_HANDLERS: dict[str, Callable[..., None]] = {
    "mistake": _mistake,
    "variables": declarations.variables,
    "precision": declarations.precision,
    "defaults": declarations.defaults,
    "requalify": declarations.qualify_again,
    "block": blocks.declare_block,
    "function": partial(functions.declare_function, check_statements=run_all),
    "compound": lambda unit, token, items, end: _scoped(unit, items),
    "expression": _expression,
    "if": _if,
    "loop": _loop,
    "do": _do,
    "switch": _switch,
    "label": lambda unit, token, _: token.fail("a label must stand directly in a switch"),
    "jump": _jump,
    "return": _return,
}
