"""The extensions that Pumice has, named without `GL_`."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.lexer import Token

ARITHMETIC = "EXT_shader_explicit_arithmetic_types"
# This is no extension, but every token has it as a setting when the target is OpenGL.
OPENGL = "OpenGL"
_SIZES = "int8 int16 int32 int64 float16 float32 float64".split()
_SUBGROUPS = "vote arithmetic ballot shuffle shuffle_relative clustered quad rotate".split()
# ES has these under both prefixes.
_ES = (
    "geometry_shader geometry_point_size gpu_shader5 primitive_bounding_box shader_io_blocks tessellation_shader "
    "tessellation_point_size texture_buffer texture_cube_map_array"
).split()
_BY_AUTHOR = {
    "AMD": "gcn_shader shader_ballot shader_early_and_late_fragment_tests shader_explicit_vertex_parameter "
    "shader_fragment_mask shader_image_load_store_lod shader_trinary_minmax texture_gather_bias_lod",
    "ARM": "cooperative_matrix_layouts shader_core_builtins tensors tensors_bfloat16 tensors_float_e4m3 "
    "tensors_float_e5m2",
    "INTEL": "shader_integer_functions2",
    "NV": "cluster_acceleration_structure compute_shader_derivatives conservative_raster_underestimation "
    "cooperative_matrix cooperative_matrix_decode_vector cooperative_vector desktop_lowp_mediump displacement_micromap "
    "explicit_typecast fragment_shader_barycentric geometry_shader_passthrough integer_cooperative_matrix "
    "linear_swept_spheres mesh_shader push_constant_bank ray_tracing ray_tracing_motion_blur "
    "sample_mask_override_coverage shader_atomic_fp16_vector shader_invocation_reorder "
    "shader_noperspective_interpolation shader_sm_builtins shader_texture_footprint shading_rate_image "
    "stereo_view_rendering viewport_array2",
    "NVX": "multiview_per_view_attributes",
    "OVR": "multiview",
    "QCOM": "cooperative_matrix_conversion image_processing image_processing2 image_processing3 multiple_wait_queues "
    "tile_shading",
    "ARB": "shader_atomic_counter_ops shader_atomic_counters "
    "arrays_of_arrays compute_shader conservative_depth cull_distance derivative_control draw_instanced "
    "enhanced_layouts explicit_attrib_location explicit_uniform_location fragment_coord_conventions "
    "fragment_shader_interlock gpu_shader5 gpu_shader_fp64 gpu_shader_int64 post_depth_coverage sample_shading "
    "separate_shader_objects shader_ballot shader_bit_encoding shader_clock shader_draw_parameters shader_group_vote "
    "shader_image_load_store shader_image_size shader_stencil_export shader_storage_buffer_object "
    "shader_texture_image_samples shader_texture_lod shader_viewport_layer_array shading_language_420pack "
    "shading_language_include shading_language_packing sparse_texture2 sparse_texture_clamp tessellation_shader "
    "texture_cube_map_array texture_gather texture_multisample texture_query_levels texture_query_lod "
    "texture_rectangle uniform_buffer_object vertex_attrib_64bit viewport_array",
    "EXT": "bfloat16 blend_func_extended buffer_reference buffer_reference2 buffer_reference_uvec2 clip_cull_distance "
    "conservative_depth control_flow_attributes control_flow_attributes2 debug_printf demote_to_helper_invocation "
    "descriptor_heap device_group draw_instanced expect_assume float_e2m1 float_e2m3 float_e3m2 float_e4m3 float_e5m2 "
    "float_mxint8 float_ue8m0 frag_depth fragment_invocation_density fragment_shader_barycentric "
    "fragment_shading_rate function_control_attributes integer_dot_product long_vector maximal_reconvergence "
    "mesh_shader multiview nontemporal_keyword nonuniform_qualifier null_initializer opacity_micromap "
    "opacity_micromap_ray_query_mode optional_input_attachment_index post_depth_coverage ray_cull_mask "
    "ray_flags_primitive_culling ray_query ray_tracing ray_tracing_position_fetch samplerless_texture_functions "
    "scalar_block_layout shader_16bit_storage shader_8bit_storage shader_atomic_float shader_atomic_float2 "
    "shader_atomic_int64 shader_image_int64 shader_image_load_formatted shader_implicit_conversions "
    "shader_integer_mix shader_non_constant_global_initializers shader_quad_control shader_realtime_clock "
    "shader_texture_lod shader_tile_image shared_memory_block spec_constant_composites split_barrier "
    "subgroup_uniform_control_flow terminate_invocation texture_array texture_offset_non_const texture_shadow_lod "
    "uniform_buffer_unsized_array abort cooperative_matrix_maintenance1 shader_64bit_indexing "
    "shader_invocation_reorder spirv_intrinsics structured_descriptor_heap",
    "GOOGLE": "cpp_style_line_directive include_directive",
    "KHR": "blend_equation_advanced "
    "compute_shader_derivatives cooperative_matrix memory_scope_semantics shader_subgroup_basic vulkan_glsl",
    "OES": "sample_variables shader_image_atomic shader_multisample_interpolation standard_derivatives texture_3D "
    "texture_storage_multisample_2d_array",
}
# Each extension, with the others that enabling it enables too.
EXTENSIONS: dict[str, list[str]] = {
    **{f"{author}_{name}": [] for author, names in _BY_AUTHOR.items() for name in names.split()},
    **{f"EXT_{name}": [] for name in _ES},
    **{f"OES_{name}": [f"EXT_{name}"] for name in _ES},
    **{f"{ARITHMETIC}_{size}": [] for size in _SIZES},
    **{f"EXT_shader_subgroup_extended_types_{size}": [f"{ARITHMETIC}_{size}"] for size in _SIZES if "32" not in size},
    **{f"KHR_shader_subgroup_{name}": ["KHR_shader_subgroup_basic"] for name in _SUBGROUPS},
    ARITHMETIC: [f"{ARITHMETIC}_{size}" for size in _SIZES],
    "EXT_buffer_reference2": ["EXT_buffer_reference"],
    "EXT_buffer_reference_uvec2": ["EXT_buffer_reference"],
    "GOOGLE_include_directive": ["GOOGLE_cpp_style_line_directive"],
    "EXT_geometry_shader": ["EXT_shader_io_blocks"],
    "EXT_tessellation_shader": ["EXT_shader_io_blocks"],
    "AMD_gpu_shader_half_float": [f"{ARITHMETIC}_float16"],
    "AMD_gpu_shader_int16": [f"{ARITHMETIC}_int16"],
    "NV_cooperative_matrix2": ["KHR_cooperative_matrix"],
    "NV_gpu_shader5": [ARITHMETIC, "ARB_gpu_shader5", "ARB_gpu_shader_fp64"],
    "NV_shader_atomic_int64": ["EXT_shader_atomic_int64"],
    "NV_shader_subgroup_partitioned": ["KHR_shader_subgroup_basic"],
    "OVR_multiview2": ["OVR_multiview"],
    "ANDROID_extension_pack_es31a": [
        "KHR_blend_equation_advanced",
        *(f"OES_{name}" for name in _BY_AUTHOR["OES"].split() if name.startswith(("s", "texture_storage"))),
        *(f"EXT_{name}" for name in _ES if "point_size" not in name),
    ],
}


def with_implied(name: str) -> set[str]:
    return {name}.union(*map(with_implied, EXTENSIONS[name]))


def need(token: Token, *extensions: str, what: str = "") -> None:
    """Fails unless one of the extensions is enabled at the token."""
    if not token.has(*extensions):
        if extensions == (OPENGL,):
            token.fail(f"{what or token.text} is for OpenGL, and the target is Vulkan")
        token.fail(f"{what or token.text} needs `#extension GL_{extensions[0]} : require`")
