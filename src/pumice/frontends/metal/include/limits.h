// numeric_limits.

namespace __metal {

template <typename T>
struct integer_limits {
  static constexpr bool is_specialized = true;
  static constexpr bool is_integer = true;
  static constexpr bool is_exact = true;
  static constexpr bool is_signed = __is_signed(T);
  static constexpr bool has_infinity = false;
  static constexpr bool has_quiet_NaN = false;
  static constexpr int radix = 2;
  static constexpr int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed;

  static constexpr T max() { return T(~0UL >> (64 - digits)); }
  static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
  static constexpr T denorm_min() { return 0; }
};

constexpr float power_of_two(int exponent) {
  float result = 1;
  for (int step = 0; step < exponent; step++) result *= 2;
  for (int step = 0; step > exponent; step--) result /= 2;
  return result;
}

template <typename T, int Digits, int MaxExponent>
struct float_limits {
  static constexpr bool is_specialized = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_signed = true;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;
  static constexpr int radix = 2;
  static constexpr int digits = Digits;
  static constexpr int max_exponent = MaxExponent;
  static constexpr int min_exponent = 3 - MaxExponent;

  static constexpr T max() { return T(greatest); }
  static constexpr T min() { return T(least_normal); }
  static constexpr T lowest() { return T(-greatest); }
  static constexpr T epsilon() { return T(step_above_one); }
  static constexpr T round_error() { return T(0.5f); }
  static constexpr T infinity() { return T(__builtin_inff()); }
  static constexpr T quiet_NaN() { return T(__builtin_nanf("")); }
  static constexpr T denorm_min() { return T(least_normal * step_above_one); }

 private:
  static constexpr float step_above_one = power_of_two(1 - Digits);
  static constexpr float least_normal = power_of_two(min_exponent - 1);
  static constexpr float greatest = (2 - step_above_one) * power_of_two(MaxExponent - 1);
};

struct no_limits {
  static constexpr bool is_specialized = false;
};

}  // namespace __metal

namespace metal {

// Candle specialises this class, by the name that it has in Apple's library.
template <typename T>
struct _numeric_limits_impl : conditional_t<__is_integral(T), __metal::integer_limits<T>, __metal::no_limits> {};

template <typename T>
struct numeric_limits : _numeric_limits_impl<T> {};
template <typename T>
struct numeric_limits<const T> : numeric_limits<T> {};
template <>
struct numeric_limits<float> : __metal::float_limits<float, 24, 128> {};
template <>
struct numeric_limits<half> : __metal::float_limits<half, 11, 16> {};
template <>
struct numeric_limits<bfloat> : __metal::float_limits<bfloat, 8, 128> {};

}  // namespace metal
