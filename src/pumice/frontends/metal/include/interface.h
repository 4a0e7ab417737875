// What the rewritten program calls in order to tell Pumice of its kernel and its function constants.
//
// Types and numbers travel as the text of __PRETTY_FUNCTION__, where Clang has worked out all templates and typedefs.

namespace __metal {

template <int Position, typename T, size_t Size>
const char* describe_parameter() { return __PRETTY_FUNCTION__; }

template <int Ordinal, typename T, int Index>
const char* describe_constant() { return __PRETTY_FUNCTION__; }

// This is the size of what a parameter points or refers to, or 0 if that is not known.
template <typename T, typename = void>
constexpr size_t size_if_complete = 0;
template <typename T>
constexpr size_t size_if_complete<T, decltype(void(sizeof(T)))> = sizeof(T);

template <typename T, T... Positions>
struct positions {
  template <typename... Parameters>
  static void describe() {
    (describe_parameter<Positions, Parameters, size_if_complete<__remove_pointer(Parameters)>>(), ...);
  }
};

template <typename Result, typename... Parameters>
void describe(Result (*)(Parameters...)) {
  static_assert(__is_void(Result), "a kernel must return void");
  __make_integer_seq<positions, int, sizeof...(Parameters)>::template describe<Parameters...>();
}

// Of the functions of one name, this takes the one that returns void.
template <typename... Parameters>
constexpr auto kernel_among(void (*function)(Parameters...)) { return function; }

// This variable has no definition. It stands for the value that the host gives to a function constant.
template <int Ordinal, typename T>
extern constant T given;

bool is_defined(constant void*) __asm__("air.is_function_constant_defined") __attribute__((const));

template <int Ordinal, typename Variable, int Index>
struct function_constant {
  using T = plain<Variable>;
  static T value() {
    describe_constant<Ordinal, T, Index>();
    return given<Ordinal, T>;
  }
  static bool is_given() { return is_defined(&given<Ordinal, T>); }
};

// Gives the value of a built-in at program scope, from a function that gives it along each axis.
template <typename Variable, typename T = plain<Variable>>
T builtin(uint (&along)(int)) {
  if constexpr (shape<T>::length == 1) return along(0);
  else if constexpr (shape<T>::length == 2) return T(along(0), along(1));
  else return T(along(0), along(1), along(2));
}

// As the type of a template's parameter, this keeps the template from being used with a T in another address space.
template <typename T>
using in_thread = enable_if_t<__is_same(__remove_cv(T), plain<T>), int>;

// Copies an operand of `?:` out of its address space. The copy is constant, so that no assignment to it is lost.
template <typename T>
constexpr const T loaded(T x) { return x; }

// String literals are in the constant address space.
template <size_t N>
constant char (&in_constant(const char (&text)[N]))[N] { return *(constant char (*)[N])&text; }

}  // namespace __metal

#define is_function_constant_defined(name) (name##__function_constant::is_given())
