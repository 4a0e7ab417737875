"""The tensor-core instructions. `library.matrices` describes the layout, which `wmma`'s fragments share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from pumice.frontends.ptx.forms import Site, form, refuse
from pumice.frontends.ptx.function import Address
from pumice.frontends.ptx.instructions.integer import clamp
from pumice.frontends.ptx.syntax import Operand
from pumice.frontends.ptx.types import B32, TYPES, PtxType
from pumice.ir import ops
from pumice.ir.attributes import EXACT, SUMS_PER_TILE, TILE_ROWS, WARP_SIZE, WORDS_PER_ROW, Access, Factor
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import F16, F32, I16, I32, I64, Space, integer
from pumice.library import matrices
from pumice.library.floats import convert
from pumice.library.matrices import QUAD, Operands
from pumice.library.warps import shuffle

_INPUTS = "f16 bf16 tf32 f64 s8 u8 s4 u4 b1"
_SUMS = "f16 f32 f64 s32"
_MMA_SHAPES = "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256"
_WMMA = {
    "shape": "m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4 m8n8k32 m8n8k128",
    "space": "global shared shared::cta",
    **dict.fromkeys(["layout", "blayout"], "row col"),
}
_PRODUCT = {"dtype": _SUMS, "ctype": _SUMS, "atype": _INPUTS, "btype": _INPUTS, "op": "xor and"}
_F16_FRAGMENT = 8  # wmma's f16 operands always have this many registers; the tiles repeat to fill them


class _Shape(NamedTuple):
    """A is m by k, B is k by n, and the sums are m by n."""

    m: int
    n: int
    k: int


def _shape(i: Site) -> _Shape:
    return _Shape(*map(int, re.findall(r"\d+", i["shape"])))


def _register(type: PtxType) -> PtxType:
    return type if type.name in ("f32", "f64") else B32


def _chunks(i: Site, type: PtxType) -> int:
    """Returns how many registers a lane has of each tile. Four lanes share a tile's row of k elements."""
    return _shape(i).k * type.bits // (4 * _register(type).bits)


def _read(i: Site, operand: Operand, type: PtxType, count: int | None) -> list[Term]:
    return [i.state.read(part, _register(type)) for part in i.state.elements(operand, count)]


def _write(i: Site, operand: Operand, type: PtxType, registers: Sequence[Term]) -> None:
    for part, register in zip(i.state.elements(operand, len(registers)), registers, strict=True):
        i.state.write(part, register, _register(type))


def _synchronize(i: Site) -> None:
    constant(i.builder, I32, -1).apply(ops.WARP_SYNC)


def _factor(i: Site, type: PtxType) -> Factor:
    if type.name != "b1":
        return Factor(type.name)
    if not i["op"]:
        i.fail("needs .xor or .and")
    return Factor.XOR_BITS if i["op"] == "xor" else Factor.AND_BITS


def _multiply_add(i: Site, operands: Operands, atype: PtxType, btype: PtxType) -> list[Term]:
    _synchronize(i)
    factors = _factor(i, atype), _factor(i, btype)
    if not (i["satfinite"] and i["dtype"] == "s32"):
        return matrices.multiply_add(operands, *factors, rounding=i.mode.rounding)
    # The products alone cannot overflow, so only their addition to the sums saturates.
    zeros = [total.like(0) for total in operands.sums]
    products = matrices.multiply_add(operands._replace(sums=zeros), *factors)
    pairs = zip(operands.sums, products, strict=True)
    wide = [total.resize(I64, signed=True) + addend.resize(I64, signed=True) for total, addend in pairs]
    return [clamp(total, 32, signed=True).resize(I32) for total in wide]


