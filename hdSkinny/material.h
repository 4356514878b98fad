// A material: its network for each render context that Skinny reads, fetched whole on any edit.

#pragma once

#include "record.h"

#include <pxr/imaging/hd/material.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyMaterial final : public HdMaterial {
public:
    HdSkinnyMaterial(HdSkinnyRecordQueue* queue, SdfPath const& id);

    HdDirtyBits GetInitialDirtyBitsMask() const override { return AllDirty; }
    void Sync(HdSceneDelegate* scene, HdRenderParam*, HdDirtyBits* dirtyBits) override;

private:
    HdSkinnyRecord _record;
};

PXR_NAMESPACE_CLOSE_SCOPE
