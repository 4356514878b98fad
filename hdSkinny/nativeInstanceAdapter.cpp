// Takes materials that are bound through collections into native instances, and keeps from UsdImaging the instances
// that it would hang on, or not draw because they are gprims or lights themselves.
//
// UsdImaging tests a collection against the path of its own copy of a prototype, which no collection names. So each
// instance gets, for each prim in it that a collection binds, a direct binding whose purpose is that prim's
// `skinny/bindingKey`. UsdImaging hands it down like any other, and keeps apart the instances that differ in it.

#include "lazySources.h"
#include "unfolding.h"

#include <pxr/base/tf/weakBase.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/usd/usd/notice.h>
#include <pxr/usd/usd/primRange.h>
#include <pxr/usd/usdGeom/gprim.h>
#include <pxr/usd/usdGeom/pointInstancer.h>
#include <pxr/usd/usdGeom/subset.h>
#include <pxr/usd/usdLux/lightAPI.h>
#include <pxr/usd/usdShade/materialBindingAPI.h>
#include <pxr/usdImaging/usdImaging/apiSchemaAdapter.h>
#include <pxr/usdImaging/usdImaging/directMaterialBindingSchema.h>
#include <pxr/usdImaging/usdImaging/materialBindingSchema.h>
#include <pxr/usdImaging/usdImaging/materialBindingsSchema.h>
#include <pxr/usdImaging/usdImaging/usdPrimInfoSchema.h>

#include <algorithm>
#include <memory>
#include <mutex>

PXR_NAMESPACE_OPEN_SCOPE

static bool IsDrawn(UsdPrim const& prim) {
    return prim.IsA<UsdGeomGprim>() || prim.IsA<UsdGeomPointInstancer>() || prim.HasAPI<UsdLuxLightAPI>();
}

static bool TakesMaterial(UsdPrim const& prim) {
    return prim.IsA<UsdGeomGprim>() || prim.IsA<UsdGeomSubset>();
}

static TfToken BindingKey(UsdPrim const& inPrototype) {
    return TfToken("skinny" + TfStringReplace(inPrototype.GetPath().GetString(), "/", ":"));
}

static bool IsCollectionBinding(TfToken const& name) {
    return TfStringStartsWith(name.GetString(), UsdShadeTokens->materialBindingCollection.GetString());
}

static bool IsUnderCollectionBinding(UsdPrim prim) {
    for (; prim; prim = prim.GetParent()) {
        if (prim.HasAPI<UsdShadeMaterialBindingAPI>() && !prim.GetAuthoredPropertyNames(IsCollectionBinding).empty()) {
            return true;
        }
    }
    return false;
}

class HdSkinnyNativeInstanceAdapter final : public UsdImagingAPISchemaAdapter, public TfWeakBase {
public:
    HdSkinnyNativeInstanceAdapter() {
        _listening = TfNotice::Register(TfCreateWeakPtr(this), &HdSkinnyNativeInstanceAdapter::_Forget);
    }

    ~HdSkinnyNativeInstanceAdapter() override { TfNotice::Revoke(_listening); }

    HdContainerDataSourceHandle GetImagingSubprimData(UsdPrim const& prim, TfToken const& subprim, TfToken const&,
                                                      UsdImagingDataSourceStageGlobals const&) override {
        if (subprim.IsEmpty() && prim.IsInstance()) {
            static TfTokenVector const names{UsdImagingMaterialBindingsSchema::GetSchemaToken(),
                                             UsdImagingUsdPrimInfoSchema::GetSchemaToken()};
            return HdSkinnyLiveContainer::New(names, [this, prim](TfToken const& name) {
                return !prim                                                ? nullptr
                       : name == names[0] && IsUnderCollectionBinding(prim) ? _BindInside(prim)
                       : name == names[1]                                   ? _PrimInfo(prim)
                                                                            : nullptr;
            });
        }
        if (subprim.IsEmpty() && prim.IsInPrototype() && TakesMaterial(prim)) {
            auto const key = HdSkinnyLiveDataSource::New([prim] { return VtValue(BindingKey(prim)); });
            return HdRetainedContainerDataSource::New(TfToken("skinny"),
                                                      HdRetainedContainerDataSource::New(TfToken("bindingKey"), key));
        }
        return nullptr;
    }

    HdDataSourceLocatorSet InvalidateImagingSubprim(UsdPrim const& prim, TfToken const&, TfToken const&,
                                                    TfTokenVector const& properties,
                                                    UsdImagingPropertyInvalidationType) override {
        for (TfToken const& name : properties) {
            if (TfStringStartsWith(name.GetString(), "collection:") && IsUnderCollectionBinding(prim)) {
                return {UsdImagingMaterialBindingsSchema::GetDefaultLocator()};
            }
        }
        return {};
    }

private:
    struct Caches {
        UsdShadeMaterialBindingAPI::BindingsCache bindings;
        UsdShadeMaterialBindingAPI::CollectionQueryCache collections;

