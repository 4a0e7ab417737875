// The relational functions.

namespace __metal {

// Classifying the bits keeps subnormals apart from zero, even where a device flushes them.
template <typename T>
struct float_bits {
  using Bits = conditional_t<sizeof(T) == 4, uint, ushort>;
  static constexpr Bits sign = Bits(1) << (8 * sizeof(T) - 1);
  static constexpr Bits infinity = as_type<Bits>(metal::numeric_limits<T>::infinity());
  static constexpr Bits least_normal = as_type<Bits>(metal::numeric_limits<T>::min());

  Bits bits;
  constexpr float_bits(T x) : bits(as_type<Bits>(x)) {}
  constexpr Bits magnitude() const { return bits & (sign - 1); }
};

}  // namespace __metal

namespace metal {

#define _METAL_TEST_OF(T, words, name, ...) \
  constexpr bool name(T number) {           \
    __metal::float_bits<T> x = number;      \
    return __VA_ARGS__;                     \
  }
#define _METAL_TEST(name, ...)                     \
  _METAL_FLOATS(_METAL_TEST_OF, name, __VA_ARGS__) \
  _METAL_FOR_ANY(float_kind, 1)                    \
  constexpr auto name(Operands... operands) { return __metal::each([](auto x) { return name(x); }, V(operands)...); }

_METAL_TEST(isnan, x.magnitude() > x.infinity)
_METAL_TEST(isinf, x.magnitude() == x.infinity)
_METAL_TEST(isfinite, x.magnitude() < x.infinity)
_METAL_TEST(isnormal, x.magnitude() >= x.least_normal && x.magnitude() < x.infinity)
_METAL_TEST(signbit, x.bits >= x.sign)

_METAL_FOR_ANY(float_kind, 2)
constexpr auto isunordered(Operands... operands) { return (isnan(V(operands)) || ...); }
_METAL_FOR_ANY(float_kind, 2)
constexpr auto isordered(Operands... operands) { return !isunordered(operands...); }

constexpr bool all(bool x) { return x; }
constexpr bool any(bool x) { return x; }
template <int N, bool Packed>
constexpr bool all(__metal::vector<bool, N, Packed> x) {
  bool result = true;
  for (int i = 0; i < N; i++) result &= x[i];
  return result;
}
template <int N, bool Packed>
constexpr bool any(__metal::vector<bool, N, Packed> x) { return !all(!x); }

template <typename A, typename B, typename V = __metal::common_t<A, B>>
constexpr V select(A otherwise, B chosen, bool condition) { return condition ? V(chosen) : V(otherwise); }
template <typename A, typename B, int N, bool Packed, typename V = vec<make_scalar_t<__metal::common_t<A, B>>, N>>
constexpr V select(A otherwise, B chosen, __metal::vector<bool, N, Packed> conditions) {
  return __metal::each([](auto a, auto b, bool condition) { return condition ? b : a; },
                       V(otherwise), V(chosen), conditions);
}

}  // namespace metal
