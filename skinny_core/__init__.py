"""hdSkinny: a Vulkan path tracer for USD."""

from skinny_core.native import prefer_environment_libraries

prefer_environment_libraries()
