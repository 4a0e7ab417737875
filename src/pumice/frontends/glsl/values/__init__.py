"""The checker's state, and the code that it builds for typed values. Nothing here reads the syntax tree."""
