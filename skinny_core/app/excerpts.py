"""Small parts of the host's stage, which the delegate sends as the text of layers. See hdSkinny/stageAdapter.h."""

from collections.abc import Iterable, Sequence

from pxr import Sdf, Usd, UsdRender, UsdShade

from skinny_core.editing.controls import ControlIndex
from skinny_core.editing.defaults import take_defaults
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.scene.problems import Problem, Report


def open_excerpt(excerpt: Sequence[str]) -> Usd.Stage:
    """Its metadata names the render settings."""
    settings, *texts = excerpt
    stage, layers = Usd.Stage.CreateInMemory(), [Sdf.Layer.CreateAnonymous(".usda") for _ in texts]
    for layer, text in zip(layers, texts, strict=True):
        layer.ImportFromString(text)
    stage.GetRootLayer().subLayerPaths = [layer.identifier for layer in layers]
    stage.SetMetadata(UsdRender.Tokens.renderSettingsPrimPath, settings)
    return stage


def control_defaults(excerpt: Sequence[str], materials: Iterable[str], report: Report) -> RuntimeState | None:
    """Those of settings and material parameters. The rest would have to be authored on the host's stage."""
    stage = open_excerpt(excerpt)
    for path in materials:
        UsdShade.Material.Define(stage, path)
    for spec, binding in ControlIndex(stage).bound():
        if not (binding.setting or binding.override):
            cure = "author that value, or use skinny render"
            report(Problem(spec.path, f"its default is not applied, as Hydra cannot set {spec.target}: {cure}"))
    return take_defaults(stage, report)
