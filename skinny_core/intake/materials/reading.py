"""Chooses a material's surface, and sends each node to the function that knows it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from pxr import Sdf

from skinny_core.intake.images import ImageLibrary, ImageRequest
from skinny_core.intake.materials import repairs, sources
from skinny_core.intake.materials.definitions import Definition, find_definition
from skinny_core.intake.materials.displacement import read_displacement
from skinny_core.intake.materials.media import read_media
from skinny_core.intake.materials.network import BadNetwork, Network, Node, Value, Walk
from skinny_core.intake.materials.patterns import pattern
from skinny_core.intake.materials.preview import UNUSED_INPUTS, preview_surface
from skinny_core.intake.materials.surfaces import SURFACES, mixed_surfaces
from skinny_core.intake.records import NetworkRecord
from skinny_core.scene.materials import DISPLAY_MATERIAL, PARAMETERS, Input, Material, sources_of
from skinny_core.scene.problems import BadPrim, Warn

_Part = TypeVar("_Part")

_USD_NODES: Mapping[str, Callable[[Node, str], Value]] = {
    "UsdUVTexture": sources.uv_texture,
    "UsdPrimvarReader": sources.primvar_reader,
    "UsdTransform2d": sources.transform_2d,
}
_DEEPEST_MIX = 8
_MOST_COMPILED_NODES = 1000
# A weight, and the beginnings of the names of the parameters that mean nothing while it is 0.
_LOBES = {
    "transmission_weight": ("transmission_",),
    "subsurface_weight": ("subsurface_",),
    "coat_weight": ("coat_", "geometry_coat_normal"),
    "fuzz_weight": ("fuzz_",),
    "thin_film_weight": ("thin_film_",),
    "skin_weight": ("skin_",),
    "emission_luminance": ("emission_",),
}


def read_material(network: NetworkRecord | None, images: ImageLibrary, warn: Warn, fault: str = "") -> Material:
    """Raises BadPrim for a surface that cannot be read. `fault` is one already found in the terminal `surface`."""
    material = _read_surface(network, images, warn, [fault] if fault else [])
    if network is None:
        return material

    def terminal(name: str, read: Callable[[Node], _Part], otherwise: str) -> _Part | None:
        if name in network.terminals:
            try:
                return read(Network(network.nodes, Walk(_evaluate, images, warn)).node(network.terminals[name][0]))
            except BadNetwork as cause:
                warn(f"{cause}, so {otherwise}")
        return None

    displacement = terminal("displacement", read_displacement, "nothing is displaced")
    media = terminal("volume", read_media, "its volumes look as they do without a material")
    if displacement is None and media is None:
        return material
    return replace(material, displacement=displacement, media=None if media is None else tuple(media))


def _read_surface(network: NetworkRecord | None, images: ImageLibrary, warn: Warn, faults: list[str]) -> Material:
    """The terminal `surface`, or `fallback` where that cannot be read."""
    paths = [network.terminals[name][0] for name in ("surface", "fallback") if network and name in network.terminals]
    if network is None or not paths:
        return DISPLAY_MATERIAL
    nodes = repairs.raw_normal_maps(network.nodes)
    for path in paths[len(faults) :]:
        warnings: list[str] = []
        try:
            inputs = _surface(Network(nodes, Walk(_evaluate, images, warnings.append)).node(path))
            material = _simplified(inputs)
        except BadNetwork as fault:
            faults.append(str(fault))
            continue
        for message in dict.fromkeys([f"{fault}, so the preview surface stands in" for fault in faults] + warnings):
            warn(message)
        return material
    raise BadPrim(faults[0])


def image_requests(network: NetworkRecord | None) -> Iterator[ImageRequest]:
    """The files that `read_material` is likely to load."""
    if network is None:
        return
    pending = [network.terminals[name][0] for name in ("surface", "fallback") if name in network.terminals][:1]
    seen = set(pending)
    while pending:
        if node := network.nodes.get(pending.pop()):
            yield from (value for value in node.parameters.values() if isinstance(value, Sdf.AssetPath))
            upstream = {path for name, (path, _) in node.connections.items() if name not in UNUSED_INPUTS} - seen
            seen |= upstream
            pending += sorted(upstream)


def _define(node: Node) -> Definition | None:
    """Gives a MaterialX node its defaults. USD's own nodes do not need MaterialX loaded."""
    identifier = node.record.identifier
    definition = find_definition(identifier) if identifier.startswith("ND_") else None
    if definition:
        node.defaults = definition.defaults
    return definition


def _surface(node: Node, depth: int = 0) -> dict[str, Input]:
    definition = _define(node)
    category = definition.category if definition else node.record.identifier
    if category == "UsdPreviewSurface":
        return preview_surface(node)
    if definition and category in SURFACES:
        return SURFACES[category](node)
    links = node.record.connections
    if category == "mix" and {"fg", "bg"} <= links.keys():
        if depth == _DEEPEST_MIX:
            raise BadNetwork(f"surfaces are mixed more than {_DEEPEST_MIX} deep at {node.name}")
        front, back = (_surface(node.network.node(links[name][0]), depth + 1) for name in ("fg", "bg"))
        return mixed_surfaces(front, back, node.input("mix", (0.0,)))
    raise BadNetwork(f"the surface shader {node.name} is of the unsupported kind {node.record.identifier!r}")


def _evaluate(node: Node, output: str) -> Value:
    definition = _define(node)
    if read := _USD_NODES.get(node.record.identifier.removeprefix("ND_").partition("_")[0]):
        return read(node, output)
    if definition is None:
        raise BadNetwork(f"the shader {node.name} is of the unknown kind {node.record.identifier!r}")
    return pattern(node, definition, output)


def _simplified(inputs: Mapping[str, Input]) -> Material:
    inputs = {name: sources.without_flat_texture(value) for name, value in inputs.items()}
    material = Material(inputs)
    idle = [start for weight, starts in _LOBES.items() if not material.may_be_positive(weight) for start in starts]
    if not material.is_anisotropic:
        idle.append("geometry_tangent")
    kept = {
        name: value for name, value in inputs.items() if value != PARAMETERS[name] and not name.startswith((*idle,))
    }
    if (count := len(sources_of(kept.values()))) > _MOST_COMPILED_NODES:
        raise BadNetwork(f"its graph has {count} nodes to compile, and the limit is {_MOST_COMPILED_NODES}")
    return Material(kept)
