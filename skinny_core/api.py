"""The public Python API: `render` for one picture, and `Session` to follow a stage. See docs/python.md."""

from skinny_core.output.rendered import Images
from skinny_core.scene.problems import Cancelled, Problem, SkinnyError
from skinny_core.session import Session, render

__all__ = ["Cancelled", "Images", "Problem", "Session", "SkinnyError", "render"]
