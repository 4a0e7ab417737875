"""Decides which changes an executable graph can take, by the rules that cuGraphExecUpdate documents."""

from __future__ import annotations

from collections.abc import Callable

from pumice.cuda import abi
from pumice.cuda.api.children import ParentLaunch
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.api.plans import Plan, Step
from pumice.cuda.api.transfers import Box, Transfer
from pumice.cuda.work import NodeType, Work

_ALLOWED = abi.CU_GRAPH_EXEC_UPDATE_SUCCESS
_TOPOLOGY_CHANGED = abi.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
_PARAMETERS_CHANGED = abi.CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED


class Mismatch(Exception):
    """`result` is a CUgraphExecUpdateResult. The nodes are those of the new graph."""

    def __init__(self, result: int, step: Step | None = None, dependency: Step | None = None) -> None:
        self.result = result
        self.node = step.node if step else 0
        self.dependency = dependency.node if dependency else 0


def _exits(plan: Plan) -> list[Step]:
    needed = {dependency for step in plan.steps for dependency in step.dependencies}
    return [step for step in plan.steps if step not in needed]


def _pair_steps(old: Plan, new: Plan) -> dict[Step, Step]:
    """Finds each old step's new one: the exits are paired in order, and then the edges in order."""
    if len(old.steps) != len(new.steps):
        raise Mismatch(_TOPOLOGY_CHANGED)
    old_exits = _exits(old)
    new_exits = _exits(new)
    if len(old_exits) != len(new_exits):
        raise Mismatch(_TOPOLOGY_CHANGED, new_exits[-1])
    pairs = dict(zip(old_exits, new_exits, strict=True))
    taken = set(new_exits)
    pending = old_exits
    while pending:
        old_step = pending.pop()
        new_step = pairs[old_step]
        if len(old_step.dependencies) != len(new_step.dependencies):
            raise Mismatch(_TOPOLOGY_CHANGED, new_step)
        for old_dependency, new_dependency in zip(old_step.dependencies, new_step.dependencies, strict=True):
            if old_dependency not in pairs and new_dependency not in taken:
                pairs[old_dependency] = new_dependency
                taken.add(new_dependency)
                pending.append(old_dependency)
            is_same_edge = old_step.dependencies[old_dependency] == new_step.dependencies[new_dependency]
            if pairs.get(old_dependency) is not new_dependency or not is_same_edge:
                raise Mismatch(_TOPOLOGY_CHANGED, new_step, new_dependency)
    return pairs


def _home_of(box: Box) -> object:
    """Returns what an operand must keep: that it is the host's memory, or else its GPU and its context."""
    allocation = box.allocation
    if allocation is None or allocation.is_on_host:
        return None
    return allocation.gpu, allocation.context or allocation.gpu.primary


def _judge_transfer(old: Work, new: Work) -> int:
    if not isinstance(old, Transfer) or not isinstance(new, Transfer):
        return _ALLOWED
    if list(map(_home_of, old.boxes)) != list(map(_home_of, new.boxes)):
        return _PARAMETERS_CHANGED
    is_fill_of_rows = old.type is NodeType.MEMSET and max(old.to.extent.height, new.to.extent.height) > 1
    if is_fill_of_rows and (old.to.extent, old.to.place.row_pitch) != (new.to.extent, new.to.place.row_pitch):
        return _PARAMETERS_CHANGED
    return _ALLOWED


def _judge_kernel(old: Work, new: Work) -> int:
    if not isinstance(old.details, KernelCall) or not isinstance(new.details, KernelCall):
        return _ALLOWED
    becomes_parent = isinstance(new.piece, ParentLaunch) and not isinstance(old.piece, ParentLaunch)
    if becomes_parent or old.details.context is not new.details.context:
        return abi.CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE
    if old.details.options.cooperative != new.details.options.cooperative:
        return abi.CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED
    return _ALLOWED


def _judge_conditional(old: Work, new: Work) -> int:
    is_same = old.details.type == new.details.type and len(old.details.bodies) == len(new.details.bodies)
    return _ALLOWED if is_same else _PARAMETERS_CHANGED


_JUDGES: dict[NodeType, Callable[[Work, Work], int]] = {
    NodeType.KERNEL: _judge_kernel,
    NodeType.MEMCPY: _judge_transfer,
    NodeType.MEMSET: _judge_transfer,
    NodeType.CONDITIONAL: _judge_conditional,
}


def _priority_of(work: Work) -> int:
    return work.details.options.priority if isinstance(work.details, KernelCall) else 0


def judge(old: Work, new: Work, uses_priorities: bool) -> int:
    """Returns the CUgraphExecUpdateResult of replacing a node's work, apart from the graphs within it."""
    if old.type is not new.type:
        return abi.CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED
    if uses_priorities and _priority_of(old) != _priority_of(new):
        return abi.CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED
    return _JUDGES[old.type](old, new) if old.type in _JUDGES else _ALLOWED


def update(old: Plan, new: Plan, uses_priorities: bool) -> None:
    """The old steps take the new work, and still go by their own nodes. After a `Mismatch`, nothing has changed."""
    plans = [(old, new)]
    steps = []
    for old_plan, new_plan in plans:  # the list grows as the bodies are found
        for old_step, new_step in _pair_steps(old_plan, new_plan).items():
            result = judge(old_step.work, new_step.work, uses_priorities)
            if result != _ALLOWED:
                raise Mismatch(result, new_step)
            steps.append((old_step, new_step))
            plans += zip(old_step.bodies, new_step.bodies, strict=True)
    for old_step, new_step in steps:
        old_step.take(new_step.work)
    for old_plan, new_plan in plans:
        old_plan.conditions = new_plan.conditions
        old_plan.user_objects = new_plan.user_objects
