// Draws from a Gaussian process as whole functions: given the seed, draw i at a site does not
// depend on which other sites are asked for.
//
// A draw is first made exactly at some anchors, and carried to other sites by its conditional mean.
// What remains comes from random features, conditioned on the data and the anchors by Matheron's
// rule and scaled to its exact variance. So every marginal is exact, and only the correlations of
// that remainder are estimates. A kernel with a table has no features: its remainder is exact, but
// is drawn for the sites of one call.
#pragma once

#include <cstdint>

#include "models/gp.h"

namespace conjugate {

// A process, with anchors after its observed sites.
struct Anchored {
  Kernel kernel;  // with its tables against the sites to be drawn
  Sites sites;
  ConstMatrixMap factor;
  Vector noise;  // the variance of each observation
  Conditioned state;
};

// Draws in columns, less the posterior mean. `own` is the kernel with its tables for `at`.
void draw_deviations(const Runtime& runtime, const Anchored& process, const Kernel& own,
                     const Sites& at, const ConstMatrixRef& trend, std::uint64_t seed,
                     MatrixRef out);

}  // namespace conjugate
