// Vectors and packed vectors.
//
// They are classes, because Clang's own vectors differ from Metal's: their casts keep the bits, their comparisons give
// integers, and they have no constructors. They stand outside `metal` so that, like built-in types, they bring none of
// its functions into a call's lookup.

namespace __metal {

// The length is the bound of an array type, since only then can a template deduce it as any type of integer.
template <typename Array, bool Packed>
struct basic_vector;
template <typename T, int N, bool Packed = false>
using vector = basic_vector<T[N], Packed>;

template <typename T>
struct shape {
  static constexpr bool is_vector = false;
  static constexpr int length = 1;
  using element = T;
  using unpacked = T;
};
template <typename T, int N, bool Packed>
struct shape<vector<T, N, Packed>> {
  static constexpr bool is_vector = true;
  static constexpr int length = N;
  using element = T;
  using unpacked = vector<T, N>;
};

// Applies a function of scalars to each element of some vectors of one length, or else to some scalars.
template <typename F, typename First, typename... Rest>
constexpr auto each(F function, First first, Rest... rest) {
  if constexpr (shape<First>::is_vector) {
    vector<decltype(function(first[0], rest[0]...)), shape<First>::length> result{};
    for (int i = 0; i < shape<First>::length; i++) result[i] = function(first[i], rest[i]...);
    return result;
  } else {
    return function(first, rest...);
  }
}

// A constant expression may not step from one member to the next, so there `at` chooses among the members.
template <typename T, int N>
struct elements {
  T all[N];
  constexpr T& at(int i) { return all[i]; }
};
template <typename T>
struct elements<T, 2> {
  T x, y;
  constexpr T& at(int i) { return __builtin_is_constant_evaluated() ? (i == 0 ? x : y) : (&x)[i]; }
};
template <typename T>
struct elements<T, 3> {
  T x, y, z;
  constexpr T& at(int i) { return __builtin_is_constant_evaluated() ? (i == 0 ? x : i == 1 ? y : z) : (&x)[i]; }
};
template <typename T>
struct elements<T, 4> {
  T x, y, z, w;
  constexpr T& at(int i) {
    return __builtin_is_constant_evaluated() ? (i == 0 ? x : i == 1 ? y : i == 2 ? z : w) : (&x)[i];
  }
};

// Packed vectors inherit these too, and are unpacked on the way in.
template <typename T, int N>
struct vector_operators {
  using V = vector<T, N>;
  using Bools = vector<bool, N>;

#define _METAL_UNARY(Result, Element, op) \
  friend constexpr Result operator op(V a) { return each([](auto x) { return Element(op x); }, a); }
#define _METAL_BINARY(Result, Element, op) \
  friend constexpr Result operator op(V a, V b) { return each([](auto x, auto y) { return Element(x op y); }, a, b); }
// A shift takes its count modulo the width of an element.
#define _METAL_SHIFT(op)                                                                        \
  template <typename Count>                                                                     \
  friend constexpr auto operator op(V a, Count count) -> decltype(V(count)) {                   \
    return each([](auto x, auto n) { return T(x op (n & (8 * sizeof(T) - 1))); }, a, V(count)); \
  }

