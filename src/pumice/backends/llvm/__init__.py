"""Writes a kernel in the CPU form as LLVM IR text.

`writer` has the entry point and the function's signature, and `emitter` collects the lines. Each of `arithmetic`,
`vectors`, `memory` and `control` has a table of rules, which say how to write the operations of that kind.
"""
