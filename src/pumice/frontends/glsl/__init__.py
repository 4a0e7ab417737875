"""Vulkan GLSL: the preprocessor, the parser, and a checker that builds IR as it goes."""
