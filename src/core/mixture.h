// Quantiles of mixtures of Student t distributions.
#pragma once

#include "runtime.h"
#include "types.h"

namespace conjugate {

// One mixture for each row. The components, in columns, share their weights and degrees of freedom.
// A row with a missing entry gives NaN.
struct Mixtures {
  ConstMatrixMap location;
  ConstMatrixMap scale;
  Array weight;
  double df;
};

// A column for each probability.
Matrix quantiles(const Runtime& runtime, const Mixtures& mixtures, const Array& probabilities);

// The same for the draws in each row, by linear interpolation between order statistics.
Matrix sample_quantiles(const Runtime& runtime, const ConstMatrixRef& draws,
                        const Array& probabilities);

// The two ends of the shortest interval that holds `level` of each mixture.
Matrix shortest_intervals(const Runtime& runtime, const Mixtures& mixtures, double level);

}  // namespace conjugate
