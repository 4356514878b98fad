"""MaterialX's surface models as OpenPBR."""

from collections.abc import Callable, Mapping

import numpy as np

from skinny_core.intake.materials.affine import blend, fold, select
from skinny_core.intake.materials.definitions import GEOMETRY
from skinny_core.intake.materials.network import Node
from skinny_core.intake.materials.preview import reflectance_under_coat
from skinny_core.intake.materials.skin import skin_layers
from skinny_core.scene.materials import DIRECTIONS, PARAMETERS, Input, NodeSource, Read, typical, whole

_STANDARD_SURFACE = {
    "base_weight": "base",
    "base_color": "base_color",
    "base_diffuse_roughness": "diffuse_roughness",
    "base_metalness": "metalness",
    "specular_weight": "specular",
    "specular_color": "specular_color",
    "specular_roughness": "specular_roughness",
    "specular_roughness_anisotropy": "specular_anisotropy",
    "specular_ior": "specular_IOR",
    "transmission_weight": "transmission",
    "transmission_color": "transmission_color",
    "transmission_depth": "transmission_depth",
    "transmission_scatter": "transmission_scatter",
    "transmission_scatter_anisotropy": "transmission_scatter_anisotropy",
    "subsurface_weight": "subsurface",
    "subsurface_color": "subsurface_color",
    "subsurface_radius": "subsurface_scale",
    "subsurface_radius_scale": "subsurface_radius",
    "subsurface_scatter_anisotropy": "subsurface_anisotropy",
    "coat_weight": "coat",
    "coat_color": "coat_color",
    "coat_roughness": "coat_roughness",
    "coat_roughness_anisotropy": "coat_anisotropy",
    "coat_ior": "coat_IOR",
    "coat_darkening": "coat_affect_color",
    "fuzz_weight": "sheen",
    "fuzz_color": "sheen_color",
    "fuzz_roughness": "sheen_roughness",
    "thin_film_thickness": "thin_film_thickness",
    "thin_film_ior": "thin_film_IOR",
    "emission_luminance": "emission",
    "emission_color": "emission_color",
    "geometry_thin_walled": "thin_walled",
    "geometry_normal": "normal",
    "geometry_coat_normal": "coat_normal",
    "geometry_tangent": "tangent",
}
_GLTF_PBR = {
    "base_color": "base_color",
    "base_metalness": "metallic",
    "specular_weight": "specular",
    "specular_color": "specular_color",
    "specular_roughness": "roughness",
    "specular_roughness_anisotropy": "anisotropy_strength",
    "specular_ior": "ior",
    "transmission_weight": "transmission",
    "coat_weight": "clearcoat",
    "coat_roughness": "clearcoat_roughness",
    "fuzz_color": "sheen_color",
    "fuzz_roughness": "sheen_roughness",
    "thin_film_weight": "iridescence",
    "thin_film_thickness": "iridescence_thickness",
    "thin_film_ior": "iridescence_ior",
    "emission_luminance": "emissive_strength",
    "emission_color": "emissive",
    "geometry_normal": "normal",
    "geometry_coat_normal": "clearcoat_normal",
    "geometry_tangent": "tangent",
}
_UNLIT: dict[str, Input] = {"base_weight": (0.0,), "specular_weight": (0.0,)}
_GLTF_MASK, _GLTF_BLEND = (1.0,), (2.0,)
_ACES_LUMINANCE = (0.2722287, 0.6740818, 0.0536895)  # As standard_surface weighs its opacity.
_TANGENT_AXES = {"Tworld": (1.0, 0.0, 0.0), "Bworld": (0.0, 1.0, 0.0), "Nworld": (0.0, 0.0, 1.0)}


def _open_pbr_surface(node: Node) -> dict[str, Input]:
    return _renamed(node, {name: name for name in PARAMETERS if name in node.defaults})


def _standard_surface(node: Node) -> dict[str, Input]:
    inputs = _renamed(node, _STANDARD_SURFACE)
    inputs |= _in_openpbr_terms(inputs, node.input("specular_rotation", (0.0,)), 2 * np.pi)
    return inputs | {
        "thin_film_weight": (float(inputs["thin_film_thickness"] != (0.0,)),),
        "geometry_opacity": fold(lambda rgb: 1 - (1 - rgb) @ _ACES_LUMINANCE, node.input("opacity", (1.0, 1.0, 1.0))),
    }


def _gltf_pbr(node: Node) -> dict[str, Input]:
    inputs = _renamed(node, _GLTF_PBR)
    inputs |= _in_openpbr_terms(inputs, node.input("anisotropy_rotation", (0.0,)), 1.0)
    inputs |= {"coat_ior": (1.5,), "coat_darkening": (0.0,), "transmission_color": inputs["base_color"]}
    inputs |= {"fuzz_weight": (float(inputs["fuzz_color"] != (0.0, 0.0, 0.0)),)}
    inputs |= reflectance_under_coat(inputs["coat_weight"], inputs["specular_ior"])
    distance = typical(node.input("attenuation_distance", (0.0,)))
    if node.input("thickness", (0.0,)) == (0.0,):
        inputs["geometry_thin_walled"] = (float(inputs["transmission_weight"] != (0.0,)),)
    elif distance[0] > 0 and node.has("attenuation_color"):
        inputs |= {"transmission_depth": distance, "transmission_color": node.input("attenuation_color", (1.0,) * 3)}
    mode = node.constant("alpha_mode", (0.0,))
    cutoff = typical(node.input("alpha_cutoff", (0.5,)))
    if mode == _GLTF_BLEND:
        inputs["geometry_opacity"] = node.input("alpha", (1.0,))
    elif mode == _GLTF_MASK and cutoff[0] > 0:
        inputs |= {"geometry_opacity": node.input("alpha", (1.0,)), "opacity_threshold": cutoff}
    return inputs


