// How a function of scalars comes to take vectors, and operands of mixed types.
//
// A function is declared for each scalar type, and has one template for all other calls. That template finds the
// operands' common type, converts them to it, and applies the function to each element.

namespace __metal {

template <typename T>
constexpr bool is_number = metal::is_arithmetic_v<T>;

// A scalar beside a vector takes the vector's type. Two scalars meet as they do in a sum.
template <typename A, typename B>
auto meet() {
  if constexpr (__is_same(A, B) || (shape<A>::is_vector && !shape<B>::is_vector)) return A();
  else if constexpr (shape<B>::is_vector && !shape<A>::is_vector) return B();
  else if constexpr (!shape<A>::is_vector && !__is_void(A)) return A() + B();
}

// The type is void for two different vectors.
template <typename First, typename... Rest>
struct common { using type = typename shape<First>::unpacked; };
template <typename First, typename Second, typename... Rest>
struct common<First, Second, Rest...>
    : common<decltype(meet<typename shape<First>::unpacked, typename shape<Second>::unpacked>()), Rest...> {};
template <typename Second, typename... Rest>
struct common<void, Second, Rest...> { using type = void; };

template <typename... Operands>
using common_t = typename enable_if_t<(is_number<Operands> && ...), common<Operands...>>::type;

// Each of these takes the common type, and gives the one in which a kind of function works, if there is any.
template <typename T>
using float_kind = enable_if_t<is_scalar_number<T> || metal::is_floating_point_v<T>,
                               conditional_t<shape<T>::is_vector || __is_same(T, half), T, float>>;
template <typename T>
using integer_kind = enable_if_t<__is_integral(typename shape<T>::element),
                                 conditional_t<is_one_of<T, bool, signed char>, int,
                                 conditional_t<__is_same(T, long long), long,
                                 conditional_t<__is_same(T, unsigned long long), ulong, T>>>>;
template <typename T, typename = void>
struct number_kind_of {};
template <typename T>
struct number_kind_of<T, decltype(void(integer_kind<T>()))> { using type = integer_kind<T>; };
template <typename T>
struct number_kind_of<T, enable_if_t<metal::is_floating_point_v<T>>> {
  using type = float_kind<T>;
};
template <typename T>
using number_kind = typename number_kind_of<T>::type;

}  // namespace __metal

#define _METAL_FOR_ANY(kind, count)                                                   \
  template <typename... Operands, enable_if_t<sizeof...(Operands) == count, int> = 0, \
            typename V = ::__metal::kind<::__metal::common_t<Operands...>>>
#define _METAL_ELEMENTWISE(kind, count, name) \
  _METAL_FOR_ANY(kind, count)                 \
  V name(Operands... operands) { return V(::__metal::each([](auto... x) { return name(x...); }, V(operands)...)); }

// These declare an intrinsic of one, two or three operands. It has no side effects, so LLVM may drop or merge calls.
#define _METAL_PURE(symbol) __asm__("air." symbol) __attribute__((const))
#define _METAL_INTRINSIC_1(T, words, name, symbol) T name(T) _METAL_PURE(symbol words);
#define _METAL_INTRINSIC_2(T, words, name, symbol) T name(T, T) _METAL_PURE(symbol words);
#define _METAL_INTRINSIC_3(T, words, name, symbol) T name(T, T, T) _METAL_PURE(symbol words);
