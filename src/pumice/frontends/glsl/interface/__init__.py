"""What a shader shows to Vulkan: its inputs, outputs, descriptors and execution modes."""
