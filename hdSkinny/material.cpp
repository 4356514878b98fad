#include "material.h"

#include "primSource.h"

#include <pxr/imaging/hd/materialSchema.h>
#include <pxr/imaging/hd/sceneDelegate.h>
#include <pxr/imaging/hd/tokens.h>

PXR_NAMESPACE_OPEN_SCOPE

HdSkinnyMaterial::HdSkinnyMaterial(HdSkinnyRecordQueue* queue, SdfPath const& id)
    : HdMaterial(id), _record(queue, HdPrimTypeTokens->material, id, [] {}) {}

TfTokenVector const& HdSkinnyMaterial::GetRenderContexts() {
    static TfTokenVector const contexts{TfToken("mtlx"), HdMaterialSchemaTokens->universalRenderContext};
    return contexts;
}

void HdSkinnyMaterial::Sync(HdSceneDelegate* scene, HdRenderParam*, HdDirtyBits* dirtyBits) {
    HdSkinnyPrimSource const source(scene->GetRenderIndex(), GetId());
    std::vector<VtValue> networks;
    for (TfToken const& context : GetRenderContexts()) {
        networks.push_back(source.Get("material/" + context.GetString()));
    }
    _record.Set("networks", networks);
    *dirtyBits = Clean;
}

PXR_NAMESPACE_CLOSE_SCOPE
