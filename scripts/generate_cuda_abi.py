"""Writes src/pumice/cuda/abi.py from NVIDIA's public headers.

It has every function's name, and each type, enumerator and numeric macro that the package names as `abi.NAME`. A
type whose name is given the ending `_12` has its layout in CUDA 12.

Usage: generate_cuda_abi.py INCLUDE_13 INCLUDE_12, two folders that each hold cuda.h and crt/. It needs gcc and
pycparser.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent / "src/pumice/cuda"
OUTPUT = PACKAGE / "abi.py"
USED = {word for path in PACKAGE.rglob("*.py") for word in re.findall(r"\babi\.(\w+)", path.read_text())}
HEAD = '''"""CUDA's documented interface. Generated from NVIDIA's headers by scripts/generate_cuda_abi.py."""

from ctypes import Structure, Union, c_char, c_double, c_float, c_int, c_int64, c_uint, c_uint8, c_uint16, c_uint64
'''
PRELUDE = """
#define __attribute__(x)
#define __extension__
#define __inline__
#define __restrict__
#define _Alignas(x)
typedef unsigned long size_t, uint64_t;
typedef unsigned uint32_t;
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
"""
PRIMITIVES = {
    "char": "c_char", "unsigned char": "c_uint8", "unsigned short": "c_uint16", "int": "c_int", "unsigned": "c_uint",
    "unsigned int": "c_uint", "long": "c_int64", "long long": "c_int64", "float": "c_float", "double": "c_double",
}  # fmt: skip


# A macro that is a number, perhaps with a cast: `#define CU_STREAM_LEGACY ((CUstream)0x1)`.
NUMERIC_MACRO = re.compile(r"^#define (\w+) \(*(?:\(\w+\))?(-?(?:0x[0-9a-fA-F]+|\d+))\)*$", re.MULTILINE)


def kind_of(node: Any) -> str:
    return type(node).__name__


def preprocess(folder: str, *flags: str) -> str:
    """The C library's headers are replaced by empty ones, since pycparser cannot read their extensions."""
    with tempfile.TemporaryDirectory() as empty:
        for name in ("stdlib.h", "stdint.h", "stddef.h", "limits.h"):
            Path(empty, name).touch()
        command = ["gcc", "-E", "-P", "-w", "-nostdinc", *flags, f"-I{empty}", f"-I{folder}", "-x", "c", "-"]
        return subprocess.check_output(command, input=PRELUDE, text=True)


