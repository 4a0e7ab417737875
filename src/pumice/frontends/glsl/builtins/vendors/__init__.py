"""The built-in functions and variables of the vendors' extensions."""
