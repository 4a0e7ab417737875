// Atomic types and functions. The intrinsics get generic pointers, whose address space Pumice infers.

namespace __metal {

#define _METAL_ATOMIC_UPDATE(T, words, name) T atomic_##name(T*, T, int) __asm__("air.atomic.global." #name words);
#define _METAL_ATOMIC_ACCESSES(T, words)                                            \
  T atomic_load(T*, int) __asm__("air.atomic.global.load" words);                   \
  void atomic_store(T*, T, int) __asm__("air.atomic.global.store" words);           \
  T atomic_cmpxchg(T*, T*, T, int) __asm__("air.atomic.global.cmpxchg.weak" words); \
  _METAL_ATOMIC_UPDATE(T, words, xchg) _METAL_ATOMIC_UPDATE(T, words, add) _METAL_ATOMIC_UPDATE(T, words, sub)
#define _METAL_ATOMIC_INTEGER(T, words)                                                                    \
  _METAL_ATOMIC_ACCESSES(T, words) _METAL_ATOMIC_UPDATE(T, words, min) _METAL_ATOMIC_UPDATE(T, words, max) \
  _METAL_ATOMIC_UPDATE(T, words, and) _METAL_ATOMIC_UPDATE(T, words, or) _METAL_ATOMIC_UPDATE(T, words, xor)

_METAL_ATOMIC_INTEGER(int, ".s.i32")
_METAL_ATOMIC_INTEGER(uint, ".u.i32")
_METAL_ATOMIC_INTEGER(ulong, ".u.i64")
_METAL_ATOMIC_ACCESSES(uchar, ".u.i8")
_METAL_ATOMIC_ACCESSES(float, ".f32")

template <typename Atomic>
auto* storage_of(Atomic* object) { return (typename Atomic::__stored*)&object->__value; }

}  // namespace __metal

namespace metal {

template <typename T>
struct atomic {
  static_assert(__metal::is_one_of<T, int, uint, ulong, bool, float>, "Metal has no atomics of this type");
  using __type = T;
  using __stored = conditional_t<__is_same(T, bool), uchar, T>;
  __stored __value;
};

// Some programs use the name that this class has in Apple's library.
template <typename T>
using _atomic = atomic<T>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
using atomic_ulong = atomic<ulong>;
using atomic_bool = atomic<bool>;
using atomic_float = atomic<float>;

template <typename A>
typename A::__type atomic_load_explicit(A* object, memory_order order) {
  return __metal::atomic_load(__metal::storage_of(object), order);
}

template <typename A>
void atomic_store_explicit(A* object, typename A::__type value, memory_order order) {
  __metal::atomic_store(__metal::storage_of(object), value, order);
}

template <typename A>
bool atomic_compare_exchange_weak_explicit(A* object, typename A::__type* expected, typename A::__type desired,
                                           memory_order on_success, memory_order on_failure) {
  typename A::__stored wanted = *expected;
  typename A::__stored found = wanted;
  __metal::atomic_cmpxchg(__metal::storage_of(object), &found, desired, on_success | on_failure);
  *expected = found;
  if constexpr (__is_same(typename A::__type, float)) return as_type<uint>(found) == as_type<uint>(wanted);
  else return found == wanted;
}

#define _METAL_ATOMIC_FUNCTION(name, update)                                           \
  template <typename A>                                                                \
  typename A::__type name(A* object, typename A::__type operand, memory_order order) { \
    return __metal::update(__metal::storage_of(object), operand, order);               \
  }

_METAL_ATOMIC_FUNCTION(atomic_exchange_explicit, atomic_xchg)
_METAL_ATOMIC_FUNCTION(atomic_fetch_add_explicit, atomic_add)
_METAL_ATOMIC_FUNCTION(atomic_fetch_sub_explicit, atomic_sub)
_METAL_ATOMIC_FUNCTION(atomic_fetch_and_explicit, atomic_and)
_METAL_ATOMIC_FUNCTION(atomic_fetch_or_explicit, atomic_or)
_METAL_ATOMIC_FUNCTION(atomic_fetch_xor_explicit, atomic_xor)
_METAL_ATOMIC_FUNCTION(atomic_fetch_min_explicit, atomic_min)
_METAL_ATOMIC_FUNCTION(atomic_fetch_max_explicit, atomic_max)
_METAL_ATOMIC_FUNCTION(atomic_min_explicit, atomic_min)
_METAL_ATOMIC_FUNCTION(atomic_max_explicit, atomic_max)

}  // namespace metal
