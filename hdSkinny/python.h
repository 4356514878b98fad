// The one door to Python: an instance of `skinny_core.delegate.Delegate`, whose methods take and give plain values.
//
// Hydra never holds the GIL, so every call takes it. An exception becomes a Tf error. A host without Python has
// it started, and one whose Python has already shut down may still destroy this.

#pragma once

#include "renderBuffer.h"

#include <pxr/base/vt/value.h>

#include <functional>
#include <memory>
#include <optional>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyPython {
public:
    HdSkinnyPython();
    ~HdSkinnyPython();

    /// A method's result, or nothing if it raised.
    std::optional<VtValue> Call(char const* method, std::vector<VtValue> const& arguments = {}) const;

    /// Lends `use` the AOV's last finished image, if there is one. Returns false if Python raised.
    bool WithImage(TfToken const& aov, std::function<void(HdSkinnyImage const&)> const& use) const;

private:
    struct Delegate;
    std::unique_ptr<Delegate> _delegate;
};

PXR_NAMESPACE_CLOSE_SCOPE
