"""Operations on textures. A name tells the operation and the kind of texture, and so the order of the arguments."""

from __future__ import annotations

import re
from collections.abc import Callable

from pumice.errors import UnsupportedError
from pumice.frontends.air.intrinsics.call import Call
from pumice.ir import ops
from pumice.ir.grammar import ImageOperands
from pumice.ir.nodes import Value
from pumice.ir.shader import native
from pumice.ir.terms import Term, constant
from pumice.ir.types import F32, I32, S32, SAMPLER, VOID, Float, Image, Type, Vector, image, vector
from pumice.library import floats

Scalars = list[Term]
NAME = re.compile(r"air\.(\w+?)_(texture|depth)_(1d|2d|3d|cube|buffer_1d)(_array)?(_grad)?")
DIMS = {"1d": "1D", "2d": "2D", "3d": "3D", "cube": "Cube", "buffer_1d": "Buffer", "buffer": "Buffer"}
_WRITABLE = 2  # a bit of the last argument
_QUESTIONS = {"get_width": 0, "get_height": 1, "get_depth": 2, "get_array_size": -1}


class _Operation:
    def __init__(self, call: Call, name: re.Match[str], arguments: list[Scalars]) -> None:
        self.call, self.builder, self.verb, self.has_gradients = call, call.builder, name[1], bool(name[5])
        self.texture, *self.rest = arguments
        self.types = call.parameters[1:]
        is_real = not any(re.fullmatch(r"v\d+i\d+", word) for word in call.words)
        element = F32 if is_real else I32 if "u" in call.words else S32
        self.image = image(element, DIMS[name[3]], int(name[2] == "depth"), int(bool(name[4])), 0, "texture", "Unknown")

    def take(self) -> Scalars:
        self.types = self.types[1:]
        return self.rest.pop(0)

    def whole(self, scalars: Scalars) -> Value:
        type = vector(scalars[0].type, len(scalars))
        return (
            self.builder.emit(ops.CONSTRUCT, *(x.value for x in scalars), type=type)
            if scalars[1:]
            else scalars[0].value
        )

    def handle(self, is_storage: bool = False) -> Value:
        return self.texture[0].apply(ops.HANDLE, type=self.image.but(use="storage") if is_storage else self.image).value

    def result(self, name: str, type: Type, *operands: Value, **options: list[Value]) -> Scalars:
        """A further result says that the texels were resident."""
        mask = sum(getattr(ImageOperands, option) for option in options)
        extras = [
            value for option in sorted(options, key=lambda o: getattr(ImageOperands, o)) for value in options[option]
        ]
        texel = Term(self.builder, native(self.builder, name, type, *operands, *[mask] * bool(mask), *extras))
        leaves = [leaf.type.ir for leaf in self.call.instruction.type.leaves]
        count = 1 if self.image.shadow and "Gather" not in name else 4
        parts = (texel.parts(count) if isinstance(type, Vector) else [texel])[: len(leaves)]
        wanted = [
            floats.convert(x, t) if isinstance(t, Float) else x.bits().resize(t)
            for x, t in zip(parts, leaves, strict=False)
        ]
        return wanted + [texel.like(0, type) for type in leaves[count:]]

    def lookup(self) -> list[Value]:
        """The image with its sampler, the coordinates and any reference."""
        sampler = self.take()[0].apply(ops.HANDLE, type=SAMPLER).value
        if self.image.shadow:
            self.take()
        place = [*self.take(), *([self.take()[0].apply(ops.UTOF, type=F32)] if self.image.arrayed else [])]
        reference = [self.take()[0].value] if "compare" in self.verb else []
        return [
            native(self.builder, "SampledImage", self.image.but(use="sampled"), self.handle(), sampler),
            self.whole(place),
            *reference,
        ]

    def offset(self) -> dict[str, list[Value]]:
        if self.image.dim == "Cube":
            return {}
        _, offset = self.take(), self.take()
        if all(x.known == 0 for x in offset):
            return {}
        return {
            "Offset" if any(x.known is None for x in offset) else "ConstOffset": [
                self.whole([x.bitcast(S32) for x in offset])
            ]
        }

    def sample(self) -> Scalars:
        operands, compares = self.lookup(), "compare" in self.verb
        if self.has_gradients:
            options, (least,) = {"Grad": [self.whole(self.take()), self.whole(self.take())]}, self.take()
            options |= self.offset()
        else:
            options, (explicit,), (level,) = self.offset(), self.take(), self.take()
            least = self.take()[0] if self.rest else level.like(0)
            if explicit.known is None:
                raise UnsupportedError("sampling that chooses between a level and a bias at run time is not supported")
            if explicit.known or self.call.stage != "fragment":
                level, least = level if least.known == 0 else level.apply(ops.FMAX, least), least.like(0)
                options["Lod"] = [level.value]
            elif level.known != 0:
                options["Bias"] = [level.value]
        options |= {} if least.known == 0 else {"MinLod": [least.value]}
        name = f"ImageSample{'Dref' * compares}{'Explicit' if {'Lod', 'Grad'} & options.keys() else 'Implicit'}Lod"
        return self.result(name, F32 if compares else vector(self.image.element, 4), *operands, **options)

    def gather(self) -> Scalars:
        operands, options, compares = self.lookup(), self.offset(), "compare" in self.verb
        component = (
            [] if compares else [(constant(self.builder, I32, 0) if self.image.shadow else self.take()[0]).value]
        )
        return self.result(
            f"Image{'Dref' * compares}Gather", vector(self.image.element, 4), *operands, *component, **options
        )

    def texel_place(self) -> Scalars:
        place = [x.resize(I32) for x in self.take()]
        layers = [self.take()[0].resize(I32) for _ in range((self.image.dim == "Cube") + self.image.arrayed)]
        return [*place, layers[0] + layers[1] * 6] if layers[1:] else place + layers

    def level(self, is_storage: bool) -> dict[str, list[Value]]:
        level = self.take()[0] if self.image.dim != "Buffer" and self.rest[1:] else constant(self.builder, I32, 0)
        return {} if self.image.dim == "Buffer" or (is_storage and level.known == 0) else {"Lod": [level.value]}

    def read(self) -> Scalars:
        """Newer versions add a sampler that means nothing, and an offset."""
        is_newer = self.types[0].kind == "pointer"
        for _ in range(is_newer + self.image.shadow):
            self.take()
        place = self.texel_place()
        for axis, offset in enumerate(self.take() if is_newer and self.rest[2:] else ()):
            place[axis] += offset.resize(I32, signed=True)
        is_storage = bool((self.rest[-1][0].known or 0) & _WRITABLE)
        name, texel = "ImageRead" if is_storage else "ImageFetch", vector(self.image.element, 4)
        return self.result(name, texel, self.handle(is_storage), self.whole(place), **self.level(is_storage))

    def write(self) -> Scalars:
        place, element = self.texel_place(), self.image.element
        texel = [
            floats.convert(x, F32) if element is F32 else x.resize(I32, element.signed).bitcast(element)
            for x in self.take()
        ]
        return self.result(
            "ImageWrite", VOID, self.handle(is_storage=True), self.whole(place), self.whole(texel), **self.level(True)
        )

    def size(self) -> Scalars:
        count, is_buffer = (
            min(self.image.axes, 2 if self.image.dim == "Cube" else 3) + self.image.arrayed,
            self.image.dim == "Buffer",
        )
        level = (
            [] if is_buffer else [(self.take()[0].resize(I32) if self.rest else constant(self.builder, I32, 0)).value]
        )
        sizes = native(
            self.builder,
            f"ImageQuerySize{'Lod' * len(level)}",
            vector(I32, count) if count > 1 else I32,
            self.handle(),
            *level,
        )
        return [
            (Term(self.builder, sizes).parts(count) if count > 1 else [Term(self.builder, sizes)])[
                _QUESTIONS[self.verb]
            ]
        ]


