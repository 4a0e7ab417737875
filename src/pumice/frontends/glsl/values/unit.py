"""The state of a shader that is being checked: its names, its stage, and the code that is being built."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Mistake, Token
from pumice.frontends.glsl.values.fields import SPACES, Field, Qualifiers
from pumice.frontends.glsl.values.precision import Precisions
from pumice.frontends.library import Options
from pumice.ir import ops
from pumice.ir.attributes import FloatMode, Native
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.shader import Declarations, Specialized, native
from pumice.ir.types import Reference, Space, Type, pointer
from pumice.library.specialization import Specializer

if TYPE_CHECKING:
    from pumice.frontends.glsl.values.overloads import Signature
    from pumice.frontends.glsl.values.places import Place
    from pumice.frontends.glsl.values.routines import Routine

USUAL_MODE = FloatMode(fuse=True, loose=True)
MAX_MISTAKES = 50
# With these, any variable may be passed by its address, or be read by a function that is never inlined.
_NEEDING_ADDRESSES = ("EXT_spirv_intrinsics", "NV_cooperative_matrix2", "EXT_cooperative_matrix_maintenance1")


class Poison:
    """What a name means if its declaration failed."""


POISON = Poison()
# What a name may mean. A function builds the code that finds a place in a descriptor heap.
# A string is a default precision, which a scope holds under a key such as "precision float". The global scope also
# holds each block, under a key such as "uniform Light".
Meaning: TypeAlias = "Type | Value | Place | list[Routine] | str | Callable[[], Place]"


class Consequence(Exception):
    """The shader uses a name whose declaration failed. That mistake has been reported, so this one is not."""


def is_reserved(name: Token) -> bool:
    return name.text.startswith("gl_") and not name.has("EXT_spirv_intrinsics")


class Unit:
    """A translation unit. `stage` is spelt as a file's suffix, such as `frag`."""

    def __init__(
        self, stage: str, version: int, es: bool, pragmas: set[str], extensions: set[str], options: Options
    ) -> None:
        """`extensions` are those that are enabled anywhere in the shader."""
        self.extensions = extensions
        self.keeps_variables = options.keep_variables or not extensions.isdisjoint(_NEEDING_ADDRESSES)
        self.precisions = Precisions()
        self.stage = stage
        self.version = version
        self.es = es
        self.pragmas = pragmas
        self.options = options
        self.prologue = Region()  # sets the global variables
        self.specializer = Specializer()
        self.builder = Builder(self.prologue, self.specializer.evaluate)
        self.locals: list[Instr] = []  # of the function being built, or of the prologue
        self.builtins: dict[object, Place] = {}  # the built-in variables and blocks that have been named
        self.scopes: list[dict[str, Meaning | Poison]] = [{}]  # the global scope is first
        self.mistakes: list[Mistake] = []
        self.declared = Declarations()
        self.interface: list[Field] = []  # the global variables and blocks that Vulkan sees
        self.references: dict[Reference, Field] = {}  # the block that each buffer reference points to
        self.buffer_types: dict[Type, Field] = {}  # the block that each type of descriptor in a heap leads to
        self.precise_types: set[Type] = set()
        self.settings: dict[str, tuple[int, Token]] = {}  # from such as `layout(triangles) in;`
        self.defaults = {storage: Qualifiers() for storage in ("uniform", "buffer", "out", "shared")}
        self.routine: Routine | None = None
        self.calls: dict[Routine, Token] = {}  # those of the prologue
        self.targets: list[dict[str, int]] = []  # the scopes that `break` and `continue` leave
        self.branches = 0  # how many `if` statements enclose the code that is being built
        self.interlock_calls: list[str] = []
        self.labels = 0
        self.uses_device_scope = False
        self.has_precisions = es
        self.overloads: dict[object, Signature] = {}  # the choice for each name and list of argument types
        self.linked: dict[str, Meaning | Poison] = {}  # the globals of the files that came before this one
        self.workgroup_constants: dict[int, Specialized] = {}  # by their ids

    def start_linked_file(self, version: int, pragmas: set[str]) -> None:
        """Goes on to another file of the stage. It shares the functions, and any globals that it declares again."""
        self.linked |= self.scopes[0]
        self.scopes = [{key: meaning for key, meaning in self.linked.items() if isinstance(meaning, list)}]
        self.version = version
        self.pragmas = self.pragmas | pragmas

    def since(self, desktop: int, es: int) -> bool:
        """Whether the shader's version is at least the one that is given for its profile."""
        return self.version >= (es if self.es else desktop)

    def require(self, token: Token, desktop: int, es: int, extensions: str = "", what: str = "") -> None:
        """Fails unless the version is at least the one for the shader's profile, or one of the extensions is on."""
        if self.since(desktop, es) or token.has(*extensions.split()):
            return
        first = es if self.es else desktop
        usable = [name for name in extensions.split() if name.startswith("ARB") != self.es]
        ways = [f"version {first}"] if first != NEVER else []
        ways += [f"`#extension GL_{name} : require`" for name in usable[:1]]
        token.fail(
            f"{what or token.text} needs {' or '.join(ways)}" if ways else f"this profile lacks {what or token.text}"
        )

    def is_straight_in_main(self) -> bool:
        """Whether the code that is being built is in main, outside all control flow and before any return."""
        if not self.routine or self.routine.name.text != "main":
            return False
        return not (self.routine.has_return or self.branches or self.targets)

    def attempt(self, step: Callable[..., object], *arguments: Any) -> bool:
        """Runs a step, and returns whether it succeeded. After a mistake, the scopes are as they were before."""
        body = self.builder.body
        depth = len(self.scopes)
        targets = len(self.targets)
        try:
            step(*arguments)
            return True
        except Mistake as error:
            self.mistakes.append(error)
        except Consequence:
            pass
        self.builder.body = body
        del self.scopes[depth:], self.targets[targets:]
        return False

    def find(self, name: str) -> Meaning | None:
        for scope in reversed(self.scopes):
            if name in scope:
                meaning = scope[name]
                if isinstance(meaning, Poison):
                    raise Consequence
                return meaning
        return None

    def declare(self, name: Token, meaning: Meaning) -> None:
        if name.text in self.scopes[-1] and self.scopes[-1][name.text] is not POISON:
            name.fail(f"`{name.text}` is already declared")
        if len(self.scopes) == 1 and any(f"{storage} {name.text}" in self.scopes[0] for storage in SPACES):
            name.fail(f"`{name.text}` is already the name of a block")
        if is_reserved(name):
            name.fail(f"`{name.text}` cannot be declared: names that start with `gl_` are reserved")
        self.scopes[-1][name.text] = meaning

    def new_label(self) -> int:
        self.labels += 1
        return self.labels

    def local(self, name: str, type: Type) -> Value:
        self.locals.append(Instr(ops.LOCAL, pointer(type, Space.PRIVATE), [], name, self.builder.location))
        return self.locals[-1]

    def emit(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value:
        if attr is None and op.attribute is FloatMode:
            attr = USUAL_MODE
        value = self.builder.emit(op, *args, attr=attr, type=type)
        if self.has_precisions:
            self.precisions.follow(value, args)
        return value

    def native(self, name: str, type: Type, *operands: Value | int | str) -> Value:
        value = native(self.builder, name, type, *operands)
        if self.has_precisions:
            self.precisions.follow(value, Native.values(operands))
        return value
