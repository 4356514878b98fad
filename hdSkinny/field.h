// An OpenVDB asset that volumes refer to. It is small, so any dirty bit fetches all of it.

#pragma once

#include "record.h"

#include <pxr/imaging/hd/field.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyField final : public HdField {
public:
    HdSkinnyField(HdSkinnyRecordQueue* queue, TfToken const& kind, SdfPath const& id);

    HdDirtyBits GetInitialDirtyBitsMask() const override { return AllDirty; }
    void Sync(HdSceneDelegate* scene, HdRenderParam*, HdDirtyBits* dirtyBits) override;

private:
    HdSkinnyRecord _record;
};

PXR_NAMESPACE_CLOSE_SCOPE
