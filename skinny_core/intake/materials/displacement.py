"""Reads a material's displacement terminal."""

import numpy as np

from skinny_core.intake.materials.affine import fold
from skinny_core.intake.materials.network import BadNetwork, Node
from skinny_core.intake.materials.sources import without_flat_texture
from skinny_core.scene.materials import Input, Read, needs_graph


def read_displacement(node: Node) -> Input | None:
    """None if nothing moves."""
    identifier = node.record.identifier
    if "UsdPreviewSurface" in identifier:
        amount = node.input("displacement", (0.0,))
    elif identifier in ("ND_displacement_float", "ND_displacement_vector3"):
        unscaled = node.input("displacement", (0.0,) * (1 if identifier.endswith("float") else 3))
        scale = node.input("scale", (1.0,))
        if isinstance(unscaled, Read) and isinstance(scale, Read):
            raise BadNetwork(f"both inputs of {node.name} vary")
        amount = fold(np.multiply, unscaled, scale)
    else:
        raise BadNetwork(f"the shader {node.name} is of the unsupported kind {identifier!r}")
    amount = without_flat_texture(amount)
    if needs_graph(amount):
        raise BadNetwork(f"{node.name} is fed by a graph that is more than a scaled primvar or image")
    return amount if isinstance(amount, Read) or any(amount) else None
