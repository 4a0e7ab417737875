"""Writes src/pumice/cuda/abi.py from NVIDIA's public headers: the functions' names, and the types that are in use.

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


class Headers:
    def __init__(self, folder: str) -> None:
        with tempfile.TemporaryDirectory() as empty:
            for name in ("stdlib.h", "stdint.h", "stddef.h", "limits.h"):
                Path(empty, name).touch()
            command = ["gcc", "-E", "-P", "-w", "-nostdinc", f"-I{empty}", f"-I{folder}", "-x", "c", "-"]
            text = subprocess.check_output(command, input=PRELUDE, text=True)
        self.typedefs = "".join(Path(folder, f"cuda{part}Typedefs.h").read_text() for part in ("", "Profiler"))
        self.types: dict[str, Any] = {}
        self.values: dict[str, int] = {}
        self.classes: dict[str, str] = {}
        self.functions = ["cudaProfilerStart", "cudaProfilerStop"]
        for node in import_module("pycparser").CParser().parse(text).ext:
            self.note(node)

    def note(self, node: Any) -> None:
        kind, inner = type(node).__name__, getattr(node, "type", None)
        if kind == "Decl" and type(inner).__name__ == "FuncDecl":
            self.functions.append(node.name)
        if kind == "Typedef":
            self.types.setdefault(node.name, inner)
        if kind in ("Struct", "Union", "Enum") and (getattr(node, "decls", None) or getattr(node, "values", None)):
            self.types[node.name] = node
        value = -1
        for item in node.values.enumerators if kind == "Enum" and node.values else ():
            value = self.values[item.name] = self.evaluate(item.value) if item.value else value + 1
        for _, child in node.children():
            self.note(child)

    def evaluate(self, expression: Any) -> int:
        text = import_module("pycparser.c_generator").CGenerator().visit(expression)
        text = re.sub(
            r"sizeof\((.*?)\)", lambda m: "4" if "int" in m[1] else "8", re.sub(r"(?<=\d)[uUlL]+\b|\(int\)", "", text)
        )
        return int(eval(text, {}, self.values))

    def ctype(self, node: Any, name: str) -> str:
        """`name` is for a structure that has none."""
        kind = type(node).__name__
        if kind == "IdentifierType":
            words = " ".join(node.names)
            return self.ctype(self.types[words], words) if words in self.types else PRIMITIVES.get(words, "c_uint64")
        if kind == "ArrayDecl":
            return f"{self.ctype(node.type, name)} * {self.evaluate(node.dim)}"
        if kind in ("Struct", "Union"):
            return self.record(node if node.decls else self.types[node.name], name)
        return {"PtrDecl": "c_uint64", "Enum": "c_int"}.get(kind) or self.ctype(node.type, name)

    def record(self, node: Any, name: str) -> str:
        if name not in self.classes:
            names = [field.name or f"unnamed{index}" for index, field in enumerate(node.decls)]
            types = [self.ctype(field.type, f"{name}_{n}") for n, field in zip(names, node.decls, strict=True)]
            fields = ", ".join(f'("{n}", {t})' for n, t in zip(names, types, strict=True))
            base = "Union" if type(node).__name__ == "Union" else "Structure"
            self.classes[name] = f"class {name}({base}):\n    _fields_ = [{fields}]\n"
        return name

    def declare(self, name: str, alias: str) -> None:
        node = self.types[name]
        while type(node).__name__ not in ("Struct", "Union", "Enum"):
            node = self.types[node.names[0]] if hasattr(node, "names") else node.type
        if type(node).__name__ != "Enum":
            self.ctype(node, alias)
            return
        names = [item.name for item in (node.values or self.types[node.name].values).enumerators]
        self.classes[alias] = f"class {alias}:\n" + "".join(f"    {n} = {self.values[n]}\n" for n in names)


def words(name: str, items: list[str]) -> str:
    lines = re.findall(r"(.{1,116})(?: |$)", " ".join(items))
    return f'{name} = """\n' + "\n".join(lines) + '\n""".split()\n'


def main() -> None:
    new, old = Headers(sys.argv[1]), Headers(sys.argv[2])
    for name in sorted(USED):
        if name.removesuffix("_12") in new.types:
            (old if name.endswith("_12") else new).declare(name.removesuffix("_12"), name)
    versions = defaultdict(set)
    for name, version in re.findall(r"PFN_(cu\w+?)_v(\d{4,})\b", new.typedefs + old.typedefs):
        versions[name].add(int(version))
    parts = [
        HEAD,
        *(new.classes | old.classes).values(),
        "# Each function of the driver, with the releases that gave it a new form: the second is _v2, and so on.",
        words("DRIVER", [f"{name}:{','.join(map(str, sorted(found)))}" for name, found in sorted(versions.items())]),
        words("RUNTIME", sorted({name for name in new.functions + old.functions if name.startswith("cuda")})),
    ]
    OUTPUT.write_text("\n".join(parts))
    for action in (["format", "-q"], ["check", "--fix", "-q"], ["format", "-q"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, OUTPUT], check=True)


if __name__ == "__main__":
    main()
