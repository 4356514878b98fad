#include "primSource.h"

#include <pxr/imaging/hd/light.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/imaging/hd/tokens.h>
#include <pxr/imaging/hd/xformSchema.h>

#include <algorithm>

PXR_NAMESPACE_OPEN_SCOPE

using List = std::vector<VtValue>;

static VtValue Plain(HdDataSourceBaseHandle const& source) {
    if (auto const sampled = HdSampledDataSource::Cast(source)) {
        return sampled->GetValue(0.0f);
    }
    if (auto const container = HdContainerDataSource::Cast(source)) {
        VtDictionary entries;
        for (TfToken const& name : container->GetNames()) {
            if (VtValue entry = Plain(container->Get(name)); !entry.IsEmpty()) {
                entries[name] = std::move(entry);
            }
        }
        return VtValue::Take(entries);
    }
    if (auto const vector = HdVectorDataSource::Cast(source)) {
        List elements;
        for (size_t i = 0; i < vector->GetNumElements(); ++i) {
            elements.push_back(Plain(vector->GetElement(i)));
        }
        return VtValue::Take(elements);
    }
    return VtValue();
}

static List SampleOver(HdSampledDataSourceHandle const& source, GfVec2f const& shutter) {
    float const open = shutter[0], close = shutter[1];
    std::vector<float> times;
    if (!(open < close) || !source->GetContributingSampleTimesForInterval(open, close, &times)) {
        return {VtValue(List{VtValue(0.0f), source->GetValue(0.0f)})};
    }
    // Authored samples may lie far outside the shutter, and only the source knows how to interpolate them.
    for (float& time : times) {
        time = std::clamp(time, open, close);
    }
    times.insert(times.begin(), open);
    times.push_back(close);
    times.erase(std::unique(times.begin(), times.end()), times.end());

    List samples;
    bool moves = false;
    VtValue previous;
    for (float const time : times) {
        VtValue const value = source->GetValue(time);
        moves = moves || (!samples.empty() && value != previous);
        samples.emplace_back(List{VtValue(time), value});
        previous = value;
    }
    return moves ? samples : List{VtValue(List{VtValue(0.0f), previous})};
}

static bool IsMotionBlurred(TfToken const& primvar) {
    return primvar == HdTokens->points || TfStringStartsWith(primvar.GetString(), "hydra:instance");
}

HdSkinnyPrimSource::HdSkinnyPrimSource(HdRenderIndex const& index, SdfPath const& id, GfVec2f const& shutter)
    : _prim(index.GetTerminalSceneIndex()->GetPrim(id).dataSource), _shutter(shutter) {}

HdDataSourceBaseHandle HdSkinnyPrimSource::_Find(std::string const& locator) const {
    TfTokenVector const names = TfToTokenVector(TfStringSplit(locator, "/"));
    return HdContainerDataSource::Get(_prim, HdDataSourceLocator(names.size(), names.data()));
}

VtValue HdSkinnyPrimSource::Get(std::string const& locator) const {
    return Plain(_Find(locator));
}

TfTokenVector HdSkinnyPrimSource::GetNames(std::string const& locator) const {
    auto const container = HdContainerDataSource::Cast(_Find(locator));
    return container ? container->GetNames() : TfTokenVector();
}

VtValue HdSkinnyPrimSource::Sample(std::string const& locator) const {
    auto const source = HdSampledDataSource::Cast(_Find(locator));
    return source ? VtValue(SampleOver(source, _shutter)) : VtValue();
}

VtValue HdSkinnyPrimSource::SampleTransform() const {
    static auto const identity = HdRetainedTypedSampledDataSource<GfMatrix4d>::New(GfMatrix4d(1.0));
    HdMatrixDataSourceHandle const matrix = HdXformSchema::GetFromParent(_prim).GetMatrix();
    return VtValue(SampleOver(matrix ? matrix : identity, _shutter));
}

VtDictionary HdSkinnyPrimSource::GetPrimvars() const {
    VtDictionary primvars;
    HdPrimvarsSchema const schema = HdPrimvarsSchema::GetFromParent(_prim);
    for (TfToken const& name : schema.GetPrimvarNames()) {
        HdPrimvarSchema const primvar = schema.GetPrimvar(name);
        bool const indexed = primvar.IsIndexed();
        if (auto const value = indexed ? primvar.GetIndexedPrimvarValue() : primvar.GetPrimvarValue()) {
            VtValue const samples(SampleOver(value, IsMotionBlurred(name) ? _shutter : GfVec2f(0.0f)));
            primvars[name] = List{Plain(primvar.GetInterpolation()), samples, Plain(primvar.GetIndices())};
        }
    }
    return primvars;
}

VtDictionary HdSkinnyPrimSource::GetLightParameters() const {
    // A light's data source answers to these names without listing them.
    static TfTokenVector const names = [] {
        TfTokenVector names =
            TfToTokenVector({"lightLink", "shadowLink", "materialSyncMode", "treatAsPoint", "treatAsLine"});
        for (TfToken const& name : HdLightTokens->allTokens) {
            // These three hold Storm's own types.
            if (name != HdLightTokens->params && name != HdLightTokens->shadowParams &&
                name != HdLightTokens->shadowCollection) {
                names.push_back(name);
            }
        }
        return names;
    }();

    VtDictionary parameters;
    if (auto const light = HdContainerDataSource::Cast(_Find("light"))) {
        for (TfToken const& name : names) {
            if (VtValue value = Plain(light->Get(name)); !value.IsEmpty()) {
                parameters[name] = std::move(value);
            }
        }
    }
    return parameters;
}

PXR_NAMESPACE_CLOSE_SCOPE
