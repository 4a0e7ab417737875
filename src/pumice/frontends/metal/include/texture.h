// Textures. One class serves every kind, and orders the intrinsics' arguments as air/intrinsics/textures.py takes them.

namespace metal {

enum class access { sample, read, write, read_write };
// Every texture is coherent across the device here, so its type leaves this out.
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };
enum class component { x, y, z, w };

#define _METAL_LEVEL_OPTION(name)                          \
  struct name {                                            \
    float value;                                           \
    constexpr explicit name(float value) : value(value) {} \
  };
_METAL_LEVEL_OPTION(level)
_METAL_LEVEL_OPTION(bias)
_METAL_LEVEL_OPTION(min_lod_clamp)

}  // namespace metal

namespace __metal {

template <int N>
struct gradient {
  vector<float, N> along_x;
  vector<float, N> along_y;
  gradient(vector<float, N> along_x, vector<float, N> along_y) : along_x(along_x), along_y(along_y) {}
};

template <typename T, int N>
using coordinates = conditional_t<N == 1, T, vector<T, N>>;

// The optional arguments of sampling and gathering, which are told apart by their types.
template <int N>
struct lookup_options {
  bool is_explicit = false;
  float level = 0;
  float least_level = 0;
  coordinates<float, N> along_x = 0;
  coordinates<float, N> along_y = 0;
  coordinates<int, N> offset = 0;
  int component = 0;

  template <typename... Options>
  lookup_options(Options... options) { (set(options), ...); }

  void set(metal::level option) {
    is_explicit = true;
    level = option.value;
  }
  void set(metal::bias option) { level = option.value; }
  void set(metal::min_lod_clamp option) { least_level = option.value; }
  void set(metal::component option) { component = int(option); }
  void set(coordinates<int, N> option) { offset = option; }
  void set(gradient<N> option) {
    along_x = option.along_x;
    along_y = option.along_y;
  }
};

template <typename Kind, typename Element>
struct texel_intrinsics;

#define _METAL_TEXTURE_INTRINSIC(Result, name, symbol) \
  template <typename... Arguments>                     \
  static Result name(Arguments...) __asm__("air." symbol);
#define _METAL_TEXEL_INTRINSICS(Kind, symbol, Element, words)                                        \
  template <>                                                                                        \
  struct texel_intrinsics<Kind, Element> {                                                           \
    using Four = native<Element, 4>;                                                                 \
    using Texel = conditional_t<Kind::is_depth, Element, Four>;                                      \
    _METAL_TEXTURE_INTRINSIC(Texel, sample, "sample_" symbol words)                                  \
    _METAL_TEXTURE_INTRINSIC(Texel, sample_gradient, "sample_" symbol "_grad" words)                 \
    _METAL_TEXTURE_INTRINSIC(Texel, sample_compare, "sample_compare_" symbol words)                  \
    _METAL_TEXTURE_INTRINSIC(Texel, sample_compare_gradient, "sample_compare_" symbol "_grad" words) \
    _METAL_TEXTURE_INTRINSIC(Four, gather, "gather_" symbol words)                                   \
    _METAL_TEXTURE_INTRINSIC(Four, gather_compare, "gather_compare_" symbol words)                   \
    _METAL_TEXTURE_INTRINSIC(Texel, read, "read_" symbol words)                                      \
    _METAL_TEXTURE_INTRINSIC(void, write, "write_" symbol words)                                     \
    _METAL_TEXTURE_INTRINSIC(device void*, locate, "locate_" symbol words)                           \
    _METAL_TEXTURE_INTRINSIC(uint, width, "get_width_" symbol words)                                 \
    _METAL_TEXTURE_INTRINSIC(uint, height, "get_height_" symbol words)                               \
    _METAL_TEXTURE_INTRINSIC(uint, depth, "get_depth_" symbol words)                                 \
    _METAL_TEXTURE_INTRINSIC(uint, layers, "get_array_size_" symbol words)                           \
    _METAL_TEXTURE_INTRINSIC(uint, levels, "get_num_mip_levels_" symbol words)                       \
  };

enum texture_flags { plain_texture = 0, arrayed = 1, cube = 2, depth = 4 };

template <typename Kind, typename T, metal::access Access>
class texture {
  static_assert(is_one_of<T, float, half, int, uint, short, ushort>, "a texture cannot have this type of element");
  static constexpr int axes = Kind::axes;
  static constexpr bool is_arrayed = Kind::flags & arrayed;
  static constexpr bool is_cube = Kind::flags & cube;
  // A cube is sampled in a direction, but its texels have two coordinates and a face.
  static constexpr int texel_axes = is_cube ? 2 : axes;
  static constexpr int float_depth = 1;  // This is the format that AIR passes for a depth texture.

