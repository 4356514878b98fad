"""Picks subdivision levels where the host leaves them open.

A level depends only on which meshes the scene holds, never on the order in which they came.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from skinny_core.intake.geometry.arrays import integers, token
from skinny_core.intake.geometry.cages import SCHEMES
from skinny_core.intake.geometry.creases import RULES
from skinny_core.intake.geometry.subdivision import refined_triangles
from skinny_core.intake.records import Fields, Record
from skinny_core.intake.steps import fingerprint
from skinny_core.scene.problems import BadPrim

TRIANGLE_BUDGET = 2_000_000
_LEVEL_COST = 1000
"""Setting up one level for one topology, however small, takes about as long as this many triangles."""
_MOST_CORNERS = (1 << 18, 1 << 14, 1 << 11, 1 << 8)
"""Of a mesh that gains from level 1, 2, 3 and 4. A denser one is smooth enough with less."""
_BILINEAR_LEVELS_SAVED = 2
FIELDS_READ = frozenset({"topology", "subdivision", "refine_level"})


class _Demand(NamedTuple):
    topology: Hashable
    scheme: str
    corners: int
    level: int


class RefinementBudget:
    """Every mesh gives up as many levels as it takes for the scene to fit, so the coarsest keep the most."""

    def __init__(self) -> None:
        self._demands: dict[str, _Demand] = {}
        self._users: Counter[_Demand] = Counter()
        self._costs = [0] * (len(_MOST_CORNERS) + 1)
        """Of the scene, by the number of levels given up."""
        self._given_up = 0

    def update(self, records: Mapping[str, Record | None]) -> set[str]:
        """Takes the prims that changed or went, and returns the others whose level changes with that."""
        for path, record in records.items():
            if old := self._demands.pop(path, None):
                self._count(old, -1)
            if record and record.kind == "mesh" and (new := _demand(record.fields)):
                self._demands[path] = new
                self._count(new, 1)
        before = self._given_up
        self._given_up = next(levels for levels, cost in enumerate(self._costs) if cost <= TRIANGLE_BUDGET)
        return set() if self._given_up == before else set(self._demands)

    def level(self, path: str, fields: Fields) -> int:
        demand = self._demands.get(path)
        return max(demand.level - self._given_up if demand else fields.get("refine_level") or 0, 0)

    def _count(self, demand: _Demand, change: int) -> None:
        users = self._users.pop(demand, 0)
        if users + change:
            self._users[demand] = users + change
        set_up = 0 if users and users + change else _LEVEL_COST
        for level in range(1, demand.level + 1):
            cost = refined_triangles(demand.corners, demand.scheme, level) + set_up * level
            self._costs[demand.level - level] += change * cost


def _demand(fields: Fields) -> _Demand | None:
    topology = fields.get("topology", {})
    said_later: list[str] = []
    scheme = token(topology, "subdivisionScheme", SCHEMES, said_later.append)
    if scheme == "none" or fields.get("refine_level") is not None:
        return None
    try:
        indices = integers(topology.get("faceVertexIndices"), "faceVertexIndices")
    except BadPrim:
        return None
    level = sum(len(indices) <= most for most in _MOST_CORNERS) - _BILINEAR_LEVELS_SAVED * (scheme == "bilinear")
    if level <= 0 or not indices.size:
        return None
    boundary = token(
        fields.get("subdivision", {}), "interpolateBoundary", RULES["interpolateBoundary"], said_later.append
    )
    # Faces that share no point, such as a lone ground quad, keep their outlines.
    keeps_corners = boundary == "edgeAndCorner" and scheme != "bilinear"
    if keeps_corners and len(indices) <= indices.max() + 1 == len(np.unique(indices)):
        return None
    return _Demand(fingerprint((indices, topology.get("faceVertexCounts"))), scheme, len(indices), level)
