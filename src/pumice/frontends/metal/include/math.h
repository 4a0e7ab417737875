// The mathematical and the common functions. Those that `metal` itself has are the precise ones.

// Each entry has a function's name, its count of operands, and the name of its intrinsic.
#define _METAL_MATH_FUNCTIONS(apply)                                                                       \
  apply(acos, 1, acos) apply(acosh, 1, acosh) apply(asin, 1, asin) apply(asinh, 1, asinh)                  \
  apply(atan, 1, atan) apply(atan2, 2, atan2) apply(atanh, 1, atanh) apply(ceil, 1, ceil)                  \
  apply(copysign, 2, copysign) apply(cos, 1, cos) apply(cosh, 1, cosh) apply(cospi, 1, cospi)              \
  apply(exp, 1, exp) apply(exp2, 1, exp2) apply(exp10, 1, exp10) apply(fabs, 1, fabs) apply(fdim, 2, fdim) \
  apply(floor, 1, floor) apply(fma, 3, fma) apply(fmax, 2, fmax) apply(fmax3, 3, fmax3)                    \
  apply(fmedian3, 3, fmedian3) apply(fmin, 2, fmin) apply(fmin3, 3, fmin3) apply(fmod, 2, fmod)            \
  apply(fract, 1, fract) apply(log, 1, log) apply(log2, 1, log2) apply(log10, 1, log10) apply(mix, 3, mix) \
  apply(nextafter, 2, nextafter) apply(pow, 2, pow) apply(powr, 2, powr) apply(rint, 1, rint)              \
  apply(round, 1, round) apply(rsqrt, 1, rsqrt) apply(saturate, 1, saturate) apply(sign, 1, sign)          \
  apply(sin, 1, sin) apply(sinh, 1, sinh) apply(sinpi, 1, sinpi) apply(sqrt, 1, sqrt) apply(tan, 1, tan)   \
  apply(tanh, 1, tanh) apply(tanpi, 1, tanpi) apply(trunc, 1, trunc)
// Integers have functions of these names too.
#define _METAL_NUMBER_FUNCTIONS(apply)                                               \
  apply(abs, 1, fabs) apply(clamp, 3, clamp) apply(max, 2, fmax) apply(min, 2, fmin) \
  apply(max3, 3, fmax3) apply(median3, 3, fmedian3) apply(min3, 3, fmin3)