  using Wide = conditional_t<metal::is_floating_point_v<T>, float, conditional_t<__is_signed(T), int, uint>>;
  using Air = texel_intrinsics<Kind, Wide>;
  using Four = vector<T, 4>;
  using Texel = conditional_t<Kind::is_depth, T, Four>;
  using Place = coordinates<float, axes>;

  const device void* handle = nullptr;

  static T narrowed(Wide x) { return T(x); }
  static Four narrowed(native<Wide, 4> x) { return Four(from_native<Wide, 4>(x)); }

  // Every lookup starts with the same arguments. `finish` gets a function that calls an intrinsic with those and with
  // any more, and then the program's remaining arguments.
  template <typename Finish, typename... Rest>
  auto look_up(Finish finish, metal::sampler sampler, Place place, Rest... rest) const {
    static_assert(Access == metal::access::sample, "the texture is not declared for sampling");
    auto with_place = [&](auto... start) {
      if constexpr (is_arrayed) {
        return [&](uint layer, auto... options) {
          auto with_layer = [&](auto call, auto... end) { return call(start..., to_native(place), layer, end...); };
          return finish(with_layer, options...);
        }(rest...);
      } else {
        return finish([&](auto call, auto... end) { return call(start..., to_native(place), end...); }, rest...);
      }
    };
    if constexpr (Kind::is_depth) return narrowed(with_place(handle, sampler_address(sampler.__bits()), float_depth));
    else return narrowed(with_place(handle, sampler_address(sampler.__bits())));
  }

  // Calls `function` with the arguments for an offset, which a cube does not have.
  template <typename F>
  static auto with_offset(lookup_options<axes> options, F function) {
    if constexpr (is_cube) return function();
    else return function(true, to_native(options.offset));
  }

#define _METAL_CALL_OF(name) [](auto... arguments) { return Air::name(arguments...); }

  template <typename ByLevel, typename ByGradient, typename Call, typename... Options>
  static auto sample_with(ByLevel by_level, ByGradient by_gradient, Call call, Options... given) {
    lookup_options<axes> options(given...);
    return with_offset(options, [&](auto... offset) {
      if constexpr ((__is_same(Options, gradient<axes>) || ...))
        return call(by_gradient, to_native(options.along_x), to_native(options.along_y),
                    options.least_level, offset...);
      else return call(by_level, offset..., options.is_explicit, options.level, options.least_level);
    });
  }

  // Calls `function` with a texel's coordinates, its face and its layer, and then with its level.
  template <typename F, typename Position, typename... Indices>
  static auto at_texel(F function, Position position, Indices... indices) {
    constexpr int needed = is_cube + is_arrayed;
    static_assert(sizeof...(Indices) == needed || sizeof...(Indices) == needed + 1, "wrong number of arguments");
    uint all[] = {uint(indices)..., 0};
    auto place = to_native(coordinates<uint, texel_axes>(position));
    if constexpr (needed == 0) return function(all[0], place);
    else if constexpr (needed == 1) return function(all[1], place, all[0]);
    else return function(all[2], place, all[0], all[1]);
  }

