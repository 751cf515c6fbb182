// The normal distribution nearest to a density in Kullback-Leibler divergence.
#pragma once

#include "integration/approximation.h"
#include "integration/density.h"

namespace conjugate {

// Takes natural-gradient steps from `start`, with expectations over a fixed set of `count`
// quasi-random points. The result's log mass is its evidence lower bound, up to a constant.
Lobe fit_normal(const Runtime& runtime, const LogDensity& density, Lobe start, Index count,
                const Random& random);

}  // namespace conjugate
