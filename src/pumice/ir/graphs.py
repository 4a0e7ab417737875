"""Cycles in flow graphs and call graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node")


def components(entry: _Node, successors: Callable[[_Node], Iterable[_Node]]) -> list[list[_Node]]:
    """The strongly connected components that `entry` reaches, each after those that it leads to (Tarjan)."""
    found: list[list[_Node]] = []
    stack = [entry]
    low = {entry: 0}  # the deepest place in the stack that a node reaches
    finished: set[_Node] = set()
    path = [(entry, 0, iter(successors(entry)))]
    while path:
        node, place, rest = path[-1]
        for following in rest:
            if following not in low:
                low[following] = len(stack)
                path.append((following, len(stack), iter(successors(following))))
                stack.append(following)
                break
            if following not in finished:
                low[node] = min(low[node], low[following])
        else:
            path.pop()
            if low[node] == place:
                found.append(stack[place:])
                finished.update(found[-1])
                del stack[place:]
            else:
                parent = path[-1][0]
                low[parent] = min(low[parent], low[node])
    return found
