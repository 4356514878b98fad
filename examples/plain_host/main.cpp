// A Hydra host with no Python of its own and no window. It links nothing of Skinny's: USD finds the plugin.

// USD 25.05 tests TBB's version without including it.
#if __has_include(<oneapi/tbb/version.h>)
#include <oneapi/tbb/version.h>
#endif

#include <pxr/imaging/hd/camera.h>
#include <pxr/imaging/hd/engine.h>
#include <pxr/imaging/hd/pluginRenderDelegateUniqueHandle.h>
#include <pxr/imaging/hd/renderBuffer.h>
#include <pxr/imaging/hd/renderPass.h>
#include <pxr/imaging/hd/renderPassState.h>
#include <pxr/imaging/hd/rendererPluginRegistry.h>
#include <pxr/imaging/hd/task.h>
#include <pxr/imaging/hio/image.h>
#include <pxr/usd/usd/stage.h>
#include <pxr/usdImaging/usdImaging/sceneIndices.h>
#include <pxr/usdImaging/usdImaging/stageSceneIndex.h>

#include <cstdio>
#include <fstream>
#include <map>

PXR_NAMESPACE_USING_DIRECTIVE

static char const* const USAGE = R"(usage: plain_host STAGE CAMERA SIZE AOV FORMAT FILE [AOV FORMAT FILE]...
  SIZE    WxH, or WxH:WxH+X+Y to draw in a data window only
  FORMAT  an HdFormat, such as Float16Vec4
  FILE    an image, or NAME.raw for the buffer's bytes, bottom row first)";

struct DrawTask : HdTask {
    DrawTask() : HdTask(SdfPath()) {}

    void Sync(HdSceneDelegate*, HdTaskContext*, HdDirtyBits*) override { pass->Sync(); }
    void Prepare(HdTaskContext*, HdRenderIndex* index) override {
        state->SetCamera(static_cast<HdCamera*>(index->GetSprim(HdPrimTypeTokens->camera, camera)));
    }
    void Execute(HdTaskContext*) override { pass->Execute(state, tags); }
    TfTokenVector const& GetRenderTags() const override { return tags; }

    SdfPath camera;
    TfTokenVector tags{HdRenderTagTokens->geometry, HdRenderTagTokens->render};
    HdRenderPassSharedPtr pass;
    HdRenderPassStateSharedPtr state;
};

static int Fail(std::string const& message) {
    std::fprintf(stderr, "%s\n", message.c_str());
    return 1;
}

/// What shows where nothing is drawn: dark blue for colour, and -1 for an AOV that the delegate does not know.
static VtValue ClearValue(HdRenderDelegate const& delegate, TfToken const& aov) {
    VtValue const usual = delegate.GetDefaultAovDescriptor(aov).clearValue;
    return aov == HdAovTokens->color ? VtValue(GfVec4f(0, 0, 0.5, 1)) : usual.IsEmpty() ? VtValue(-1.0f) : usual;
}

static bool Write(HdRenderBuffer& buffer, std::string const& file) {
    static std::map<HdFormat, HioType> types{{HdFormatUNorm8, HioTypeUnsignedByte},
                                             {HdFormatFloat16, HioTypeHalfFloat},
                                             {HdFormatFloat32, HioTypeFloat},
                                             {HdFormatInt32, HioTypeInt}};
    HdFormat const format = buffer.GetFormat();
    HioImage::StorageSpec pixels;
    pixels.width = buffer.GetWidth();
    pixels.height = buffer.GetHeight();
    pixels.format = HioGetFormat(HdGetComponentCount(format), types[HdGetComponentFormat(format)], false);
    pixels.flipped = true;
    pixels.data = buffer.Map();
    bool written = false;
    if (TfStringEndsWith(file, ".raw")) {
        size_t const size = HdDataSizeOfFormat(format) * pixels.width * pixels.height;
        written = std::ofstream(file, std::ios::binary).write(static_cast<char*>(pixels.data), size).good();
    } else if (HioImageSharedPtr const image = HioImage::OpenForWriting(file)) {
        written = image->Write(pixels);
    }
    buffer.Unmap();
    return written;
}

int main(int count, char** arguments) {
    GfVec2i size(0), windowSize(0), corner(0);
    if (count < 7 || count % 3 != 1 ||
        std::sscanf(arguments[3], "%dx%d:%dx%d+%d+%d", &size[0], &size[1], &windowSize[0], &windowSize[1], &corner[0],
                    &corner[1]) < 2) {
        return Fail(USAGE);
    }
    windowSize = windowSize[0] ? windowSize : size;

    TfErrorMark const errors;
    auto const delegate =
        HdRendererPluginRegistry::GetInstance().CreateRenderDelegate(TfToken("HdSkinnyRendererPlugin"));
    if (!delegate) {
        return Fail("USD does not find Skinny. First run: eval \"$(skinny env)\"");
    }
    UsdImagingCreateSceneIndicesInfo info;
    info.stage = UsdStage::Open(arguments[1]);
    SdfPath const camera(arguments[2]);
    if (!info.stage || !info.stage->GetPrimAtPath(camera)) {
        return Fail(TfStringPrintf("there is no camera %s in %s", arguments[2], arguments[1]));
    }
    std::unique_ptr<HdRenderIndex> const index(HdRenderIndex::New(delegate.Get(), {}));
    UsdImagingSceneIndices const scenes = UsdImagingCreateSceneIndices(info);
    scenes.stageSceneIndex->SetTime(info.stage->GetStartTimeCode());
    index->InsertSceneIndex(scenes.finalSceneIndex, SdfPath::AbsoluteRootPath());

    HdRenderPassAovBindingVector bindings;
    for (char** output = arguments + 4; *output; output += 3) {
        bool known = false;
        HdFormat const format = TfEnum::GetValueFromName<HdFormat>(std::string("HdFormat") + output[1], &known);
        if (!known) {
            return Fail(USAGE);
        }
        HdRenderPassAovBinding& binding = bindings.emplace_back();
        binding.aovName = TfToken(output[0]);
        binding.clearValue = ClearValue(*delegate.Get(), binding.aovName);
        binding.renderBuffer =
            static_cast<HdRenderBuffer*>(delegate->CreateFallbackBprim(HdPrimTypeTokens->renderBuffer));
        binding.renderBuffer->Allocate(GfVec3i(size[0], size[1], 1), format, false);
    }

    auto const task = std::make_shared<DrawTask>();
    task->camera = camera;
    task->pass = delegate->CreateRenderPass(index.get(),
                                            HdRprimCollection(HdTokens->geometry, HdReprSelector(HdReprTokens->hull)));
    task->state = delegate->CreateRenderPassState();
    task->state->SetAovBindings(bindings);
    task->state->SetFraming(CameraUtilFraming(GfRect2i(corner, windowSize[0], windowSize[1])));
    HdTaskSharedPtrVector tasks{task};
    // A host with a window would show the buffers after each turn.
    do {
        HdEngine().Execute(index.get(), &tasks);
    } while (!task->pass->IsConverged());

    for (size_t i = 0; i < bindings.size(); ++i) {
        char const* const file = arguments[6 + 3 * i];
        if (errors.IsClean() && !Write(*bindings[i].renderBuffer, file)) {
            TF_RUNTIME_ERROR("cannot write %s", file);
        }
        delegate->DestroyBprim(bindings[i].renderBuffer);
    }
    return errors.IsClean() ? 0 : 1;
}