  // Calls `function` with the atomic at a texel, and with the arguments that follow the texel's place.
  template <typename F, typename Position, typename... Rest>
  auto at_atomic(F function, Position position, Rest... rest) const {
    static_assert(Access == metal::access::read_write, "the texture is not declared for reading and writing");
    static_assert(is_one_of<T, int, uint>, "only a texture of int or uint has atomics");
    auto call = [&](void* texel, auto... operands) { return function((metal::atomic<T>*)texel, operands...); };
    auto place = to_native(coordinates<uint, texel_axes>(position));
    if constexpr (is_cube && is_arrayed) {
      return [&](uint face, uint layer, auto... end) {
        return call(Air::locate(handle, place, face, layer), end...);
      }(rest...);
    } else if constexpr (is_cube || is_arrayed) {
      return [&](uint layer, auto... end) { return call(Air::locate(handle, place, layer), end...); }(rest...);
    } else {
      return call(Air::locate(handle, place), rest...);
    }
  }

  static Four as_texel(T red) { return Four(red, 0, 0, 1); }

 public:
  template <typename... Rest>
  Texel sample(metal::sampler sampler, Place place, Rest... rest) const {
    auto finish = [](auto call, auto... options) {
      return sample_with(_METAL_CALL_OF(sample), _METAL_CALL_OF(sample_gradient), call, options...);
    };
    return look_up(finish, sampler, place, rest...);
  }

  template <typename... Rest>
  T sample_compare(metal::sampler sampler, Place place, Rest... rest) const {
    auto finish = [](auto call, float reference, auto... options) {
      auto with_reference = [&](auto intrinsic, auto... end) { return call(intrinsic, reference, end...); };
      return sample_with(_METAL_CALL_OF(sample_compare), _METAL_CALL_OF(sample_compare_gradient),
                         with_reference, options...);
    };
    return look_up(finish, sampler, place, rest...);
  }

  template <typename... Rest>
  Four gather(metal::sampler sampler, Place place, Rest... rest) const {
    auto finish = [](auto call, auto... given) {
      lookup_options<axes> options(given...);
      return with_offset(options, [&](auto... offset) {
        return call(_METAL_CALL_OF(gather), offset..., options.component);
      });
    };
    return look_up(finish, sampler, place, rest...);
  }

  template <typename... Rest>
  Four gather_compare(metal::sampler sampler, Place place, Rest... rest) const {
    auto finish = [](auto call, float reference, auto... given) {
      return with_offset({given...}, [&](auto... offset) {
        return call(_METAL_CALL_OF(gather_compare), reference, offset...);
      });
    };
    return look_up(finish, sampler, place, rest...);
  }

  template <typename Position = coordinates<uint, texel_axes>, typename... Indices>
  Texel read(Position position, Indices... indices) const {
    static_assert(Access != metal::access::write, "the texture is not declared for reading");
    auto fetch = [&](uint level, auto... place) {
      if constexpr (Kind::is_depth) return Air::read(handle, float_depth, place..., level, int(Access));
      else return Air::read(handle, place..., level, int(Access));
    };
    return narrowed(at_texel(fetch, position, indices...));
  }

  template <typename Position = coordinates<uint, texel_axes>, typename... Indices>
  void write(Four color, Position position, Indices... indices) const {
    static_assert(Access >= metal::access::write, "the texture is not declared for writing");
    auto texel = to_native(vector<Wide, 4>(color));
    auto store = [&](uint level, auto... place) { Air::write(handle, place..., texel, level, int(Access)); };
    at_texel(store, position, indices...);
  }

