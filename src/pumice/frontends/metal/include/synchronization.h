// Barriers and fences.

namespace metal {

enum class mem_flags {
  mem_none = 0,
  mem_device = 1,
  mem_threadgroup = 2,
  mem_texture = 4,
  mem_threadgroup_imageblock = 8,
  mem_object_data = 16,
};
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

enum memory_order {
  memory_order_relaxed = 0,
  memory_order_acquire = 2,
  memory_order_release = 3,
  memory_order_acq_rel = 4,
  memory_order_seq_cst = 5,
};

enum thread_scope {
  thread_scope_thread = 0,
  thread_scope_threadgroup = 1,
  thread_scope_device = 2,
  thread_scope_simdgroup = 4,
};

void threadgroup_barrier(mem_flags, thread_scope = thread_scope_threadgroup) __asm__("air.wg.barrier");
void simdgroup_barrier(mem_flags, thread_scope = thread_scope_simdgroup) __asm__("air.simdgroup.barrier");
void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device) __asm__("air.atomic.fence");

}  // namespace metal
