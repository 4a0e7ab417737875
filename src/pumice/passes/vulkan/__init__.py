"""From a KERNEL to code for Vulkan's invocations and subgroups, in the VULKAN form."""
