"""Built-in constants, named without `gl_`. The limits are those that glslang assumes."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES
from pumice.ir.constants import aggregate
from pumice.ir.nodes import Value, const
from pumice.ir.types import S32, vector

_STAGES = "Vertex TessControl TessEvaluation Geometry Fragment Compute".split()
_PER_STAGE = {
    "UniformComponents": (4096, 1024, 1024, 1024, 4096, 1024),
    "TextureImageUnits": (32, 16, 16, 16, 32, 16),
    "ImageUniforms": (0, 0, 0, 0, 8, 8),
    "AtomicCounters": (0, 0, 0, 0, 8, 8),
    "AtomicCounterBuffers": (0, 0, 0, 0, 1, 1),
    "InputComponents": (64, 128, 128, 64, 128),
    "OutputComponents": (64, 128, 128, 128),
}
_LIMITS = """VertexAttribs=64 VaryingFloats=64 VaryingComponents=60 VaryingVectors=8 CombinedTextureImageUnits=80
    TextureImageUnits=32 DrawBuffers=32 VertexUniformVectors=128 FragmentUniformVectors=16 VertexOutputVectors=16
    FragmentInputVectors=15 ProgramTexelOffset=7 ClipDistances=8 CullDistances=8 CombinedClipAndCullDistances=8
    ImageUnits=8 CombinedImageUnitsAndFragmentOutputs=8 CombinedShaderOutputResources=8 ImageSamples=0 Samples=4
    CombinedImageUniforms=8 GeometryOutputVertices=256 GeometryTotalOutputComponents=1024 GeometryVaryingComponents=64
    TessControlTotalOutputComponents=4096 TessPatchComponents=120 PatchVertices=32 TessGenLevel=64 Viewports=16
    CombinedAtomicCounters=8 AtomicCounterBindings=1 CombinedAtomicCounterBuffers=1 AtomicCounterBufferSize=16384
    TransformFeedbackBuffers=4 TransformFeedbackInterleavedComponents=64 DualSourceDrawBuffersEXT=1"""
_VECTORS = {"MaxComputeWorkGroupCount": (65535, 65535, 65535), "MaxComputeWorkGroupSize": (1024, 1024, 64)}
_VECTORS |= {f"Max{stage}WorkGroupSizeNV": (32, 1, 1) for stage in ("Mesh", "Task")}
_MATRIX2 = "NV_cooperative_matrix2"
_COMPONENT_TYPES = """Float16=0 Float32=1 Float64=2 SignedInt8=3 SignedInt16=4 SignedInt32=5 SignedInt64=6
    UnsignedInt8=7 UnsignedInt16=8 UnsignedInt32=9 UnsignedInt64=10 SignedInt8Packed=1000491000
    UnsignedInt8Packed=1000491001 FloatE4M3=1000491002 FloatE5M2=1000491003"""
_REDUCTIONS = "Row=1 Column=2 RowAndColumn=3 2x2=4"
_RAY_FLAGS = """None=0 Opaque=1 NoOpaque=2 TerminateOnFirstHit=4 SkipClosestHitShader=8 CullBackFacingTriangles=16
    CullFrontFacingTriangles=32 CullOpaque=64 CullNoOpaque=128"""
_RAYS = "EXT_ray_tracing EXT_ray_query"
# The pattern of the names, their type, the words that fill the pattern with their values, and the extensions.
_GROUPS = [
    ("Max{}", "int", _LIMITS, ""),
    (
        "Max{}",
        "int",
        " ".join(f"{s}{what}={n}" for what, ns in _PER_STAGE.items() for s, n in zip(_STAGES, ns, strict=False)),
        "",
    ),
    ("Min{}", "int", "ProgramTexelOffset=-8", ""),
    (
        "Scope{}",
        "int",
        "Device=1 Workgroup=2 Subgroup=3 Invocation=4 QueueFamily=5 ShaderCallEXT=6",
        "KHR_memory_scope_semantics",
    ),
    (
        "Semantics{}",
        "int",
        "Relaxed=0 Acquire=2 Release=4 AcquireRelease=8 MakeAvailable=8192 MakeVisible=16384 Volatile=32768",
        "KHR_memory_scope_semantics",
    ),
    ("StorageSemantics{}", "int", "None=0 Buffer=64 Shared=256 Image=2048 Output=4096", "KHR_memory_scope_semantics"),
    ("Matrix{}", "int", "UseA=0 UseB=1 UseAccumulator=2 OperandsSaturatingAccumulation=16", ""),
    ("CooperativeMatrixLayout{}", "int", "RowMajor=0 ColumnMajor=1", ""),
    (
        "ShadingRateFlag{}PixelsEXT",
        "int",
        "2Vertical=1 4Vertical=2 2Horizontal=4 4Horizontal=8",
        "EXT_fragment_shading_rate",
    ),
    ("RayFlags{}EXT", "uint", _RAY_FLAGS, _RAYS),
    ("RayFlags{}NV", "uint", _RAY_FLAGS, "NV_ray_tracing"),
    ("MaxMesh{}NV", "int", "OutputVertices=256 OutputPrimitives=512 ViewCount=4", "NV_mesh_shader"),
    ("ClusterID{}NV", "int", "None=-1", "NV_cluster_acceleration_structure"),
    ("CooperativeMatrixReduce{}NV", "int", _REDUCTIONS, _MATRIX2),
    ("CooperativeMatrixReduce{}EXT", "int", _REDUCTIONS, "EXT_cooperative_matrix_maintenance1"),
    ("CooperativeMatrixClampMode{}NV", "int", "Undefined=0 Constant=1 ClampToEdge=2 Repeat=3 MirrorRepeat=4", _MATRIX2),
    ("CooperativeMatrixLayout{}BlockedInterleavedARM", "int", "Row=4202 Column=4203", "KHR_cooperative_matrix"),
    ("CooperativeVectorMatrixLayout{}NV", "int", "RowMajor=0 ColumnMajor=1 InferencingOptimal=2 TrainingOptimal=3", ""),
    ("ComponentType{}NV", "int", _COMPONENT_TYPES, "NV_cooperative_vector"),
    ("TensorOperands{}ARM", "uint", "NonTemporal=1 OutOfBoundsValue=2", "ARM_tensors"),
    ("RayFlagsSkip{}EXT", "uint", "Triangles=256 AABB=512", "EXT_ray_flags_primitive_culling"),
    ("RayFlags{}EXT", "uint", "ForceOpacityMicromap2State=1024", "EXT_opacity_micromap"),
    ("HitKind{}FacingTriangleEXT", "uint", "Front=254 Back=255", _RAYS),
    ("RayQueryCandidateIntersection{}EXT", "uint", "=0 Triangle=0 AABB=1", _RAYS),
    ("RayQueryCommittedIntersection{}EXT", "uint", "=1 None=0 Triangle=1 Generated=2", _RAYS),
]
CAPABILITIES = {
    **{
        f"gl_CooperativeMatrixLayout{way}BlockedInterleavedARM": "CooperativeMatrixLayoutsARM"
        for way in ("Row", "Column")
    },
    "gl_RayFlagsSkipTrianglesEXT": "RayTraversalPrimitiveCullingKHR",
    "gl_RayFlagsSkipAABBEXT": "RayTraversalPrimitiveCullingKHR",
    "gl_RayFlagsForceOpacityMicromap2StateEXT": "RayTracingOpacityMicromapEXT",
}


def builtin_constant(token: Token) -> Value | None:
    name = token.text.removeprefix("gl_")
    if name in _VECTORS:
        return aggregate(vector(S32, 3), [const(S32, number) for number in _VECTORS[name]])
    for pattern, type, entries, extensions in _GROUPS:
        for word, _, number in (entry.partition("=") for entry in entries.split() if name.startswith(pattern[:3])):
            if pattern.format(word) == name:
                if extensions:
                    need(token, *extensions.split())
                return const(TYPES[type], int(number))
    return None
