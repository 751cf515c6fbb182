// Importance sampling of a costly density with one mode, from few of its values.
//
// Each axis is warped so that the density along it, through the mode, is a standard normal's. What
// a correlated normal then leaves of the log density is small and smooth, and is interpolated from
// its values at some anchors. That gives the weights of as many points as are wanted.
#pragma once

#include <optional>

#include "integration/importance.h"

namespace conjugate {

struct Interpolation {
  Matrix anchors;
  // Any smooth function at the points, from its values at the anchors.
  std::function<Array(const Array&)> at_points;
};

struct InterpolatedPoints {
  WeightedPoints sample;
  Interpolation interpolation;
  // The count of independent draws whose error would equal the interpolation's.
  double equivalent_size;
};

// Nothing if the density has too odd a shape to be worth `min_size` independent draws.
std::optional<InterpolatedPoints> interpolate(const Runtime& runtime, const LogDensity& density,
                                              const Lobe& mode, double min_size,
                                              std::uint64_t seed);

}  // namespace conjugate