def _read_sums(i: Site, operand: Operand, count: int) -> list[Term]:
    type = i.type_of("ctype")
    if type.name != "f16":
        return _read(i, operand, type, count)
    return [x for register in _read(i, operand, type, count // 2) for x in matrices.as_floats(register, Factor.F16)]


def _write_sums(i: Site, operand: Operand, sums: Sequence[Term]) -> None:
    type = i.type_of("dtype")
    if type.name == "f16":
        sums = [join([convert(x, F16, EXACT) for x in sums[at : at + 2]]) for at in range(0, len(sums), 2)]
    _write(i, operand, type, sums)


def _check_types(i: Site, a: PtxType, b: PtxType) -> None:
    sums = {"f16": ("f16", "f32"), "bf16": ("f32",), "tf32": ("f32",), "f64": ("f64",)}.get(a.name, ("s32",))
    if (
        (a.bits, a.format) != (b.bits, b.format)
        or i["ctype"] not in sums
        or i["dtype"] not in sums
        or not _chunks(i, a)
    ):
        i.fail("mixes types or a shape that do not go together")


@form(
    "mma.sync.aligned.shape.layout.blayout{.rnd}{.satfinite}{.op}{.popc}.dtype.atype.btype.ctype"
    " d:raw, a:raw, b:raw, c:raw",
    **_WMMA | _PRODUCT | {"shape": _MMA_SHAPES},
)
def mma(i: Site, d: Operand, a: Operand, b: Operand, c: Operand) -> None:
    atype = i.type_of("atype")
    btype = i.type_of("btype")
    tiles = _shape(i).m // 8
    if (i["shape"], atype.name, btype.name) == ("m8n8k4", "f16", "f16"):
        _write_sums(i, d, _four_products(i, a, b, _read_sums(i, c, 8)))
        return
    _check_types(i, atype, btype)
    if (i["layout"], i["blayout"]) != ("row", "col"):
        i.fail("must be .row.col")
    rows = _read(i, a, atype, tiles * _chunks(i, atype))
    columns = _read(i, b, btype, _chunks(i, btype))
    a_tiles = [rows[tile::tiles] for tile in range(tiles)]
    operands = Operands(_read_sums(i, c, SUMS_PER_TILE * tiles), a_tiles, [columns])
    _write_sums(i, d, _multiply_add(i, operands, atype, btype))


def _four_products(i: Site, a: Operand, b: Operand, sums: list[Term]) -> list[Term]:
    """Volta's m8n8k4: lanes 4q to 4q + 3, with the four that are 16 higher, make product q."""
    if (i["dtype"], i["ctype"]) == ("f16", "f32"):
        i.fail("cannot narrow its sums")
    lane = query(i.builder, ops.LANE_ID)
    upper = lane >> 4 << 2  # lanes 16 to 31 hold rows 4 to 7

    def fetch(operand: Operand, along_k: bool) -> Callable[[Term, int], Term]:
        held = join(_read(i, operand, TYPES["f16"], 2))

        def element(index: Term, k: int) -> Term:
            holder = index & 3 if along_k else index.like(k)
            place = index.like(k) if along_k else index & 3
            four = shuffle(held, (lane & 12) | ((index & 4) << 2) | holder, lane.like(-1))
            return convert((four >> (place * 16)).resize(I16).bitcast(F16), F32)

        return element

    from_a = fetch(a, i["layout"] == "row")
    from_b = fetch(b, i["blayout"] == "col")
    addends = sums.copy()
    for index in range(8):
        row = (lane & 3) + upper
        column = lane.like(index)
        if i["dtype"] == "f32":
            row = (lane & 1) + (index & 2) + upper
            column = (lane & 2) + (index & 5)
        if i["dtype"] != i["ctype"]:  # C has a row in each lane
            pair = [shuffle(addends[(index & 5) | two], (lane & 28) | (row & 3), lane.like(-1)) for two in (0, 2)]
            sums[index] = lane.bit(1).select(pair[1], pair[0])
        for k in range(4):
            sums[index] = from_a(row, k).fma(from_b(column, k), sums[index])
    return sums


refuse(
    "sparse matrix products",
    "mma.sparse.sync.aligned.shape.row.col{.satfinite}.dtype.atype.btype.ctype",
    sparse="sp sp::ordered_metadata",
    shape=_MMA_SHAPES,
    **_PRODUCT,
)


_WMMA_PRODUCT = "wmma.mma{.op}{.popc}.sync{.aligned}.layout.blayout.shape{.rnd}{.satfinite}"


@form(f"{_WMMA_PRODUCT}.dtype.ctype d:raw, a:raw, b:raw, c:raw", **_WMMA | _PRODUCT)
@form(f"{_WMMA_PRODUCT}.dtype.atype.btype.ctype d:raw, a:raw, b:raw, c:raw", **_WMMA | _PRODUCT)
def wmma(i: Site, d: Operand, a: Operand, b: Operand, c: Operand) -> None:
    (m, n, _) = _shape(i)
    atype = TYPES[i["atype"] or "f16"]
    btype = TYPES[i["btype"] or "f16"]
    _check_types(i, atype, btype)

    def tiles(operand: Operand, type: PtxType, rows: int) -> list[list[Term]]:
        chunks = _chunks(i, type)
        registers = _read(i, operand, type, _F16_FRAGMENT if type.name == "f16" else rows // 8 * chunks)
        return [registers[tile * chunks : (tile + 1) * chunks] for tile in range(rows // 8)]

    operands = Operands(_read_sums(i, c, m * n // WARP_SIZE), tiles(a, atype, m), tiles(b, btype, n))
    _write_sums(i, d, _multiply_add(i, operands, atype, btype))


def _operand_cells(i: Site, group: Term, holder: Term) -> tuple[list[tuple[Term, Term]], PtxType]:
    """Returns the row and column of each piece that this lane holds of A or B, and the pieces' type."""
    is_a = i["matrix"] == "a"
    per_chunk = _register(i.type).bits // i.type.bits
    is_k_contiguous = (i["layout"] == "row") == is_a  # a whole register is then one piece
    if not is_k_contiguous and i.type.bits < 8:
        i.fail("must have its k dimension contiguous")
    steps = [0] if is_k_contiguous else range(per_chunk)
    tiles = (_shape(i).m if is_a else _shape(i).n) // 8
    cells = []
    for tile, chunk, step in product(range(tiles), range(_chunks(i, i.type)), steps):
        across_k = group + 8 * tile
        along_k = (holder + 4 * chunk) * per_chunk + step
        cells.append((across_k, along_k) if is_a else (along_k, across_k))
    return cells, _register(i.type) if is_k_contiguous else i.type


def _element_address(i: Site, address: Address, stride: Term | None, major: Term, minor: Term) -> Term:
    """`major` counts the lines that are `stride` elements apart, and `minor` counts along such a line."""
    if stride is None:
        m, n, k = _shape(i)
        height, width = {"a": (m, k), "b": (k, n)}.get(i["matrix"], (m, n))
        stride = major.like(width if i["layout"] == "row" else height)
    wide = address.at.type
    index = major.resize(wide) * stride.resize(wide) + minor.resize(wide)
    return address.at + (index * i.type.size if i.type.bits >= 8 else index // (8 // i.type.bits))


def _places(i: Site, address: Address, stride: Term | None) -> Iterator[tuple[Term, PtxType]]:
    """Yields the address and type of each piece of this lane's fragment, in the order of its registers."""
    m, n, _ = _shape(i)
    type = i.type
    lane = query(i.builder, ops.LANE_ID)
    group = lane // QUAD
    holder = lane % QUAD
    by_rows = i["layout"] == "row"
    if i["matrix"] in ("a", "b"):
        cells, piece = _operand_cells(i, group, holder)
    else:
        tiles = product(range(0, m, 8), range(0, n, 8), range(2))
        cells = [(group + top, holder * 2 + left + column) for top, left, column in tiles]
        piece = type
    for row, column in cells:
        major, minor = (row, column) if by_rows else (column, row)
        yield _element_address(i, address, stride, major, minor), piece


def _load_pieces(i: Site, address: Address, stride: Term | None) -> list[Term]:
    """Returns the registers of a fragment, of which each lane loads its own pieces."""
    pieces = [at.load(integer(piece.bits), Access(address.space)) for at, piece in _places(i, address, stride)]
    if not pieces:
        i.fail("has no such shape for this type")
    pieces_per_register = max(1, I32.bits // pieces[0].width)
    return [join(pieces[at : at + pieces_per_register]) for at in range(0, len(pieces), pieces_per_register)]


def _load_16_bit_tiles(i: Site, address: Address, stride: Term | None) -> list[Term]:
    """Returns the registers of A or B, which the warp loads by whole rows of 8 by 8 tiles, as `ldmatrix` does."""
    shape = _shape(i)
    is_a = i["matrix"] == "a"
    chunks = _chunks(i, i.type)
    if not chunks:
        i.fail("has no such shape for this type")
    tiles = (shape.m if is_a else shape.n) // TILE_ROWS, chunks
    is_k_contiguous = (i["layout"] == "row") == is_a
    locate = partial(_element_address, i, address, stride)
    return matrices.load_tiles(query(i.builder, ops.LANE_ID), locate, address.space, tiles, is_k_contiguous)


_MOVE = "sync{.aligned}.layout.shape{.space}.type"


@form(f"wmma.load.matrix.{_MOVE} d:raw, [a]", matrix="a b c", type=f"{_INPUTS} {_SUMS}", **_WMMA)
@form(f"wmma.load.matrix.{_MOVE} d:raw, [a], stride:u32", matrix="a b c", type=f"{_INPUTS} {_SUMS}", **_WMMA)
def wmma_load(i: Site, destination: Operand, address: Address, stride: Term | None = None) -> None:
    _synchronize(i)
    has_16_bit_tiles = i["matrix"] != "c" and i.type.bits == I16.bits
    registers = _load_16_bit_tiles(i, address, stride) if has_16_bit_tiles else _load_pieces(i, address, stride)
    if i.type.name == "f16" and i["matrix"] != "c":
        registers *= _F16_FRAGMENT // len(registers)
    _write(i, destination, i.type, registers)


@form(f"wmma.store.matrix.{_MOVE} [a], b:raw", matrix="d", type=_SUMS, **_WMMA)
@form(f"wmma.store.matrix.{_MOVE} [a], b:raw, stride:u32", matrix="d", type=_SUMS, **_WMMA)
def wmma_store(i: Site, address: Address, source: Operand, stride: Term | None = None) -> None:
    places = list(_places(i, address, stride))
    count = 2 if i.type.name == "f16" else 1
    pieces = [piece for register in _read(i, source, i.type, len(places) // count) for piece in register.split(count)]
    for (at, _), piece in zip(places, pieces, strict=True):
        at.store(piece, Access(address.space))
    _synchronize(i)


@form("ldmatrix.sync.aligned.m8n8.count{.trans}{.shared}.type {d}:b32, [a]", count="x1 x2 x4", type="b16")
def ldmatrix(i: Site, address: Address) -> list[Term]:
    _synchronize(i)
    count = int(i["count"][1])
    row = address.at.resize(I32)
    if count < WORDS_PER_ROW:
        # The addresses in the other lanes mean nothing, so those lanes repeat the first ones' rows.
        lane = query(i.builder, ops.LANE_ID)
        row = shuffle(row, lane % (count * TILE_ROWS), lane.like(-1))
    tiles = matrices.load_rows(row, Space.SHARED)[:count]
    return [word.apply(ops.TRANSPOSE_TILE) for word in tiles] if i["trans"] else tiles


@form("movmatrix.sync.aligned.m8n8.trans.type d:b32, a:b32", type="b16")
def movmatrix(i: Site, word: Term) -> Term:
    _synchronize(i)
    return word.apply(ops.TRANSPOSE_TILE)
