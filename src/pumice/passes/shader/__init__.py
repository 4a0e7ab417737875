"""Optimisations of composites and typed pointers. These take a SHADER and give one."""
