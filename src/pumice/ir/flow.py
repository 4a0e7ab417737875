"""Flow graphs, for languages with jumps. Values stay in their block; variables carry them further."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir.nodes import Region, Value


class BasicBlock:
    """A run of instructions that ends with a jump.

    A block with no selector goes to its one target. One block of a function has no target, and ends the function.
    A bool selector picks the first target when it is true. An integer selector is an index into the targets.
    """

    __slots__ = ("region", "selector", "targets")

    def __init__(self) -> None:
        self.region = Region()
        self.selector: Value | None = None
        self.targets: list[BasicBlock] = []

    def jump(self, target: BasicBlock) -> None:
        self.targets = [target]

    def branch(self, selector: Value, targets: Sequence[BasicBlock]) -> None:
        self.selector = selector
        self.targets = list(targets)


def reachable(entry: BasicBlock) -> list[BasicBlock]:
    """Returns `entry` and the blocks that it leads to, in breadth-first order."""
    found = [entry]
    seen = {entry}
    for block in found:
        for target in block.targets:
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found
