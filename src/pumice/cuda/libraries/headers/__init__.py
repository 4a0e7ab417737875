"""The tables that scripts/generate_library_tables.py makes from the headers of NVIDIA's libraries."""
