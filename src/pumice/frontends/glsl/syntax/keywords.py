"""GLSL's keywords, with the versions and extensions that have each."""

from __future__ import annotations

from typing import Any

NEVER = 1000  # stands for the first version of a feature that no version has
RAY_STORAGE = "rayPayloadEXT rayPayloadInEXT hitAttributeEXT callableDataEXT callableDataInEXT".split()
HIT_OBJECT_STORAGE = ["hitObjectAttributeEXT", "hitObjectAttributeNV"]
# These qualifiers of GL_EXT_spirv_intrinsics take a list in parentheses.
SPIRV_QUALIFIERS = frozenset(
    "spirv_instruction spirv_storage_class spirv_execution_mode spirv_execution_mode_id spirv_decorate "
    "spirv_decorate_id spirv_decorate_string".split()
)
COHERENCE = "coherent devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent shadercallcoherent".split()
# The first desktop and ES versions in which each is a keyword, and the extensions that make it one.
QUALIFIERS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys("const in out inout uniform attribute varying layout centroid flat smooth".split(), (0, 0)),
    **dict.fromkeys("noperspective invariant highp mediump lowp".split(), (0, 0)),
    **dict.fromkeys(
        "coherent volatile restrict readonly writeonly".split(),
        (420, 0, "ARB_shader_image_load_store", "ARB_shader_storage_buffer_object"),
    ),
    **dict.fromkeys([*COHERENCE[1:-1], "nonprivate"], (NEVER, NEVER, "KHR_memory_scope_semantics")),
    **dict.fromkeys([*RAY_STORAGE, "shadercallcoherent"], (NEVER, NEVER, "EXT_ray_tracing", "NV_ray_tracing")),
    **dict.fromkeys(["perprimitiveEXT", "taskPayloadSharedEXT"], (NEVER, NEVER, "EXT_mesh_shader")),
    "buffer": (430, 0, "ARB_shader_storage_buffer_object"),
    "shared": (0, 0),
    "patch": (400, 320, "ARB_tessellation_shader", "EXT_tessellation_shader"),
    "sample": (400, 320, "ARB_gpu_shader5", "OES_shader_multisample_interpolation"),
    "precise": (400, 320, "ARB_gpu_shader5", "EXT_gpu_shader5"),
    "nonuniformEXT": (NEVER, NEVER, "EXT_nonuniform_qualifier"),
    "nontemporal": (NEVER, NEVER, "EXT_nontemporal_keyword"),
    "pervertexEXT": (NEVER, NEVER, "EXT_fragment_shader_barycentric"),
    "tileImageEXT": (NEVER, NEVER, "EXT_shader_tile_image"),
    **dict.fromkeys([word.replace("EXT", "NV") for word in RAY_STORAGE], (NEVER, NEVER, "NV_ray_tracing")),
    **dict.fromkeys(["perprimitiveNV", "perviewNV", "taskNV"], (NEVER, NEVER, "NV_mesh_shader")),
    **dict.fromkeys(["resourceheap", "samplerheap"], (NEVER, NEVER, "EXT_structured_descriptor_heap")),
    **dict.fromkeys([*SPIRV_QUALIFIERS, "spirv_by_reference", "spirv_literal"], (NEVER, NEVER, "EXT_spirv_intrinsics")),
    "hitObjectAttributeEXT": (NEVER, NEVER, "EXT_shader_invocation_reorder"),
    "hitObjectAttributeNV": (NEVER, NEVER, "NV_shader_invocation_reorder"),
    "pervertexNV": (NEVER, NEVER, "NV_fragment_shader_barycentric"),
    "__explicitInterpAMD": (NEVER, NEVER, "AMD_shader_explicit_vertex_parameter"),
}
# These names of types take parameters, and each needs its extension.
TEMPLATES = {
    "coopmat": "KHR_cooperative_matrix",
    "vector": "EXT_long_vector",
    "fcoopmatNV": "NV_cooperative_matrix",
    **dict.fromkeys(["icoopmatNV", "ucoopmatNV"], "NV_integer_cooperative_matrix"),
    "coopvecNV": "NV_cooperative_vector",
    **dict.fromkeys(["tensorLayoutNV", "tensorViewNV"], "NV_cooperative_matrix2"),
    "tensorARM": "ARM_tensors",
    "spirv_type": "EXT_spirv_intrinsics",
}
JUMPS = {
    **dict.fromkeys(["break", "continue", "discard"], ""),
    **dict.fromkeys(["ignoreIntersectionEXT", "terminateRayEXT"], "EXT_ray_tracing"),
    "demote": "EXT_demote_to_helper_invocation",
    "terminateInvocation": "EXT_terminate_invocation",
}
RESERVED = frozenset(
    "if else for while do switch case default break continue discard return struct precision true false subroutine "
    "common partition active asm class union enum typedef template this goto inline noinline public static extern "
    "external interface long short half fixed unsigned superp input output hvec2 hvec3 hvec4 fvec2 fvec3 fvec4 "
    "filter sizeof cast namespace using sampler3DRect".split()
)
# ES reserves these too, unless a version or an extension has given them a meaning.
RESERVED_IN_ES = frozenset("resource patch sample double dvec2 dvec3 dvec4 dmat2 dmat3 dmat4".split())
PRECISIONS = frozenset({"highp", "mediump", "lowp"})
INTERPOLATION = frozenset({"smooth", "flat", "noperspective", "pervertexEXT", "__explicitInterpAMD"})
VARYING = INTERPOLATION | {"centroid", "sample", "patch", "perprimitiveEXT", "perviewNV", "taskNV", "invariant"}
MEMORY = frozenset({*COHERENCE, "volatile", "restrict", "readonly", "writeonly", "nonprivate", "nontemporal"})
