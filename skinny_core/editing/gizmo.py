"""The transform gizmo: where its handles are on the screen, and what dragging one does."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from pxr import Gf, Usd, UsdGeom

from skinny_core.editing.point_instances import instance_frame
from skinny_core.editing.projection import Projection, circle, joined
from skinny_core.editing.transforms import rigid_axes
from skinny_core.scene.arrays import Doubles

RADIUS = 70.0
"""In pixels, as are the next two."""
_REACH = 8.0
_SHORTEST_ARROW = 10.0
_ARROW_START = 0.15
_RING_SIDES = 64
# A ring seen more edge-on than this cosine is turned by sliding along it, as its plane is no longer hit steadily.
_EDGE_ON = 0.25


class Mode(IntEnum):
    ROTATE_WORLD = 0
    ROTATE_LOCAL = 1
    TRANSLATE_WORLD = 2
    TRANSLATE_LOCAL = 3

    @property
    def rotates(self) -> bool:
        return self <= Mode.ROTATE_LOCAL

    @property
    def is_local(self) -> bool:
        return self % 2 == 1

    @property
    def glyph(self) -> str:
        return "L" if self.is_local else "W"

    @property
    def label(self) -> str:
        return f"{'Rotate' if self.rotates else 'Move'} in {'Local' if self.is_local else 'World'} Space"

    def next(self) -> "Mode":
        return Mode((self + 1) % len(Mode))


@dataclass(frozen=True, eq=False)
class Gizmo:
    mode: Mode
    world: Gf.Matrix4d
    """The prim's transform."""
    pivot: Doubles
    projection: Projection

    @classmethod
    def on(
        cls, prim: Usd.Prim, time: Usd.TimeCode, mode: Mode, projection: Projection, instance: int | None = None
    ) -> Self | None:
        """On a prim, or on one of its point instances. None without a transform, and at or behind the eye."""
        if not (xformable := UsdGeom.Xformable(prim)):
            return None
        if instance is None:
            world = xformable.ComputeLocalToWorldTransform(time)
            authored = prim.GetAttribute("xformOp:translate:pivot")
        else:
            world, authored = instance_frame(prim, instance, time), None
        pivot = np.array(world.Transform(Gf.Vec3d((authored and authored.Get(time)) or (0, 0, 0))))
        in_front = projection.orthographic or projection.depths(pivot) > 1e-6 * np.abs(pivot).max()
        return cls(mode, world, pivot, projection) if in_front and np.isfinite(np.array(world)).all() else None

    @cached_property
    def axes(self) -> Doubles:
        return rigid_axes(np.array(self.world)[:3, :3]) if self.mode.is_local else np.eye(3)

    @cached_property
    def centre(self) -> Doubles:
        return self.projection.pixels(self.pivot)

    @cached_property
    def handles(self) -> dict[int, Doubles]:
        """Each axis's ring or arrow, as (n, 2) pixels. An arrow that points at the eye is left out."""
        handles = {axis: self.projection.pixels(self.pivot + self._offsets(axis)) for axis in range(3)}
        return {axis: line for axis, line in handles.items() if np.ptp(line, axis=0).max() >= _SHORTEST_ARROW}

    def aim(self) -> Doubles:
        """The line on the screen along the prim's -Z, which is where a light shines."""
        back = rigid_axes(np.array(self.world)[:3, :3])[2]
        return self.projection.pixels(self.pivot - self._radius * np.outer([0, 1.6], back))

    def axis_at(self, pixel: Doubles) -> int | None:
        distances = {axis: _distances(joined(line), pixel).min() for axis, line in self.handles.items()}
        return min((axis for axis in distances if distances[axis] <= _REACH), key=distances.__getitem__, default=None)

    def dragged(self, axis: int, start: Doubles, end: Doubles) -> Gf.Matrix4d:
        """The prim's transform once that handle has been dragged from one pixel to the other."""
        direction = Gf.Vec3d(*self.axes[axis])
        if not self.mode.rotates:
            return self.world * Gf.Matrix4d().SetTranslate(direction * self._slide(axis, start, end))
        to_pivot = Gf.Matrix4d().SetTranslate(Gf.Vec3d(*self.pivot))
        turn = Gf.Matrix4d().SetRotate(Gf.Rotation(direction, math.degrees(self._angle(axis, start, end))))
        return self.world * to_pivot.GetInverse() * turn * to_pivot

    @cached_property
    def _radius(self) -> float:
        return RADIUS * self.projection.pixel_size(self.pivot)

    def _offsets(self, axis: int) -> Doubles:
        if self.mode.rotates:
            return np.asarray(self._radius * circle(_RING_SIDES) @ self.axes[[(axis + 1) % 3, (axis + 2) % 3]])
        return self._radius * np.outer([_ARROW_START, 1], self.axes[axis])

    def _slide(self, axis: int, start: Doubles, end: Doubles) -> float:
        """How far along the axis the point that was grasped must go, to stay under the pointer."""
        tip = self.pivot + self._radius * self.axes[axis]
        arrow = self.projection.pixels(tip) - self.centre
        grasped, reached = (float((pixel - self.centre) @ arrow / (arrow @ arrow)) for pixel in (start, end))
        ratio = self.projection.pixel_size(tip) / self.projection.pixel_size(self.pivot)

        def in_radii(arrows: float) -> float:
            # Undoes the perspective, and stops short of the vanishing point.
            return arrows / max(ratio + arrows * (1 - ratio), 0.02)

        return self._radius * (in_radii(reached) - in_radii(grasped))

    def _angle(self, axis: int, start: Doubles, end: Doubles) -> float:
        normal = self.axes[axis]
        _, sight = self.projection.ray(self.centre)
        if abs(sight @ normal) >= _EDGE_ON * np.linalg.norm(sight):
            before, after = (self._on_plane(pixel, normal) for pixel in (start, end))
            return math.atan2(np.cross(before, after) @ normal, before @ after)
        # The side of the ring that faces the eye moves this way on the screen.
        tangent = np.cross(normal, -sight)
        way = self.projection.pixels(self.pivot + self._radius * tangent / np.linalg.norm(tangent)) - self.centre
        return float((end - start) @ way / (way @ way))

    def _on_plane(self, pixel: Doubles, normal: Doubles) -> Doubles:
        """The direction from the pivot to where the pixel's ray meets the plane; past the horizon too."""
        origin, direction = self.projection.ray(pixel)
        height, climb = (origin - self.pivot) @ normal, direction @ normal
        side = np.sign(self.projection.ray(self.centre)[1] @ normal)
        return np.asarray(side * (climb * (origin - self.pivot) - height * direction))


def _distances(lines: Doubles, pixel: Doubles) -> Doubles:
    spans, offsets = lines[:, 1] - lines[:, 0], pixel - lines[:, 0]
    along = np.sum(offsets * spans, axis=1) / np.maximum(np.sum(spans * spans, axis=1), 1e-12)
    return np.asarray(np.linalg.norm(offsets - along.clip(0, 1)[:, None] * spans, axis=1))
