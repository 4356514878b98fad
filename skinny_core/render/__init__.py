"""The Vulkan path tracer. It takes scene values and knows nothing of USD."""
