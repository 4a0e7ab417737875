"""CUDA's driver and runtime interfaces over `Device`, and the set-up that leads unmodified programs to them."""
