"""Writes kernels as a SPIR-V module for Vulkan 1.3."""
