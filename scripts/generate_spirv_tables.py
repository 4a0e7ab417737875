"""Writes src/pumice/ir/grammar.py and full_grammar.json beside it, from the Khronos grammar.

Usage: generate_spirv_tables.py PREFIX, where PREFIX is a checkout or an installation of KhronosGroup/SPIRV-Headers.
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
EXTENDED_SETS = {
    "GLSL.std.450": "glsl.std.450",
    "NonSemantic.DebugPrintf": "nonsemantic.debugprintf",
    "NonSemantic.Shader.DebugInfo.100": "nonsemantic.shader.debuginfo.100",
    "SPV_AMD_gcn_shader": "spv-amd-gcn-shader",
    "SPV_AMD_shader_ballot": "spv-amd-shader-ballot",
    "SPV_AMD_shader_explicit_vertex_parameter": "spv-amd-shader-explicit-vertex-parameter",
    "SPV_AMD_shader_trinary_minmax": "spv-amd-shader-trinary-minmax",
}
NOT_FOR_VULKAN = ("ALTERA", "INTEL", "AMDX", "Kernel")
NEVER_IN_CORE = 99  # This stands for the minor version of what always needs its extension.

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
    if "Shader" in capabilities or "Matrix" in capabilities:
        capabilities = []  # Every module has these.
    vendor = next(filter(entry["enumerant"].endswith, VENDORS), "")
    # A vendor's capability will do for an entry of the core, but it is never the first choice.
    capabilities = sorted(capabilities, key=lambda name: name.endswith(VENDORS) != bool(vendor))
    capabilities = [name for name in capabilities if not name.endswith(NOT_FOR_VULKAN) or vendor]
    if not vendor and all(name.endswith(VENDORS) for name in capabilities):
        capabilities = []
    authors = (vendor, f"{vendor}X") if vendor else ("EXT", "KHR")
    extensions = [name for name in entry.get("extensions", []) if name.split("_")[1] in authors]
    version = entry.get("version", "1.0")
    if vendor and extensions:
        version = "None"  # A vendor's name for an entry goes with that vendor's extension.
    extension = extensions[-1] if extensions and version != "1.0" else ""
    if version == "None":
        return " ".join(capabilities), extension, NEVER_IN_CORE if extensions else 0
    return " ".join(capabilities), extension, int(version.removeprefix("1."))


def mapping(comment: str, name: str, entries: dict[str, Any]) -> str:
    lines = "".join(f'    "{key}": {value!r},\n'.replace("'", '"') for key, value in entries.items())
    return f"\n\n# {comment}\n{name} = {{\n{lines}}}\n"


def instructions(grammar: Entry) -> list[Entry]:
    return [i | {"enumerant": i["opname"].removeprefix("Op"), "value": i["opcode"]} for i in grammar["instructions"]]


def under_all_names(entry: Entry, vendors_capabilities: dict[str, str]) -> list[Entry]:
    """An alias that a vendor gave to an entry needs that vendor's alias of each capability."""
    capabilities = [vendors_capabilities.get(name, name) for name in entry.get("capabilities", [])]
    aliases = [alias.removeprefix("Op") if "opname" in entry else alias for alias in entry.get("aliases", [])]
    named = [entry]
    for alias in aliases:
        own_extensions = [name for name in entry.get("extensions", []) if alias.endswith(name.split("_")[1])]
        named.append(entry | {"enumerant": alias, "extensions": own_extensions or entry.get("extensions", [])})
        if alias.endswith(VENDORS):
            named[-1]["capabilities"] = capabilities
    return named


def write_full_grammar(kinds: dict[str, list[Entry]], masks: list[str]) -> None:
    """Writes a line for each entry, with the fields of `full_grammar.Entry`."""
    vendors_capabilities = {
        entry["enumerant"]: alias
        for entry in kinds["Capability"]
        for alias in entry.get("aliases", [])
        if alias.endswith(VENDORS)
    }
    tables = []
    for kind, entries in kinds.items():
        lines = []
        for entry in [named for each in entries for named in under_all_names(each, vendors_capabilities)]:
            operands = [*entry.get("operands", []), *entry.get("parameters", [])]
            words = " ".join(operand["kind"] + operand.get("quantifier", "").strip("?") for operand in operands)
            fields = [int(str(entry["value"]), 0), *needs(kind, entry), words]
            lines.append(f'"{entry["enumerant"]}": {json.dumps(fields)}')
        tables.append(f'"{kind}": {{\n' + ",\n".join(lines) + "\n}")
    text = f'{{"masks": {json.dumps(masks)},\n' + ",\n".join(tables) + "}\n"
    OUTPUT.with_name("full_grammar.json").write_text(text)


def main() -> None:
    folder = Path(sys.argv[1], "include/spirv/unified1")
    core = json.loads((folder / "spirv.core.grammar.json").read_text())
    sets = {
        name: instructions(json.loads((folder / f"extinst.{file}.grammar.json").read_text()))
        for name, file in EXTENDED_SETS.items()
    }
    enumerations = {kind["kind"]: kind["enumerants"] for kind in core["operand_kinds"] if "enumerants" in kind}
    masks = [kind["kind"] for kind in core["operand_kinds"] if kind["category"] == "BitEnum"]
    write_full_grammar({"Opcode": instructions(core), **enumerations, **sets}, masks)
    kinds = {"Opcode": instructions(core), "Glsl": sets["GLSL.std.450"]}
    kinds |= {kind: entries for kind, entries in enumerations.items() if kind in KINDS}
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
    ]
    OUTPUT.write_text("".join(parts))


if __name__ == "__main__":
    main()
