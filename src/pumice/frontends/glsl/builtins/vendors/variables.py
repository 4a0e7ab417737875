"""The vendors' built-in variables, in the form of the table in `builtins.variables`."""

from __future__ import annotations

from pumice.frontends.glsl.interface.qualifiers import GRAPHICS, RAYS, WORKGROUPS

_ALL = f"{GRAPHICS} {WORKGROUPS} {RAYS}"
_HITS = "rint rahit rchit"
_TRACED = f"{_HITS} rmiss"
_TRACING = "NV_ray_tracing"
_MICROMAP = "NV_displacement_micromap"
_SPHERES = "NV_linear_swept_spheres"
_BARYCENTRICS = " ".join(
    f"BaryCoord{kind}{where}AMD" for kind in ("NoPersp", "Smooth") for where in ("", "Centroid", "Sample")
)

VARIABLES = [
    ("LaunchIDNV=LaunchIdKHR LaunchSizeNV=LaunchSizeKHR", "uvec3", RAYS, "", _TRACING),
    ("InstanceCustomIndexNV=InstanceCustomIndexKHR", "int", _HITS, "", _TRACING),
    ("WorldRayOriginNV=WorldRayOriginKHR WorldRayDirectionNV=WorldRayDirectionKHR", "vec3", _TRACED, "", _TRACING),
    ("ObjectRayOriginNV=ObjectRayOriginKHR ObjectRayDirectionNV=ObjectRayDirectionKHR", "vec3", _HITS, "", _TRACING),
    ("RayTminNV=RayTminKHR RayTmaxNV=RayTmaxKHR", "float", _TRACED, "", _TRACING),
    ("IncomingRayFlagsNV=IncomingRayFlagsKHR", "uint", _TRACED, "", _TRACING),
    ("HitTNV=RayTmaxKHR", "float", "rahit rchit", "", _TRACING),
    ("HitKindNV=HitKindKHR", "uint", "rahit rchit", "", _TRACING),
    ("ObjectToWorldNV=ObjectToWorldKHR WorldToObjectNV=WorldToObjectKHR", "mat4x3", _HITS, "", _TRACING),
    ("CurrentRayTimeNV", "float", _TRACED, "", "NV_ray_tracing_motion_blur"),
    ("HitMicroTriangleVertexPositionsNV", "vec3[3]", "rahit rchit", "", _MICROMAP),
    ("HitMicroTriangleVertexBarycentricsNV", "vec2[3]", "rahit rchit", "", _MICROMAP),
    ("HitKindFrontFacingMicroTriangleNV HitKindBackFacingMicroTriangleNV", "uint", RAYS, "", _MICROMAP),
    ("ClusterIDNV", "int", "rahit rchit", "", "NV_cluster_acceleration_structure"),
    ("HitIsSphereNV HitIsLSSNV", "bool", "rahit rchit", "", _SPHERES),
    ("HitSpherePositionNV", "vec3", "rahit rchit", "", _SPHERES),
    ("HitSphereRadiusNV", "float", "rahit rchit", "", _SPHERES),
    ("HitLSSPositionsNV", "vec3[2]", "rahit rchit", "", _SPHERES),
    ("HitLSSRadiiNV", "float[2]", "rahit rchit", "", _SPHERES),
    ("TaskCountNV", "uint", "", "task", "NV_mesh_shader"),
    ("PrimitiveCountNV", "uint", "", "mesh", "NV_mesh_shader"),
    ("PrimitiveIndicesNV", "uint[]", "", "mesh", "NV_mesh_shader"),
    ("MeshViewCountNV", "uint", "task mesh", "", "NV_mesh_shader"),
    ("MeshViewIndicesNV", "uint[4]", "task mesh", "", "NV_mesh_shader"),
    ("WarpsPerSMNV SMCountNV WarpIDNV SMIDNV", "uint", _ALL, "", "NV_shader_sm_builtins"),
    ("FragmentSizeNV", "ivec2", "frag", "", "NV_shading_rate_image"),
    ("InvocationsPerPixelNV", "int", "frag", "", "NV_shading_rate_image"),
    ("BaryCoordNV BaryCoordNoPerspNV", "vec3", "frag", "", "NV_fragment_shader_barycentric"),
    ("FragFullyCoveredNV=FullyCoveredEXT", "bool", "frag", "", "NV_conservative_raster_underestimation"),
    (_BARYCENTRICS, "vec2", "frag", "", "AMD_shader_explicit_vertex_parameter"),
    ("BaryCoordPullModelAMD", "vec3", "frag", "", "AMD_shader_explicit_vertex_parameter"),
    ("CoreIDARM CoreCountARM CoreMaxIDARM WarpIDARM WarpMaxIDARM", "uint", _ALL, "", "ARM_shader_core_builtins"),
    ("TileOffsetQCOM TileApronSizeQCOM", "uvec2", "frag comp", "", "QCOM_tile_shading"),
    ("TileDimensionQCOM", "uvec3", "frag comp", "", "QCOM_tile_shading"),
    ("ViewID_OVR=ViewIndex", "uint", GRAPHICS, "", "OVR_multiview"),
]
