"""Writes src/pumice/runtime/vulkan/api.py from vk.xml: whatever the files beside it name.

Usage: generate_vulkan_bindings.py PREFIX, where PREFIX is an installation of conda-forge's libvulkan-headers.
"""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, parse

PACKAGE = Path(__file__).parent.parent / "src/pumice/runtime/vulkan"
OUTPUT = PACKAGE / "api.py"
PRIMITIVES = {
    "void": "None",
    "char": "c_char",
    "float": "c_float",
    "size_t": "c_size_t",
    "int32_t": "c_int32",
    "uint8_t": "c_uint8",
    "uint32_t": "c_uint32",
    "uint64_t": "c_uint64",
}
BY_CATEGORY = {"enum": "c_int32", "funcpointer": "c_void_p"}
HEAD = '''"""The part of Vulkan that Pumice calls. Generated from vk.xml by scripts/generate_vulkan_bindings.py."""

from ctypes import (
    POINTER, Structure, c_char, c_char_p, c_float, c_int32, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
)
from typing import Any


class Struct(Structure):
    """Fills in `sType`."""

    structure_type: int | None = None

    def __init__(self, **fields: Any) -> None:
        if self.structure_type is not None:
            fields["sType"] = self.structure_type
        super().__init__(**fields)
'''


def for_vulkan(elements: list[Element]) -> list[Element]:
    return [element for element in elements if "vulkan" in element.get("api", "vulkan").split(",")]


class Registry:
    def __init__(self, root: Element) -> None:
        self.types = {t.get("name") or t.findtext(".//name"): t for t in for_vulkan(root.findall("types/type"))}
        self.commands = {c.findtext("proto/name"): c for c in for_vulkan(root.findall("commands/command"))}
        self.constants: dict[str, int] = {}
        self.structs: dict[str, str] = {}
        for owner in (*root.findall("enums"), *root.findall("feature"), *root.findall("extensions/extension")):
            for enum in owner.iter("enum"):
                self.add_constant(enum, enum.get("extnumber") or owner.get("number", "0"))

    def add_constant(self, enum: Element, extension: str) -> None:
        name = enum.attrib["name"]
        value = enum.get("value", "")
        if "bitpos" in enum.attrib:
            self.constants[name] = 1 << int(enum.attrib["bitpos"])
        elif "offset" in enum.attrib:
            # Each extension has a block of a thousand numbers.
            number = 1_000_000_000 + 1000 * (int(extension) - 1) + int(enum.attrib["offset"])
            self.constants[name] = -number if "dir" in enum.attrib else number
        elif re.fullmatch(r"-?(0x[0-9A-F]+|\d+)", value):
            self.constants[name] = int(value, 0)

    def ctype(self, name: str) -> str:
        if name in PRIMITIVES:
            return PRIMITIVES[name]
        element = self.types[name]
        category = element.get("category", "")
        if alias := element.get("alias"):
            return self.ctype(alias)
        if category == "struct":
            return self.struct(name)
        if category == "handle":
            return "c_void_p" if element.findtext("type") == "VK_DEFINE_HANDLE" else "c_uint64"
        return BY_CATEGORY.get(category) or self.ctype(element.findtext("type", ""))

    def declared(self, element: Element, wanted: set[str]) -> str:
        """Returns the type of a member or a parameter. Pointers to what Pumice never passes stay untyped."""
        text = element.text or ""
        for child in element:
            if child.tag != "comment":
                text += child.text or ""
            text += child.tail or ""
        name = element.findtext("type", "")
        stars = text.count("*")
        if stars and (name == "void" or (self.types[name].get("category") == "struct" and name not in wanted)):
            return "c_void_p"
        if stars and name == "char":
            result = "c_char_p"
            stars -= 1
        else:
            result = self.ctype(name)
        result = "POINTER(" * stars + result + ")" * stars
        return result + "".join(f" * {self.constants.get(n, n)}" for n in re.findall(r"\[(\w+)\]", text))

    def struct(self, name: str) -> str:
        if name not in self.structs:
            members = for_vulkan(self.types[name].findall("member"))
            fields = "".join(f'("{m.findtext("name")}", {self.declared(m, USED)}), ' for m in members)
            tag = members[0].get("values")
            kind = f"    structure_type = {self.constants[tag]}\n" if tag else ""
            self.structs[name] = f"class {name}(Struct):\n{kind}    _fields_ = [{fields}]\n"
        return name

    def command(self, name: str) -> str:
        parts = [*self.commands[name].findall("proto"), *for_vulkan(self.commands[name].findall("param"))]
        passed = {part.findtext("type", "") for part in parts} - {"VkAllocationCallbacks"}
        return f'"{name}": [{", ".join(self.declared(part, passed) for part in parts)}],\n'


USED = {
    word
    for path in PACKAGE.glob("*.py")
    if path != OUTPUT
    for word in re.findall(r"\b(?:Vk|vk|VK_)[A-Z]\w+", path.read_text())
}


def main() -> None:
    registry = Registry(parse(Path(sys.argv[1], "share/vulkan/registry/vk.xml")).getroot())
    commands = "".join(registry.command(name) for name in sorted(USED) if name in registry.commands)
    for name in sorted(USED):
        # The registry lists macros, such as VK_MAKE_API_VERSION, among its types.
        if name.startswith("Vk") and name in registry.types:
            registry.ctype(name)
    constants = "".join(f"{name} = {registry.constants[name]}\n" for name in sorted(USED & registry.constants.keys()))
    results = {value: name for name, value in registry.constants.items() if name.startswith("VK_ERROR") and value > -20}
    tables = f"ERRORS = {results}\n# Result, then parameters\nCOMMANDS: dict[str, list[Any]] = {{{commands}}}\n"
    OUTPUT.write_text("\n".join([HEAD, constants, *registry.structs.values(), tables]))
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", OUTPUT], check=True)


if __name__ == "__main__":
    main()
