"""Devices: memory, compiled kernels and launches."""
