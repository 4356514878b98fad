"""Textures, shaping and influence of local lights, as lights/style.slang reads them."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary, WeakValueDictionary

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block
from skinny_core.render.lights.influences import Influences
from skinny_core.render.textures import DeviceTexture, Textures
from skinny_core.scene.lights import Influence, Light, Profile, Shaping

_PLAIN = (None, None, Influence())
# An image's mean is an estimate, which may have missed its few bright texels.
_LEAST_BRIGHTNESS = 1e-3


@dataclass(frozen=True, eq=False)
class Style:
    """It holds all that its record points to."""

    record: Block
    texture: DeviceTexture | None
    profile: Profile | None


class Styles:
    def __init__(self, gpu: Gpu, textures: Textures, influences: Influences) -> None:
        self._gpu = gpu
        self._textures = textures
        self._influences = influences
        self._styles: WeakValueDictionary[object, Style] = WeakValueDictionary()
        self._profiles: WeakKeyDictionary[Profile, Block] = WeakKeyDictionary()

    def get(self, light: Light) -> Style | None:
        """None for a plain light."""
        key = (light.image and light.image.key, light.shaping, light.influence)
        if key == _PLAIN:
            return None
        style = self._styles[key] = self._styles.get(key) or self._upload(light)
        return style

    def _upload(self, light: Light) -> Style:
        shaping = light.shaping or Shaping()
        profile, texture = shaping.profile, self._textures.get(light.image) if light.image else None
        # Just past the back pole, which the device's angles may overshoot.
        cone_end = shaping.cone_angle if shaping.cone_angle < math.pi else math.pi + 1e-3
        brightness = max(sum(light.image.mean[:3]) / 3, _LEAST_BRIGHTNESS) if light.image else 1
        fields = {
            "texture": texture.address if texture else 0,
            "influence": self._influences.record(light.influence),
            "focus_tint": shaping.focus_tint,
            "focus": shaping.focus,
            "cone_start": cone_end * (1 - shaping.cone_softness),
            "cone_end": cone_end,
            "brightness": brightness * (profile.typical if profile else 1),
        }
        if profile:
            if profile not in self._profiles:
                self._profiles[profile] = self._gpu.upload(profile.factors)
            fields |= {"profile": self._profiles[profile].address, "profile_size": profile.factors.shape}
        return Style(self._gpu.upload(self._gpu.record("lights.style", "Style", fields)), texture, profile)
