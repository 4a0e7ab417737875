"""How the addresses of a warp's access lie: in even steps, in a known pattern, in clusters, or scattered."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.abi import NEAR
from pumice.ir.attributes import WARP_SIZE, Clustered
from pumice.ir.matching import accessed_type, per_lane_instrs
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.types import I32, I64, Space, Vector
from pumice.passes.analysis.lane_samples import LaneSamples
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.possible_bits import PossibleBits
from pumice.passes.analysis.thread_tables import Pattern, ThreadTables
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.cpu.accesses.affine import Affine
from pumice.passes.cpu.accesses.clusters import find_clusters, pieces_of
from pumice.passes.cpu.accesses.dynamic_strides import DynamicStrides
from pumice.passes.cpu.accesses.segments import cover

# With a step of more elements than this, a row's vector holds too much that is not wanted.
_WIDEST_STEP = 4
# With fewer lanes than this to a segment or a piece, on average, a plan is no better than a gather.
_LEAST_LANES_PER_SEGMENT = 2
# Records have no gather. They beat a loop over the lanes if at least this many lanes share each leader's address.
_LEAST_RECORDS_PER_CLUSTER = 2


class Clusters(NamedTuple):
    shape: Clustered
    # Clusters that are not certain must be tested at run time.
    is_certain: bool


class Lookup(NamedTuple):
    """An address as the start of a table, which the warp shares, plus a small offset."""

    start: Linear
    offset: Linear


class AccessShapes:
    def __init__(self, region: Region, target: Target) -> None:
        self.region = region
        self.target = target
        self.forms = LinearForms(region)
        self.uniformity = Uniformity(region, target.rows)
        self.affine = Affine(region, self.forms, self.uniformity, target.columns)
        self.tables = ThreadTables(region, target)
        self.run_per_lane = per_lane_instrs(region)
        constructs = (instr for instr in region.walk() if instr.regions)
        guards = (instr for instr in constructs if self.uniformity.control(instr) > Level.WARP)
        # These are the instructions that some lanes of a warp may skip.
        self.masked = {inner for guard in guards for inner in guard.walk()}

    @cached_property
    def samples(self) -> LaneSamples:
        return LaneSamples(self.region, self.uniformity, self.target)

    @cached_property
    def possible_bits(self) -> PossibleBits:
        return PossibleBits(self.region, self.target)

    @cached_property
    def dynamic_strides(self) -> DynamicStrides:
        return DynamicStrides(self.region, self.uniformity)

    def is_vectorizable(self, instr: Instr) -> bool:
        """Returns whether an instruction is a load or a store that the lanes may perform together."""
        if instr.op not in (ops.LOAD, ops.STORE) or instr in self.run_per_lane:
            return False
        # The arguments have no margins, and other cores may watch each volatile access to global memory.
        space = instr.attr.space
        return space is not Space.PARAM and not (instr.attr.volatile and space is Space.GLOBAL)

    def stride(self, access: Instr, address: Value) -> int | None:
        """Returns the likely bytes between neighbouring lanes, if one vector for each row would serve."""
        stride = self.affine.stride(address)
        size = accessed_type(access).size
        if _is_record(access):
            return stride if stride == size else None
        if stride is None or stride % size != 0 or abs(stride) > _WIDEST_STEP * size:
            return None
        return stride

    def pattern(self, access: Instr, address: Value) -> Pattern | None:
        """Returns the pattern of the addresses, if it is known and a few vectors would serve."""
        if _is_record(access):
            return None
        pattern = self.tables.pattern(self.forms[address], self.uniformity, address.type.bits)
        if pattern and all(self.fits_segments(access, offsets) for offsets in pattern.variants):
            return pattern
        return None

    def fits_segments(self, access: Instr, offsets: tuple[int, ...]) -> bool:
        size = accessed_type(access).size
        if size > I64.size or any(offset % size != 0 for offset in offsets):
            return False
        # One test of the bounds must cover the whole pattern.
        if max(offsets) - min(offsets) > NEAR:
            return False
        # Each element of a store takes its data and its mask from a single lane.
        if access.op is ops.STORE and len(set(offsets)) < len(offsets):
            return False
        return len(cover(offsets, size).starts) <= self.target.lanes // _LEAST_LANES_PER_SEGMENT

    def clusters(self, access: Instr, address: Value) -> Clusters | None:
        """Returns the certain or likely clusters of the addresses, if it pays to access them in pieces."""
        known = self.tables.by_warp(self.forms[address], self.uniformity, address.type.bits)
        shape = find_clusters(access.attr.space, known or self.samples.by_trial(address))
        lanes = self.target.lanes
        pieces = pieces_of(shape, accessed_type(access).size)
        # Of the lanes that store to one place, the last one wins. Under a mask, it is not known which that is.
        if access.op is ops.STORE and len(set(pieces.places)) < lanes and access in self.masked:
            return None
        if _is_record(access):
            pays = len(set(shape.leaders)) <= lanes // _LEAST_RECORDS_PER_CLUSTER
        else:
            pays = len(pieces.starts) <= lanes // _LEAST_LANES_PER_SEGMENT
        return Clusters(shape, is_certain=known is not None) if pays else None

    def lookup(self, access: Instr, address: Value) -> Lookup | None:
        """Returns the table that a load reads, if one permute can pick every lane's element from it."""
        target = self.target
        can_permute = target.processor.has_avx512 and target.lanes == target.columns == WARP_SIZE
        if not can_permute or access.op is not ops.LOAD or _is_record(access) or access.type.size > I32.size:
            return None
        form = self.forms[address]
        varying = [term for term in form.terms if self.uniformity[term] > Level.WARP]
        if len(varying) != 1:
            return None
        (term,) = varying
        factor = form.terms[term]
        # Every offset is at most this, and has at least its trailing zeros.
        largest = self.possible_bits[term] * factor
        if not 0 < largest < WARP_SIZE * access.type.size or largest % access.type.size:
            return None
        return Lookup(start=form.plus(Linear.of(term), -factor, address.type.bits), offset=Linear(0, {term: factor}))

    def is_uneven(self, access: Instr) -> bool:
        """Returns whether the lanes may perform an access together, but neither as rows nor by a pattern."""
        if not self.is_vectorizable(access):
            return False
        address = access.args[0]
        return self.stride(access, address) is None and not self.pattern(access, address)

    def uneven_shape(self, access: Instr) -> Lookup | Clusters | None:
        return self.lookup(access, access.args[0]) or self.clusters(access, access.args[0])

    def is_scattered(self, access: Instr) -> bool:
        """Returns whether vectors would have to gather or scatter for an access."""
        return self.is_uneven(access) and not self.uneven_shape(access)


def _is_record(access: Instr) -> bool:
    return isinstance(accessed_type(access), Vector)
