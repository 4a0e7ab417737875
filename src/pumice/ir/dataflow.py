"""Which values a stretch of code uses and defines, and how values flow through constructs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.ir.nodes import Instr, Region, Value, walk


def used_values(instrs: Sequence[Instr]) -> list[Value]:
    """Returns every use in these instructions, at any depth. A value recurs as often as it is used."""
    return [value for instr in walk(instrs) for value in instr.uses()]


def defined_values(instrs: Sequence[Instr]) -> set[Value]:
    """Returns the values that these instructions define, at any depth."""
    return {value for instr in walk(instrs) for value in instr.definitions()}


def free_values(region: Region) -> list[Value]:
    """Returns the values that a region uses and does not define, in an order that is the same in every run."""
    own = defined_values(region.body).union(region.params)
    used = dict.fromkeys([*used_values(region.body), *region.yields])
    return [value for value in used if value not in own]


def containing(region: Region, test: Callable[[Instr], bool]) -> set[Instr]:
    """Returns the instructions that pass a test, and the constructs that contain those."""
    found: set[Instr] = set()

    def search(region: Region) -> bool:
        count = len(found)
        for instr in region.body:
            is_around = False
            for nested in instr.regions:
                is_around |= search(nested)
            if is_around or test(instr):
                found.add(instr)
        return len(found) > count

    search(region)
    return found


def incoming_values(region: Region) -> dict[Value, list[Value]]:
    """Returns the values that may flow into each loop parameter and each result of a construct, as into a phi.

    A parameter has its first value and then its next. A branch's result has a value for each arm.
    """
    found: dict[Value, list[Value]] = {}
    for instr in region.walk():
        if len(instr.regions) == 1:
            (body,) = instr.regions
            for param, first, following in zip(body.params, instr.args, body.nexts, strict=True):
                found[param] = [first, following]
            for result, last in zip(instr.results, body.exits, strict=True):
                found[result] = [last]
        elif instr.regions:
            for index, result in enumerate(instr.results):
                found[result] = [arm.yields[index] for arm in instr.regions]
    return found
