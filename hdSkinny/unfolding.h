// What prototypes come to once every instancer in them has its own copy of its prototypes, as UsdImaging gives it.
// Instancers that share prototypes double that with each level. As in skinny_core/intake/stage/unfolding.py.

#pragma once

#include <pxr/usd/usd/prim.h>

#include <map>

PXR_NAMESPACE_OPEN_SCOPE

SdfPathVector HdSkinnyGetPrototypes(UsdPrim const& instancer);

class HdSkinnyUnfolding {
public:
    /// Of a point instancer or a native instance.
    explicit HdSkinnyUnfolding(UsdPrim const& instancer);

    /// Empty if there is none.
    std::string GetFault(SdfPath const& prototype) const;

private:
    struct Size {
        int pointLevels = 0, nativeLevels = 0;
        double instancers = 0;
        bool loops = false;
    };

    Size _Measure(SdfPath const& path, int depth);

    UsdPrim const _instancer;
    std::map<SdfPath, Size> _sizes;
    bool _returns = false;
};

PXR_NAMESPACE_CLOSE_SCOPE
