"""Handles, and the descriptors of vectors and matrices. A descriptor is the arguments that it was created with."""

from __future__ import annotations

from typing import Any

from pumice.cuda.libraries.calls import Call, Parameter
from pumice.cuda.libraries.data_types import INT32, POINTER, real_type
from pumice.cuda.libraries.headers import cusparse as header
from pumice.cuda.libraries.headers.cusparse import (
    cusparseFormat,
    cusparseMatrixType,
    cusparseOrder,
    cusparseSpMatAttribute,
    cusparseStatus,
)
from pumice.cuda.libraries.table import (
    Library,
    LibraryError,
    Statuses,
    get_setting,
    get_stream,
    set_setting,
    set_stream,
)
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported


class _SparseLibrary(Library):
    def parameters(self, function: str) -> dict[str, Parameter]:
        """Only the real part of a complex tolerance counts. As the last argument, it is where a real one would be."""
        parameters = super().parameters(function)
        tolerance = parameters.get("tol")
        if tolerance and tolerance.dtype is not None and not tolerance.stars:
            parameters["tol"] = tolerance._replace(dtype=real_type(tolerance.dtype))
        return parameters


LIBRARY = _SparseLibrary(
    "cusparse",
    header,
    Statuses(
        invalid_value=cusparseStatus.CUSPARSE_STATUS_INVALID_VALUE,
        invalid_handle=cusparseStatus.CUSPARSE_STATUS_NOT_INITIALIZED,
        not_supported=cusparseStatus.CUSPARSE_STATUS_NOT_SUPPORTED,
        out_of_memory=cusparseStatus.CUSPARSE_STATUS_ALLOC_FAILED,
        execution_failed=cusparseStatus.CUSPARSE_STATUS_EXECUTION_FAILED,
    ),
    {"streamId": "stream"},
)
LIBRARY.serves("Create")(LIBRARY.create)
LIBRARY.serves("Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: call.put("version", LIBRARY.version(1000)))
LIBRARY.serves("GetErrorName", needs_device=False)(LIBRARY.status_name)
LIBRARY.serves("GetErrorString", needs_device=False)(LIBRARY.status_text)
LIBRARY.serves("SetStream")(set_stream)
LIBRARY.serves("GetStream")(get_stream)
LIBRARY.serves("Set(?P<setting>PointerMode)")(set_setting)
LIBRARY.serves("Get(?P<setting>PointerMode)")(get_setting)

# The arguments that follow the descriptor when one is created or read. `formats` explains `major` and `minor`.
_COMPRESSED = "rows columns nnz major minor values major_type minor_type base value_type"
_FIELDS = {
    "Csr": _COMPRESSED,
    "Csc": _COMPRESSED,
    "Coo": "rows columns nnz major minor values major_type base value_type",
    "Bsr": "block_rows block_columns blocks block_height block_width major minor values major_type minor_type base "
    "value_type order",
    "BlockedEll": "rows columns block_height width minor values minor_type base value_type",
    "SlicedEll": "rows columns nnz size slice_height major minor values major_type minor_type base value_type",
    "SpVec": "size nnz major values major_type base value_type",
    "DnVec": "size values value_type",
    "DnMat": "rows columns ld values value_type order",
}
_KIND = f"(?P<kind>{'|'.join(_FIELDS)})"
_ANY_KIND = f"(?P<kind>SpMat|{'|'.join(_FIELDS)})"
_SPARSE_MATRICES = {
    "Csr": cusparseFormat.CUSPARSE_FORMAT_CSR,
    "Csc": cusparseFormat.CUSPARSE_FORMAT_CSC,
    "Coo": cusparseFormat.CUSPARSE_FORMAT_COO,
    "Bsr": cusparseFormat.CUSPARSE_FORMAT_BSR,
    "BlockedEll": cusparseFormat.CUSPARSE_FORMAT_BLOCKED_ELL,
    "SlicedEll": cusparseFormat.CUSPARSE_FORMAT_SLICED_ELLPACK,
}
# These hold what one routine's stages tell each other.
_OPERATIONS = "SpGEMM|SpGEAM|SpSM|SpSV"
_INFOS = "(?:Csric02|Csrilu02|Bsric02|Bsrilu02|Bsrsv2|Bsrsm2|Csru2csr)Info"
_ATTRIBUTES = {
    cusparseSpMatAttribute.CUSPARSE_SPMAT_FILL_MODE: "FillMode",
    cusparseSpMatAttribute.CUSPARSE_SPMAT_DIAG_TYPE: "DiagType",
}
_PARTS = {"Values": "values", "IndexBase": "base", "Size": "rows columns nnz", "Pointers": "major minor values"}


class Descriptor(dict[str, Any]):
    """A field that has not been set is zero. `kind` is the word for the descriptor in the names of its functions."""

    def __missing__(self, name: str) -> int:
        return 0


def descriptor(call: Call, name: str, kind: str) -> Descriptor:
    found = call.thing(name, Descriptor)
    require(found["kind"] == kind or (kind == "SpMat" and found["kind"] in _SPARSE_MATRICES))
    return found


def info_of(call: Call) -> Descriptor:
    """The name of a routine such as cusparseScsrilu02 says which kind of `info` it takes."""
    return descriptor(call, "info", f"{call.parts['routine'].capitalize()}Info")


def _subject(call: Call) -> tuple[Descriptor, list[str]]:
    """Return the descriptor that is the first argument, and the names of the other parameters."""
    first, *others = call.parameters
    return descriptor(call, first, call.parts["kind"]), others


def with_blocks(matrix: Descriptor) -> Descriptor:
    """Give a BSR matrix its sizes in elements."""
    height = matrix["block_height"]
    width = matrix["block_width"]
    require(min(height, width) > 0)
    matrix["rows"] = matrix["block_rows"] * height
    matrix["columns"] = matrix["block_columns"] * width
    matrix["nnz"] = matrix["blocks"] * height * width
    return matrix


@LIBRARY.serves(f"Create(Const)?{_KIND}")
def create(call: Call) -> None:
    result, *names = call.parameters
    fields = _FIELDS[call.parts["kind"]].split()
    made = Descriptor(zip(fields, [call[name] for name in names], strict=True), kind=call.parts["kind"], batch_count=1)
    made.setdefault("minor_type", made["major_type"])
    made.setdefault("major_type", made["minor_type"])
    if made["kind"] == "Bsr":
        with_blocks(made)
    elif made["kind"] == "BlockedEll":
        require(made["block_height"] > 0 and 0 <= made["width"] <= made["columns"])
        require(not any(made[field] % made["block_height"] for field in ("rows", "columns", "width")))
        made["nnz"] = made["rows"] * made["width"]
    elif made["kind"] == "SlicedEll":
        require(made["slice_height"] > 0)
    require(call[result] and min(made[field] for field in ("rows", "columns", "nnz", "size")) >= 0)
    if "ld" in made:
        require(made["ld"] >= made["rows" if made["order"] == cusparseOrder.CUSPARSE_ORDER_COL else "columns"])
    call.put(result, SESSION.add(made))


@LIBRARY.serves(f"Create(?P<kind>MatDescr|{_INFOS})|(?P<operation>{_OPERATIONS})_createDescr")
def create_empty(call: Call) -> None:
    (result,) = call.parameters
    call.put(result, SESSION.add(Descriptor(kind=call.parts["kind"] or call.parts["operation"])))


@LIBRARY.serves(f"Destroy(SpMat|SpVec|DnVec|DnMat|MatDescr|{_INFOS})|({_OPERATIONS})_destroyDescr", needs_device=False)
def destroy(call: Call) -> None:
    (name,) = call.parameters
    if call[name]:
        SESSION.remove(call[name], Descriptor, Status.INVALID_VALUE)


@LIBRARY.serves(f"(Const)?{_ANY_KIND}Get(?P<part>|Values|IndexBase|Size)")
def get_fields(call: Call) -> None:
    subject, names = _subject(call)
    fields = _PARTS.get(call.parts["part"]) or _FIELDS[subject["kind"]]
    for name, field in zip(names, fields.split(), strict=True):
        call.put(name, subject[field], POINTER if call.parameters[name].stars == 2 else None)


@LIBRARY.serves(f"{_ANY_KIND}Set(?P<part>Values|Pointers)")
def set_fields(call: Call) -> None:
    subject, names = _subject(call)
    subject.update(zip(_PARTS[call.parts["part"]].split(), [call[name] for name in names], strict=True))


@LIBRARY.serves("(?P<kind>SpMat)GetFormat")
def get_format(call: Call) -> None:
    subject, _ = _subject(call)
    call.put("format", _SPARSE_MATRICES[subject["kind"]])


@LIBRARY.serves("(?P<kind>SpMat)(?P<way>Get|Set)Attribute")
def attribute(call: Call) -> None:
    subject, _ = _subject(call)
    if call.attribute not in _ATTRIBUTES:
        raise unsupported(cusparseSpMatAttribute(call.attribute).name)
    require(call.dataSize == INT32.itemsize)
    data = call.on_host("data", 1, INT32)
    if call.parts["way"] == "Get":
        data[0] = subject[_ATTRIBUTES[call.attribute]]
    else:
        require(data[0] in (0, 1))
        subject[_ATTRIBUTES[call.attribute]] = int(data[0])


@LIBRARY.serves("(?P<kind>DnMat|Coo|Csr|Bsr)SetStridedBatch")
def set_batch(call: Call) -> None:
    """A function's last stride serves for all the arrays that remain."""
    subject, names = _subject(call)
    count, *strides = (call[name] for name in names)
    require(count > 0)
    subject["batch_count"] = count
    for index, array in enumerate(("major", "minor", "values")):
        subject[f"{array}_stride"] = strides[min(index, len(strides) - 1)]


@LIBRARY.serves("(?P<kind>DnMat|SpMat)GetStridedBatch")
def get_batch(call: Call) -> None:
    subject, names = _subject(call)
    for name, field in zip(names, ("batch_count", "values_stride"), strict=False):
        call.put(name, subject[field])


@LIBRARY.serves("SetMat(?P<field>Type|FillMode|DiagType|IndexBase)")
def set_matrix_field(call: Call) -> None:
    _, name = call.parameters
    descriptor(call, "descrA", "MatDescr")[call.parts["field"]] = call[name]


@LIBRARY.serves("GetMat(?P<field>Type|FillMode|DiagType|IndexBase)")
def get_matrix_field(call: Call) -> int:
    return int(descriptor(call, "descrA", "MatDescr")[call.parts["field"]])


def index_base(call: Call, name: str) -> int:
    """Return that of a matrix of the older interface."""
    matrix = descriptor(call, name, "MatDescr")
    if matrix["Type"] != cusparseMatrixType.CUSPARSE_MATRIX_TYPE_GENERAL:
        raise LibraryError(cusparseStatus.CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED)
    return int(matrix["IndexBase"])