  _METAL_UNARY(V, T, +)
  _METAL_UNARY(V, T, -)
  _METAL_UNARY(Bools, bool, !)
  friend constexpr V operator~(V a) { return each([](auto x) { return __is_same(T, bool) ? T(!x) : T(~x); }, a); }
  _METAL_BINARY(V, T, +)
  _METAL_BINARY(V, T, -)
  _METAL_BINARY(V, T, *)
  _METAL_BINARY(V, T, /)
  _METAL_BINARY(V, T, %)
  _METAL_BINARY(V, T, &)
  _METAL_BINARY(V, T, |)
  _METAL_BINARY(V, T, ^)
  _METAL_BINARY(Bools, bool, ==)
  _METAL_BINARY(Bools, bool, !=)
  _METAL_BINARY(Bools, bool, <)
  _METAL_BINARY(Bools, bool, <=)
  _METAL_BINARY(Bools, bool, >)
  _METAL_BINARY(Bools, bool, >=)
  _METAL_BINARY(Bools, bool, &&)
  _METAL_BINARY(Bools, bool, ||)
  _METAL_SHIFT(<<)
  _METAL_SHIFT(>>)
};

constexpr int vector_alignment(int element_size, int length, bool packed) {
  if (packed) return element_size;
  return element_size * (length == 3 ? 4 : length);
}

template <typename T, int N, bool Packed>
struct alignas(vector_alignment(sizeof(T), N, Packed)) basic_vector<T[N], Packed>
    : elements<T, N>, vector_operators<T, N> {
  using Unpacked = vector<T, N>;

  basic_vector() = default;

  constexpr basic_vector(T x) : elements<T, N>{} {
    for (int i = 0; i < N; i++) this->at(i) = x;
  }
  // These are the scalars that only a cast makes a T, such as a float for a bfloat.
  template <typename U, enable_if_t<is_scalar_number<U> && !__is_convertible(U, T), int> = 0>
  constexpr explicit basic_vector(U x) : basic_vector(T(x)) {}
  template <typename U, enable_if_t<__is_same(U, bfloat) && __is_same(T, float), long> = 0>
  constexpr basic_vector(U x) : basic_vector(T(x)) {}
  template <typename U, enable_if_t<__is_integral(U) && __is_same(T, bfloat), char> = 0>
  constexpr basic_vector(U x) : basic_vector(T(x)) {}

  // Braces fill the first elements, and leave zeros in the others.
  constexpr basic_vector(std::initializer_list<T> list) : elements<T, N>{} {
    for (int i = 0; i < N; i++)
      if (i < int(list.size())) this->at(i) = list.begin()[i];
  }

  // The specification wants every element, but projects that Apple's compiler builds make four of a pair and a scalar.
  template <typename... Parts, int Count = (shape<Parts>::length + ...),
            bool IsShort = sizeof...(Parts) == 2 && Count == 3 && N == 4,
            enable_if_t<(sizeof...(Parts) > 1 && Count == N) || IsShort, int> = 0>
  constexpr basic_vector(Parts... parts) : elements<T, N>{} {
    int start = 0;
    ((put(start, parts), start += shape<Parts>::length), ...);
  }

  constexpr basic_vector(vector<T, N, !Packed> other) : elements<T, N>{} { put(0, other); }
  template <typename U, bool P, enable_if_t<!__is_same(U, T), int> = 0>
  constexpr explicit basic_vector(vector<U, N, P> other) : elements<T, N>{} { put(0, other); }

  // C++ gives a class no copy from or to a volatile object.
  template <typename V, enable_if_t<__is_volatile(V) && __is_same(plain<V>, basic_vector), int> = 0>
  basic_vector(V& other) {
    for (int i = 0; i < N; i++) this->at(i) = ((const volatile T*)&other)[i];
  }
  template <typename V, enable_if_t<__is_volatile(V) && !__is_const(V), int> = 0>
  void operator=(this V& self, basic_vector other) {
    for (int i = 0; i < N; i++) ((volatile T*)&self)[i] = other[i];
  }

  constexpr T& operator[](int i) { return this->at(i); }
  constexpr const T& operator[](int i) const { return const_cast<basic_vector*>(this)->at(i); }

#define _METAL_COMPOUND(Operand, op) \
  constexpr basic_vector& operator op##=(Operand other) { return *this = vector<T, N>(*this) op other; }

  _METAL_COMPOUND(Unpacked, +)
  _METAL_COMPOUND(Unpacked, -)
  _METAL_COMPOUND(Unpacked, *)
  _METAL_COMPOUND(Unpacked, /)
  _METAL_COMPOUND(Unpacked, %)
  _METAL_COMPOUND(Unpacked, &)
  _METAL_COMPOUND(Unpacked, |)
  _METAL_COMPOUND(Unpacked, ^)
  template <typename Count>
  _METAL_COMPOUND(Count, <<)
  template <typename Count>
  _METAL_COMPOUND(Count, >>)

  constexpr basic_vector& operator++() { return *this += T(1); }
  constexpr basic_vector& operator--() { return *this -= T(1); }
  constexpr basic_vector operator++(int) {
    basic_vector before = *this;
    ++*this;
    return before;
  }
  constexpr basic_vector operator--(int) {
    basic_vector before = *this;
    --*this;
    return before;
  }

  // A swizzle is a property. It reads as a constant, so that an assignment to a part of it cannot be silently lost.
  // The compiler defines _METAL_SWIZZLES as those that the program mentions, since all 676 would take long to declare.
#define _METAL_SWIZZLE(name, Type, ...)                                                 \
  constexpr const Type __get_##name() const { return gather<Type, __VA_ARGS__>(); }     \
  constexpr const Type __put_##name(Type value) { return scatter<__VA_ARGS__>(value); } \
  __declspec(property(get = __get_##name, put = __put_##name)) Type name;

  template <int Length>
  using part = conditional_t<Length == 1, T, vector<T, Length>>;
  _METAL_SWIZZLES

 private:
  template <typename Part>
  constexpr void put(int start, Part part) {
    if constexpr (shape<Part>::is_vector) {
      for (int i = 0; i < shape<Part>::length; i++) this->at(start + i) = T(part[i]);
    } else {
      this->at(start) = T(part);
    }
  }

  template <typename Part, int... Indices>
  constexpr Part gather() const {
    static_assert(((Indices < N) && ...), "the vector has no such element");
    return Part((*this)[Indices]...);
  }

  template <int... Indices, typename Part>
  constexpr Part scatter(Part part) {
    static_assert(((Indices < N) && ...), "the vector has no such element");
    static_assert(((1 << Indices) + ...) == ((1 << Indices) | ...), "an assignment names an element twice");
    int position = 0;
    ((this->at(Indices) = vector<T, sizeof...(Indices)>(part)[position++]), ...);
    return part;
  }
};

// Intrinsics take and give LLVM's vectors.
template <typename T, int N>
using native = T __attribute__((ext_vector_type(N)));

template <typename T>
T to_native(T x) { return x; }
template <typename T, int N>
native<T, N> to_native(vector<T, N> x) {
  native<T, N> result = 0;
  for (int i = 0; i < N; i++) result[i] = x[i];
  return result;
}
template <typename T, int N>
vector<T, N> from_native(native<T, N> x) {
  vector<T, N> result;
  for (int i = 0; i < N; i++) result[i] = x[i];
  return result;
}

}  // namespace __metal

namespace metal {

template <typename T, int N>
using vec = __metal::vector<T, N, false>;
template <typename T, int N>
using packed_vec = __metal::vector<T, N, true>;

_METAL_TRANSFORM(make_scalar, typename __metal::shape<__metal::plain<T>>::element)
_METAL_PREDICATE(is_vector, __metal::shape<__metal::plain<T>>::is_vector)
// A vector is of the kind that its elements are. Programs tell the two apart with is_scalar.
_METAL_PREDICATE(is_integral, __is_integral(make_scalar_t<T>))
_METAL_PREDICATE(is_floating_point, __metal::is_scalar_float<make_scalar_t<T>>)
_METAL_PREDICATE(is_arithmetic, __metal::is_scalar_number<make_scalar_t<T>>)
_METAL_PREDICATE(is_signed, __is_signed(make_scalar_t<T>) || is_floating_point_v<T>)
_METAL_PREDICATE(is_unsigned, __is_unsigned(make_scalar_t<T>))

template <typename T, int N>
struct numeric_limits<__metal::vector<T, N>> : numeric_limits<T> {};
template <typename T>
struct vec_elements : integral_constant<int, __metal::shape<__metal::plain<T>>::length> {};

}  // namespace metal

#define _METAL_VECTOR_TYPE(T, N)      \
  _METAL_TYPE(T##N, metal::vec<T, N>) \
  _METAL_TYPE(packed_##T##N, metal::packed_vec<T, N>)
#define _METAL_VECTOR_TYPES(T, ...) _METAL_VECTOR_TYPE(T, 2) _METAL_VECTOR_TYPE(T, 3) _METAL_VECTOR_TYPE(T, 4)

_METAL_INTEGERS(_METAL_VECTOR_TYPES)
_METAL_FLOATS(_METAL_VECTOR_TYPES)
_METAL_VECTOR_TYPES(bool)
_METAL_VECTOR_TYPES(bfloat)
