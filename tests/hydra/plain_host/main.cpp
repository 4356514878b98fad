// A Hydra host with no Python of its own, which asks for what usdview does not: any format and data window.
//
// plain_host STAGE FOLDER renders /main_cam into an 8x8 data window at (3, 1) of 10x12 buffers, and writes each
// buffer's bytes to a file in FOLDER.

#include <pxr/imaging/hd/camera.h>
#include <pxr/imaging/hd/engine.h>
#include <pxr/imaging/hd/pluginRenderDelegateUniqueHandle.h>
#include <pxr/imaging/hd/renderBuffer.h>
#include <pxr/imaging/hd/renderPass.h>
#include <pxr/imaging/hd/renderPassState.h>
#include <pxr/imaging/hd/rendererPluginRegistry.h>
#include <pxr/imaging/hd/task.h>
#include <pxr/usd/usd/stage.h>
#include <pxr/usdImaging/usdImaging/sceneIndices.h>
#include <pxr/usdImaging/usdImaging/stageSceneIndex.h>

#include <fstream>

PXR_NAMESPACE_USING_DIRECTIVE

struct DrawTask : HdTask {
    DrawTask() : HdTask(SdfPath()) {}

    void Sync(HdSceneDelegate*, HdTaskContext*, HdDirtyBits*) override { pass->Sync(); }
    void Prepare(HdTaskContext*, HdRenderIndex* index) override {
        state->SetCamera(static_cast<HdCamera*>(index->GetSprim(HdPrimTypeTokens->camera, SdfPath("/main_cam"))));
    }
    void Execute(HdTaskContext*) override { pass->Execute(state, tags); }
    TfTokenVector const& GetRenderTags() const override { return tags; }

    TfTokenVector tags{HdRenderTagTokens->geometry};
    HdRenderPassSharedPtr pass;
    HdRenderPassStateSharedPtr state;
};

int main(int, char** arguments) {
    TfErrorMark const errors;
    auto const delegate =
        HdRendererPluginRegistry::GetInstance().CreateRenderDelegate(TfToken("HdSkinnyRendererPlugin"));
    std::unique_ptr<HdRenderIndex> const index(HdRenderIndex::New(delegate.Get(), {}));
    UsdImagingCreateSceneIndicesInfo info;
    info.stage = UsdStage::Open(arguments[1]);
    UsdImagingSceneIndices const scenes = UsdImagingCreateSceneIndices(info);
    scenes.stageSceneIndex->SetTime(1.0);
    index->InsertSceneIndex(scenes.finalSceneIndex, SdfPath::AbsoluteRootPath());

    VtValue const blue(GfVec4f(0, 0, 0.5, 1));
    std::tuple<char const*, HdFormat, VtValue> const wanted[] = {
        {"color", HdFormatUNorm8Vec4, blue},           {"color", HdFormatFloat16Vec4, blue},
        {"color", HdFormatFloat32Vec3, blue},          {"depth", HdFormatFloat32, VtValue(1.0f)},
        {"elementId", HdFormatInt32, VtValue(-1)},     {"normal", HdFormatFloat16Vec3, VtValue(GfVec3f(0))},
        {"unheardOf", HdFormatFloat32, VtValue(7.0f)},
    };
    HdRenderPassAovBindingVector bindings;
    for (auto const& [name, format, clearValue] : wanted) {
        HdRenderPassAovBinding& binding = bindings.emplace_back();
        binding.aovName = TfToken(name);
        binding.clearValue = clearValue;
        binding.renderBuffer =
            static_cast<HdRenderBuffer*>(delegate->CreateFallbackBprim(HdPrimTypeTokens->renderBuffer));
        binding.renderBuffer->Allocate(GfVec3i(10, 12, 1), format, false);
    }

    auto const task = std::make_shared<DrawTask>();
    task->pass = delegate->CreateRenderPass(index.get(),
                                            HdRprimCollection(HdTokens->geometry, HdReprSelector(HdReprTokens->hull)));
    task->state = delegate->CreateRenderPassState();
    task->state->SetAovBindings(bindings);
    task->state->SetFraming(CameraUtilFraming(GfRect2i(GfVec2i(3, 1), 8, 8)));
    HdTaskSharedPtrVector tasks{task};
    do {
        HdEngine().Execute(index.get(), &tasks);
    } while (!task->pass->IsConverged());

    for (HdRenderPassAovBinding const& binding : bindings) {
        HdRenderBuffer* const buffer = binding.renderBuffer;
        std::string const name = binding.aovName.GetString() + "." + TfEnum::GetName(buffer->GetFormat());
        std::ofstream(std::string(arguments[2]) + "/" + name, std::ios::binary)
            .write(static_cast<char*>(buffer->Map()), 10 * 12 * HdDataSizeOfFormat(buffer->GetFormat()));
        buffer->Unmap();
        delegate->DestroyBprim(buffer);
    }
    return errors.IsClean() ? 0 : 1;
}
