// A light of any kind, the stage's or the host's. It is small, so any dirty bit fetches all of it.

#pragma once

#include "record.h"

#include <pxr/imaging/hd/light.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyLight final : public HdLight {
public:
    HdSkinnyLight(HdSkinnyRecordQueue* queue, TfToken const& kind, SdfPath const& id);

    HdDirtyBits GetInitialDirtyBitsMask() const override { return AllDirty; }
    void Sync(HdSceneDelegate* scene, HdRenderParam*, HdDirtyBits* dirtyBits) override;
    void Finalize(HdRenderParam*) override;

private:
    void _Fetch();

    HdSceneDelegate* _scene = nullptr;
    HdChangeTracker* _tracker = nullptr;
    HdSkinnyRecord _record;
};

PXR_NAMESPACE_CLOSE_SCOPE
