// Summaries of posterior draws.
#pragma once

#include "data/columns.h"

namespace conjugate {

// For the draws in each row, a column for each probability, by linear interpolation between order
// statistics. A row with a missing draw gives NaN.
Matrix sample_quantiles(const Runtime& runtime, const ConstMatrixRef& draws,
                        const Array& probabilities);

// The same for the two ends of the shortest interval that holds `level` of the draws.
Matrix sample_shortest(const Runtime& runtime, const ConstMatrixRef& draws, double level);

// The estimate of their density at each point, with a normal kernel of standard deviation `width`.
Vector sample_density(const Runtime& runtime, const Array& draws, double width, const Array& at);

// For a matrix with a draw in each row, the covariance of its columns.
Matrix sample_covariance(const Runtime& runtime, const ConstMatrixRef& draws);

// For such a matrix of coefficients, out(i, k) is row i of x times draw k.
void combine_draws(const Runtime& runtime, const Columns& x, const ConstMatrixRef& draws,
                   MatrixRef out);

}  // namespace conjugate
