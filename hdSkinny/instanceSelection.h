// Follows which single instances the host has selected, for Python to highlight.
//
// Hydra highlights for every renderer but Storm with HdxColorizeSelectionTask. As of OpenUSD 25.11, that takes
// another number to mean "instance" than the selection tracker does, and so shows whole prims only.

#pragma once

#include <pxr/imaging/hd/renderIndex.h>
#include <pxr/imaging/hdx/selectionSceneIndexObserver.h>

#include <optional>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyInstanceSelection {
public:
    explicit HdSkinnyInstanceSelection(HdRenderIndex const* index);

    /// (primId, instanceIds) pairs, if the selection has changed since the last call.
    std::optional<VtValue> TakeChange();

private:
    HdRenderIndex const* const _index;
    HdxSelectionSceneIndexObserver _observer;
    int _version = 0;
};

PXR_NAMESPACE_CLOSE_SCOPE
