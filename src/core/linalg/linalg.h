// Threaded dense operations over the routines of the chosen build.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// Rows that are read, and multiplied, at a time.
constexpr Index kBlockRows = 512;

// Room for `rows` rows to hand to add_crossproduct(). The spare rows take the padding, and keep
// neighbouring columns out of each other's cache sets.
inline Matrix block_buffer(Index rows, Index cols) {
  return Matrix((ceil_div(rows, kRowGroup) + 1) * kRowGroup, cols);
}

// Adds the cross-product of the first `rows` rows of a block_buffer() to out's upper triangle.
void add_crossproduct(const Runtime& runtime, Matrix& buffer, Index rows, Matrix& out);

// x diag(scale)^2 x', in both triangles.
Matrix row_gram(const Runtime& runtime, const ConstMatrixRef& x, const Vector& scale);

// out += alpha * a * b, each factor as it is or transposed.
void add_product(const Runtime& runtime, double alpha, const ConstMatrixRef& a, Use use_a,
                 const ConstMatrixRef& b, Use use_b, MatrixRef out);

Matrix product(const Runtime& runtime, const ConstMatrixRef& a, const ConstMatrixRef& b,
               Use use_a = Use::kAsIs, Use use_b = Use::kAsIs);

// x * r, for an upper triangular r.
Matrix times_upper(const Runtime& runtime, const ConstMatrixRef& x, const ConstMatrixRef& r);

// The inverse of the upper triangle of r.
Matrix invert_upper(const Runtime& runtime, const ConstMatrixRef& r);

// x = R^-1 x or R^-T x, for the upper triangle R of r's leading rows and columns.
void solve_upper_vector(const Routines& routines, const ConstMatrixRef& r, Use use, Vector& x);

// For each column, the rows down to its last entry that is not zero.
Indices column_heights(const ConstMatrixRef& x);

// In tiles, which is several times faster for a large matrix than Eigen's transpose().
Matrix transposed(const ConstMatrixRef& x);

void mirror_upper(MatrixRef x);

// The squared norm of each row.
Vector row_squares(const ConstMatrixRef& x);

}  // namespace conjugate
