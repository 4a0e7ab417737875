// Samplers. One that a program constructs holds its state, in the bits that air/samplers.py reads.

namespace metal {

enum class coord { normalized, pixel };
enum class filter { nearest, linear, bicubic };
enum class min_filter { nearest, linear, bicubic };
enum class mag_filter { nearest, linear, bicubic };
enum class mip_filter { none, nearest, linear };
enum class address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class s_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class t_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class r_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class compare_func { none, less, less_equal, greater, greater_equal, equal, not_equal, always, never };
enum class border_color { transparent_black, opaque_black, opaque_white };
enum class reduction { weighted_average, minimum, maximum };

struct max_anisotropy {
  int value;
  constexpr explicit max_anisotropy(int value) : value(value) {}
};

struct lod_clamp {
  float lowest;
  float highest;
  constexpr lod_clamp(float lowest, float highest) : lowest(lowest), highest(highest) {}
};

class sampler {
  // The top bit tells a state from the address of a sampler that the host made.
  ulong bits = 1UL << 63;

  template <typename Value>
  constexpr void put(int start, int width, Value value) {
    bits = (bits & ~(((1UL << width) - 1) << start)) | (ulong(value) << start);
  }

  constexpr void set(s_address mode) { put(0, 3, mode); }
  constexpr void set(t_address mode) { put(3, 3, mode); }
  constexpr void set(r_address mode) { put(6, 3, mode); }
  constexpr void set(mag_filter mode) { put(9, 2, mode); }
  constexpr void set(min_filter mode) { put(11, 2, mode); }
  constexpr void set(mip_filter mode) { put(13, 2, mode); }
  constexpr void set(coord mode) { put(15, 1, mode); }
  constexpr void set(compare_func mode) { put(16, 4, mode); }
  constexpr void set(max_anisotropy limit) { put(20, 4, limit.value - 1); }
  constexpr void set(border_color color) { put(56, 2, color); }
  constexpr void set(reduction mode) { put(58, 2, mode); }
  constexpr void set(lod_clamp levels) {
    half greatest = numeric_limits<half>::max();
    put(24, 16, as_type<ushort>(half(levels.lowest)));
    put(40, 16, as_type<ushort>(levels.highest < greatest ? half(levels.highest) : greatest));
  }
  constexpr void set(address mode) {
    set(s_address(mode));
    set(t_address(mode));
    set(r_address(mode));
  }
  constexpr void set(filter mode) {
    set(mag_filter(mode));
    set(min_filter(mode));
  }

 public:
  template <typename... Settings>
  constexpr sampler(Settings... settings) {
    set(address::clamp_to_edge);
    set(lod_clamp(0, numeric_limits<float>::max()));
    (set(settings), ...);
  }

  constexpr ulong __bits() const { return bits; }
};

}  // namespace metal

namespace __metal {
const device void* sampler_address(ulong bits) __asm__("pumice.sampler_address") __attribute__((const));
}
