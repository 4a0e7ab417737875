"""Edits Clang's unoptimised LLVM text: it gains Metal's rules, and an entry point that is described as AIR's are."""

from __future__ import annotations

import re
from itertools import count

from pumice.frontends.metal.interface import Argument, Interface
from pumice.frontends.metal.outline import KERNEL_POINTER

ENTRY_POINT = "pumice.kernel"
_FIRST_NODE = 1_000_000_000  # Clang's own metadata has lower numbers.
_LARGEST_ALIGNMENT = 16  # of a struct that a kernel takes
# LLVM inlines a function only into one that makes the same assumptions.
_ATTRIBUTES = 'convergent null_pointer_is_valid "no-builtins"'

_EDITS = [
    # The annotations have been read. They would keep their variables in memory.
    (rf"^(?:  call void @llvm\.var\.annotation|@llvm\.global\.annotations |@{KERNEL_POINTER} ).*\n", ""),
    (r"^define [^@]*@__metal_describe\((?s:.*?)^\}\n", ""),
    (r"^@llvm\.compiler\.used .*\n", ""),
    # Only the entry point is visible, so LLVM inlines and then drops all other functions.
    (
        r"^define (?:internal |linkonce_odr |weak_odr |available_externally |weak )?(?:dso_local |hidden )*",
        "define internal ",
    ),
    (r"^(attributes #\d+ = .*?) noinline", r"\1"),
    (r"^(attributes #\d+ = .*?) optnone", r"\1"),
    # Other threads write to threadgroup variables, so LLVM must not think that it sees all their uses.
    (r"^(@\S+ = )(?:internal|linkonce_odr) (addrspace\(3\) global )", r"\1\2"),
    # Without these promises LLVM loads nothing early: neither from a buffer that is absent, nor across a barrier.
    (r" dereferenceable(?:_or_null)?\(\d+\)", ""),
    (r"(?<=[a-z)]) noalias(?= [^\n]*\{$)", ""),
]
_SHIFT = re.compile(r"^(  %\S+ = (?:shl|lshr|ashr)(?: nuw| nsw| exact)* i(8|16|32|64) [^,\s]+), (%[^,\s]+|-?\d+)", re.M)


def to_air(llvm: str, interface: Interface) -> str:
    for pattern, replacement in _EDITS:
        llvm = re.sub(pattern, replacement, llvm, flags=re.M)
    llvm = "\n".join([_mask_shifts(llvm), *_entry_point(interface), *_metadata(interface), ""])
    # Constant memory gets AIR's number. In NVPTX's own space, LLVM would drop the stores that initialise variables.
    return llvm.replace("addrspace(4)", "addrspace(2)")


def _mask_shifts(llvm: str) -> str:
    """Metal takes a shift's count modulo the width. To LLVM a larger count would make the result poison."""
    numbers = count()

    def masked(shift: re.Match[str]) -> str:
        start, width, amount = shift.groups()
        name = f"%masked.count.{next(numbers)}"
        return f"  {name} = and i{width} {amount}, {int(width) - 1}\n{start}, {name}"

    return _SHIFT.sub(masked, llvm)


def _entry_point(interface: Interface) -> list[str]:
    """Returns a function that takes the arguments as AIR passes them, and calls the kernel."""
    parameters = []
    body = []
    operands = []
    for position, argument in enumerate(interface.arguments):
        value = f"%given{position}"
        parameters.append(f"{argument.air_type} {value}")
        if argument.is_struct:
            copy = f"%copy{position}"
            body.append(f"  {copy} = alloca [{argument.size} x i8], align {_LARGEST_ALIGNMENT}")
            body += _store(argument.air_type, value, copy)
            value = copy
        operands.append(f"{argument.passing} {value}")
    call = re.sub(
        r" noalias| dereferenceable\w*\(\d+\)", "", f"  call void {interface.function}({', '.join(operands)})"
    )
    return [f'define void @"{ENTRY_POINT}"({", ".join(parameters)}) {_ATTRIBUTES} {{', *body, call, "  ret void", "}"]


def _store(type: str, value: str, address: str) -> list[str]:
    """A vector is stored element by element, as the library's class will read it."""
    vector = re.fullmatch(r"<(\d) x (\w+)>", type)
    if not vector:
        return [f"  store {type} {value}, ptr {address}"]
    lines = []
    for index in range(int(vector[1])):
        lines.append(f"  {value}.{index} = extractelement {type} {value}, i32 {index}")
        lines.append(f"  {address}.{index} = getelementptr {vector[2]}, ptr {address}, i32 {index}")
        lines.append(f"  store {vector[2]} {value}.{index}, ptr {address}.{index}")
    return lines


def _string(text: str) -> str:
    return '!"{}"'.format(text.replace('"', r"\22"))


def _node(*items: str) -> str:
    return f"!{{{', '.join(items)}}}"


def _argument_node(position: int, argument: Argument) -> str:
    items = [f"i32 {position}"]
    if argument.condition:
        items += [_string("air.function_constant"), _node(argument.condition)]
    items.append(_string("air.buffer" if argument.kind == "threadgroup" else f"air.{argument.kind}"))
    if argument.index is not None:
        items += [_string("air.location_index"), f"i32 {argument.index}"]
    if argument.is_reference:
        items += [_string("air.buffer_size"), f"i32 {argument.size}"]
    items += [_string("air.arg_type_size"), f"i32 {argument.size}"]
    items += map(_string, ["air.arg_type_name", argument.type_name, "air.arg_name", argument.name])
    return _node(*items)


def _metadata(interface: Interface) -> list[str]:
    arguments = [_argument_node(*pair) for pair in enumerate(interface.arguments)]
    kernel = [f'ptr @"{ENTRY_POINT}"', _node(), _node(*arguments)]
    if interface.max_threads is not None:
        kernel.append(_node(_string("air.max_work_group_size"), f"i32 {interface.max_threads}"))
    nodes = [_node(*kernel)]
    kept = [argument.condition for argument in interface.arguments if argument.condition]
    for variable, type_name, name, index in interface.constants:
        kept.append(f"ptr addrspace(4) {variable}")
        nodes.append(_node(kept[-1], _string(type_name), _string(name), f"i32 {index}"))
    kernel_name, *constant_names = (f"!{_FIRST_NODE + number}" for number in range(len(nodes)))
    lines = [f"!{_FIRST_NODE + number} = {node}" for number, node in enumerate(nodes)]
    lines += [f"!air.kernel = {_node(kernel_name)}", f"!air.function_constants = {_node(*constant_names)}"]
    # LLVM would drop a variable that only the metadata mentions.
    if kept:
        items = [f"ptr addrspacecast ({address} to ptr)" for address in dict.fromkeys(kept)]
        table = f"[{len(items)} x ptr] [{', '.join(items)}]"
        lines.append(f'@llvm.compiler.used = appending global {table}, section "llvm.metadata"')
    return lines
