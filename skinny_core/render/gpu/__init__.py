"""The Vulkan device, its memory and its kernels. Nothing here knows about scenes."""
