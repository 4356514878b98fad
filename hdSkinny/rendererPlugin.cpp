// The entry point: what a host finds under the name "Skinny".

#include "renderDelegate.h"

#include <pxr/imaging/hd/renderIndex.h>
#include <pxr/imaging/hd/rendererPlugin.h>
#include <pxr/imaging/hd/rendererPluginRegistry.h>
#include <pxr/imaging/hd/version.h>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyRendererPlugin final : public HdRendererPlugin {
public:
    HdRenderDelegate* CreateRenderDelegate() override { return CreateRenderDelegate({}); }

    HdRenderDelegate* CreateRenderDelegate(HdRenderSettingsMap const& settings) override {
        return new HdSkinnyRenderDelegate(settings);
    }

    void DeleteRenderDelegate(HdRenderDelegate* delegate) override { delete delegate; }

    // Skinny has a device of its own, whatever the host's. If there is none, the first draw says how to get one.
#if HD_API_VERSION >= 83
    bool IsSupported(HdRendererCreateArgs const&, std::string* reasonWhyNot) const override {
        if (!IsSupported(true) && reasonWhyNot) {
            *reasonWhyNot = "Skinny reads scene indices: unset HD_ENABLE_SCENE_INDEX_EMULATION";
        }
        return IsSupported(true);
    }
#endif
    bool IsSupported(bool) const override { return HdRenderIndex::IsSceneIndexEmulationEnabled(); }
};

TF_REGISTRY_FUNCTION(TfType) {
    HdRendererPluginRegistry::Define<HdSkinnyRendererPlugin>();
}

PXR_NAMESPACE_CLOSE_SCOPE
