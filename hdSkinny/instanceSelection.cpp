#include "instanceSelection.h"

#include <pxr/imaging/hd/rprim.h>
#include <pxr/imaging/hd/selection.h>

#include <utility>

PXR_NAMESPACE_OPEN_SCOPE

HdSkinnyInstanceSelection::HdSkinnyInstanceSelection(HdRenderIndex const* index) : _index(index) {
    _observer.SetSceneIndex(index->GetTerminalSceneIndex());
}

std::optional<VtValue> HdSkinnyInstanceSelection::TakeChange() {
    if (std::exchange(_version, _observer.GetVersion()) == _observer.GetVersion()) {
        return std::nullopt;
    }
    HdSelectionSharedPtr const selection = _observer.GetSelection();
    std::vector<VtValue> pairs;
    for (SdfPath const& id : selection->GetSelectedPrimPaths(HdSelection::HighlightModeSelect)) {
        auto const* const state = selection->GetPrimSelectionState(HdSelection::HighlightModeSelect, id);
        if (HdRprim const* const prim = _index->GetRprim(id); prim && !state->fullySelected) {
            VtIntArray instances;
            for (VtIntArray const& some : state->instanceIndices) {
                std::copy(some.begin(), some.end(), std::back_inserter(instances));
            }
            pairs.emplace_back(std::vector{VtValue(prim->GetPrimId()), VtValue(instances)});
        }
    }
    return VtValue::Take(pairs);
}

PXR_NAMESPACE_CLOSE_SCOPE
