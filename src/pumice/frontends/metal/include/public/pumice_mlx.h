// What MLX declares before the body of a custom kernel, for pumice.metal_kernel.

#include <metal_stdlib>
using namespace metal;

typedef half float16_t;
typedef bfloat bfloat16_t;

struct complex64_t {
  float real;
  float imag;

  complex64_t() = default;
  constexpr complex64_t(float real, float imag = 0) : real(real), imag(imag) {}

  friend constexpr complex64_t operator-(complex64_t a) { return {-a.real, -a.imag}; }
  friend constexpr complex64_t operator+(complex64_t a, complex64_t b) { return {a.real + b.real, a.imag + b.imag}; }
  friend constexpr complex64_t operator-(complex64_t a, complex64_t b) { return a + -b; }
  friend constexpr complex64_t operator*(complex64_t a, complex64_t b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  friend constexpr complex64_t operator/(complex64_t a, complex64_t b) {
    complex64_t product = a * complex64_t(b.real, -b.imag);
    float norm = b.real * b.real + b.imag * b.imag;
    return {product.real / norm, product.imag / norm};
  }
  friend constexpr bool operator==(complex64_t a, complex64_t b) { return a.real == b.real && a.imag == b.imag; }
  constexpr complex64_t& operator+=(complex64_t other) { return *this = *this + other; }
};

template <typename T>
struct Limits {
  static constexpr constant T finite_max = numeric_limits<T>::max();
  static constexpr constant T finite_min = numeric_limits<T>::lowest();
  static constexpr constant T max = is_floating_point_v<T> ? numeric_limits<T>::infinity() : T(finite_max);
  static constexpr constant T min = is_floating_point_v<T> ? T(-max) : T(finite_min);
};

// Returns where an element is in a strided array, given its index in the order of rows.
template <typename Index = int64_t>
Index elem_to_loc(Index element, constant int* shape, constant int64_t* strides, int ndim) {
  Index location = 0;
  for (int axis = ndim - 1; axis >= 0; axis--) {
    location += element % shape[axis] * Index(strides[axis]);
    element /= shape[axis];
  }
  return location;
}

template <typename T, typename U>
T ceildiv(T a, U b) { return (a + b - 1) / b; }

// The quotient makes up for the rounding of 1 + x.
inline float log1p(float x) {
  float sum = 1 + x;
  return sum == 1 || sum == INFINITY ? x : x * (log(sum) / (sum - 1));
}
inline bfloat log1p(bfloat x) { return bfloat(log1p(float(x))); }

// In MLX a function of bfloats gives a bfloat. This macro is defined by math.h, and so expands after preprocessing.
namespace metal {
_METAL_BFLOAT_FUNCTIONS
namespace fast {
_METAL_BFLOAT_FUNCTIONS
}
namespace precise {
_METAL_BFLOAT_FUNCTIONS
}
}  // namespace metal
