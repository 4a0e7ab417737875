// The type traits. They see through address spaces, as they do through `const`. Those of numbers are in vector.h.

namespace metal {

template <typename T, T v>
struct integral_constant {
  static constexpr T value = v;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const { return v; }
  constexpr T operator()() const { return v; }
};
template <bool v>
using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <bool condition, typename T = void>
struct enable_if {};
template <typename T>
struct enable_if<true, T> { using type = T; };
template <bool condition, typename T = void>
using enable_if_t = typename enable_if<condition, T>::type;

template <bool condition, typename T, typename F>
struct conditional { using type = T; };
template <typename T, typename F>
struct conditional<false, T, F> { using type = F; };
template <bool condition, typename T, typename F>
using conditional_t = typename conditional<condition, T, F>::type;

template <typename T>
T&& declval();

template <typename T, T... Values>
struct integer_sequence {
  using value_type = T;
  static constexpr size_t size() { return sizeof...(Values); }
};
template <size_t... Values>
using index_sequence = integer_sequence<size_t, Values...>;
template <typename T, T Count>
using make_integer_sequence = __make_integer_seq<integer_sequence, T, Count>;
template <size_t Count>
using make_index_sequence = make_integer_sequence<size_t, Count>;
template <typename... Types>
using index_sequence_for = make_index_sequence<sizeof...(Types)>;

template <typename T>
struct remove_addrspace { using type = T; };
template <typename T>
struct remove_addrspace<device T> { using type = T; };
template <typename T>
struct remove_addrspace<threadgroup T> { using type = T; };
template <typename T>
struct remove_addrspace<constant T> { using type = T; };
template <typename T>
using remove_addrspace_t = typename remove_addrspace<T>::type;

#define _METAL_TRANSFORM(name, ...)          \
  template <typename T>                      \
  struct name { using type = __VA_ARGS__; }; \
  template <typename T>                      \
  using name##_t = typename name<T>::type;

_METAL_TRANSFORM(remove_const, __remove_const(T))
_METAL_TRANSFORM(remove_volatile, __remove_volatile(T))
_METAL_TRANSFORM(remove_cv, __remove_cv(T))
_METAL_TRANSFORM(remove_reference, __remove_reference_t(T))
_METAL_TRANSFORM(remove_pointer, __remove_pointer(T))
_METAL_TRANSFORM(remove_extent, __remove_extent(T))
_METAL_TRANSFORM(add_const, const T)
_METAL_TRANSFORM(add_volatile, volatile T)
_METAL_TRANSFORM(add_cv, const volatile T)
_METAL_TRANSFORM(add_pointer, __add_pointer(T))
_METAL_TRANSFORM(add_lvalue_reference, __add_lvalue_reference(T))
_METAL_TRANSFORM(add_rvalue_reference, __add_rvalue_reference(T))
_METAL_TRANSFORM(decay, __decay(T))
_METAL_TRANSFORM(underlying_type, __underlying_type(T))
_METAL_TRANSFORM(make_unsigned, __make_unsigned(T))
_METAL_TRANSFORM(make_signed, conditional_t<sizeof(T) == 1, char, __make_signed(T)>)

}  // namespace metal

namespace __metal {
using metal::conditional_t;
using metal::declval;
using metal::enable_if_t;

template <typename T>
using plain = __remove_cv(metal::remove_addrspace_t<const T>);
template <typename T, typename... Choices>
constexpr bool is_one_of = (__is_same(plain<T>, Choices) || ...);
template <typename T>
constexpr bool is_scalar_float = is_one_of<T, float, half, bfloat, __bf16>;
template <typename T>
constexpr bool is_scalar_number = __is_integral(T) || is_scalar_float<T>;
}  // namespace __metal

namespace metal {

#define _METAL_PREDICATE(name, ...)              \
  template <typename T>                          \
  struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <typename T>                          \
  constexpr bool name##_v = name<T>::value;
#define _METAL_RELATION(name)                     \
  template <typename T, typename U>               \
  struct name : bool_constant<__##name(T, U)> {}; \
  template <typename T, typename U>               \
  constexpr bool name##_v = name<T, U>::value;

_METAL_PREDICATE(is_void, __is_void(T))
_METAL_PREDICATE(is_const, __is_const(T))
_METAL_PREDICATE(is_volatile, __is_volatile(T))
_METAL_PREDICATE(is_array, __is_array(T))
_METAL_PREDICATE(is_enum, __is_enum(T))
_METAL_PREDICATE(is_pointer, __is_pointer(T))
_METAL_PREDICATE(is_reference, __is_reference(T))
_METAL_PREDICATE(is_scalar, __is_scalar(T) || __metal::is_scalar_float<T>)
_METAL_RELATION(is_same)
_METAL_RELATION(is_convertible)
_METAL_RELATION(is_base_of)

template <typename... Conditions>
struct conjunction : bool_constant<(Conditions::value && ...)> {};
template <typename... Conditions>
struct disjunction : bool_constant<(Conditions::value || ...)> {};
template <typename Condition>
struct negation : bool_constant<!Condition::value> {};
// MLX uses this spelling.
template <typename... Conditions>
using _disjunction = disjunction<Conditions...>;

}  // namespace metal
