"""Metal's compiled form: LLVM bitcode with `air.*` intrinsics and metadata, alone or in a `.metallib`."""
