#include "unfolding.h"

#include <pxr/base/tf/stl.h>
#include <pxr/usd/usd/primRange.h>
#include <pxr/usd/usdGeom/pointInstancer.h>

PXR_NAMESPACE_OPEN_SCOPE

// As in skinny_core/intake/geometry/limits.py.
static int const maxNesting = 64, deep = 6, maxUnfolded = 100000, maxUnfoldedIfDeep = 100;

SdfPathVector HdSkinnyGetPrototypes(UsdPrim const& instancer) {
    if (!instancer.IsA<UsdGeomPointInstancer>()) {
        return {instancer.GetPrototype().GetPath()};
    }
    SdfPathVector paths;
    UsdGeomPointInstancer(instancer).GetPrototypesRel().GetForwardedTargets(&paths);
    return paths;
}

HdSkinnyUnfolding::HdSkinnyUnfolding(UsdPrim const& instancer) : _instancer(instancer) {
    for (SdfPath const& path : HdSkinnyGetPrototypes(instancer)) {
        _Measure(path, 0);
    }
}

std::string HdSkinnyUnfolding::GetFault(SdfPath const& prototype) const {
    Size const size = TfMapLookupByValue(_sizes, prototype, Size());
    if (size.loops && _returns) {
        return "holds it";
    }
    // UsdImaging's time grows with the fourth power of the levels.
    bool const tooMany = size.instancers > (size.pointLevels > deep ? maxUnfoldedIfDeep : maxUnfolded) ||
                         size.nativeLevels >= maxNesting;
    return tooMany ? "has too many instancers inside one another" : "";
}

HdSkinnyUnfolding::Size HdSkinnyUnfolding::_Measure(SdfPath const& path, int depth) {
    auto const [known, isNew] = _sizes.try_emplace(path, Size{0, 0, 0, true});
    if (!isNew) {
        return known->second;
    }
    Size size;
    SdfPathSet natives;
    UsdPrim const root = depth <= maxNesting ? _instancer.GetStage()->GetPrimAtPath(path) : UsdPrim();
    UsdPrimRange const range = root ? UsdPrimRange(root, UsdPrimIsActive) : UsdPrimRange();
    for (auto prim = range.begin(); prim != range.end(); ++prim) {
        bool const isPoints = prim->IsA<UsdGeomPointInstancer>();
        if (!isPoints && !prim->IsInstance()) {
            continue;
        }
        prim.PruneChildren();
        _returns = _returns || *prim == _instancer;
        // The instances of one prototype share an instancer.
        if (!isPoints && !natives.insert(prim->GetPrototype().GetPath()).second) {
            continue;
        }
        size.instancers += 1;
        for (SdfPath const& prototype : HdSkinnyGetPrototypes(*prim)) {
            Size const inner = _Measure(prototype, depth + 1);
            size = {std::max(size.pointLevels, inner.pointLevels + isPoints),
                    std::max(size.nativeLevels, inner.nativeLevels + !isPoints), size.instancers + inner.instancers,
                    size.loops || inner.loops};
        }
    }
    return known->second = size;
}

PXR_NAMESPACE_CLOSE_SCOPE
