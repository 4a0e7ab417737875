// uniform<T> promises that all threads have one value. Pumice finds that out by itself, so the type is only T.

namespace metal {

template <typename T>
using uniform = T;

template <typename T>
constexpr T make_uniform(T x) { return x; }

}  // namespace metal
