"""HLSL, by the rules that DXC has for Vulkan (`docs/SPIR-V.rst` in DirectXShaderCompiler).

The Slang library checks and translates the code, but its rules differ from DXC's. So Pumice works on both sides of it:

1. `preprocessor` expands the source, and notes which `#pragma pack_matrix` holds at each token. `qualifiers`
   turns glslang's `layout(...)` into attributes.
2. `outline` reads the declarations outside functions: types, resources and signatures.
3. `respell` writes the tokens as Slang that means the same.
4. Slang makes SPIR-V. `bindings`, `locations`, `layout` and `instructions` then correct it from the outline.

`unsupported` and `literals` refuse the differences that neither side can correct.
"""
