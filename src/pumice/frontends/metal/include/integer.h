// The functions of integers, but for those whose names math.h shares.

namespace metal {

#define _METAL_INTEGER(name, count, symbol)                \
  _METAL_INTEGERS(_METAL_INTRINSIC_##count, name, #symbol) \
  _METAL_ELEMENTWISE(integer_kind, count, name)

_METAL_INTEGER(addsat, 2, add_sat)
_METAL_INTEGER(clz, 1, clz)
_METAL_INTEGER(ctz, 1, ctz)
_METAL_INTEGER(hadd, 2, hadd)
_METAL_INTEGER(mad24, 3, mad24)
_METAL_INTEGER(madhi, 3, mad_hi)
_METAL_INTEGER(madsat, 3, mad_sat)
_METAL_INTEGER(mul24, 2, mul24)
_METAL_INTEGER(mulhi, 2, mul_hi)
_METAL_INTEGER(popcount, 1, popcount)
_METAL_INTEGER(reverse_bits, 1, reverse_bits)
_METAL_INTEGER(rhadd, 2, rhadd)
_METAL_INTEGER(rotate, 2, rotate)
_METAL_INTEGER(subsat, 2, sub_sat)

#define _METAL_FIELDS_OF(T, words, ...)                            \
  __make_unsigned(T) absdiff(T, T) _METAL_PURE("abs_diff" words);  \
  T extract_bits(T, uint, uint) _METAL_PURE("extract_bits" words); \
  T insert_bits(T, T, uint, uint) _METAL_PURE("insert_bits" words);
_METAL_INTEGERS(_METAL_FIELDS_OF)

_METAL_FOR_ANY(integer_kind, 2)
auto absdiff(Operands... operands) { return __metal::each([](auto... x) { return absdiff(x...); }, V(operands)...); }

template <typename T, int N>
vec<T, N> extract_bits(vec<T, N> x, uint offset, uint count) {
  return __metal::each([=](T x) { return extract_bits(x, offset, count); }, x);
}
template <typename T, int N>
vec<T, N> insert_bits(vec<T, N> base, vec<T, N> field, uint offset, uint count) {
  return __metal::each([=](T base, T field) { return insert_bits(base, field, offset, count); }, base, field);
}

}  // namespace metal
