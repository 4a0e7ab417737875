// Packing and unpacking of normalised numbers.

// The functions are templates, so that a program which calls none does not pay for their vectors.
#define _METAL_PACKING_OF(T, words, name, symbol, Word, N)                                  \
  namespace __metal {                                                                       \
  Word pack_##name(native<T, N>) _METAL_PURE("pack." symbol words);                         \
  native<T, N> unpack_##name##_to_##T(Word) _METAL_PURE("unpack." symbol words);            \
  }                                                                                         \
  namespace metal {                                                                         \
  template <typename = void>                                                                \
  Word pack_##T##_to_##name(T##N x) { return __metal::pack_##name(__metal::to_native(x)); } \
  template <typename V = T##N>                                                              \
  V unpack_##name##_to_##T(Word x) {                                                        \
    return __metal::from_native<make_scalar_t<V>, N>(__metal::unpack_##name##_to_##T(x));   \
  }                                                                                         \
  }

_METAL_FLOATS(_METAL_PACKING_OF, unorm4x8, "unorm4x8", uint, 4)
_METAL_FLOATS(_METAL_PACKING_OF, snorm4x8, "snorm4x8", uint, 4)
_METAL_FLOATS(_METAL_PACKING_OF, srgb_unorm4x8, "unorm4x8.srgb", uint, 4)
_METAL_FLOATS(_METAL_PACKING_OF, unorm2x16, "unorm2x16", uint, 2)
_METAL_FLOATS(_METAL_PACKING_OF, snorm2x16, "snorm2x16", uint, 2)
_METAL_FLOATS(_METAL_PACKING_OF, unorm10a2, "unorm.rgb10a2", uint, 4)
_METAL_FLOATS(_METAL_PACKING_OF, unorm565, "unorm.rgb565", ushort, 3)

// The unpacking of sRGB has the words of its name in another order.
namespace metal {
template <typename V = float4>
V unpack_unorm4x8_srgb_to_float(uint x) { return unpack_srgb_unorm4x8_to_float<V>(x); }
template <typename V = half4>
V unpack_unorm4x8_srgb_to_half(uint x) { return unpack_srgb_unorm4x8_to_half<V>(x); }
}  // namespace metal
