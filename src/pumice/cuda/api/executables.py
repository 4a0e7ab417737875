"""Executable graphs: instantiation, updates and launches."""

from __future__ import annotations

import threading
from functools import partial
from graphlib import CycleError
from typing import Any

from pumice.cuda import abi, graph_allocations
from pumice.cuda.allocations import Kind
from pumice.cuda.api import graph_updates
from pumice.cuda.api.children import ParentLaunch
from pumice.cuda.api.launches import KernelCall
from pumice.cuda.api.plans import Plan, Step
from pumice.cuda.api.transfers import Transfer
from pumice.cuda.c_data import clear, put_string, value_at
from pumice.cuda.device_graphs import UPLOADED, DeviceGraph, Environment, EnvironmentRun
from pumice.cuda.enums import require_flags
from pumice.cuda.exports import export
from pumice.cuda.graph import GRAPH_IDS, MEMORY_TYPES, UNIQUE_TYPES, Condition, Graph, child_work, graph_of, node_of
from pumice.cuda.graph_runs import GraphRun, Task
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import CudaError, Status, require
from pumice.cuda.work import NodeType, Stream, Work, stream_of
from pumice.runtime.queues import Fence
from pumice.runtime.work import HostCall, Piece

_AUTO_FREE = abi.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
_UPLOAD = abi.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
_USE_PRIORITIES = abi.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY  # every priority is clamped to the same one
_DEVICE_LAUNCH = abi.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
_DISABLEABLE_TYPES = (NodeType.KERNEL, NodeType.MEMCPY, NodeType.MEMSET)
_TYPES_IN_CONDITIONALS = (*_DISABLEABLE_TYPES, NodeType.EMPTY, NodeType.GRAPH, NodeType.CONDITIONAL)


class _Uninstantiable(CudaError):
    """`result` is a CUgraphInstantiateResult."""

    def __init__(self, result: int, reason: str, node: int = 0) -> None:
        super().__init__(Status.INVALID_VALUE, reason)
        self.result = result
        self.node = node


def _check_body(step: Step, condition: Condition) -> None:
    if step.work.type not in _TYPES_IN_CONDITIONALS:
        result = abi.CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED
        raise _Uninstantiable(result, "a conditional node's body cannot have a node of this type", step.node)
    if isinstance(step.work.details, KernelCall) and step.work.details.context is not condition.context:
        result = abi.CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED
        raise _Uninstantiable(result, "a conditional node's kernels must be in its own context", step.node)


def _check_for_device(plan: Plan) -> None:
    """The restrictions are those that cuGraphInstantiate lists for a graph that the device may launch."""
    steps = list(plan.walk())
    if not any(step.work.type in _DISABLEABLE_TYPES for step in steps):
        raise _Uninstantiable(abi.CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, "a graph for the device cannot be empty")
    contexts = set()
    for step in steps:
        if not _suits_device(step.work):
            result = abi.CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED
            raise _Uninstantiable(result, "a graph for the device cannot have this node", step.node)
        if isinstance(step.work.details, KernelCall):
            contexts.add(step.work.details.context)
        if len(contexts) > 1:
            result = abi.CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED
            raise _Uninstantiable(result, "a graph for the device must be in one context", step.node)


def _suits_device(work: Work) -> bool:
    if isinstance(work, Transfer):
        return all(box.allocation and box.allocation.kind is not Kind.OPAQUE for box in work.boxes)
    if isinstance(work.piece, ParentLaunch):
        return not work.piece.launches_kernels
    return work.type in (*_DISABLEABLE_TYPES, NodeType.GRAPH, NodeType.EMPTY)


def _plan_of(graph: Graph) -> Plan:
    require(not graph.is_being_captured, Status.ILLEGAL_STATE)
    try:
        plan = Plan(graph)
    except CycleError as error:
        _, cycle = error.args
        result = abi.CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE
        raise _Uninstantiable(result, "the graph has a cycle", cycle[0].node) from None
    unused = {condition for inner in plan.plans() for condition in inner.conditions}
    for step in plan.walk():
        if step.work.type is NodeType.CONDITIONAL:
            unused.discard(step.work.details.condition)
            for body in step.bodies:
                for inner_step in body.walk():
                    _check_body(inner_step, step.work.details.condition)
    if unused:
        raise _Uninstantiable(abi.CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED, "a conditional handle has no node")
    return plan


