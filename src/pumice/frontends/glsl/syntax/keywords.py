"""GLSL's keywords, with the versions and extensions that have each."""

from __future__ import annotations

from typing import Any

NEVER = 1000  # stands for the first version of a feature that no version has
RAY_STORAGE = "rayPayloadEXT rayPayloadInEXT hitAttributeEXT callableDataEXT callableDataInEXT".split()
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
    **dict.fromkeys([*RAY_STORAGE, "shadercallcoherent"], (NEVER, NEVER, "EXT_ray_tracing")),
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
}
TEMPLATES = {"coopmat": "KHR_cooperative_matrix", "vector": "EXT_long_vector"}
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
    "filter sizeof cast namespace using sampler3DRect atomic_uint".split()
)
PRECISIONS = frozenset({"highp", "mediump", "lowp"})
INTERPOLATION = frozenset({"smooth", "flat", "noperspective", "pervertexEXT"})
VARYING = INTERPOLATION | {"centroid", "sample", "patch", "perprimitiveEXT", "invariant"}
MEMORY = frozenset({*COHERENCE, "volatile", "restrict", "readonly", "writeonly", "nonprivate", "nontemporal"})
