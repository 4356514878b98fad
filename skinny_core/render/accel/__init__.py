"""The two tracers: a bounding volume hierarchy of our own, and the driver's."""

from skinny_core.render.accel.accel import Accel
from skinny_core.render.accel.hardware import HardwareAccel
from skinny_core.render.accel.tracer import TRACING_THREADS, Tracer
from skinny_core.render.accel.tree import Source, Tree

__all__ = ["TRACING_THREADS", "Accel", "HardwareAccel", "Source", "Tracer", "Tree"]
