"""MaterialX's volume shaders, as sums of media."""

from dataclasses import replace

from skinny_core.intake.materials.definitions import find_definition
from skinny_core.intake.materials.network import BadNetwork, Node
from skinny_core.scene.arrays import Color
from skinny_core.scene.materials import Input, PrimvarSource
from skinny_core.scene.volumes import Medium

_DEEPEST = 6
_LARGEST = 1e12
_ZERO, _ONE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_SUMS = {"volumematerial": ("volumeshader",), "volume": ("vdf", "edf"), "add": ("in1", "in2"), "dot": ("in",)}


def read_media(node: Node, depth: int = 0) -> list[Medium]:
    """Of a volume shader, a VDF or an EDF."""
    if depth > _DEEPEST:
        raise BadNetwork(f"volume shaders are combined more than {_DEEPEST} deep at {node.name}")

    def upstream(name: str) -> list[Medium]:
        link = node.record.connections.get(name)
        return read_media(node.network.node(link[0]), depth + 1) if link else []

    def own(unit: Medium, name: str, default: Color = _ZERO) -> list[Medium]:
        return _scaled([unit], node.input(name, default), node)

    definition = find_definition(node.record.identifier)
    match definition.category if definition else "":
        case "absorption_vdf":
            return own(Medium(absorption=_ONE), "absorption")
        case "anisotropic_vdf":
            anisotropy = min(max(node.constant("anisotropy", (0.0,))[0], -0.99), 0.99)
            absorbing = own(Medium(absorption=_ONE), "absorption")
            scattering = own(Medium(scattering=_ONE, anisotropy=anisotropy), "scattering")
            if absorbing and scattering and absorbing[0].field == scattering[0].field:
                return [replace(scattering[0], absorption=absorbing[0].absorption)]
            return absorbing + scattering
        case "uniform_edf":
            return own(Medium(emission=_ONE), "color", _ONE)
        case "multiply":
            return _scaled(upstream("in1"), node.input("in2", _ONE), node)
        case "mix":
            share = node.constant("mix", (0.0,))[0]
            return _scaled(upstream("fg"), (share,) * 3, node) + _scaled(upstream("bg"), (1 - share,) * 3, node)
        case category if category in _SUMS:
            return [medium for name in _SUMS[category] for medium in upstream(name)]
    raise BadNetwork(f"the volume shader {node.name} is of the unsupported kind {node.record.identifier!r}")


def _scaled(media: list[Medium], factor: Input, node: Node) -> list[Medium]:
    """Less those that no longer do anything."""
    if isinstance(factor, tuple):
        weights, field = factor, ""
    elif isinstance(factor.source, PrimvarSource) and not any(factor.given((0.0, 0.0, 0.0, 1.0))):
        weights, field = factor.given((1.0, 1.0, 1.0, 1.0)), factor.source.name
    else:
        raise BadNetwork(f"an input of {node.name} is neither a constant nor a multiple of a field")
    if field and any(medium.field for medium in media):
        raise BadNetwork(f"{node.name} multiplies two fields")

    def times(color: Color) -> Color:
        red, green, blue = (min(max(a * b, 0.0), _LARGEST) for a, b in zip(color, weights, strict=True))
        return red, green, blue

    scaled = (
        Medium(times(m.absorption), times(m.scattering), m.anisotropy, times(m.emission), m.field or field)
        for m in media
    )
    return [medium for medium in scaled if any((*medium.absorption, *medium.scattering, *medium.emission))]
