// Names that only Apple's compiler has. The specification omits them, but MLX, PyTorch and Candle use them.

// A last operand may say whether to use the fast form.
#define _METAL_MATH_BUILTIN(name, count, ...) _METAL_MATH_BUILTIN_##count(name)
#define _METAL_BY_MODE(name, ...) return fast ? metal::fast::name(__VA_ARGS__) : metal::precise::name(__VA_ARGS__);
#define _METAL_MATH_BUILTIN_1(name) \
  template <typename T> T __metal_##name(T a, bool fast = false) { _METAL_BY_MODE(name, a) }
#define _METAL_MATH_BUILTIN_2(name) \
  template <typename T> T __metal_##name(T a, T b, bool fast = false) { _METAL_BY_MODE(name, a, b) }
#define _METAL_MATH_BUILTIN_3(name) \
  template <typename T> T __metal_##name(T a, T b, T c, bool fast = false) { _METAL_BY_MODE(name, a, b, c) }

_METAL_MATH_FUNCTIONS(_METAL_MATH_BUILTIN)
_METAL_MATH_BUILTIN_2(divide)

template <typename T>
T __metal_ldexp(T x, int k, bool = false) { return metal::ldexp(x, k); }
template <typename T>
T __metal_frexp(T x, int* exponent) { return metal::frexp(x, *exponent); }

#define _METAL_SIMD_BUILTIN(name)         \
  template <typename T, typename... Rest> \
  T __metal_simd_##name(T data, Rest... rest) { return metal::simd_##name(data, rest...); }

_METAL_SIMD_BUILTIN(broadcast)
_METAL_SIMD_BUILTIN(shuffle)
_METAL_SIMD_BUILTIN(shuffle_down)
_METAL_SIMD_BUILTIN(shuffle_up)
_METAL_SIMD_BUILTIN(shuffle_xor)
_METAL_SIMD_BUILTIN(shuffle_rotate_down)
_METAL_SIMD_BUILTIN(shuffle_rotate_up)
_METAL_SIMD_BUILTIN(shuffle_and_fill_down)
_METAL_SIMD_BUILTIN(shuffle_and_fill_up)
_METAL_SIMD_BUILTIN(prefix_inclusive_sum)
_METAL_SIMD_BUILTIN(prefix_exclusive_sum)
_METAL_SIMD_BUILTIN(prefix_inclusive_product)
_METAL_SIMD_BUILTIN(prefix_exclusive_product)
_METAL_SIMD_BUILTIN(sum)
_METAL_SIMD_BUILTIN(product)
_METAL_SIMD_BUILTIN(min)
_METAL_SIMD_BUILTIN(max)
_METAL_SIMD_BUILTIN(xor)

// The operand of each of these only gives the result's type.
namespace __metal {
ushort lane_index() __asm__("air.get_thread_index_in_simdgroup.i16") __attribute__((const));
}
template <typename T>
T __metal_get_thread_index_in_simdgroup(T) { return __metal::lane_index(); }
template <typename T>
constexpr T __metal_get_simdgroup_size(T) { return 32; }

namespace metal {
template <typename T>
struct __is_valid_simdgroup_type
    : bool_constant<__metal::is_lane_data<T> && !__metal::is_one_of<make_scalar_t<T>, bool, bfloat>> {};
}
