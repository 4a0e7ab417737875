"""PTX, as the ISA for sm_80 defines it."""
