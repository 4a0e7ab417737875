"""Enough of NVML and of `nvidia-smi` for programs and scripts that look for a GPU with them."""
