// A camera. The render pass takes its frustum from the pass state; the record adds lens, exposure and motion.

#pragma once

#include "record.h"

#include <pxr/imaging/hd/camera.h>
#include <pxr/imaging/hd/renderIndex.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyCamera final : public HdCamera {
public:
    HdSkinnyCamera(HdSkinnyRecordQueue* queue, SdfPath const& id);

    void Sync(HdSceneDelegate* scene, HdRenderParam* renderParam, HdDirtyBits* dirtyBits) override;

    /// Edits to a camera's children dirty nothing, so the render pass calls this on every draw.
    void FetchLens();

private:
    void _Fetch();

    HdRenderIndex const* _index = nullptr;
    VtValue _lens;
    HdSkinnyRecord _record;
};

PXR_NAMESPACE_CLOSE_SCOPE
