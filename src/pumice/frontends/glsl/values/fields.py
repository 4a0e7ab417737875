"""Declared things, as the checker keeps them until the end of the shader settles their sizes and numbers."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.ir.shader import Decorations, Root
from pumice.ir.types import Space, Type

SPACES = {
    "in": Space.INPUT,
    "out": Space.OUTPUT,
    "uniform": Space.UNIFORM,
    "buffer": Space.STORAGE,
    "shared": Space.SHARED,
    "taskPayloadSharedEXT": Space.TASK,
    "tileImageEXT": Space.TILE,
    "rayPayloadEXT": Space.PAYLOAD,
    "rayPayloadInEXT": Space.PAYLOAD_IN,
    "hitAttributeEXT": Space.HIT,
    "callableDataEXT": Space.CALLABLE,
    "callableDataInEXT": Space.CALLABLE_IN,
    # The roots of these name their own storage classes. Like payloads, they may change whenever other shaders run.
    **dict.fromkeys(["hitObjectAttributeEXT", "hitObjectAttributeNV", "spirv_storage_class"], Space.PAYLOAD),
    **dict.fromkeys(["resourceheap", "samplerheap"], Space.HANDLES),
}


class Qualifiers:
    """`traits` are the words other than the storage. A layout qualifier that takes no value has the value 0."""

    __slots__ = ("decorations", "instruction", "layout", "storage", "tokens", "traits")

    def __init__(self, storage: str = "", traits: frozenset[str] = frozenset()) -> None:
        self.storage = storage
        self.traits = traits
        self.layout: dict[str, int] = {}
        self.tokens: dict[str, Token] = {}
        # These two are from the qualifiers of GL_EXT_spirv_intrinsics.
        self.decorations: Decorations = {}
        self.instruction = ""


class Field:
    """A global variable, a block or a block's member.

    `largest` is the highest constant index into an array that has no size, or -1, and `indexed` says that there is an
    index that is not a constant. An array is `arrayed` if the stage gives it an element for each vertex or primitive.
    Besides the qualifiers' words, `traits` may have `last` for an array that runs to the end of its buffer,
    `indices` for a mesh shader's indices, `loose` for OpenGL's uniform in no block, and `redeclared` for a built-in
    block. Only what is not a member has a `root`.
    """

    __slots__ = (
        "arrayed builtin decorations indexed largest layout members name root storage token traits type used".split()
    )
    root: Root

    def __init__(self, token: Token, type: Type, qualifiers: Qualifiers, name: str | None = None) -> None:
        self.token = token
        self.name = token.text if name is None else name
        self.type = type
        self.storage = qualifiers.storage
        self.traits = qualifiers.traits
        self.layout = dict(qualifiers.layout)
        self.decorations = dict(qualifiers.decorations)
        self.members: list[Field] = []
        self.builtin = ""
        self.largest = -1
        self.arrayed = self.indexed = self.used = False
