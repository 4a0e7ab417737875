"""Makes a kernel count the lines that it runs, and what would slow it on a GPU. `ir/counters.py` has the layout."""
