"""SPIR-V for Vulkan, read by the Khronos grammar."""
