// Sobol points, shifted digit by digit at random so that each is uniform.
#pragma once

#include "base/random.h"

namespace conjugate {

// A point in each row. With the same stream, a longer sequence starts with the shorter one.
Matrix sobol_points(Index count, Index dimension, Random random);

Matrix normal_quantiles(const Matrix& probabilities);

}  // namespace conjugate
