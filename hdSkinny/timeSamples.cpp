#include "timeSamples.h"

#include <pxr/base/gf/math.h>

#include <algorithm>
#include <cmath>

PXR_NAMESPACE_OPEN_SCOPE

// As in skinny_core/intake/motion.py.
static double const largestTurn = GfDegreesToRadians(10.0);
static int const mostSteps = 32;

static VtValue Pair(float time, VtValue const& value) {
    return VtValue(std::vector{VtValue(time), value});
}

VtValue HdSkinnySampleOver(HdSampledDataSourceHandle const& source, GfVec2f const& interval, int steps) {
    float const start = interval[0], end = interval[1];
    std::vector<float> times;
    if (start == end || !source->GetContributingSampleTimesForInterval(start, end, &times)) {
        float const time = start == end ? start : 0.0f;
        return VtValue(std::vector{Pair(time, source->GetValue(time))});
    }
    // Authored samples may lie far outside the interval, and only the source knows how to interpolate them.
    for (int step = 0; step <= steps; ++step) {
        times.push_back(GfLerp(double(step) / steps, start, end));
    }
    for (float& time : times) {
        time = std::clamp(time, start, end);
    }
    std::sort(times.begin(), times.end());
    times.erase(std::unique(times.begin(), times.end()), times.end());

    std::vector<VtValue> samples;
    bool moves = false;
    VtValue previous;
    for (float const time : times) {
        VtValue const value = source->GetValue(time);
        moves = moves || (!samples.empty() && value != previous);
        samples.push_back(Pair(time, value));
        previous = value;
    }
    return VtValue(moves ? samples : std::vector{Pair(0.0f, previous)});
}

VtValue HdSkinnySampleTransform(HdMatrixDataSourceHandle const& source, GfVec2f const& shutter) {
    int steps = 1;
    if (shutter[0] < shutter[1]) {
        int const glimpses = 64; // One is short enough to show how fast the prim turns.
        GfMatrix4d const before = source->GetTypedValue(shutter[0]);
        GfMatrix4d const after = source->GetTypedValue(GfLerp(1.0 / glimpses, shutter[0], shutter[1]));
        double cosine = 1.0;
        for (int axis = 0; axis < 3; ++axis) {
            cosine = std::min(cosine, GfDot(before.GetRow3(axis).GetNormalized(), after.GetRow3(axis).GetNormalized()));
        }
        if (cosine > 0.0) {
            steps = std::clamp(int(std::ceil(std::acos(cosine) * glimpses / largestTurn)), 1, mostSteps);
        }
    }
    return HdSkinnySampleOver(source, shutter, steps);
}

PXR_NAMESPACE_CLOSE_SCOPE
