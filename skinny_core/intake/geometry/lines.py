"""The `bounds` and `origin` draw modes, which Hydra gives as pairs of points for a rasteriser's one-pixel lines."""

import numpy as np

from skinny_core.intake.geometry.arrays import floats, indices_below
from skinny_core.intake.geometry.primvars import current_value
from skinny_core.intake.records import Fields, PrimvarRecord, TopologyRecord

_WIDTH = 0.01
"""As a part of the longest side of what the lines span."""


def as_thin_curves(fields: Fields) -> Fields:
    """Any other prim's fields come back as they are."""
    topology, primvars = fields.get("topology", {}), fields.get("primvars", {})
    if "curveIndices" not in topology or topology.get("wrap") != "segmented" or not (record := primvars.get("points")):
        return fields
    points = floats(current_value(record), "points", (3,))
    ends = points[indices_below(len(points), topology["curveIndices"], "curveIndices")]
    width = _WIDTH * np.ptp(ends, axis=0).max() if len(ends) else 0.0
    thin = {"points": PrimvarRecord("vertex", ((0.0, ends),)), "widths": PrimvarRecord("constant", ((0.0, width),))}
    curves = TopologyRecord(curveVertexCounts=np.full(len(ends) // 2, 2), type="linear")
    return {**fields, "topology": curves, "primvars": {**primvars, **thin}}
