"""Vulkan GLSL. The checker builds IR as it goes, so there is no typed tree.

A shader passes through `preprocess`, the parser in `syntax`, and `check`. `module` drives them. Each folder imports
only from those above it here:

    syntax      tokens, keywords, the names of types, and the parser
    preprocess  macros, conditionals, includes, the version and extensions
    values      the checker's state, l-values, and the code for conversions, operators and calls
    interface   inputs, outputs and descriptors: their qualifiers, locations and decorations
    builtins    built-in functions and variables
    check       the walk over the syntax tree: expressions, declarations and statements
"""
