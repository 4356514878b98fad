"""Restates a lone Diffuse, Glossy, Glass or Emission node as OpenPBR. Blender exports them as MaterialX closures."""

from typing import Any

# For each closure: OpenPBR's constants, and which input feeds its others. A slash steps to the node upstream.
_AS_OPEN_PBR: dict[str, tuple[dict[str, float], dict[str, str]]] = {
    "ND_oren_nayar_diffuse_bsdf": (
        {"specular_weight": 0},
        {"base_color": "color", "base_diffuse_roughness": "roughness", "geometry_normal": "normal"},
    ),
    "ND_conductor_bsdf": (
        {"base_metalness": 1},
        {
            "base_color": "ior/reflectivity",
            "specular_color": "ior/reflectivity",
            "specular_roughness": "roughness",
            "geometry_normal": "normal",
        },
    ),
    "ND_dielectric_bsdf": (
        {"transmission_weight": 1},
        {
            "transmission_color": "tint",
            "specular_color": "tint",
            "specular_ior": "ior",
            "specular_roughness": "roughness",
            "geometry_normal": "normal",
        },
    ),
    "ND_uniform_edf": ({"base_weight": 0, "specular_weight": 0, "emission_luminance": 1}, {"emission_color": "color"}),
}


def restate(surface: Any) -> None:
    """Leaves any other shader as it is."""
    from pxr import Sdf

    if surface.GetShaderId() != "ND_surface":
        return
    closures = [closure for name in ("bsdf", "edf") if (closure := _upstream(surface, name))]
    if len(closures) != 1 or closures[0].GetShaderId() not in _AS_OPEN_PBR:
        return
    constants, feeds = _AS_OPEN_PBR[closures[0].GetShaderId()]
    for old in surface.GetInputs():
        surface.GetPrim().RemoveProperty(old.GetFullName())
    surface.SetShaderId("ND_open_pbr_surface_surfaceshader")
    for name, value in constants.items():
        surface.CreateInput(name, Sdf.ValueTypeNames.Float).Set(value)
    for name, route in feeds.items():
        via, _, last = route.rpartition("/")
        node = _upstream(closures[0], via) if via else closures[0]
        if not node or not (source := node.GetInput(last)):
            continue
        if source.GetTypeName() != Sdf.ValueTypeNames.Float2:
            surface.CreateInput(name, source.GetTypeName()).ConnectToSource(source)
        elif pair := source.Get():  # Blender's roughness, twice.
            surface.CreateInput(name, Sdf.ValueTypeNames.Float).Set(pair[0])


def _upstream(shader: Any, name: str) -> Any:
    from pxr import UsdShade

    port = shader.GetInput(name)
    outputs = port.GetValueProducingAttributes(True) if port else ()
    return UsdShade.Shader(outputs[0].GetPrim()) if outputs else None
