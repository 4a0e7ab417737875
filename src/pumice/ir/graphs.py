"""Cycles in flow graphs and call graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node")


def components(entry: _Node, successors: Callable[[_Node], Iterable[_Node]]) -> list[list[_Node]]:
    """Returns the strongly connected components that `entry` reaches, each after those that it leads to.

    This is Tarjan's algorithm. It keeps its own path, since a deep graph would overflow Python's stack, and it numbers
    each node by its position in the stack of nodes that have no component yet.
    """
    found: list[list[_Node]] = []
    stack = [entry]
    low = {entry: 0}  # This is the lowest position in the stack that each node is known to reach.
    finished: set[_Node] = set()
    path = [(entry, 0, iter(successors(entry)))]
    while path:
        node, position, unvisited = path[-1]
        for successor in unvisited:
            if successor not in low:
                low[successor] = len(stack)
                path.append((successor, len(stack), iter(successors(successor))))
                stack.append(successor)
                break
            if successor not in finished:
                low[node] = min(low[node], low[successor])
        else:
            # All the successors are done. A node that reaches nothing below itself is the root of a component.
            path.pop()
            if low[node] == position:
                component = stack[position:]
                del stack[position:]
                found.append(component)
                finished.update(component)
            else:
                parent, _, _ = path[-1]
                low[parent] = min(low[parent], low[node])
    return found
