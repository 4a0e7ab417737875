// Matrices of 8 by 8 that a SIMD group holds together.
//
// Apple's compiler gives the intrinsics vectors of 64, of which a lane has the first two elements. The AIR front end
// reads only those two, so here the vectors have no more.

namespace __metal {

template <typename T>
using tile = native<decltype(unwrapped(T())), 2>;

template <typename T>
struct tile_intrinsics;

#define _METAL_TILE_MEMORY(T, words, space, pointer_words)              \
  static tile<T> load(const space T*, ulong, native<ulong, 2>, bool)    \
      __asm__("air.simdgroup_matrix_8x8_load.v64" words pointer_words); \
  static void store(tile<T>, space T*, ulong, native<ulong, 2>, bool)   \
      __asm__("air.simdgroup_matrix_8x8_store.v64" words pointer_words);
#define _METAL_TILE_PRODUCT(T, words, A, a_words, B, b_words)   \
  static tile<T> multiply_accumulate(tile<A>, tile<B>, tile<T>) \
      __asm__("air.simdgroup_matrix_8x8_multiply_accumulate.v64" words ".v64" a_words ".v64" b_words ".v64" words);
#define _METAL_TILE_PRODUCTS(...)                \
  _METAL_TILE_PRODUCT(__VA_ARGS__, float, "f32") \
  _METAL_TILE_PRODUCT(__VA_ARGS__, half, "f16")  \
  _METAL_TILE_PRODUCT(__VA_ARGS__, bfloat, "bf16")
#define _METAL_TILE_INTRINSICS(T, words)                                                                       \
  template <>                                                                                                  \
  struct tile_intrinsics<T> {                                                                                  \
    static tile<T> diagonal(decltype(unwrapped(T()))) __asm__("air.simdgroup_matrix_8x8_init_diag.v64" words); \
    _METAL_TILE_MEMORY(T, words, thread, ".p0")                                                                \
    _METAL_TILE_MEMORY(T, words, device, ".p1")                                                                \
    _METAL_TILE_MEMORY(T, words, threadgroup, ".p3")                                                           \
    _METAL_TILE_PRODUCTS(T, words, float, "f32")                                                               \
    _METAL_TILE_PRODUCTS(T, words, half, "f16")                                                                \
    _METAL_TILE_PRODUCTS(T, words, bfloat, "bf16")                                                             \
  };

_METAL_TILE_INTRINSICS(float, "f32")
_METAL_TILE_INTRINSICS(half, "f16")
_METAL_TILE_INTRINSICS(bfloat, "bf16")

}  // namespace __metal

namespace metal {

template <typename T, int Columns, int Rows = Columns>
struct simdgroup_matrix {
  static_assert(Columns == 8 && Rows == 8, "a simdgroup_matrix has 8 rows and 8 columns");
  using storage_type = vec<T, 2>;

  storage_type __elements;

  simdgroup_matrix() = default;
  template <typename U, enable_if_t<__metal::is_scalar_number<U>, int> = 0>
  explicit simdgroup_matrix(U diagonal) {
    __set(__metal::tile_intrinsics<T>::diagonal(__metal::unwrapped(T(diagonal))));
  }

  storage_type& thread_elements() { return __elements; }
  const storage_type& thread_elements() const { return __elements; }

  __metal::tile<T> __get() const { return {__metal::unwrapped(__elements.x), __metal::unwrapped(__elements.y)}; }
  void __set(__metal::tile<T> tile) { __elements = storage_type(tile[0], tile[1]); }
};

using simdgroup_float8x8 = simdgroup_matrix<float, 8, 8>;
using simdgroup_half8x8 = simdgroup_matrix<half, 8, 8>;
using simdgroup_bfloat8x8 = simdgroup_matrix<bfloat, 8, 8>;

template <typename T, int Columns, int Rows = Columns, typename U>
simdgroup_matrix<T, Columns, Rows> make_filled_simdgroup_matrix(U value) {
  simdgroup_matrix<T, Columns, Rows> result;
  result.__elements = T(value);
  return result;
}

template <typename T, typename Pointee>
void simdgroup_load(simdgroup_matrix<T, 8, 8>& matrix, Pointee* source, ulong elements_per_row = 8,
                    ulong2 origin = 0, bool transpose = false) {
  matrix.__set(__metal::tile_intrinsics<T>::load(source, elements_per_row, __metal::to_native(origin), transpose));
}

template <typename T, typename Pointee>
void simdgroup_store(simdgroup_matrix<T, 8, 8> matrix, Pointee* target, ulong elements_per_row = 8,
                     ulong2 origin = 0, bool transpose = false) {
  __metal::tile_intrinsics<T>::store(matrix.__get(), target, elements_per_row, __metal::to_native(origin), transpose);
}

template <typename R, typename A, typename B, typename C>
void simdgroup_multiply_accumulate(simdgroup_matrix<R, 8, 8>& result, simdgroup_matrix<A, 8, 8> a,
                                   simdgroup_matrix<B, 8, 8> b, simdgroup_matrix<C, 8, 8> c) {
  // An addend of another type than the result is added in float, which holds both.
  using Sum = conditional_t<__is_same(R, C), R, float>;
  simdgroup_matrix<Sum, 8, 8> sum;
  sum.__elements = vec<Sum, 2>(c.__elements);
  sum.__set(__metal::tile_intrinsics<Sum>::multiply_accumulate(a.__get(), b.__get(), sum.__get()));
  result.__elements = vec<R, 2>(sum.__elements);
}

template <typename R, typename A, typename B>
void simdgroup_multiply(simdgroup_matrix<R, 8, 8>& result, simdgroup_matrix<A, 8, 8> a, simdgroup_matrix<B, 8, 8> b) {
  simdgroup_multiply_accumulate(result, a, b, make_filled_simdgroup_matrix<R, 8, 8>(0));
}

template <typename T>
simdgroup_matrix<T, 8, 8> operator*(simdgroup_matrix<T, 8, 8> a, simdgroup_matrix<T, 8, 8> b) {
  simdgroup_multiply(a, a, b);
  return a;
}

}  // namespace metal
