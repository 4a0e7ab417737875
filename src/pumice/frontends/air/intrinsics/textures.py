"""Operations on textures. A name tells the operation and the kind of texture, and so the order of the arguments."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from pumice.errors import UnsupportedError
from pumice.frontends.air.arithmetic import to_32_bits
from pumice.frontends.air.intrinsics import accesses
from pumice.frontends.air.intrinsics.call import Call
from pumice.ir import ops
from pumice.ir.attributes import Access, Scope
from pumice.ir.grammar import ImageOperands
from pumice.ir.nodes import Value
from pumice.ir.shader import native
from pumice.ir.terms import Term, constant
from pumice.ir.types import F32, I32, I64, S32, SAMPLER, VOID, Float, Image, Space, Type, Vector, image, vector
from pumice.library import floats

Scalars = list[Term]
Options = dict[str, list[Value]]  # These are SPIR-V's image operands, by name.

_NAME = re.compile(
    r"air\.(?P<verb>\w+?)_(?P<kind>texture|depth)_(?P<dim>1d|2d|3d|cube|buffer_1d)(?P<array>_array)?(?P<grad>_grad)?"
)
_TYPE_NAME = re.compile(
    r"(?P<kind>texture|depth)_?(?P<dim>1d|2d|3d|cube|buffer)(?P<array>_array)?<(?P<element>\w+)(?:, (?P<access>\w+))?"
)
_DIMS = {"1d": "1D", "2d": "2D", "3d": "3D", "cube": "Cube", "buffer_1d": "Buffer", "buffer": "Buffer"}
_WRITABLE = 2  # The last argument of a read gives the texture's access, and has this bit if it may be written.
_SIZE_COMPONENTS = {"get_width": 0, "get_height": 1, "get_depth": 2, "get_array_size": -1}
_CHANNELS = 4
_CUBE_FACES = 6
_ORDER_AND_ACCESS = 2  # These two arguments end every atomic. Metal allows only the relaxed order on a texture.
_ATOMIC_ACCESS = Access(Space.GLOBAL, volatile=True, scope=Scope.DEVICE)


def _image_type(name: re.Match[str], element: Type, use: str) -> Image:
    shadow = int(name["kind"] == "depth")
    arrayed = int(name["array"] is not None)
    return image(element, _DIMS[name["dim"]], shadow, arrayed, 0, use, "Unknown")


class _Operation:
    """One call of a texture's function. The methods take its arguments in order, from `remaining`."""

    def __init__(self, call: Call, name: re.Match[str], arguments: list[Scalars]) -> None:
        self.call = call
        self.builder = call.builder
        self.verb = name["verb"]
        self.compares = "compare" in self.verb
        self.has_gradients = name["grad"] is not None
        self.texture, *self.remaining = arguments
        element: Type = F32
        if any(re.fullmatch(r"v\d+i\d+", word) for word in call.type_words):
            element = I32 if "u" in call.type_words else S32
        self.image = _image_type(name, element, "texture")
        self.texel_type = vector(element, _CHANNELS)

    def take(self) -> Scalars:
        return self.remaining.pop(0)

    def take_scalar(self) -> Term:
        return self.take()[0]

    def zero(self) -> Term:
        return constant(self.builder, I32, 0)

    def whole(self, scalars: Scalars) -> Value:
        """Gathers scalars into a vector, if there are several."""
        if len(scalars) == 1:
            return scalars[0].value
        type = vector(scalars[0].type, len(scalars))
        return self.builder.emit(ops.CONSTRUCT, *(x.value for x in scalars), type=type)

    def handle(self, is_storage: bool = False) -> Value:
        type = self.image.but(use="storage") if is_storage else self.image
        return self.texture[0].apply(ops.HANDLE, type=type).value

    def emit(self, name: str, type: Type, operands: list[Value], options: Options) -> Scalars:
        """Emits an instruction of SPIR-V, and returns its texel in the form that the call expects."""
        # SPIR-V wants a mask of the options, then their values in the order of their bits.
        words: list[Value | int] = [*operands]
        if options:
            by_bit = {getattr(ImageOperands, option): values for option, values in options.items()}
            words.append(sum(by_bit))
            for bit in sorted(by_bit):
                words += by_bit[bit]
        texel = Term(self.builder, native(self.builder, name, type, *words))

        expected = [leaf.type.ir for leaf in self.call.instruction.type.leaves]
        count = 1 if self.image.shadow and "Gather" not in name else _CHANNELS
        channels = texel.parts(count) if isinstance(type, Vector) else [texel]
        results = [
            floats.convert(channel, leaf) if isinstance(leaf, Float) else channel.bits().resize(leaf)
            for channel, leaf in zip(channels, expected, strict=False)
        ]
        # A further result is for sparse textures. It is 0 if the texels were resident, as they always are here.
        return results + [texel.like(0, leaf) for leaf in expected[count:]]

    def lookup(self) -> list[Value]:
        """Returns the image with its sampler, the coordinates, and the reference if there is a comparison."""
        sampler = self.take_scalar().apply(ops.HANDLE, type=SAMPLER).value
        if self.image.shadow:
            self.take()  # The depth's format is always float.
        coordinates = list(self.take())
        if self.image.arrayed:
            coordinates.append(self.take_scalar().apply(ops.UTOF, type=F32))
        sampled = native(self.builder, "SampledImage", self.image.but(use="sampled"), self.handle(), sampler)
        operands = [sampled, self.whole(coordinates)]
        if self.compares:
            operands.append(self.take_scalar().value)
        return operands

    def offset(self) -> Options:
        if self.image.dim == "Cube":
            return {}
        self.take()  # A flag says whether there is an offset. Without one, the offset is zero.
        offset = self.take()
        if all(x.known == 0 for x in offset):
            return {}
        option = "Offset" if any(x.known is None for x in offset) else "ConstOffset"
        return {option: [self.whole([x.bitcast(S32) for x in offset])]}

    def gradient_options(self) -> Options:
        along_x = self.whole(self.take())
        along_y = self.whole(self.take())
        options = {"Grad": [along_x, along_y]}
        # Older versions of AIR have no least level, and go straight on to the offset's flag.
        if self.remaining and self.remaining[0][0].type is F32:
            options |= _clamp_option(self.take_scalar())
        return options | self.offset()

    def level_options(self) -> Options:
        options = self.offset()
        is_explicit = self.take_scalar().known
        level = self.take_scalar()  # This is a bias, unless it is explicit.
        least_level = self.take_scalar() if self.remaining else level.like(0)
        if is_explicit is None:
            raise UnsupportedError("sampling that chooses between a level and a bias at run time is not supported")
        # Only a fragment has derivatives, so elsewhere a bias counts from level 0.
        if is_explicit or self.call.stage != "fragment":
            # SPIR-V allows no MinLod beside an explicit level.
            if least_level.known != 0:
                level = level.apply(ops.FMAX, least_level)
            return options | {"Lod": [level.value]}
        if level.known != 0:
            options["Bias"] = [level.value]
        return options | _clamp_option(least_level)

    def sample(self) -> Scalars:
        operands = self.lookup()
        options = self.gradient_options() if self.has_gradients else self.level_options()
        level = "ExplicitLod" if "Lod" in options or "Grad" in options else "ImplicitLod"
        if self.compares:
            return self.emit(f"ImageSampleDref{level}", F32, operands, options)
        return self.emit(f"ImageSample{level}", self.texel_type, operands, options)

    def gather(self) -> Scalars:
        operands = self.lookup()
        options = self.offset()
        if self.compares:
            return self.emit("ImageDrefGather", self.texel_type, operands, options)
        channel = self.zero() if self.image.shadow else self.take_scalar()
        return self.emit("ImageGather", self.texel_type, [*operands, channel.value], options)

    def texel_coordinates(self) -> Scalars:
        """In SPIR-V the layer is one more coordinate, and each face of a cube is a layer."""
        coordinates = [x.resize(I32) for x in self.take()]
        if self.image.dim == "Cube":
            layer = self.take_scalar().resize(I32)
            if self.image.arrayed:
                layer += self.take_scalar().resize(I32) * _CUBE_FACES
            coordinates.append(layer)
        elif self.image.arrayed:
            coordinates.append(self.take_scalar().resize(I32))
        return coordinates

    def add_offset(self, coordinates: Scalars) -> None:
        for axis, offset in enumerate(self.take()):
            coordinates[axis] += offset.resize(I32, signed=True)

    def texel_level(self, is_storage: bool) -> Options:
        if self.image.dim == "Buffer":
            return {}
        # The last argument is the access. A level may stand before it.
        level = self.take_scalar() if len(self.remaining) > 1 else self.zero()
        if is_storage and level.known == 0:
            return {}
        return {"Lod": [level.value]}

    def read(self) -> Scalars:
        """Newer versions of AIR add a sampler that means nothing, and an offset."""
        is_newer = self.call.parameters[1].kind == "pointer"
        if is_newer:
            self.take()
        if self.image.shadow:
            self.take()  # The depth's format is always float.
        coordinates = self.texel_coordinates()
        if is_newer and len(self.remaining) > 2:
            self.add_offset(coordinates)
        access = self.remaining[-1][0].known or 0
        is_storage = bool(access & _WRITABLE)
        operands = [self.handle(is_storage), self.whole(coordinates)]
        name = "ImageRead" if is_storage else "ImageFetch"
        return self.emit(name, self.texel_type, operands, self.texel_level(is_storage))

    def write(self) -> Scalars:
        coordinates = self.texel_coordinates()
        texel = [to_32_bits(channel, self.image.element) for channel in self.take()]
        operands = [self.handle(is_storage=True), self.whole(coordinates), self.whole(texel)]
        return self.emit("ImageWrite", VOID, operands, self.texel_level(is_storage=True))

    def texel_address(self) -> Scalars:
        """Only Metal source calls this, for the atomics on textures."""
        return [self.atomic_place(arguments_after=0)]

    def atomic_place(self, arguments_after: int) -> Term:
        """Returns the address of a texel. Newer versions of AIR put an offset after its coordinates."""
        coordinates = self.texel_coordinates()
        if len(self.remaining) > arguments_after:
            self.add_offset(coordinates)
        operands = [self.handle(is_storage=True), self.whole(coordinates), self.zero().value]
        return Term(self.builder, native(self.builder, "ImageTexelPointer", I64, *operands))

    def atomic_load(self) -> Scalars:
        place = self.atomic_place(_ORDER_AND_ACCESS)
        return _as_texel(place.load(I32, _ATOMIC_ACCESS))

    def atomic_store(self) -> Scalars:
        value = self.take_scalar()
        self.atomic_place(_ORDER_AND_ACCESS).store(value, _ATOMIC_ACCESS)
        return []

    def atomic_update(self, name: str) -> Scalars:
        place = self.atomic_place(1 + _ORDER_AND_ACCESS)
        (old,) = accesses.relaxed_atomic(name, self.call, place, [self.take_scalar()], _ATOMIC_ACCESS)
        return _as_texel(old)

    def atomic_compare_exchange(self) -> Scalars:
        """After the place come the expected texel's address, the new texel, and an order for failure."""
        place = self.atomic_place(3 + _ORDER_AND_ACCESS)
        expected_space = self.call.parameters[-len(self.remaining)].space
        expected_address = self.take_scalar()
        new = self.take_scalar()
        expected, old = accesses.compare_exchange(place, _ATOMIC_ACCESS, expected_address, expected_space, new)
        return [old.eq(expected)]

    def size(self) -> Scalars:
        count = 2 if self.image.dim == "Cube" else self.image.axes
        if self.image.arrayed:
            count += 1
        type = vector(I32, count) if count > 1 else I32
        if self.image.dim == "Buffer":
            sizes = native(self.builder, "ImageQuerySize", type, self.handle())
        else:
            level = self.take_scalar().resize(I32) if self.remaining else self.zero()
            sizes = native(self.builder, "ImageQuerySizeLod", type, self.handle(), level.value)
        whole = Term(self.builder, sizes)
        components = whole.parts(count) if count > 1 else [whole]
        return [components[_SIZE_COMPONENTS[self.verb]]]

    def count_levels(self) -> Scalars:
        return [Term(self.builder, native(self.builder, "ImageQueryLevels", I32, self.handle()))]


