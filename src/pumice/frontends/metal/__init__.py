"""Metal source. Clang compiles it as C++, against the library in `include/`, and the AIR front end takes the result.

clang.py      runs Clang, and turns its diagnostics into errors at the user's lines
tokens.py     cuts the preprocessed text into tokens, and pairs the brackets
respell.py    writes Metal's literals, attributes and qualifiers as C++ has them
classes.py    does the same for the members of classes
choices.py    repairs the uses of `?:` that Clang rejects and Metal allows
outline.py    finds the entry points, so that Clang can be given one at a time
link.py       finds the other files that a kernel needs
interface.py  reads a kernel's arguments and constants from Clang's output
to_air.py     gives that output an entry point with AIR's metadata, before LLVM optimises it
"""
