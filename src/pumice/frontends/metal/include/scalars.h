// The scalar types other than bfloat. Their names are both global and in the namespace `metal`.

#define _METAL_TYPE(name, ...) \
  typedef __VA_ARGS__ name;    \
  namespace metal {            \
  using ::name;                \
  }

_METAL_TYPE(half, _Float16)
_METAL_TYPE(uchar, unsigned char)
_METAL_TYPE(ushort, unsigned short)
_METAL_TYPE(uint, unsigned int)
_METAL_TYPE(ulong, unsigned long)
_METAL_TYPE(int8_t, char)
_METAL_TYPE(uint8_t, uchar)
_METAL_TYPE(int16_t, short)
_METAL_TYPE(uint16_t, ushort)
_METAL_TYPE(int32_t, int)
_METAL_TYPE(uint32_t, uint)
_METAL_TYPE(int64_t, long)
_METAL_TYPE(uint64_t, ulong)
_METAL_TYPE(size_t, ulong)
_METAL_TYPE(ptrdiff_t, long)
_METAL_TYPE(intptr_t, long)
_METAL_TYPE(uintptr_t, ulong)
_METAL_TYPE(nullptr_t, decltype(nullptr))

namespace __metal {
struct bfloat;
}
_METAL_TYPE(bfloat, __metal::bfloat)

// Each of these applies a macro to some types, with the words that stand for each type in an intrinsic's name.
#define _METAL_FLOATS(apply, ...)   \
  apply(float, ".f32", __VA_ARGS__) \
  apply(half, ".f16", __VA_ARGS__)
#define _METAL_SMALL_INTEGERS(apply, ...) \
  apply(char, ".s.i8", __VA_ARGS__)       \
  apply(uchar, ".u.i8", __VA_ARGS__)      \
  apply(short, ".s.i16", __VA_ARGS__)     \
  apply(ushort, ".u.i16", __VA_ARGS__)    \
  apply(int, ".s.i32", __VA_ARGS__)       \
  apply(uint, ".u.i32", __VA_ARGS__)
#define _METAL_INTEGERS(apply, ...)         \
  _METAL_SMALL_INTEGERS(apply, __VA_ARGS__) \
  apply(long, ".s.i64", __VA_ARGS__)        \
  apply(ulong, ".u.i64", __VA_ARGS__)

template <typename To, typename From>
constexpr To as_type(From x) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs two types of the same size");
  return __builtin_bit_cast(To, x);
}

namespace metal {
using ::as_type;
}

// Clang looks for this class by name when a constructor takes a list in braces.
namespace std {
template <typename T>
class initializer_list {
  const T* first;
  size_t count;

 public:
  constexpr size_t size() const { return count; }
  constexpr const T* begin() const { return first; }
  constexpr const T* end() const { return first + count; }
};
}  // namespace std

namespace metal {
using std::initializer_list;
}
