"""Transformations and analyses of the IR, one to a file. `pipeline` lists them for each target."""
