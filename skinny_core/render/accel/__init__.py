"""The two-level bounding volume hierarchy, built and refitted on the device."""

from skinny_core.render.accel.accel import Accel
from skinny_core.render.accel.tree import Tree

__all__ = ["Accel", "Tree"]
