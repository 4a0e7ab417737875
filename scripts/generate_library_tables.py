"""Writes src/pumice/cuda/libraries/headers/ from the public headers of NVIDIA's libraries.

Each library gets a module with its versions, its enumerations, a prototype for each function that its headers declare,
and the other names in its table of dynamic symbols, which programs and other libraries need in order to link. The
enumerations that several libraries use go to the module `common`.

Usage: generate_library_tables.py RUNTIME_INCLUDE CUDA_13 CUDA_12, where RUNTIME_INCLUDE holds cuda_runtime_api.h, and
the others hold the folders include/ and lib/ of the libraries' wheels. CUDA 12 only adds its versions and its symbols.
It needs gcc and nm.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from generate_cuda_abi import word_list

OUTPUT = Path(__file__).parent.parent / "src/pumice/cuda/libraries/headers"


class Source(NamedTuple):
    headers: str
    version_macro: str  # the start of the names of the macros that end in MAJOR, MINOR and PATCH


class Table(NamedTuple):
    releases: dict[str, tuple[int, ...]]  # the version of each file
    enumerations: dict[str, dict[str, int]]
    prototypes: str
    other_symbols: list[str]


SOURCES = {
    "cublas": Source("cublas_v2.h cublasXt.h", "CUBLAS_VER_"),
    "cublasLt": Source("cublasLt.h", "CUBLAS_VER_"),
    "cufft": Source("cufft.h cufftXt.h", "CUFFT_VER_"),
    "curand": Source("curand.h", "CURAND_VER_"),
    "cusolver": Source("cusolverDn.h cusolverSp.h", "CUSOLVER_VER_"),
    "cusparse": Source("cusparse.h", "CUSPARSE_VER_"),
}
# The names are NumPy's. Any other type that is no enumeration is a handle, a size or a structure.
NUMBERS = {
    "int": "int32", "int32_t": "int32", "cusolver_int_t": "int32", "cufftHandle": "int32",
    "unsigned": "uint32", "unsigned int": "uint32", "uint32_t": "uint32",
    "int64_t": "int64", "long long": "int64", "long long int": "int64",
    "float": "float32", "cufftReal": "float32", "double": "float64", "cufftDoubleReal": "float64",
    "cuComplex": "complex64", "cuFloatComplex": "complex64", "cufftComplex": "complex64",
    "cuDoubleComplex": "complex128", "cufftDoubleComplex": "complex128",
    "__half": "float16", "__nv_bfloat16": "bfloat16", "signed char": "int8", "char": "int8", "void": "void",
}  # fmt: skip
ENUMERATION = re.compile(r"typedef enum ?\w* ?\{([^}]*)\} ?(\w+) ?;")
ALIAS = re.compile(r"typedef (?:enum )?(\w+) (\w+) ?;")


def preprocess(source: Source, folders: list[str], *flags: str) -> str:
    text = "".join(f"#include <{header}>\n" for header in source.headers.split())
    command = ["gcc", "-E", "-P", "-w", *(f"-I{folder}" for folder in folders), *flags, "-"]
    output = subprocess.check_output(command, input=text, text=True)
    return re.sub(r"__attribute__ ?\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", output)


def enumerations(text: str) -> dict[str, dict[str, int]]:
    """The libraries' constant expressions are Python's too."""
    found: dict[str, dict[str, int]] = {}
    known: dict[str, int] = {}
    for body, name in ENUMERATION.findall(text):
        if not re.match("cu(blas|fft|rand|solver|sparse)|cudaDataType|cudaEmulation|libraryProperty", name):
            continue
        value = -1
        members = found[name.removesuffix("_t")] = {}
        for item in filter(str.strip, body.split(",")):
            member, _, expression = (part.strip() for part in item.partition("="))
            value = eval(expression, {}, known) if expression else value + 1
            members[member] = known[member] = value
    return found


def parameter(declaration: str, types: dict[str, str]) -> str:
    """Return `name:type`. A pointer's type ends in a star for each level, and starts with `const` if it is an input."""
    *words, name = re.findall(r"\w+", declaration)
    base = " ".join(word for word in words if word not in ("const", "struct", "enum"))
    stars = "*" * (declaration.count("*") + declaration.count("["))
    is_input = bool(stars) and words[0] == "const"
    return (
        f"{name}:{'const.' if is_input else ''}{types.get(base.removesuffix('_t'), NUMBERS.get(base, 'uint64'))}{stars}"
    )