_VERBS: dict[str, Callable[[_Operation], Scalars]] = {
    **dict.fromkeys(["sample", "sample_compare"], _Operation.sample),
    **dict.fromkeys(["gather", "gather_compare"], _Operation.gather),
    **dict.fromkeys(_QUESTIONS, _Operation.size),
    "read": _Operation.read,
    "write": _Operation.write,
    "get_num_mip_levels": lambda o: [Term(o.builder, native(o.builder, "ImageQueryLevels", I32, o.handle()))],
    "fence": lambda o: [],  # a thread sees its own writes
}


def translate(call: Call, name: str, arguments: list[Scalars]) -> Scalars | None:
    found = NAME.fullmatch(name)
    return _VERBS[found[1]](_Operation(call, found, arguments)) if found and found[1] in _VERBS else None


def declared_image(type_name: str) -> Image:
    """From such as `texture2d_array<half, write>`."""
    if not (found := re.match(r"(texture|depth)_?(1d|2d|3d|cube|buffer)(_array)?<(\w+)(?:, (\w+))?", type_name)):
        raise UnsupportedError(f"a texture of the type {type_name} is not supported")
    element = F32 if found[4] in ("float", "half") else I32 if found[4].startswith("u") else S32
    use = "storage" if "write" in (found[5] or "") else "texture"
    return image(element, DIMS[found[2]], int(found[1] == "depth"), int(bool(found[3])), 0, use, "Unknown")
