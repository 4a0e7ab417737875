"""Writes src/pumice/cuda/libraries/headers/ from the public headers of NVIDIA's libraries.

Each library gets a module with its version, its enumerations, a prototype for each function that its headers declare,
and the other names in its table of dynamic symbols, which programs and other libraries need in order to link.

Usage: generate_library_tables.py RUNTIME_INCLUDE TOOLKIT..., where RUNTIME_INCLUDE holds cuda_runtime_api.h, and each
TOOLKIT holds the folders include/ and lib/ of the libraries' wheels. The headers are those of the first TOOLKIT; the
others only add the symbols of their releases. It needs gcc and nm.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from generate_cuda_abi import word_list

OUTPUT = Path(__file__).parent.parent / "src/pumice/cuda/libraries/headers"


class Source(NamedTuple):
    file: str
    headers: str
    version_macro: str  # the start of the names of the macros that end in MAJOR, MINOR and PATCH


SOURCES = {
    "cublas": Source("libcublas.so.13", "cublas_v2.h", "CUBLAS_VER_"),
    "cublasLt": Source("libcublasLt.so.13", "cublasLt.h", "CUBLAS_VER_"),
    "cufft": Source("libcufft.so.12", "cufft.h cufftXt.h", "CUFFT_VER_"),
    "curand": Source("libcurand.so.10", "curand.h", "CURAND_VER_"),
    "cusolver": Source("libcusolver.so.12", "cusolverDn.h cusolverSp.h", "CUSOLVER_VER_"),
    "cusparse": Source("libcusparse.so.12", "cusparse.h", "CUSPARSE_VER_"),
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
        if not re.match("cu(blas|fft|rand|solver|sparse)|cudaDataType|libraryProperty", name):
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


def module(library: str, runtime_include: str, toolkits: list[Path]) -> str:
    source = SOURCES[library]
    folders = [str(toolkits[0] / "include"), runtime_include]
    text = " ".join(preprocess(source, folders, "-xc").split())
    # C has no `__half`, so the functions that take one are read from the C++ form of the header.
    cplusplus = " ".join(preprocess(source, folders, "-xc++").split())
    macros = dict(re.findall(r"#define (\w+) (\d+)$", preprocess(source, folders, "-xc", "-dM"), re.MULTILINE))
    version = tuple(int(macros[source.version_macro + part]) for part in ("MAJOR", "MINOR", "PATCH"))
    enums = enumerations(text)
    # cuRAND declares its enumerations first, and names them later.
    enums |= enumerations(re.sub(r"(?<!typedef )enum (\w+) ?(\{[^}]*\})", r"typedef enum \2 \1", text))
    types = {name: name for name in enums}
    types |= {new.removesuffix("_t"): old.removesuffix("_t") for old, new in ALIAS.findall(text) if old in enums}
    exported = set().union(*(symbols(toolkit / "lib" / source.file) for toolkit in toolkits))
    prototypes: dict[str, list[str]] = {}
    for name, parameters in re.findall(r"\b(cu\w+) ?\(([^()]*)\) ?;", text + cplusplus):
        if name in exported and name not in prototypes:
            declarations = [] if parameters.strip() in ("", "void") else parameters.split(",")
            prototypes[name] = [parameter(declaration, types) for declaration in declarations]
    lines = "".join(f"{' '.join([name, *parameters])}\n" for name, parameters in sorted(prototypes.items()))
    used = [name for name in enums if name.lower().startswith(library.lower()) or re.search(rf"[:.]{name}\b", lines)]
    classes = [
        f"class {name}(IntEnum):\n" + "".join(f"    {member} = {value}\n" for member, value in enums[name].items())
        for name in used
    ]
    return "\n".join([
        f'"""The interface of {source.file}. Generated from NVIDIA\'s headers by scripts/{Path(__file__).name}."""',
        "# ruff: noqa: E501\nfrom enum import IntEnum",
        f"VERSION = {version}",
        *classes,
        f'PROTOTYPES = """\n{lines}"""',
        word_list("OTHER_SYMBOLS", sorted(exported - prototypes.keys())),
    ])  # fmt: skip


def main() -> None:
    for library in SOURCES:
        (OUTPUT / f"{library.lower()}.py").write_text(module(library, sys.argv[1], [*map(Path, sys.argv[2:])]))
    for action in (["format", "-q"], ["check", "--fix", "-q"], ["format", "-q"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, OUTPUT], check=True)


if __name__ == "__main__":
    main()
