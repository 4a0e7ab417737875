"""The flags of glslc and glslang that move bindings. Their arguments vary in number, which argparse cannot read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pumice.errors import Error
from pumice.frontends.stages import SUFFIXES, choose_stage
from pumice.ir.program import Program

PLACES = "places"  # This stands in the tables of flags for those that name a resource's set and binding.
_LARGEST = (1 << 31) - 1


class BindingFlags:
    """Takes the flags out of a command line. `kinds` gives each flag's kind of resource, or `PLACES`."""

    def __init__(self, arguments: Sequence[str], kinds: Mapping[str, str]) -> None:
        # Each entry has the stage that it is for, which may be empty, the kind, and the words that follow those.
        self.entries: list[tuple[str, str, list[str]]] = []
        self.others: list[str] = []
        pending = list(arguments)
        while pending:
            flag = pending.pop(0)
            if flag not in kinds:
                self.others.append(flag)
                continue
            stage = choose_stage("", pending.pop(0)) if pending and choose_stage("", pending[0]) in SUFFIXES else ""
            words = _take_places(pending) if kinds[flag] == PLACES else _take_numbers(pending)
            if not words or any(word.isdecimal() and int(word) > _LARGEST for word in words):
                raise Error(f"{flag} takes a stage, which may be left out, and then numbers below 2**31")
            self.entries.append((stage, kinds[flag], words))

    def apply(self, program: Program, stage: str) -> None:
        from pumice.passes.shader.adjustments import rebind  # Few builds need it.

        shifts: dict[str | tuple[str, int], int] = {}
        places: dict[str, tuple[int, int]] = {}
        only_set = None
        for _, kind, words in (entry for entry in self.entries if entry[0] in ("", stage)):
            if len(words) == 1 and kind == PLACES:
                only_set = int(words[0])
            elif len(words) == 1:
                shifts[kind] = int(words[0])
            elif kind == PLACES:
                places |= {words[at]: (int(words[at + 1]), int(words[at + 2])) for at in range(0, len(words), 3)}
            else:
                shifts |= {
                    (kind, int(number)): int(shift) for shift, number in zip(words[::2], words[1::2], strict=False)
                }
        rebind(program, shifts, places, only_set)


def _take_numbers(pending: list[str]) -> list[str]:
    """Takes one number, or pairs of a shift and a set."""
    words = []
    while pending and pending[0].isdecimal():
        words.append(pending.pop(0))
    return words if len(words) == 1 or len(words) % 2 == 0 else []


def _take_places(pending: list[str]) -> list[str]:
    """Takes one set for all resources, or else a name, a set and a binding for each of some."""
    if pending and pending[0].isdecimal():
        return [pending.pop(0)]
    words = []
    while len(pending) >= 3 and pending[0].isidentifier() and all(word.isdecimal() for word in pending[1:3]):
        words += pending[:3]
        del pending[:3]
    return words
