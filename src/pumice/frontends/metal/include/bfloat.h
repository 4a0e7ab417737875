// bfloat is a class, since Clang has no cast between its own __bf16 and half.
//
// As in Metal, a bfloat converts implicitly to float and to integers, and a float or a half needs a cast to become
// a bfloat.

namespace __metal {

// This is the type in which a bfloat and an operand of the type T meet.
template <typename T>
using beside_bfloat = conditional_t<is_one_of<T, float, half>, float, __bf16>;

struct bfloat {
  __bf16 value;

  bfloat() = default;
  template <typename T, enable_if_t<__is_integral(T) || __is_same(T, __bf16), int> = 0>
  constexpr bfloat(T x) : value(x) {}
  template <typename T, enable_if_t<is_one_of<T, float, half>, long> = 0>
  constexpr explicit bfloat(T x) : value(float(x)) {}

  template <typename T, enable_if_t<is_one_of<T, float, half>, int> = 0>
  constexpr bfloat& operator=(T x) { return *this = bfloat(x); }

  constexpr operator float() const { return value; }

  constexpr bfloat operator+() const { return *this; }
  constexpr bfloat operator-() const { return -value; }
  constexpr bfloat& operator++() { return *this = value + 1; }
  constexpr bfloat& operator--() { return *this = value - 1; }
};

template <typename T>
constexpr T unwrapped(T x) { return x; }
constexpr __bf16 unwrapped(bfloat x) { return x.value; }
template <typename T>
constexpr T wrapped(T x) { return x; }
constexpr bfloat wrapped(__bf16 x) { return x; }

template <typename A, typename B>
using bfloat_operation = enable_if_t<is_scalar_number<A> && is_scalar_number<B>,
                                     beside_bfloat<conditional_t<__is_same(A, bfloat), B, A>>>;

#define _METAL_BFLOAT_OPERATOR(op)                                       \
  template <typename A, typename B, typename T = bfloat_operation<A, B>> \
  constexpr auto operator op(A a, B b) { return wrapped(T(unwrapped(a)) op T(unwrapped(b))); }
#define _METAL_BFLOAT_ARITHMETIC(op)                                          \
  _METAL_BFLOAT_OPERATOR(op)                                                  \
  template <typename A, typename B, typename = bfloat_operation<plain<A>, B>> \
  constexpr A& operator op##=(A& a, B b) {                                    \
    a = plain<A>(a op b);                                                     \
    return a;                                                                 \
  }

_METAL_BFLOAT_ARITHMETIC(+)
_METAL_BFLOAT_ARITHMETIC(-)
_METAL_BFLOAT_ARITHMETIC(*)
_METAL_BFLOAT_ARITHMETIC(/)
_METAL_BFLOAT_OPERATOR(==)
_METAL_BFLOAT_OPERATOR(!=)
_METAL_BFLOAT_OPERATOR(<)
_METAL_BFLOAT_OPERATOR(<=)
_METAL_BFLOAT_OPERATOR(>)
_METAL_BFLOAT_OPERATOR(>=)

}  // namespace __metal
