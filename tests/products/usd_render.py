"""Builders of UsdRender prims, and a reader of the files that they lead to."""

import json

import numpy as np
import OpenImageIO as oiio
from pxr import Sdf
from stages import add_prim


def add_settings(stage, path="/Render/Settings", *, camera="/Cam", **attributes):
    prim = add_prim(stage, path, "RenderSettings", **attributes)
    prim.GetRelationship("camera").SetTargets([camera])
    stage.SetMetadata("renderSettingsPrimPath", path)
    return prim


def add_product(stage, file, *sources, camera=None, **attributes):
    """A source is an AOV's name, or a pair of a var's name and its source name."""
    products = stage.GetPrimAtPath(stage.GetMetadata("renderSettingsPrimPath")).GetRelationship("products")
    path = f"/Render/Product{len(stage.GetPrimAtPath('/Render').GetAllChildren())}"
    prim = add_prim(stage, path, "RenderProduct", productName=file, **attributes)
    products.AddTarget(path)
    for source in sources:
        name, source_name = (source, source) if isinstance(source, str) else source
        var = add_prim(stage, f"{path}/{name}", "RenderVar", sourceName=source_name)
        prim.GetRelationship("orderedVars").AddTarget(var.GetPath())
    if camera:
        prim.GetRelationship("camera").SetTargets([camera])
    return prim


def set_group(light, group):
    light.CreateAttribute("skinny:lightGroup", Sdf.ValueTypeNames.String).Set(group)


class Exr:
    def __init__(self, path):
        with_channels = oiio.ImageInput.open(str(path))
        assert with_channels, oiio.geterror()
        self.spec = oiio.ImageSpec(with_channels.spec())
        self.channels = dict(zip(self.spec.channelnames, np.moveaxis(with_channels.read_image(), -1, 0), strict=True))
        with_channels.close()

    def layer(self, name="", parts="RGB"):
        return np.dstack([self.channels[f"{name}.{part}" if name else part] for part in parts])

    def manifest(self, layer):
        [key] = [each.name.removesuffix("/name") for each in self.spec.extra_attribs if each.value == layer]
        return json.loads(self.spec.getattribute(f"{key}/manifest"))

    def ranks(self, layer):
        """Ids and coverages, each (height, width, ranks)."""
        pairs = np.dstack([self.layer(f"{layer}{number:02}", "RGBA") for number in range(4)])
        return pairs[..., 0::2].copy().view(np.uint32), pairs[..., 1::2]

    def matte(self, layer, name):
        """As a compositor pulls it."""
        ids, coverages = self.ranks(layer)
        return (coverages * (ids == int(self.manifest(layer)[name], 16))).sum(axis=-1)