class Headers:
    """The declarations of one release of CUDA. `classes` collects the Python text of those that are asked for."""

    def __init__(self, folder: str) -> None:
        self.typedefs = "".join(Path(folder, f"cuda{part}Typedefs.h").read_text() for part in ("", "Profiler"))
        self.types: dict[str, Any] = {}
        self.values = {name: int(value, 0) for name, value in NUMERIC_MACRO.findall(preprocess(folder, "-dM"))}
        self.classes: dict[str, str] = {}
        self.functions = ["cudaProfilerStart", "cudaProfilerStop"]
        for node in import_module("pycparser").CParser().parse(preprocess(folder)).ext:
            self.note(node)

    def note(self, node: Any) -> None:
        kind = kind_of(node)
        if kind == "Decl" and kind_of(node.type) == "FuncDecl":
            self.functions.append(node.name)
        elif kind == "Typedef":
            self.types.setdefault(node.name, node.type)
        elif kind in ("Struct", "Union") and node.decls:
            self.types[node.name] = node
        elif kind == "Enum" and node.values:
            self.types[node.name] = node
            value = -1
            for item in node.values.enumerators:
                value = self.evaluate(item.value) if item.value else value + 1
                self.values[item.name] = value
        for _, child in node.children():
            self.note(child)

    def evaluate(self, expression: Any) -> int:
        """Without their casts, suffixes and sizeofs, the headers' constant expressions are Python's too."""
        text = import_module("pycparser.c_generator").CGenerator().visit(expression)
        text = re.sub(r"sizeof\((.*?)\)", lambda found: "4" if "int" in found[1] else "8", text)
        text = re.sub(r"(?<=\d)[uUlL]+\b|\(int\)", "", text)
        return int(eval(text, {}, self.values))

    def ctype(self, node: Any, name: str) -> str:
        """Spells a type for ctypes. A structure without a typedef of its own is given `name`."""
        kind = kind_of(node)
        if kind == "IdentifierType":
            words = " ".join(node.names)
            return self.ctype(self.types[words], words) if words in self.types else PRIMITIVES.get(words, "c_uint64")
        if kind == "ArrayDecl":
            return f"{self.ctype(node.type, name)} * {self.evaluate(node.dim)}"
        if kind in ("Struct", "Union"):
            return self.record(node if node.decls else self.types[node.name], name)
        if kind == "PtrDecl":
            return "c_uint64"
        if kind == "Enum":
            return "c_int"
        return self.ctype(node.type, name)

    def record(self, node: Any, name: str) -> str:
        if name not in self.classes:
            names = [field.name or f"unnamed{index}" for index, field in enumerate(node.decls)]
            types = [self.ctype(field.type, f"{name}_{n}") for n, field in zip(names, node.decls, strict=True)]
            fields = ", ".join(f'("{n}", {t})' for n, t in zip(names, types, strict=True))
            base = "Union" if kind_of(node) == "Union" else "Structure"
            # C reaches the members of an unnamed union directly, and so does ctypes if it is told to.
            unnamed = [n for n, field in zip(names, node.decls, strict=True) if not field.name]
            anonymous = f"    _anonymous_ = {unnamed}\n" if unnamed else ""
            self.classes[name] = f"class {name}({base}):\n{anonymous}    _fields_ = [{fields}]\n"
        return name

    def declare(self, name: str, alias: str) -> None:
        node = self.types[name]
        while kind_of(node) not in ("Struct", "Union", "Enum"):
            node = self.types[node.names[0]] if hasattr(node, "names") else node.type
        if kind_of(node) != "Enum":
            self.ctype(node, alias)
            return
        names = [item.name for item in (node.values or self.types[node.name].values).enumerators]
        self.classes[alias] = f"class {alias}:\n" + "".join(f"    {n} = {self.values[n]}\n" for n in names)


def word_list(name: str, items: list[str]) -> str:
    """Declares a list of names as one wrapped string, which is shorter than a name to a line."""
    lines = re.findall(r"(.{1,116})(?: |$)", " ".join(items))
    return f'{name} = """\n' + "\n".join(lines) + '\n""".split()\n'


def main() -> None:
    new = Headers(sys.argv[1])
    old = Headers(sys.argv[2])
    for name in sorted(USED):
        if name in new.types:
            new.declare(name, name)
        elif name.endswith("_12"):
            old.declare(name.removesuffix("_12"), name)
    constants = [f"{name} = {new.values[name]}" for name in sorted(USED & new.values.keys())]
    versions = defaultdict(set)
    for name, version in re.findall(r"PFN_(cu\w+?)_v(\d{4,})\b", new.typedefs + old.typedefs):
        versions[name].add(int(version))
    parts = [
        HEAD,
        *constants,
        *(new.classes | old.classes).values(),
        "# Each function of the driver, with the releases that gave it a new form: the second is _v2, and so on.",
        word_list(
            "DRIVER", [f"{name}:{','.join(map(str, sorted(found)))}" for name, found in sorted(versions.items())]
        ),
        word_list("RUNTIME", sorted({name for name in new.functions + old.functions if name.startswith("cuda")})),
    ]
    OUTPUT.write_text("\n".join(parts))
    for action in (["format", "-q"], ["check", "--fix", "-q"], ["format", "-q"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, OUTPUT], check=True)


if __name__ == "__main__":
    main()
