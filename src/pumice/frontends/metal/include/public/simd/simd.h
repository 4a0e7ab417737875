// The names by which a header that is shared with the host spells vectors and matrices.

#pragma once

#define _METAL_SIMD_VECTOR(T)           \
  typedef ::T vector_##T;               \
  typedef ::T simd_##T;                 \
  typedef ::packed_##T simd_packed_##T; \
  namespace simd {                      \
  using ::T;                            \
  }
#define _METAL_SIMD_MATRIX(T)  \
  typedef metal::T matrix_##T; \
  typedef metal::T simd_##T;   \
  namespace simd {             \
  using metal::T;              \
  }
#define _METAL_SIMD_SIZES(apply, T) apply(T##2) apply(T##3) apply(T##4)
#define _METAL_SIMD_MATRICES(T) _METAL_SIMD_SIZES(_METAL_SIMD_MATRIX, T##x)

_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, char)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, uchar)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, short)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, ushort)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, int)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, uint)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, long)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, ulong)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, half)
_METAL_SIMD_SIZES(_METAL_SIMD_VECTOR, float)
_METAL_SIMD_MATRICES(half2) _METAL_SIMD_MATRICES(half3) _METAL_SIMD_MATRICES(half4)
_METAL_SIMD_MATRICES(float2) _METAL_SIMD_MATRICES(float3) _METAL_SIMD_MATRICES(float4)
