// Hydra's light linking looks only at prims whose type is a light's. This filter gives each gprim that has LightAPI
// a child of such a type, which holds its light and its collections. The gprim reads its light from that child.

#pragma once

#include <pxr/imaging/hd/filteringSceneIndex.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyMeshLightSceneIndex final : public HdSingleInputFilteringSceneIndexBase {
public:
    explicit HdSkinnyMeshLightSceneIndex(HdSceneIndexBaseRefPtr const& input)
        : HdSingleInputFilteringSceneIndexBase(input) {}

    static TfToken const& GetChildName();

    HdSceneIndexPrim GetPrim(SdfPath const& id) const override;
    SdfPathVector GetChildPrimPaths(SdfPath const& id) const override;

private:
    void _PrimsAdded(HdSceneIndexBase const&, HdSceneIndexObserver::AddedPrimEntries const& entries) override;
    void _PrimsRemoved(HdSceneIndexBase const&, HdSceneIndexObserver::RemovedPrimEntries const& entries) override;
    void _PrimsDirtied(HdSceneIndexBase const&, HdSceneIndexObserver::DirtiedPrimEntries const& entries) override;

    SdfPathSet _gprims;
};

PXR_NAMESPACE_CLOSE_SCOPE