def symbols(path: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", path], text=True)
    return set(re.findall(r" T (\w+)", listing))


def version_in(toolkit: Path, source: Source) -> tuple[int, ...]:
    text = "".join(path.read_text(errors="replace") for path in (toolkit / "include").glob("*.h"))
    macros = dict(re.findall(r"#define (\w+) +(\d+)", text))
    return tuple(int(macros[source.version_macro + part]) for part in ("MAJOR", "MINOR", "PATCH"))


def read_table(library: str, runtime_include: str, toolkits: list[Path]) -> Table:
    source = SOURCES[library]
    folders = [str(toolkits[0] / "include"), runtime_include]
    text = " ".join(preprocess(source, folders, "-xc").split())
    # C has no `__half`, so the functions that take one are read from the C++ form of the header.
    cplusplus = " ".join(preprocess(source, folders, "-xc++").split())
    enums = enumerations(text)
    # cuRAND declares its enumerations first, and names them later.
    enums |= enumerations(re.sub(r"(?<!typedef )enum (\w+) ?(\{[^}]*\})", r"typedef enum \2 \1", text))
    types = {name: name for name in enums}
    types |= {new.removesuffix("_t"): old.removesuffix("_t") for old, new in ALIAS.findall(text) if old in enums}
    releases: dict[str, tuple[int, ...]] = {}
    exported: set[str] = set()
    for toolkit in toolkits:
        (file,) = (toolkit / "lib").glob(f"lib{library}.so.*")
        releases.setdefault(file.name, version_in(toolkit, source))
        exported |= symbols(file)
    prototypes: dict[str, list[str]] = {}
    for name, parameters in re.findall(r"\b(cu\w+) ?\(([^()]*)\) ?;", text + cplusplus):
        if name in exported and name not in prototypes:
            declarations = [] if parameters.strip() in ("", "void") else parameters.split(",")
            prototypes[name] = [parameter(declaration, types) for declaration in declarations]
    lines = "".join(f"{' '.join([name, *parameters])}\n" for name, parameters in sorted(prototypes.items()))
    used = [name for name in enums if name.lower().startswith(library.lower()) or re.search(rf"[:.]{name}\b", lines)]
    return Table(releases, {name: enums[name] for name in used}, lines, sorted(exported - prototypes.keys()))


def write_module(name: str, subject: str, enums: dict[str, dict[str, int]], *definitions: str) -> None:
    classes = [
        f"class {enum}(IntEnum):\n" + "".join(f"    {member} = {value}\n" for member, value in members.items())
        for enum, members in enums.items()
    ]
    parts = [
        f'"""{subject}. Generated from NVIDIA\'s headers by scripts/{Path(__file__).name}."""',
        "# ruff: noqa: E501\nfrom enum import IntEnum",
        *classes,
        *definitions,
    ]
    (OUTPUT / f"{name}.py").write_text("\n".join(parts))


def main() -> None:
    tables = {library: read_table(library, sys.argv[1], [*map(Path, sys.argv[2:])]) for library in SOURCES}
    users = Counter(name for table in tables.values() for name in table.enumerations)
    common: dict[str, dict[str, int]] = {}
    for library, table in tables.items():
        own = {name: members for name, members in table.enumerations.items() if users[name] == 1}
        common |= {name: members for name, members in table.enumerations.items() if name not in own}
        write_module(
            library.lower(),
            f"The interface of lib{library}",
            own,
            f"RELEASES = {table.releases}",
            f'PROTOTYPES = """\n{table.prototypes}"""',
            word_list("OTHER_SYMBOLS", table.other_symbols),
        )
    write_module("common", "What several libraries use", common)
    for action in (["format", "-q"], ["check", "--fix", "-q"], ["format", "-q"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, OUTPUT], check=True)


if __name__ == "__main__":
    main()
