"""OpenGL's atomic counters."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.builtins.table import define
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.values.overloads import Call
from pumice.frontends.glsl.values.places import Place, address
from pumice.ir import ops
from pumice.ir.grammar import Scope
from pumice.ir.nodes import Value, const
from pumice.ir.types import I32

_OPERATIONS = {"Add": "IAdd", "Subtract": "ISub", "Min": "UMin", "Max": "UMax", "Exchange": "Exchange"}
_OPERATIONS |= {name: name for name in ("And", "Or", "Xor")}
_RELAXED = const(I32, 0)


def _update(name: str, call: Call, counter: Place, *operands: Value) -> Value:
    semantics = [_RELAXED] * max(len(operands), 1)
    pointer = address(call.unit, counter)
    old = call.native(f"Atomic{name}", pointer, const(I32, Scope.Device), *semantics, *operands[::-1])
    # Only a decrement returns the new value.
    return call.unit.emit(ops.SUB, I32, old, const(I32, 1)) if name == "IDecrement" else old


for _name, _instruction in {"": "Load", "Increment": "IIncrement", "Decrement": "IDecrement"}.items():
    define(f"atomicCounter{_name}", "", "&atomic_uint -> uint", partial(_update, _instruction))
for _name, _instruction in (_OPERATIONS | {"CompSwap": "CompareExchange"}).items():
    _forms = "&atomic_uint uint uint -> uint" if _name == "CompSwap" else "&atomic_uint uint -> uint"
    define(f"atomicCounter{_name}", "", _forms, partial(_update, _instruction), since=(460, NEVER))
    define(f"atomicCounter{_name}ARB", "", _forms, partial(_update, _instruction), "ARB_shader_atomic_counter_ops")
