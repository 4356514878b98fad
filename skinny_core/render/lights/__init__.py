"""The scene's lights on the device: the host's side of shaders/lights/."""

from skinny_core.render.lights.lights import Lights

__all__ = ["Lights"]
