"""Runs a plan on one GPU."""

from __future__ import annotations

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cufft.callbacks import Pass
from pumice.cuda.libraries.cufft.plans import LIBRARY, Plan, is_inverse
from pumice.cuda.libraries.cufft.transforms import transform
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.operands import READ, WRITE, Job, Operand
from pumice.cuda.status import Status, require
from pumice.cuda.work import NodeType, Work, stream_of
from pumice.runtime.work import Footprint, Piece


class _WithCallbacks(Piece):
    """A side that has a callback is a `Pass`, and the other is an operand."""

    def __init__(self, name: str, source: Pass | Operand, to: Pass | Operand, is_inverse: bool) -> None:
        self.job = Job(name, self._transform, [source, to, is_inverse])

    @staticmethod
    def _transform(source: Pass | Array, to: Pass | Array, is_inverse: bool) -> None:
        result = to.empty() if isinstance(to, Pass) else to
        transform(source.load() if isinstance(source, Pass) else source, result, is_inverse)
        if isinstance(to, Pass):
            to.store(result)

    def run(self) -> None:
        self.job.run()

    def footprint(self) -> Footprint:
        return self.job.footprint()


@LIBRARY.serves("Exec(?P<kind>[CRDZ]2[CRDZ])|XtExec")
def execute(call: Call) -> None:
    plan = call.thing("handle", Plan)
    require(not plan.gpus, Status.INVALID_HANDLE)
    source, to = plan.made()
    inverse = is_inverse(call, source, to)
    if not (plan.load or plan.store):
        call.submit(transform, source.operand(call, "idata", READ), to.operand(call, "odata", WRITE), inverse)
        return
    is_in_place = call.idata == call.odata
    first = plan.load.over(source, call.idata, is_in_place) if plan.load else source.operand(call, "idata", READ)
    last = plan.store.over(to, call.odata, is_in_place) if plan.store else to.operand(call, "odata", WRITE)
    stream_of(plan.stream).submit(Work(NodeType.KERNEL, _WithCallbacks(call.function, first, last, inverse)))
