// Opens .mtlx files as layers where USD has no usdMtlx. Python does the translating, but cannot define a format.

#include <pxr/base/tf/pyInvoke.h>
#include <pxr/base/tf/registryManager.h>
#include <pxr/usd/sdf/fileFormat.h>
#include <pxr/usd/sdf/layer.h>

PXR_NAMESPACE_OPEN_SCOPE

class SkinnyMtlxFileFormat final : public SdfFileFormat {
public:
    SkinnyMtlxFileFormat() : SdfFileFormat(TfToken("mtlx"), TfToken("1.0"), TfToken("usd"), "mtlx") {}

    bool CanRead(std::string const& path) const override { return GetFileExtension(path) == "mtlx"; }

    bool Read(SdfLayer* layer, std::string const& resolvedPath, bool /* metadataOnly */) const override {
        std::string text;
        return TfPyInvokeAndExtract("skinny_core.intake.mtlx.translation", "translate", &text, resolvedPath) &&
               Usda()->ReadFromString(layer, text);
    }

    // A layer can be shown as text, as usdcat and usdview do, but never saved over its document.
    bool WriteToString(SdfLayer const& layer, std::string* text, std::string const& comment) const override {
        return Usda()->WriteToString(layer, text, comment);
    }

    bool WriteToStream(SdfSpecHandle const& spec, std::ostream& out, size_t indent) const override {
        return Usda()->WriteToStream(spec, out, indent);
    }

private:
    static SdfFileFormatConstPtr Usda() { return FindById(TfToken("usda")); }
};

TF_REGISTRY_FUNCTION(TfType) {
    SDF_DEFINE_FILE_FORMAT(SkinnyMtlxFileFormat, SdfFileFormat);
}

PXR_NAMESPACE_CLOSE_SCOPE
