"""Passes that replace what a device lacks. Both devices use them, in several forms."""