def _as_texel(red: Term) -> Scalars:
    """A texture with atomics has one channel."""
    return [red, red.like(0), red.like(0), red.like(1)]


def _clamp_option(least_level: Term) -> Options:
    return {} if least_level.known == 0 else {"MinLod": [least_level.value]}


_VERBS: dict[str, Callable[[_Operation], Scalars]] = {
    **dict.fromkeys(["sample", "sample_compare"], _Operation.sample),
    **dict.fromkeys(["gather", "gather_compare"], _Operation.gather),
    **dict.fromkeys(_SIZE_COMPONENTS, _Operation.size),
    "read": _Operation.read,
    "write": _Operation.write,
    "locate": _Operation.texel_address,
    "atomic_load_explicit": _Operation.atomic_load,
    "atomic_store_explicit": _Operation.atomic_store,
    "atomic_exchange_explicit": partial(_Operation.atomic_update, name="xchg"),
    "atomic_compare_exchange_weak_explicit": _Operation.atomic_compare_exchange,
    **{
        f"atomic_fetch_{name}_explicit": partial(_Operation.atomic_update, name=name)
        for name in ("add", "sub", "and", "or", "xor", "min", "max")
    },
    "get_num_mip_levels": _Operation.count_levels,
    "fence": lambda operation: [],  # A thread already sees its own writes.
}


def translate(call: Call, name: str, arguments: list[Scalars]) -> Scalars | None:
    """Returns None if the function is not one of a texture's."""
    found = _NAME.fullmatch(name)
    if not found or found["verb"] not in _VERBS:
        return None
    return _VERBS[found["verb"]](_Operation(call, found, arguments))


def declared_image(type_name: str) -> Image:
    """Reads a type's name in Metal, such as `texture2d_array<half, write>`."""
    found = _TYPE_NAME.match(type_name)
    if not found:
        raise UnsupportedError(f"a texture of the type {type_name} is not supported")
    element: Type = F32
    if found["element"] not in ("float", "half"):
        element = I32 if found["element"].startswith("u") else S32
    use = "storage" if "write" in (found["access"] or "") else "texture"
    return _image_type(found, element, use)
