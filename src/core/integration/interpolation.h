// Importance sampling of a density with one mode, from few of its values where that will do.
//
// Each axis is warped so that the density along it, through the mode, is a standard normal's. A
// correlated normal is then a close proposal. What it leaves of the log density is small and
// smooth, so it can be interpolated from its values at some anchors.
#pragma once

#include <optional>

#include "integration/importance.h"

namespace conjugate {

struct Interpolation {
  Matrix anchors;
  // Any smooth function at the points, from its values at the anchors.
  std::function<Array(const Array&)> at_points;
};

struct WarpedSample {
  WeightedPoints sample;
  std::optional<Interpolation> interpolation;
};

// Nothing if the density has too odd a shape for the error of `min_size` independent draws.
std::optional<WarpedSample> warped_sample(const Runtime& runtime, const LogDensity& density,
                                          const Lobe& mode, double min_size, std::uint64_t seed);

}  // namespace conjugate