        UsdShadeMaterial Resolve(UsdShadeMaterialBindingAPI const& prim, UsdRelationship* winner) {
#if PXR_VERSION >= 2511
            return prim.ComputeBoundMaterial(&bindings, &collections, UsdShadeTokens->full, winner);
#else
            // The caches are TBB's types, and conda-forge's 25.05 comes with a newer TBB than it was built with.
            return prim.ComputeBoundMaterial(UsdShadeTokens->full, winner);
#endif
        }
    };

    void _Forget(UsdNotice::ObjectsChanged const& notice) {
        std::atomic_store(&_caches, std::make_shared<Caches>());
        if (!notice.GetResyncedPaths().empty()) {
            std::lock_guard const lock(_mutex);
            _isTooLarge.clear();
            _warned.clear();
        }
    }

    /// Blocks its prototype, where UsdImaging should take it for a plain prim.
    HdDataSourceBaseHandle _PrimInfo(UsdPrim const& instance) {
        std::lock_guard const lock(_mutex);
        bool const isPlain =
            IsDrawn(instance) ? _DrawsItself(instance) : !instance.IsInPrototype() && _IsTooLarge(instance);
        return isPlain ? HdRetainedContainerDataSource::New(UsdImagingUsdPrimInfoSchemaTokens->niPrototypePath,
                                                            HdBlockDataSource::New())
                       : nullptr;
    }

    /// UsdImaging can draw either an instance or what is under it.
    bool _DrawsItself(UsdPrim const& instance) {
        UsdPrim const prototype = instance.GetPrototype();
        UsdPrimRange const inside(prototype);
        if (!prototype.GetChildren().empty() && _warned.insert(prototype.GetPath()).second) {
            TF_WARN("%s: Hydra cannot show both an instanceable %s and what is under it: make an Xform above it "
                    "instanceable instead",
                    instance.GetPath().GetText(), instance.GetTypeName().GetText());
        }
        return std::none_of(inside.begin(), inside.end(), IsDrawn);
    }

    bool _IsTooLarge(UsdPrim const& instance) {
        SdfPath const prototype = instance.GetPrototype().GetPath();
        auto const [known, isNew] = _isTooLarge.try_emplace(prototype, false);
        if (std::string const fault = isNew ? HdSkinnyUnfolding(instance).GetFault(prototype) : ""; !fault.empty()) {
            TF_WARN("%s: it %s, and is left out", instance.GetPath().GetText(), fault.c_str());
            known->second = true;
        }
        return known->second;
    }

    HdDataSourceBaseHandle _BindInside(UsdPrim const& instance) {
        std::shared_ptr<Caches> const caches = std::atomic_load(&_caches);
        TfTokenVector keys;
        std::vector<HdDataSourceBaseHandle> bindings;
        for (UsdPrim const& prim : UsdPrimRange(instance, UsdTraverseInstanceProxies(UsdPrimIsActive))) {
            if (!prim.IsInstanceProxy() || !TakesMaterial(prim)) {
                continue;
            }
            UsdRelationship winner;
            UsdShadeMaterial const material = caches->Resolve(UsdShadeMaterialBindingAPI(prim), &winner);
            if (material && IsCollectionBinding(winner.GetName())) {
                HdDataSourceBaseHandle const binding = UsdImagingMaterialBindingSchema::BuildRetained(
                    UsdImagingDirectMaterialBindingSchema::BuildRetained(
                        HdRetainedTypedSampledDataSource<SdfPath>::New(material.GetPath()), nullptr),
                    nullptr);
                keys.push_back(BindingKey(prim.GetPrimInPrototype()));
                bindings.push_back(HdRetainedSmallVectorDataSource::New(1, &binding));
            }
        }
        return keys.empty() ? nullptr : HdRetainedContainerDataSource::New(keys.size(), keys.data(), bindings.data());
    }

    std::shared_ptr<Caches> _caches = std::make_shared<Caches>();
    std::map<SdfPath, bool> _isTooLarge;
    SdfPathSet _warned;
    std::mutex _mutex;
    TfNotice::Key _listening;
};

TF_REGISTRY_FUNCTION(TfType) {
    TfType::Define<HdSkinnyNativeInstanceAdapter, TfType::Bases<UsdImagingAPISchemaAdapter>>()
        .SetFactory<UsdImagingAPISchemaAdapterFactory<HdSkinnyNativeInstanceAdapter>>();
}

PXR_NAMESPACE_CLOSE_SCOPE
