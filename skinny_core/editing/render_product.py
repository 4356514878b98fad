"""The camera, size, layers and file of a final render, kept on the stage as UsdRender's prims."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pxr import Gf, Sdf, Usd, UsdGeom, UsdRender

from skinny_core.editing.editor import Editor
from skinny_core.editing.errors import EditError
from skinny_core.editing.fields import FormField, Kind, Section, label_of
from skinny_core.editing.saving import added_settings, settings_prim, suggested_file
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.product import CONFORM_POLICIES, Product
from skinny_core.scene.view import AOVS, LIGHT_GROUPS, LIGHT_PATHS, LONGEST_SIDE, MATTES, check_size

VIEWPORT = "The viewport's"
LAYERS = (LIGHT_GROUPS, "cameraDepth", "normal", "albedo", "position", "motion", "occlusion", *LIGHT_PATHS, *MATTES)
_USUAL_SIZE = (1920, 1080)
_SUFFIXES = (".exr", ".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class RenderProduct:
    """The first product of the stage's render settings that is not deep. The first edit makes what is missing."""

    editor: Editor

    @property
    def settings(self) -> Usd.Prim | None:
        stage = self.editor.stage
        prims = (settings_prim(stage), (path := added_settings(self.editor.layer)) and stage.GetPrimAtPath(path))
        return next((prim for prim in prims if prim and prim.IsActive() and prim.IsA(UsdRender.Settings)), None)

    @property
    def prim(self) -> Usd.Prim | None:
        products = _targets(self.settings, "products", UsdRender.Product)
        return next((each for each in products if each.GetAttribute("productType").Get() != "deepRaster"), None)

    @property
    def camera(self) -> str:
        """Empty where the stage names none."""
        cameras = _targets(self._holder("camera"), "camera", UsdGeom.Camera)
        return str(cameras[0].GetPath()) if cameras else ""

    @property
    def size(self) -> tuple[int, int]:
        holder = self._holder("resolution")
        value = holder.GetAttribute("resolution").Get() if holder else None
        is_authored = holder and (self.prim or holder.GetAttribute("resolution").HasAuthoredValue())
        return (value[0], value[1]) if is_authored and isinstance(value, Gf.Vec2i) else _USUAL_SIZE

    @property
    def aspect(self) -> float:
        """The picture's width over its height."""
        (width, height), pixel = self.size, self._value("pixelAspectRatio")
        return width / height * (pixel if isinstance(pixel, float) and 0 < pixel < math.inf else 1.0)

    @property
    def conform(self) -> str:
        """One of `CONFORM_POLICIES`."""
        policy = str(self._value("aspectRatioConformPolicy"))
        return policy if policy in CONFORM_POLICIES else Product.conform

    @property
    def file(self) -> str:
        name = self.prim.GetAttribute("productName").Get(self.editor.time) if self.prim else ""
        return str(Path(str(name)).absolute() if name else suggested_file(self.editor.stage, ".exr"))

    @property
    def layers(self) -> dict[str, Usd.Prim]:
        """The render vars, by their source's name."""
        variables = _targets(self.prim, "orderedVars", UsdRender.Var)
        return {str(each.GetAttribute("sourceName").Get() or each.GetName()): each for each in variables}

    def set_camera(self, path: str) -> None:
        """An empty path leaves it to whoever renders."""
        if path and not self.editor.prim(path).IsA(UsdGeom.Camera):
            raise EditError(f"{path} is not a camera")
        with self.editor.history.step("Set the render's camera"):
            product = self._made()
            with self.editor.editing("Set", (self._holder("camera") or product).GetPath()) as prim:
                prim.GetRelationship("camera").SetTargets([path] if path else [])

    def set_size(self, size: tuple[int, int]) -> None:
        try:
            check_size(*size)
        except SkinnyError as error:
            raise EditError(*error.args) from None
        with self.editor.history.step("Set the render's size"):
            product = self._made()
            holder = self._holder("resolution") or product
            self.editor.set_attribute(f"{holder.GetPath()}.resolution", Gf.Vec2i(*size))

    def set_file(self, name: str) -> None:
        """A relative one is beside the stage, and one without a suffix is an EXR."""
        file = suggested_file(self.editor.stage).parent / Path(name.strip() or ".").expanduser()
        if file.is_dir() or (file.suffix.lower() not in _SUFFIXES and file.suffix[1:].isalpha()):
            raise EditError(f"cannot render to {name!r}: name an .exr, .png or .jpg file")
        with self.editor.history.step("Set the render's file"):
            text = str(file) if file.suffix.lower() in _SUFFIXES else f"{file}.exr"
            self.editor.set_attribute(f"{self._made().GetPath()}.productName", text)

    def set_layer(self, aov: str, is_on: bool) -> None:
        """One of `LAYERS`."""
        if is_on == (aov in self.layers):
            return
        with self.editor.history.step(f"{'Add' if is_on else 'Remove'} the layer {aov}"):
            product = self._made()
            paths = [each.GetPath() for each in _targets(product, "orderedVars", UsdRender.Var)]
            if is_on:
                paths += [self._variable(product, name) for name in (["color"] * (not paths) + [aov])]
            else:
                paths.remove(self.layers[aov].GetPath())
            with self.editor.editing("Set", product.GetPath()):
                product.GetRelationship("orderedVars").SetTargets(paths)

    def sections(self, cameras: Sequence[str], more: Sequence[FormField] = ()) -> list[Section]:
        """`more` are a front end's fields, which go among these."""
        camera = FormField(
            "Camera",
            Kind.CHOICE,
            lambda: self.camera or VIEWPORT,
            lambda choice: self.set_camera("" if choice == VIEWPORT else choice),
            choices=(VIEWPORT, *dict.fromkeys(filter(None, (*cameras, self.camera)))),
        )
        size = FormField("Size", Kind.VECTOR, lambda: self.size, self.set_size, unit="px", limits=(1, LONGEST_SIDE))
        file = FormField("File", Kind.FILE, lambda: self.file, self.set_file, is_output=True)
        problem = "" if Path(self.file).suffix.lower() == ".exr" else "Only an EXR has layers."
        others = [prim.GetName() for source, prim in self.layers.items() if source not in (*LAYERS, "color")]
        note = problem or f"Beside the colour{', and ' * bool(others)}{', '.join(others)}."
        layers = tuple(
            FormField(
                label_of(aov),
                Kind.TOGGLE,
                partial(self._has_layer, aov),
                partial(self.set_layer, aov),
                hint=AOVS[aov].description if aov in AOVS else "A layer for each light group",
                problem=problem,
            )
            for aov in LAYERS
        )
        return [Section("", (camera, size, *more, file)), Section("Layers", layers, note)]

    def _has_layer(self, aov: str) -> bool:
        return aov in self.layers

    def _value(self, name: str) -> object:
        return holder.GetAttribute(name).Get() if (holder := self._holder(name)) else None

    def _holder(self, name: str) -> Usd.Prim | None:
        """The product if it overrides that, and otherwise the settings."""
        if (product := self.prim) and (
            product.GetRelationship(name).GetTargets()
            if name == "camera"
            else product.GetAttribute(name).HasAuthoredValue()
        ):
            return product
        return self.settings

    def _made(self) -> Usd.Prim:
        if product := self.prim:
            return product
        size, file = self.size, self.file
        if not (settings := self.settings):
            with self.editor.adding("RenderSettings", "/", "RenderSettings") as settings:
                pass
        with self.editor.editing("Set", settings.GetPath()):
            with self.editor.adding("RenderProduct", settings.GetPath(), "Product") as product:
                product.GetAttribute("productName").Set(file)
            settings.GetAttribute("resolution").Set(Gf.Vec2i(*size))
            settings.GetRelationship("products").AddTarget(product.GetPath(), Usd.ListPositionFrontOfPrependList)
        return product

    def _variable(self, product: Usd.Prim, aov: str) -> Sdf.Path:
        """The layer is named after the prim."""
        known = product.GetChild(aov)
        if known and known.IsActive() and known.IsA(UsdRender.Var) and known.GetAttribute("sourceName").Get() == aov:
            return known.GetPath()
        with self.editor.adding("RenderVar", product.GetPath(), aov) as prim:
            prim.GetAttribute("sourceName").Set(aov)
            channels = AOVS[aov].channels if aov in AOVS else 3
            prim.GetAttribute("dataType").Set({1: "float", 2: "float2", 4: "color4f"}.get(channels, "color3f"))
        return prim.GetPath()


def _targets(prim: Usd.Prim | None, name: str, schema: type) -> list[Usd.Prim]:
    relationship = prim.GetRelationship(name) if prim else None
    found = map(prim.GetStage().GetPrimAtPath, relationship.GetForwardedTargets()) if prim and relationship else ()
    return [each for each in found if each and each.IsActive() and each.IsA(schema)]
