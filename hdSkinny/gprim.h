// A drawn prim: a mesh, curves, points, a volume, or one of the six shapes.
//
// Hydra calls Sync on worker threads, and only while the prim is visible and its purpose is shown. The dirty
// bits of any other prim wait until it is.

#pragma once

#include "record.h"

#include <pxr/imaging/hd/rprim.h>
#include <pxr/imaging/hd/tokens.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyPrimSource;

class HdSkinnyGprim final : public HdRprim {
public:
    HdSkinnyGprim(HdSkinnyRecordQueue* queue, TfToken const& kind, SdfPath const& id);

    HdDirtyBits GetInitialDirtyBitsMask() const override {
        return HdChangeTracker::AllSceneDirtyBits & ~HdChangeTracker::Varying;
    }
    void Sync(HdSceneDelegate* scene, HdRenderParam*, HdDirtyBits* dirtyBits, TfToken const& repr) override;
    void UpdateRenderTag(HdSceneDelegate* scene, HdRenderParam* renderParam) override;
    TfTokenVector const& GetBuiltinPrimvarNames() const override;

protected:
    HdDirtyBits _PropagateDirtyBits(HdDirtyBits bits) const override { return bits; }
    void _InitRepr(TfToken const&, HdDirtyBits*) override {}

private:
    void _Fetch(HdDirtyBits bits);
    void _FetchMeshTopology(HdSkinnyPrimSource const& source);
    void _FetchPrimvarsAndSkin(HdSkinnyPrimSource const& source, HdDirtyBits bits);

    HdSceneDelegate* _scene = nullptr;
    TfToken _purpose = HdRenderTagTokens->geometry;
    HdSkinnyRecord _record;
};

PXR_NAMESPACE_CLOSE_SCOPE
