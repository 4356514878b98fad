"""The debug viewport's own camera."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skinny_core.editing.projection import Projection
from skinny_core.scene.arrays import Doubles

_HALF_VIEW = 0.35  # The tangent of half the narrower field of view.
_RADIANS_PER_PIXEL = 0.008


@dataclass(frozen=True)
class Orbit:
    target: tuple[float, ...] = (0.0, 0.0, 0.0)
    distance: float = 1.0
    yaw: float = 1.0
    pitch: float = 0.45
    up_axis: str = "Y"

    @property
    def axes(self) -> Doubles:
        """Right, up and back, as rows."""
        sin, cos = math.sin(self.yaw), math.cos(self.yaw)
        right = np.array([cos, 0, -sin])
        back = np.array([sin * math.cos(self.pitch), math.sin(self.pitch), cos * math.cos(self.pitch)])
        axes = np.stack([right, np.cross(back, right), back])
        return np.asarray(axes[:, [0, 2, 1]] * (1, -1, 1)) if self.up_axis == "Z" else axes

    def projection(self, width: int, height: int) -> Projection:
        world_from_eye = np.eye(4)
        world_from_eye[:3, :3], world_from_eye[3, :3] = self.axes, self.target + self.distance * self.axes[2]
        x, y = (_HALF_VIEW * side / min(width, height) for side in (width, height))
        return Projection(world_from_eye, (-x, x, -y, y), (0, 0, width, height))

    def turned(self, right: float, down: float) -> Self:
        """By a drag of that many pixels."""
        pitch = min(max(self.pitch + down * _RADIANS_PER_PIXEL, -math.pi / 2), math.pi / 2)
        return replace(self, yaw=self.yaw - right * _RADIANS_PER_PIXEL, pitch=pitch)

    def panned(self, right: float, down: float, shorter_side: int) -> Self:
        shift = np.array([-right, down, 0]) @ self.axes * (2 * _HALF_VIEW * self.distance / shorter_side)
        return replace(self, target=tuple(self.target + shift))

    def zoomed(self, factor: float) -> Self:
        return replace(self, distance=min(max(self.distance / factor, 1e-9), 1e15))

    def framing(self, centre: Doubles, radius: float) -> Self:
        return replace(self, target=tuple(centre), distance=radius / _HALF_VIEW)

    def beside(self, direction: Doubles) -> Self:
        """Level, with that direction running from left to right."""
        x, y = direction[0], direction[1] if self.up_axis == "Z" else -direction[2]
        return replace(self, yaw=math.atan2(y, x), pitch=0.0)
