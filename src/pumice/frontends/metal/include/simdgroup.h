// The functions of SIMD groups and of quads.

namespace __metal {

// Metal passes no integers of 64 bits between lanes, and programs add overloads of their own for those.
template <typename T>
constexpr bool is_lane_data = is_number<T> && sizeof(typename shape<T>::element) <= 4;
template <typename T>
using lane_data = enable_if_t<is_lane_data<T>, typename shape<T>::unpacked>;

// The intrinsics take a bfloat as a float, and a bool as an int.
template <typename T>
using carrier = conditional_t<__is_same(T, bfloat), float, conditional_t<is_one_of<T, bool, signed char>, int, T>>;

template <typename F, typename V, typename... Rest>
V across_lanes(F intrinsic, V first, Rest... rest) {
  return V(each([=](auto... x) { return intrinsic(carrier<decltype(x)>(x)...); }, first, rest...));
}

template <typename Bits, int Width>
class vote {
  static constexpr Bits all_lanes = (1UL << Width) - 1;
  Bits bits;

 public:
  using vote_t = Bits;
  constexpr explicit vote(Bits bits = 0) : bits(bits) {}
  constexpr explicit operator Bits() const { return bits; }
  constexpr bool all() const { return (bits & all_lanes) == all_lanes; }
  constexpr bool any() const { return (bits & all_lanes) != 0; }
};

}  // namespace __metal

#define _METAL_LANE_INTRINSIC(T, words, name, ...) T name(T, ##__VA_ARGS__) __asm__("air." #name words);
#define _METAL_FILL_INTRINSIC(T, words, name) _METAL_LANE_INTRINSIC(T, words, name, T, ushort, ushort)
#define _METAL_LANE_INTRINSICS(declare, ...)  \
  namespace __metal {                         \
  _METAL_SMALL_INTEGERS(declare, __VA_ARGS__) \
  _METAL_FLOATS(declare, __VA_ARGS__)         \
  }
#define _METAL_FOR_LANES template <typename T, typename V = __metal::lane_data<T>>

#define _METAL_COMBINATION(name)                                                    \
  _METAL_LANE_INTRINSICS(_METAL_LANE_INTRINSIC, name)                               \
  namespace metal {                                                                 \
  _METAL_FOR_LANES V name(T data) {                                                 \
    return __metal::across_lanes([](auto x) { return __metal::name(x); }, V(data)); \
  }                                                                                 \
  }
#define _METAL_SHUFFLE(name)                                                                \
  _METAL_LANE_INTRINSICS(_METAL_LANE_INTRINSIC, name, ushort)                               \
  namespace metal {                                                                         \
  _METAL_FOR_LANES V name(T data, ushort lanes) {                                           \
    return __metal::across_lanes([=](auto x) { return __metal::name(x, lanes); }, V(data)); \
  }                                                                                         \
  }
#define _METAL_FILL(name, width)                                                                                  \
  _METAL_LANE_INTRINSICS(_METAL_FILL_INTRINSIC, name)                                                             \
  namespace metal {                                                                                               \
  _METAL_FOR_LANES V name(T data, __metal::lane_data<T> filler, ushort delta, ushort modulo = width) {            \
    return __metal::across_lanes([=](auto... x) { return __metal::name(x..., delta, modulo); }, V(data), filler); \
  }                                                                                                               \
  }

#define _METAL_GROUP_FUNCTIONS(group, Bits, words, width)                                                   \
  _METAL_SHUFFLE(group##_broadcast) _METAL_SHUFFLE(group##_shuffle) _METAL_SHUFFLE(group##_shuffle_xor)     \
  _METAL_SHUFFLE(group##_shuffle_down) _METAL_SHUFFLE(group##_shuffle_up)                                   \
  _METAL_SHUFFLE(group##_shuffle_rotate_down) _METAL_SHUFFLE(group##_shuffle_rotate_up)                     \
  _METAL_FILL(group##_shuffle_and_fill_down, width) _METAL_FILL(group##_shuffle_and_fill_up, width)         \
  _METAL_COMBINATION(group##_broadcast_first) _METAL_COMBINATION(group##_sum)                               \
  _METAL_COMBINATION(group##_product) _METAL_COMBINATION(group##_min) _METAL_COMBINATION(group##_max)       \
  _METAL_COMBINATION(group##_and) _METAL_COMBINATION(group##_or) _METAL_COMBINATION(group##_xor)            \
  _METAL_COMBINATION(group##_prefix_inclusive_sum) _METAL_COMBINATION(group##_prefix_exclusive_sum)         \
  _METAL_COMBINATION(group##_prefix_inclusive_product) _METAL_COMBINATION(group##_prefix_exclusive_product) \
  namespace __metal {                                                                                       \
  Bits group##_ballot(bool) __asm__("air." #group "_ballot" words);                                         \
  Bits group##_active_threads_mask() __asm__("air." #group "_active_threads_mask" words);                   \
  }                                                                                                         \
  namespace metal {                                                                                         \
  using group##_vote = __metal::vote<Bits, width>;                                                          \
  inline group##_vote group##_ballot(bool holds) { return group##_vote(__metal::group##_ballot(holds)); }   \
  inline group##_vote group##_active_threads_mask() {                                                       \
    return group##_vote(__metal::group##_active_threads_mask());                                            \
  }                                                                                                         \
  bool group##_all(bool) __asm__("air." #group "_all");                                                     \
  bool group##_any(bool) __asm__("air." #group "_any");                                                     \
  bool group##_is_first() __asm__("air." #group "_is_first");                                               \
  constexpr bool group##_is_helper_thread() { return false; }                                               \
  }

_METAL_GROUP_FUNCTIONS(simd, ulong, ".i64", 32)
_METAL_GROUP_FUNCTIONS(quad, ushort, ".i16", 4)
