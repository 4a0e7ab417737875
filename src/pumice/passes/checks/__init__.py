"""The checker: code that watches a kernel for faults that a GPU hides. It takes and gives the form PLACED.

The checks are ordinary IR, so they are masked and vectorised with the rest. Each ends in a `verify` instruction.
"""
