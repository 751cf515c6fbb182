// Threaded Cholesky factors R, with R'R = A and R upper triangular, for large matrices.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// b = R^-T b
void forward_solve(const Runtime& runtime, const ConstMatrixRef& r, MatrixRef b);

// Completes a factor in place. The leading `known` columns hold R already, and the rest the upper
// triangle of A. False if A is not positive definite to working precision.
bool extend_cholesky(const Runtime& runtime, MatrixRef a, Index known);

// So large a pivot holds its coordinate at zero in any solution.
constexpr double kSkippedPivot = 1e60;

// The same for a positive semi-definite A. A column whose squared pivot is not above its `floor`
// gets that pivot and an empty row. Returns those.
Indices cholesky_skipping(const Runtime& runtime, MatrixRef a, const Vector& floor);

// Sets `lower` to R^-T, then overwrites the upper triangle of r with that of A^-1.
void invert_cholesky(const Runtime& runtime, Matrix& r, Matrix& lower);

// L with L L' = a, for a positive semi-definite a, stopping at pivots below `floor` row by row.
Matrix low_rank_root(const Runtime& runtime, Matrix a, const Vector& floor);

}  // namespace conjugate
