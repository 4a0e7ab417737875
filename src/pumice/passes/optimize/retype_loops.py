"""Lets a loop carry each value in the type in which it is made, and not in the one that the source's registers have.

    loop (trunc %x), (high %x) (%low: i16, %high: i16) {          loop %x (%word: i32) {
      %word: i32 = join %low, %high                        =>       ...
      ...                                                           yield %again, %y
      yield %again, (trunc %y), (high %y)                         }
    }

PTX passes the halves of a word round separately, and floats as integers. Clang packs two floats into one integer. As
vectors, those would be unpacked and packed again in every trip. Even a plain cast makes a copy across a barrier.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Rewriter
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import I64
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.KERNEL)
def retype_loops(program: Program) -> None:
    """The old parameters and results are left unused, for `simplify` to remove."""
    _Retyper().run(program.region)


class _Retyper(Rewriter):
    wanted = frozenset({ops.LOOP})

    def rewrite(self, loop: Instr) -> Sequence[Value]:
        (body,) = loop.regions
        header = Region()
        self.join_halves(loop, Builder(header))
        self.uncast_parameters(loop, Builder(header))
        self.run(body)
        body.body[:0] = header.body
        self.builder.body.append(loop)
        return self.uncast_results(loop)

    def join_halves(self, loop: Instr, header: Builder) -> None:
        lows = _parts_of_words(loop, ops.TRUNC)
        for (start, following), high in _parts_of_words(loop, ops.HIGH).items():
            low = lows.get((start, following))
            if low is not None and low.type is high.type:
                word = Term(header, _add_parameter(loop, start, following))
                self.replaced.update(zip((low, high), (half.value for half in word.split(2)), strict=True))

    def uncast_parameters(self, loop: Instr, header: Builder) -> None:
        (body,) = loop.regions
        for param, start, following in list(zip(body.params, loop.args, body.nexts, strict=True)):
            if made := _before_casts(following):
                firsts = zip(Term(self.builder, start).split(len(made)), made, strict=True)
                carried = [_add_parameter(loop, first.bitcast(part.type).value, part) for first, part in firsts]
                self.replaced[param] = join(terms(header, carried)).bitcast(param.type).value

    def uncast_results(self, loop: Instr) -> Sequence[Value]:
        """Returns what stands for each result, the new ones included."""
        (body,) = loop.regions
        replacements = list(loop.results)
        for index, last in enumerate(body.exits):
            if made := _before_casts(last):
                results = [Value(part.type) for part in made]
                body.yields += made
                loop.results = [*loop.results, *results]
                replacements[index] = join(terms(self.builder, results)).bitcast(last.type).value
                replacements += results
        return replacements


def _before_casts(value: Value) -> list[Value]:
    """Returns the value whose bits this one has, or the two whose bits are its halves, if there are such."""
    parts = match(value, ops.JOIN) if value.type is I64 else None
    casts = [match(part, ops.BITCAST) for part in parts or [value]]
    return [cast[0] for cast in casts if cast] if all(casts) else []


def _parts_of_words(loop: Instr, op: ops.Op) -> dict[tuple[Value, Value], Value]:
    """Returns the parameters that are always such a part of a word, each under that word's first and next value."""
    (body,) = loop.regions
    found = {}
    for param, start, following in zip(body.params, loop.args, body.nexts, strict=True):
        first_word = match(start, op)
        next_word = match(following, op)
        if first_word and next_word:
            found[first_word[0], next_word[0]] = param
    return found


def _add_parameter(loop: Instr, start: Value, following: Value) -> Value:
    (body,) = loop.regions
    param = Value(start.type)
    loop.args.insert(0, start)
    body.params.insert(0, param)
    body.yields.insert(1, following)
    return param
