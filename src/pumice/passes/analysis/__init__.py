"""Analyses, which change nothing. They answer questions for the passes in every other folder."""
