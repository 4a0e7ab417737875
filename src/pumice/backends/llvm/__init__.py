"""Writes a widened kernel as LLVM IR text."""
