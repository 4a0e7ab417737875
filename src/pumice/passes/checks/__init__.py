"""The checker: code that watches a kernel for faults that a GPU hides. It is vectorised with the rest."""