#define _METAL_PRECISE(name, count, symbol)              \
  _METAL_FLOATS(_METAL_INTRINSIC_##count, name, #symbol) \
  _METAL_ELEMENTWISE(float_kind, count, name)
#define _METAL_PRECISE_NUMBER(name, count, symbol)       \
  _METAL_FLOATS(_METAL_INTRINSIC_##count, name, #symbol) \
  _METAL_INTEGERS(_METAL_INTRINSIC_##count, name, #name) \
  _METAL_ELEMENTWISE(number_kind, count, name)
// A half has no fast form.
#define _METAL_FAST(name, count, symbol)                         \
  _METAL_INTRINSIC_##count(float, ".f32", name, "fast_" #symbol) \
  _METAL_INTRINSIC_##count(half, ".f16", name, #symbol)          \
  _METAL_ELEMENTWISE(float_kind, count, name)
#define _METAL_USE_PRECISE(name, ...) using precise::name;

// This declares forms that give a bfloat, which Metal itself lacks. See public/pumice_mlx.h.
#define _METAL_OF_BFLOAT_1(name) inline bfloat name(bfloat a) { return bfloat(name(float(a))); }
#define _METAL_OF_BFLOAT_2(name) inline bfloat name(bfloat a, bfloat b) { return bfloat(name(float(a), float(b))); }
#define _METAL_OF_BFLOAT_3(name) \
  inline bfloat name(bfloat a, bfloat b, bfloat c) { return bfloat(name(float(a), float(b), float(c))); }
#define _METAL_OF_BFLOAT(name, count, ...) _METAL_OF_BFLOAT_##count(name)
#define _METAL_BFLOAT_FUNCTIONS _METAL_MATH_FUNCTIONS(_METAL_OF_BFLOAT) _METAL_NUMBER_FUNCTIONS(_METAL_OF_BFLOAT)

namespace __metal {

#define _METAL_PARTS_OF(T, words, ...)         \
  T ldexp(T, int) _METAL_PURE("ldexp" words);  \
  int ilogb(T) _METAL_PURE("ilogb" words);     \
  T frexp(T, int*) __asm__("air.frexp" words); \
  T modf(T, T*) __asm__("air.modf" words);
_METAL_FLOATS(_METAL_PARTS_OF)

// This is T, or a vector of T that is as long as V.
template <typename T, typename V>
using shaped_like = conditional_t<shape<V>::is_vector, vector<T, shape<V>::length>, T>;

// Applies a function that gives its second result through a pointer.
template <typename F, typename V, typename Second>
V with_second_result(F function, V x, Second& second) {
  if constexpr (shape<V>::is_vector) {
    for (int i = 0; i < shape<V>::length; i++) x[i] = function(x[i], &second[i]);
    return x;
  } else {
    return function(x, &second);
  }
}

}  // namespace __metal

namespace metal {
namespace precise {

_METAL_MATH_FUNCTIONS(_METAL_PRECISE)
_METAL_NUMBER_FUNCTIONS(_METAL_PRECISE_NUMBER)

#define _METAL_FOR_FLOAT template <typename T, typename V = __metal::float_kind<__metal::common_t<T>>>

_METAL_FOR_ANY(float_kind, 2)
V divide(Operands... operands) { return (V(operands) / ...); }

_METAL_FOR_FLOAT
V ldexp(T x, __metal::shaped_like<int, V> k) {
  return __metal::each([](auto x, int k) { return __metal::ldexp(x, k); }, V(x), k);
}
_METAL_FOR_FLOAT
auto ilogb(T x) { return __metal::each([](auto x) { return __metal::ilogb(x); }, V(x)); }
_METAL_FOR_FLOAT
V frexp(T x, __metal::shaped_like<int, V>& exponent) {
  return __metal::with_second_result([](auto x, int* to) { return __metal::frexp(x, to); }, V(x), exponent);
}
_METAL_FOR_FLOAT
V modf(T x, __metal::common_t<V>& whole) {
  return __metal::with_second_result([](auto x, auto to) { return __metal::modf(x, to); }, V(x), whole);
}
_METAL_FOR_FLOAT
V sincos(T x, __metal::common_t<V>& cosine) {
  cosine = cos(x);
  return sin(x);
}

}  // namespace precise

#define _METAL_COMPOSED_FUNCTIONS(apply) apply(divide) apply(ldexp) apply(ilogb) apply(frexp) apply(modf) apply(sincos)

namespace fast {
_METAL_MATH_FUNCTIONS(_METAL_FAST)
_METAL_NUMBER_FUNCTIONS(_METAL_USE_PRECISE)
_METAL_COMPOSED_FUNCTIONS(_METAL_USE_PRECISE)
}  // namespace fast

_METAL_MATH_FUNCTIONS(_METAL_USE_PRECISE)
_METAL_NUMBER_FUNCTIONS(_METAL_USE_PRECISE)
_METAL_COMPOSED_FUNCTIONS(_METAL_USE_PRECISE)

template <typename Edge, typename T, typename V = __metal::float_kind<__metal::common_t<Edge, T>>>
V step(Edge edge, T x) { return select(V(1), V(0), V(x) < V(edge)); }

template <typename Low, typename High, typename T, typename V = __metal::float_kind<__metal::common_t<Low, High, T>>>
V smoothstep(Low low, High high, T x) {
  V t = saturate((V(x) - V(low)) / (V(high) - V(low)));
  return t * t * (V(3) - V(2) * t);
}

}  // namespace metal
