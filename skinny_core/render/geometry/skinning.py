"""Poses skins on the device."""

import numpy as np

from skinny_core.render.accel.tree import POINT_BYTES
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block
from skinny_core.scene.geometry import Pose, Skin, SparseRows

_MODULE = "geometry.skinning"


class DeviceSkin:
    def __init__(self, gpu: Gpu, skin: Skin) -> None:
        self._gpu = gpu
        self._held: list[Block] = []
        self.key = skin.key
        fields = {
            "rest_points": self._hold(skin.rest_points),
            "joints": self._hold(skin.joints),
            "weights": self._hold(skin.weights),
            "blend_shapes": self._hold_rows(skin.blend_shapes),
            "stencils": self._hold_rows(skin.stencils),
            "bind_from_rest": (skin.bind_from_rest,),
            "point_count": len(skin.rest_points),
            "influence_count": skin.joints.shape[1],
            "influence_stride": skin.joints.shape[1] if len(skin.joints) > 1 else 0,
        }
        self._record = gpu.upload(gpu.record(_MODULE, "Skin", fields))

    def points(self, pose: Pose, count: int) -> Block:
        """(keys, count, 3) posed points."""
        gpu = self._gpu
        key_count = len(pose.object_from_skeleton)
        points = gpu.allocate(key_count * count * POINT_BYTES)
        for key in range(key_count):
            target = points.address + key * count * POINT_BYTES
            if pose.skin.stencils is None:
                self._pose(pose, key, target)
            else:
                cage = gpu.allocate(pose.skin.rest_points.nbytes)
                self._pose(pose, key, cage.address)
                refine = gpu.kernel(_MODULE, "refine_points")
                gpu.launch(refine, count, skin=self._record, cage=cage, points=target, count=count)
        return points

    def _pose(self, pose: Pose, key: int, target: int) -> None:
        gpu = self._gpu
        fields = {
            "skeleton_from_bind": gpu.upload(pose.skeleton_from_bind[key]),
            "dual_quaternions": 0 if pose.dual_quaternions is None else gpu.upload(pose.dual_quaternions[key]),
            "blend_weights": gpu.upload(pose.blend_weights[key]),
            "object_from_skeleton": (pose.object_from_skeleton[key],),
        }
        record = gpu.upload(gpu.record(_MODULE, "Pose", fields))
        kernel = gpu.kernel(_MODULE, "pose_points")
        gpu.launch(kernel, len(pose.skin.rest_points), skin=self._record, pose=record, points=target)

    def _hold(self, array: np.ndarray) -> int:
        self._held.append(self._gpu.upload(array))
        return self._held[-1].address

    def _hold_rows(self, rows: SparseRows | None) -> tuple[int, ...]:
        return (0, 0, 0) if rows is None else tuple(map(self._hold, (rows.starts, rows.columns, rows.values)))
