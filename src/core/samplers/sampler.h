// Runs chains side by side, for a set number of draws or until they have converged.
#pragma once

#include <atomic>
#include <cstdint>

#include "samplers/local_scales.h"

namespace conjugate {

struct SamplerControl {
  Index chains;
  Index draws;  // for each chain, an even number
  Index warmup;
  Index thin;
  Index max_sweeps;  // for each chain; zero to stop at `draws` whatever the diagnostics
  double max_rhat;
  double min_ess;
  double min_variance;  // a run whose sigma^2 falls below this is abandoned
  std::uint64_t seed;
};

// Sweeps done and planned, over all chains. The host may read them while the sampler runs.
struct Progress {
  std::atomic<Index> done{0};
  std::atomic<Index> planned{0};
};

struct Sample {
  Matrix
      draws;  // the chains in turn; the coefficients, then sigma^2, then each theta that has a law
  Matrix diagnostics;
  // Of the coefficients. A coordinate of which the data say nothing has its prior's draws, which
  // need have no mean, so it counts as zero.
  Vector means;
  Index sweeps = 0;  // for each chain
  Index thin = 1;
  bool collapsed = false;
};

// `reduction` is the one that `model` was made from, under `prior`.
Sample sample(const Runtime& runtime, const Reduction& reduction, const GaussianPrior& prior,
              const LocalScaleModel& model, const SamplerControl& control, Progress& progress);

}  // namespace conjugate
