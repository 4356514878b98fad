// Chooses the times at which to read a value that may move. Times are offsets from the current frame.

#pragma once

#include <pxr/base/gf/vec2f.h>
#include <pxr/imaging/hd/dataSourceTypeDefs.h>

PXR_NAMESPACE_OPEN_SCOPE

/// (time, value) pairs at both ends of an interval, at the authored samples inside it, and at `steps` even steps
/// across it. One pair if the value stands still.
VtValue HdSkinnySampleOver(HdSampledDataSourceHandle const& source, GfVec2f const& interval, int steps = 1);

/// The same, with as many steps as a turn needs: USD blends angles, so a wheel may spin many times between samples.
VtValue HdSkinnySampleTransform(HdMatrixDataSourceHandle const& source, GfVec2f const& shutter);

PXR_NAMESPACE_CLOSE_SCOPE
