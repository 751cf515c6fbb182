// Importance sampling: points from an approximation, weighted by the density's ratio to it.
#pragma once

#include "integration/approximation.h"
#include "integration/density.h"

namespace conjugate {

constexpr double kMaxParetoK = 0.7;

struct WeightedPoints {
  Matrix points;
  Array log_ratio;

  Array weight() const { return (log_ratio - log_sum_exp(log_ratio)).exp(); }
  double log_total() const;
  double effective_size() const { return 1 / weight().square().sum(); }
  // The shape of a generalised Pareto distribution fitted to the largest ratios. Above 0.7, their
  // mean converges too slowly to trust (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
  double pareto_k() const;
  // Ratios that are all close to their mean can give any shape, and need no such check.
  bool has_light_tail() const {
    return pareto_k() < kMaxParetoK ||
           weight().maxCoeff() * static_cast<double>(log_ratio.size()) < 6;
  }
};

// Grows `sample`, which is empty or came from the same proposal and stream, to `count` points.
void extend_sample(const Runtime& runtime, const LogDensity& density, const Approximation& proposal,
                   Index count, const Random& random, WeightedPoints& sample);

// The approximation with heavier tails, refitted to its own weighted points.
Approximation adapted_proposal(const Runtime& runtime, const LogDensity& density,
                               Approximation normal, std::uint64_t seed);

// The log of the density's integral, from draws of it and points of a proposal, by Meng and Wong's
// bridge. Both hold their log ratios to that proposal.
double bridge_log_total(const Array& of_draws, const Array& of_proposal);

}  // namespace conjugate
