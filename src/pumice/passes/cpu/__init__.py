"""From PLACED code for one thread to a function that runs a whole block on vectors, in the CPU form."""