class Executable:
    def __init__(self, graph: Graph, flags: int) -> None:
        self.flags = flags
        self.plan = _plan_of(graph)
        if flags & _DEVICE_LAUNCH:
            _check_for_device(self.plan)
        self.is_unique = graph.contains(*UNIQUE_TYPES)
        if self.is_unique and graph.executable in SESSION.objects:
            raise CudaError(Status.NOT_SUPPORTED, "a graph with memory or conditional nodes has one executable at most")
        self.id = next(GRAPH_IDS)
        self.steps = {step.node: step for step in self.plan.walk()}
        self._last_launch: Fence | None = None
        self._launching = threading.Lock()
        self._survey()
        self.handle = SESSION.add(self)

    def _survey(self) -> None:
        """Finds what each launch needs, so that a launch need not search the plan."""
        works = [step.work for step in self.steps.values()]
        self.allocated = {work.details for work in works if work.type is NodeType.ALLOCATE}
        self.freed = {work.details for work in works if work.type is NodeType.FREE}
        self._needs_environment = any(step.needs_environment for step in self.steps.values())
        plans = list(self.plan.plans())
        self._conditions = [condition for plan in plans for condition in plan.conditions]
        self._user_objects = [user_object for plan in plans for user_object in plan.user_objects]

    def step_for(self, node_handle: int) -> Step:
        node_of(node_handle)
        require(node_handle in self.steps)
        return self.steps[node_handle]

    def update(self, plan: Plan, graph: Graph) -> None:
        """`plan` is the executable's own, or one within it."""
        graph_updates.update(plan, _plan_of(graph), bool(self.flags & _USE_PRIORITIES))
        self._survey()

    def change(self, node_handle: int, work: Work) -> None:
        """Replaces one node's work, within the limits of cuGraphExecNodeSetParams."""
        step = self.step_for(node_handle)
        require(work.type is step.work.type and work.type not in (*MEMORY_TYPES, NodeType.CONDITIONAL))
        if work.type is NodeType.GRAPH:
            try:
                self.update(step.bodies[0], work.details)
            except graph_updates.Mismatch:
                raise CudaError(Status.INVALID_VALUE) from None
            return
        if isinstance(work, Transfer) and isinstance(step.work, Transfer):
            require(work.to.extent.size)
            if work.type is NodeType.MEMCPY:
                require(all(copy.to.extent.size == copy.to.extent.width for copy in (work, step.work)))
        require(graph_updates.judge(step.work, work, uses_priorities=False) == abi.CU_GRAPH_EXEC_UPDATE_SUCCESS)
        step.take(work)
        self._needs_environment |= step.needs_environment

    def launch(self, stream: Stream) -> None:
        """A launch follows the executable's earlier launches, in whichever streams they were."""
        with self._launching:
            context = stream.context
            if self.is_unique:
                self._check_memory()
            self.upload(context)
            if self._needs_environment:
                environment = Environment(context, self.handle if self.flags & _DEVICE_LAUNCH else 0)
                run: Piece = EnvironmentRun(self._issue(context, environment), environment, context)
            else:
                run = self._issue(context, None)
            if self._last_launch:
                stream.wait_for(self._last_launch)
            stream.enqueue(run)
            self._last_launch = stream.fence()

    def upload(self, context: Context) -> None:
        """There is nothing to send to the device. But the graph's memory counts from now, and kernels may launch it."""
        if self.allocated:
            graph_allocations.note_mapped(self.allocated)
        if self.flags & _DEVICE_LAUNCH:
            UPLOADED.setdefault(context.id, {})[self.handle] = DeviceGraph(self.handle, partial(self._issue, context))

    def _issue(self, context: Context, environment: Environment | None) -> GraphRun:
        run = self.plan.issue(context, environment)
        return self._with_prologue(run) if self._conditions or self._user_objects else run

    def _check_memory(self) -> None:
        if not self.flags & _AUTO_FREE and any(memory.is_in_use for memory in self.allocated):
            raise CudaError(Status.INVALID_VALUE, "memory that the graph allocated at its last launch is not yet freed")
        if not all(memory.is_in_use for memory in self.freed - self.allocated):
            raise CudaError(Status.INVALID_VALUE, "the graph frees memory that is not allocated")

    def _with_prologue(self, run: GraphRun) -> GraphRun:
        prologue = _Prologue(self._conditions, self._user_objects)
        tasks = [Task(HostCall(prologue, is_short=True), (), False, None), Task(run, (0,), False, None)]
        return GraphRun(tasks, run.context, is_concurrent=False)


class _Prologue:
    """Gives the conditions their default values. By referring to the user objects, it keeps them for the launch."""

    def __init__(self, conditions: list[Condition], user_objects: list[object]) -> None:
        self.conditions = conditions
        self.user_objects = user_objects

    def __call__(self) -> None:
        for condition in self.conditions:
            if condition.is_reset_by_launch:
                condition.word.value = condition.default


