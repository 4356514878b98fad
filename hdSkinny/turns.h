// Shares a delegate's one renderer among its render passes, such as a host's viewports.
//
// A pass whose picture is outdated draws at once. Otherwise they converge one after the other, since each change
// of view starts the picture again.

#pragma once

#include <pxr/pxr.h>

#include <chrono>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyTurns {
public:
    /// The number of a new pass.
    int Join() { return ++_passes; }

    /// Whether that pass may draw now. If it does, `End` follows.
    bool Take(int pass, bool outdated, bool converged) {
        if (pass != _last && !outdated && (converged || Clock::now() < _heldUntil)) {
            return false;
        }
        _last = pass;
        return true;
    }

    /// An unconverged pass keeps the renderer for as long as the host goes on drawing it.
    void End(bool converged) { _heldUntil = Clock::now() + std::chrono::seconds(converged ? 0 : 1); }

private:
    using Clock = std::chrono::steady_clock;

    int _passes = 0;
    int _last = 0;
    Clock::time_point _heldUntil;
};

PXR_NAMESPACE_CLOSE_SCOPE
