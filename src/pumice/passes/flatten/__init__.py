"""From a SHADER to a GENERIC kernel, so that the devices have one path for all languages."""
