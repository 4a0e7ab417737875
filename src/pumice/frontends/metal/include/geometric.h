// The geometric functions.

namespace metal {

#define _METAL_FOR_VECTORS(...)                                     \
  typename V = __metal::float_kind<__metal::common_t<__VA_ARGS__>>, \
  typename T = enable_if_t<__metal::shape<V>::is_vector, make_scalar_t<V>>

template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
T dot(A a, B b) {
  V products = V(a) * V(b);
  T sum = products[0];
  for (int i = 1; i < vec_elements<V>::value; i++) sum += products[i];
  return sum;
}

template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
vec<T, 3> cross(A a, B b) {
  return vec<T, 3>(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

template <typename A, _METAL_FOR_VECTORS(A)>
T length_squared(A x) { return dot(x, x); }
template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
T distance_squared(A a, B b) { return length_squared(V(a) - V(b)); }

namespace precise {

template <typename A, _METAL_FOR_VECTORS(A)>
T length(A x) { return T(sqrt(length_squared(vec<float, vec_elements<V>::value>(x)))); }
template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
T distance(A a, B b) { return length(V(a) - V(b)); }
template <typename A, _METAL_FOR_VECTORS(A)>
V normalize(A x) {
  vec<float, vec_elements<V>::value> wide(x);
  return V(wide * rsqrt(length_squared(wide)));
}

}  // namespace precise

#define _METAL_LENGTH_FUNCTIONS(apply) apply(length) apply(distance) apply(normalize)
_METAL_LENGTH_FUNCTIONS(_METAL_USE_PRECISE)
namespace fast {
_METAL_LENGTH_FUNCTIONS(_METAL_USE_PRECISE)
}

template <typename A, typename B, typename C, _METAL_FOR_VECTORS(A, B, C)>
V faceforward(A normal, B incident, C reference) { return dot(reference, incident) < 0 ? V(normal) : -V(normal); }

template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
V reflect(A incident, B normal) { return V(incident) - 2 * dot(normal, incident) * V(normal); }

template <typename A, typename B, _METAL_FOR_VECTORS(A, B)>
V refract(A incident, B normal, make_scalar_t<V> eta) {
  T cosine = dot(normal, incident);
  T k = 1 - eta * eta * (1 - cosine * cosine);
  return k < 0 ? V(0) : eta * V(incident) - (eta * cosine + sqrt(k)) * V(normal);
}

}  // namespace metal
