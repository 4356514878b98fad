"""Plain inputs to take the place of a graph's outputs, where that is exact or there is no hit to run it for."""

import numpy as np

from skinny_core.render.graphs.kernels import bake
from skinny_core.render.lookups import LookupWriter
from skinny_core.scene.arrays import content_key
from skinny_core.scene.images import Image, Tiles
from skinny_core.scene.materials import (
    Input,
    Material,
    NodeSource,
    PrimvarSource,
    Read,
    TextureSource,
    needs_graph,
    sources_of,
    whole,
)

_SHADOW_MAP_SIDE = 1024


def with_constant_graphs_solved(material: Material, lookups: LookupWriter) -> Material:
    """An output that is the same everywhere, such as a blackbody's colour, becomes a constant."""

    def solved(value: Input) -> Input:
        if not isinstance(value, Read) or not isinstance(value.source, NodeSource):
            return value
        if not all(isinstance(s, NodeSource) and not s.reads_geometry for s in sources_of([value])):
            return value
        return value.given(tuple(bake(value.source, (), 1, lookups)[0, 0].tolist()))

    if not any(map(needs_graph, material.inputs.values())):
        return material
    return Material({name: solved(value) for name, value in material.inputs.items()})


def opacity_for_shadows(opacity: Read, lookups: LookupWriter) -> Read:
    """A repeating texture of a graph's opacity, if that follows one UV set. Otherwise the same read.

    Other primvars count as 1, as they are mostly vertex alphas that scale a map.
    """
    sources = sources_of([opacity])
    uv_names = Material({"geometry_opacity": opacity}).uv_names
    tiled = any(isinstance(source, TextureSource) and isinstance(source.image, Tiles) for source in sources)
    if (
        len(uv_names) != 1
        or tiled
        or any(isinstance(source, NodeSource) and source.reads_geometry for source in sources)
    ):
        return opacity
    (uv_name,) = uv_names
    others = {source.name for source in sources if isinstance(source, PrimvarSource)} - uv_names
    values = bake(opacity.source, [uv_name], _SHADOW_MAP_SIDE, lookups, others)
    opacities = opacity.given_each(values.reshape(-1, 4)).reshape(_SHADOW_MAP_SIDE, _SHADOW_MAP_SIDE, 1)
    pixels = np.rint(opacities.clip(0, 1) * 255).astype(np.uint8)
    texture = TextureSource(Image(f"baked {content_key(pixels)}", pixels), whole(PrimvarSource(uv_name), 2))
    return whole(texture, 1)