def _skin_surface(node: Node) -> dict[str, Input]:
    names = {"specular_weight": "specular", "specular_roughness": "roughness", "specular_ior": "ior"}
    return _renamed(node, names | {"geometry_normal": "normal"}) | skin_layers(node)


def _surface_unlit(node: Node) -> dict[str, Input]:
    names = {"emission_luminance": "emission", "emission_color": "emission_color", "geometry_opacity": "opacity"}
    return _UNLIT | _renamed(node, names)


def _converted_value(node: Node) -> dict[str, Input]:
    rgba = node.input("in", (0.0, 0.0, 0.0, 1.0))
    opacity = select(rgba, [3]) if "4_" in node.record.identifier else (1.0,)
    return _UNLIT | {
        "emission_luminance": (1.0,),
        "emission_color": select(rgba, range(3)),
        "geometry_opacity": opacity,
    }


def mixed_surfaces(front: Mapping[str, Input], back: Mapping[str, Input], share: Input) -> dict[str, Input]:
    """One surface with blended parameters, which is the true mix only where the share is 0 or 1."""
    ends = {name: (front.get(name, default), back.get(name, default)) for name, default in PARAMETERS.items()}
    return {name: blend(*pair, share) for name, pair in ends.items()}


SURFACES: Mapping[str, Callable[[Node], dict[str, Input]]] = {
    "open_pbr_surface": _open_pbr_surface,
    "standard_surface": _standard_surface,
    "gltf_pbr": _gltf_pbr,
    "skinny_skin": _skin_surface,
    "surface_unlit": _surface_unlit,
    "convert": _converted_value,
}
"""By node category."""


def _renamed(node: Node, names: Mapping[str, str]) -> dict[str, Input]:
    inputs = {ours: node.input(theirs, PARAMETERS[ours]) for ours, theirs in names.items()}
    return inputs | {name: _in_tangent_space(inputs[name]) for name in DIRECTIONS if name in inputs}


def _in_openpbr_terms(inputs: Mapping[str, Input], rotation: Input, radians_per_unit: float) -> dict[str, Input]:
    """What standard_surface and gltf_pbr both do otherwise than OpenPBR."""
    changed = {"thin_film_thickness": fold(lambda nanometres: nanometres / 1000, inputs["thin_film_thickness"])}

    # Their specular weight leaves metal alone.
    changed["specular_weight"] = blend((1.0,), inputs["specular_weight"], inputs["base_metalness"])

    tangent = inputs["geometry_tangent"]
    if isinstance(rotation, tuple):
        cos, sin = np.cos(rotation[0] * radians_per_unit), np.sin(rotation[0] * radians_per_unit)
        changed["geometry_tangent"] = fold(lambda t: [cos * t[0] - sin * t[1], sin * t[0] + cos * t[1], t[2]], tangent)
    else:
        degrees = fold(lambda amount: -np.degrees(amount * radians_per_unit), rotation)
        turned = {"in": tangent, "amount": degrees, "axis": (0.0, 0.0, 1.0)}
        changed["geometry_tangent"] = whole(NodeSource("ND_rotate3d_vector3", "out", turned), 3)
    return changed


def _in_tangent_space(direction: Input) -> Input:
    """MaterialX's directions are in world space. The usual ones come from tangent space, and need no shader."""
    for name, axis in _TANGENT_AXES.items():
        if direction == GEOMETRY[name]:
            return axis
    if isinstance(direction, Read) and isinstance(source := direction.source, NodeSource):
        inputs = source.inputs
        if direction == whole(source, 3) and source.definition == "ND_normalize_vector3":
            return _in_tangent_space(inputs["in"])
        if direction == whole(source, 3) and source.definition.startswith("ND_normalmap"):
            frame = [inputs[name] for name in ("tangent", "bitangent", "normal")]
            if frame == [GEOMETRY[name] for name in _TANGENT_AXES] and isinstance(inputs["scale"], tuple):
                scale = (inputs["scale"][0], inputs["scale"][-1], 1.0)
                # Black stands for a map that is missing.
                flat = inputs["in"] == (0.0, 0.0, 0.0)
                return _TANGENT_AXES["Nworld"] if flat else fold(lambda texel: (2 * texel - 1) * scale, inputs["in"])
    return whole(NodeSource("world_to_tangent", "out", {"in": direction}, (0.0, 0.0, 0.0, 0.0)), 3)