  // An atomic works on the first channel, which is the only one that such a texture has.
#define _METAL_TEXEL_ATOMIC(name, parameters, ...)                                            \
  template <typename Position = coordinates<uint, texel_axes>, typename... Rest>              \
  auto atomic_##name(Position position, Rest... rest) const {                                 \
    constexpr auto relaxed = metal::memory_order_relaxed;                                     \
    return at_atomic([] parameters { __VA_ARGS__ }, position, rest...);                       \
  }
#define _METAL_TEXEL_UPDATE(name)                                    \
  _METAL_TEXEL_ATOMIC(name, (metal::atomic<T>* texel, Four operand), \
                      return as_texel(metal::atomic_##name##_explicit(texel, operand.x, relaxed));)

  _METAL_TEXEL_UPDATE(exchange)
  _METAL_TEXEL_UPDATE(fetch_add)
  _METAL_TEXEL_UPDATE(fetch_sub)
  _METAL_TEXEL_UPDATE(fetch_and)
  _METAL_TEXEL_UPDATE(fetch_or)
  _METAL_TEXEL_UPDATE(fetch_xor)
  _METAL_TEXEL_UPDATE(fetch_min)
  _METAL_TEXEL_UPDATE(fetch_max)
  _METAL_TEXEL_ATOMIC(load, (metal::atomic<T>* texel), return as_texel(metal::atomic_load_explicit(texel, relaxed));)
  _METAL_TEXEL_ATOMIC(compare_exchange_weak, (metal::atomic<T>* texel, Four* expected, Four desired),
                      return atomic_compare_exchange_weak_explicit(texel, &expected->x, desired.x, relaxed, relaxed);)

  // This store's value comes first, as a write's does.
  template <typename Position = coordinates<uint, texel_axes>, typename... Indices>
  void atomic_store(Four color, Position position, Indices... indices) const {
    atomic_exchange(position, indices..., color);
  }

  uint get_width(uint level = 0) const { return Air::width(handle, level); }
  uint get_height(uint level = 0) const { return Air::height(handle, level); }
  uint get_depth(uint level = 0) const { return Air::depth(handle, level); }
  uint get_array_size() const { return Air::layers(handle); }
  uint get_num_mip_levels() const { return Air::levels(handle); }
  // A thread already sees its own writes.
  void fence() const {}

  bool __is_null() const { return handle == nullptr; }
};

}  // namespace __metal

#define _METAL_TEXTURE(name, symbol, Axes, Flags, default_access) \
  namespace __metal {                                             \
  struct name {                                                   \
    static constexpr int axes = Axes;                             \
    static constexpr int flags = Flags;                           \
    static constexpr bool is_depth = flags & depth;               \
  };                                                              \
  _METAL_TEXEL_INTRINSICS(name, symbol, float, ".v4f32")          \
  _METAL_TEXEL_INTRINSICS(name, symbol, int, ".s.v4i32")          \
  _METAL_TEXEL_INTRINSICS(name, symbol, uint, ".u.v4i32")         \
  }                                                               \
  namespace metal {                                               \
  template <typename T, access Access = access::default_access,   \
            memory_coherence = memory_coherence_threadgroup>      \
  using name = __metal::texture<__metal::name, T, Access>;        \
  }

_METAL_TEXTURE(texture1d, "texture_1d", 1, plain_texture, sample)
_METAL_TEXTURE(texture1d_array, "texture_1d_array", 1, arrayed, sample)
_METAL_TEXTURE(texture2d, "texture_2d", 2, plain_texture, sample)
_METAL_TEXTURE(texture2d_array, "texture_2d_array", 2, arrayed, sample)
_METAL_TEXTURE(texture3d, "texture_3d", 3, plain_texture, sample)
_METAL_TEXTURE(texturecube, "texture_cube", 3, cube, sample)
_METAL_TEXTURE(texturecube_array, "texture_cube_array", 3, cube | arrayed, sample)
_METAL_TEXTURE(texture_buffer, "texture_buffer_1d", 1, plain_texture, read)
_METAL_TEXTURE(depth2d, "depth_2d", 2, depth, sample)
_METAL_TEXTURE(depth2d_array, "depth_2d_array", 2, depth | arrayed, sample)
_METAL_TEXTURE(depthcube, "depth_cube", 3, depth | cube, sample)
_METAL_TEXTURE(depthcube_array, "depth_cube_array", 3, depth | cube | arrayed, sample)

namespace metal {

using gradient2d = __metal::gradient<2>;
using gradient3d = __metal::gradient<3>;
using gradientcube = __metal::gradient<3>;

template <typename Kind, typename T, access Access>
bool is_null_texture(__metal::texture<Kind, T, Access> texture) { return texture.__is_null(); }

}  // namespace metal
