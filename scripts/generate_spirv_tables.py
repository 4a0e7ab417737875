"""Writes src/pumice/ir/grammar.py from the Khronos grammar.

Usage: generate_spirv_tables.py PREFIX, where PREFIX is an installation of conda-forge's spirv-headers.
"""

import json
import keyword
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

OUTPUT = Path(__file__).parent.parent / "src/pumice/ir/grammar.py"
KINDS = [
    "AddressingModel",
    "BuiltIn",
    "Capability",
    "Decoration",
    "Dim",
    "ExecutionMode",
    "ExecutionModel",
    "FPEncoding",
    "ImageFormat",
    "ImageOperands",
    "MemoryAccess",
    "MemoryModel",
    "MemorySemantics",
    "Scope",
    "StorageClass",
]
VENDORS = ("ALTERA", "AMD", "AMDX", "ARM", "GOOGLE", "HUAWEI", "INTEL", "NV", "QCOM", "VALVE")
# Entries that are newer than the packaged grammar. Their numbers are those of glslang 16.6's spirv.hpp11.
MICROSCALING = "SPV_EXT_ocp_microscaling_types"
SPLIT = "SPV_EXT_split_barrier"
MICROMAP = "SPV_KHR_opacity_micromap"
NEWER = [
    ("Capability", "Float6EXT", 4228, MICROSCALING),
    ("Capability", "Float4EXT", 4229, MICROSCALING),
    ("Capability", "Float8UnsignedE8M0EXT", 4230, MICROSCALING),
    ("Capability", "MXInt8EXT", 4231, MICROSCALING),
    ("Capability", "BitcastExtractEXT", 4232, MICROSCALING),
    ("Capability", "RayTracingOpacityMicromapExecutionModeKHR", 6032, MICROMAP),
    ("Capability", "SplitBarrierEXT", 6141, SPLIT),
    ("ExecutionMode", "OpacityMicromapIdKHR", 6031, "RayTracingOpacityMicromapExecutionModeKHR"),
    ("FPEncoding", "Float6E2M3EXT", 4223, "Float6EXT"),
    ("FPEncoding", "Float6E3M2EXT", 4224, "Float6EXT"),
    ("FPEncoding", "Float4E2M1EXT", 4225, "Float4EXT"),
    ("FPEncoding", "Float8UnsignedE8M0EXT", 4226, "Float8UnsignedE8M0EXT"),
    ("FPEncoding", "MXInt8EXT", 4227, "MXInt8EXT"),
    ("Opcode", "BitcastExtractEXT", 4195, "BitcastExtractEXT"),
    ("Opcode", "ControlBarrierArriveEXT", 6142, "SplitBarrierEXT"),
    ("Opcode", "ControlBarrierWaitEXT", 6143, "SplitBarrierEXT"),
]
NEVER_IN_CORE = 99  # This stands for the minor version of what always needs its extension.
OPERAND_LETTERS = {
    "PairIdRefIdRef": "i",
    "IdResultType": "T",
    "IdResult": "R",
    "LiteralString": "s",
    "ImageOperands": "ni*",
}
Entry = dict[str, Any]


def identifier(name: str) -> str:
    if name[0].isdigit():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def table(name: str, entries: Iterable[Entry]) -> str:
    lines = [f"    {identifier(entry['enumerant'])} = {entry['value']}\n" for entry in entries]
    return f"\n\nclass {name}:\n{''.join(lines)}"


def needs(kind: str, entry: Entry) -> tuple[str, str, int]:
    """Returns the capabilities of which one is needed, an extension, and the minor version that does without it."""
    capabilities = [] if kind == "Capability" else entry.get("capabilities", [])
    capabilities = [name for name in capabilities if not name.endswith((*VENDORS, "Kernel"))]
    if "Shader" in capabilities or "Matrix" in capabilities:
        capabilities = []  # Every module has these.
    extensions = [name for name in entry.get("extensions", []) if name.split("_")[1] in ("EXT", "KHR")]
    version = entry.get("version", "1.0")
    extension = extensions[-1] if extensions and version != "1.0" else ""
    if version == "None":
        return " ".join(capabilities), extension, NEVER_IN_CORE if extensions else 0
    return " ".join(capabilities), extension, int(version.removeprefix("1."))


def layout(instruction: Entry) -> str:
    letters = ""
    for operand in instruction.get("operands", []):
        kind = operand["kind"]
        letters += OPERAND_LETTERS.get(kind, "i" if kind.startswith("Id") else "n")
        if operand.get("quantifier") == "*":
            letters += "*"
    return letters


def mapping(comment: str, name: str, entries: dict[str, Any]) -> str:
    lines = "".join(f'    "{key}": {value!r},\n'.replace("'", '"') for key, value in entries.items())
    return f"\n\n# {comment}\n{name} = {{\n{lines}}}\n"


def main() -> None:
    folder = Path(sys.argv[1], "include/spirv/unified1")
    core = json.loads((folder / "spirv.core.grammar.json").read_text())
    glsl = json.loads((folder / "extinst.glsl.std.450.grammar.json").read_text())
    kinds = {
        name: [i | {"enumerant": i["opname"].removeprefix("Op"), "value": i["opcode"]} for i in part["instructions"]]
        for name, part in {"Opcode": core, "Glsl": glsl}.items()
    } | {kind["kind"]: kind["enumerants"] for kind in core["operand_kinds"] if kind["kind"] in KINDS}
    for kind, name, value, need in NEWER:
        key = "extensions" if kind == "Capability" else "capabilities"
        kinds[kind].append({"enumerant": name, "value": value, key: [need], "version": "None"})
    kinds = {kind: [e for e in entries if not e["enumerant"].endswith(VENDORS)] for kind, entries in kinds.items()}
    wanted = {f"{kind}.{e['enumerant']}": needs(kind, e) for kind, entries in kinds.items() for e in entries}
    version = f"{core['major_version']}.{core['minor_version']}, revision {core['revision']}"
    parts = [
        f'"""The grammar of SPIR-V {version}. Generated by scripts/generate_spirv_tables.py."""\n',
        *(table(kind, entries) for kind, entries in kinds.items()),
        mapping(
            "Capabilities of which one is needed, an extension, and the minor version that does without it.",
            "NEEDS",
            {name: need for name, need in wanted.items() if any(need)},
        ),
        mapping(
            "T is the result's type, R the result, i an id, n a number and s a string; * repeats the one before it.",
            "OPERANDS",
            {entry["enumerant"]: layout(entry) for entry in kinds["Opcode"]},
        ),
    ]
    OUTPUT.write_text("".join(parts))


if __name__ == "__main__":
    main()