def executable_of(handle: int) -> Executable:
    return SESSION.get(handle, Executable, Status.INVALID_VALUE)


@export("cuGraphInstantiateWithFlags cudaGraphInstantiate cudaGraphInstantiateWithFlags", ">p p z")
def instantiate(handle: int, flags: int) -> int:
    require_flags(flags, _AUTO_FREE | _USE_PRIORITIES | _DEVICE_LAUNCH)
    require(not (flags & _DEVICE_LAUNCH and flags & _AUTO_FREE))
    graph = graph_of(handle)
    graph.executable = Executable(graph, flags).handle
    return graph.executable


@export("cuGraphInstantiate_v2", ">p p p p z")
def instantiate_with_log(graph: int, node_address: int, log: int, room: int) -> int:
    def report(node: int, text: str) -> None:
        if node_address:
            value_at(node_address).value = node
        if log and room:
            put_string(log, room, text)

    report(0, "")
    try:
        return instantiate(graph, 0)
    except _Uninstantiable as error:
        report(error.node, str(error))
        raise


@export("cuGraphInstantiateWithParams cudaGraphInstantiateWithParams", ">p p *", abi.cudaGraphInstantiateParams)
def instantiate_and_report(graph: int, parameters: Any) -> int:
    parameters.errNode_out = 0
    parameters.result_out = abi.CUDA_GRAPH_INSTANTIATE_ERROR
    if parameters.flags & _UPLOAD:
        stream_of(parameters.uploadStream).refuse_capture()
    try:
        handle = instantiate(graph, parameters.flags & ~_UPLOAD)
    except _Uninstantiable as error:
        parameters.errNode_out = error.node
        parameters.result_out = error.result
        raise
    if parameters.flags & _UPLOAD:
        upload(handle, parameters.uploadStream)
    parameters.result_out = abi.CUDA_GRAPH_INSTANTIATE_SUCCESS
    return handle


@export("cuGraphExecGetFlags cudaGraphExecGetFlags", "p >z")
def flags_of(handle: int) -> int:
    return executable_of(handle).flags


@export("cuGraphExecGetId cudaGraphExecGetId", "p >u")
def id_of(handle: int) -> int:
    return executable_of(handle).id


@export("cuGraphExecUpdate_v2 cudaGraphExecUpdate", "p p *", abi.cudaGraphExecUpdateResultInfo)
def update(handle: int, graph: int, report: Any) -> None:
    clear(report)
    report.result = abi.CU_GRAPH_EXEC_UPDATE_ERROR
    executable = executable_of(handle)
    try:
        executable.update(executable.plan, graph_of(graph))
    except graph_updates.Mismatch as mismatch:
        report.result = mismatch.result
        report.errorNode = mismatch.node
        report.errorFromNode = mismatch.dependency
        raise CudaError(Status.GRAPH_UPDATE_FAILURE) from None
    report.result = abi.CU_GRAPH_EXEC_UPDATE_SUCCESS


def _disableable_step(handle: int, node: int) -> Step:
    step = executable_of(handle).step_for(node)
    require(step.work.type in _DISABLEABLE_TYPES)
    return step


@export("cuGraphNodeSetEnabled cudaGraphNodeSetEnabled", "p p u")
def set_enabled(handle: int, node: int, is_enabled: int) -> None:
    _disableable_step(handle, node).is_enabled = bool(is_enabled)


@export("cuGraphNodeGetEnabled cudaGraphNodeGetEnabled", "p p >u")
def is_enabled(handle: int, node: int) -> bool:
    return _disableable_step(handle, node).is_enabled


@export("cuGraphLaunch cudaGraphLaunch", "p p")
def launch(handle: int, stream_handle: int) -> None:
    """A stream that is being captured takes a copy of the graph as a child."""
    executable = executable_of(handle)
    stream = stream_of(stream_handle)
    if stream.capture and not executable.is_unique:
        require(not stream.capture.is_invalidated, Status.CAPTURE_INVALIDATED)
        stream.submit(child_work(executable.plan.as_graph()))
        return
    stream.refuse_capture()
    executable.launch(stream)


@export("cuGraphUpload cudaGraphUpload", "p p")
def upload(handle: int, stream: int) -> None:
    executable = executable_of(handle)
    stream_of(stream).refuse_capture()
    executable.upload(stream_of(stream).context)


@export("cuGraphExecDestroy cudaGraphExecDestroy", "p", always=True)
def destroy(handle: int) -> None:
    """Launches that are under way go on to their end."""
    SESSION.remove(handle, Executable, Status.INVALID_VALUE)
    for graphs in list(UPLOADED.values()):
        graphs.pop(handle, None)
