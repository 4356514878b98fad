"""Lets stages compose .mtlx files in a USD that has no file format for them, such as usd-core.

USD looks among the open layers before it looks for a format. So a translated layer that has the document's
identifier is found by every arc to it, and no layer of the stage needs an edit.
"""

from pxr import Ar, Pcp, Sdf, Tf, Usd, UsdUtils

from skinny_core.scene.problems import Problem, log_problem

_UNOPENED = (Pcp.ErrorType_InvalidAssetPath, Pcp.ErrorType_InvalidSublayerPath)
_AS_STAGES_ASK = {"target": "usd"}


def open_with_documents(name: str) -> Usd.Stage:
    """`Usd.Stage.Open`, without USD's warnings about the documents that it cannot open by itself."""
    if _has_format():
        return Usd.Stage.Open(name)
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        stage = Usd.Stage.Open(name)
        warnings = [item.commentary for item in listener.TakeUncoalescedDiagnostics()]
    finally:
        del listener
    if twin := twin_with_documents(stage):
        return twin
    for warning in warnings:
        Tf.Warn(warning)
    return stage


def twin_with_documents(stage: Usd.Stage) -> Usd.Stage | None:
    """Another stage on the same layers, with the documents that this one failed to open. None if there are none."""
    stand_ins = [] if _has_format() else _stand_ins(stage)
    if not stand_ins:
        return None
    layers = stage.GetRootLayer(), stage.GetSessionLayer()
    twin = Usd.Stage.OpenMasked(*layers, stage.GetPathResolverContext(), Usd.StagePopulationMask())
    keep_alike(stage, twin)
    return twin


def keep_alike(stage: Usd.Stage, twin: Usd.Stage) -> None:
    """Copies what a stage holds outside its layers."""
    muted, muted_in_twin = set(stage.GetMutedLayers()), set(twin.GetMutedLayers())
    if muted != muted_in_twin:
        twin.MuteAndUnmuteLayers(list(muted - muted_in_twin), list(muted_in_twin - muted))
    if twin.GetLoadRules() != stage.GetLoadRules():
        twin.SetLoadRules(stage.GetLoadRules())
    if twin.GetPopulationMask() != stage.GetPopulationMask():
        twin.SetPopulationMask(stage.GetPopulationMask())
    if twin.GetInterpolationType() != stage.GetInterpolationType():
        twin.SetInterpolationType(stage.GetInterpolationType())


def _has_format() -> bool:
    return "mtlx" in Sdf.FileFormat.FindAllFileFormatExtensions()


def _stand_ins(stage: Usd.Stage) -> list[Sdf.Layer]:
    """For the arcs that failed. Each stays open only while this list, or a stage, holds it."""
    errors = "\n".join(str(error) for error in stage.GetCompositionErrors() if error.errorType in _UNOPENED)
    if ".mtlx" not in errors.lower():
        return []
    with Ar.ResolverContextBinder(stage.GetPathResolverContext()):
        identifiers = {
            layer.ComputeAbsolutePath(path)
            for layer in stage.GetUsedLayers()
            for path in layer.GetCompositionAssetDependencies()
            if path.lower().endswith((".mtlx", ".mtlx]")) and path.rpartition("/")[2] in errors
        }
        return [layer for identifier in sorted(identifiers) if (layer := _stand_in(identifier))]


def _stand_in(identifier: str) -> Sdf.Layer | None:
    from skinny_core.intake.mtlx.translation import translate

    resolved = str(Ar.GetResolver().Resolve(identifier))
    if not resolved:
        return None
    if layer := Sdf.Layer.Find(resolved, _AS_STAGES_ASK):
        return layer
    # A new identifier must have the old one's arguments, and only an anonymous layer's tag can keep this one.
    tag = Sdf.Layer.CreateIdentifier("document", _AS_STAGES_ASK)
    layer = Sdf.Layer.CreateAnonymous(tag, Sdf.FileFormat.FindById("usda"), _AS_STAGES_ASK)
    layer.ImportFromString(translate(resolved))
    try:
        layer.identifier = Sdf.Layer.CreateIdentifier(resolved, _AS_STAGES_ASK)
    except Tf.ErrorException:
        log_problem(Problem(resolved, "this version of USD cannot take in .mtlx files without a plugin"))
        return None
    layer.SetPermissionToEdit(False)
    layer.SetPermissionToSave(False)
    return layer
