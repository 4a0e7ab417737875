"""PTX, as the ISA for sm_89 and earlier GPUs defines it."""
