// A sparse symmetric matrix with a dense border, its Cholesky factor, and its inverse.
#pragma once

#include <optional>

#include "base/runtime.h"
#include "linalg/bordered_pattern.h"

namespace conjugate {

// Values on a pattern, which must outlive them.
struct Bordered {
  explicit Bordered(const BorderedPattern& on);

  // Entry (i, j) or (j, i), which must be in the pattern.
  double& operator()(Index i, Index j);
  Vector whole_diagonal() const;

  const BorderedPattern* pattern;
  Vector diagonal;  // of the sparse columns
  Vector values;
  Matrix edge;  // their entries in the border, in a column for each
  Matrix tail;  // its upper triangle
};

class BorderedCholesky {
 public:
  // With a `floor`, pivots are skipped as in cholesky_skipping().
  BorderedCholesky(const Runtime& runtime, Bordered a, const Vector* floor = nullptr);

  // Infinite if the matrix is not positive definite to working precision.
  double log_determinant() const { return log_determinant_; }
  const Indices& skipped() const { return skipped_; }
  const Bordered& entries() const { return l_; }

  // x = L^-1 x, and x = L^-T x
  void forward(const Routines& routines, Vector& x) const;
  void backward(const Routines& routines, Vector& x) const;

 private:
  void eliminate(Index j);
  void update_tail(const Runtime& runtime);

  Bordered l_;
  Indices skipped_;
  double log_determinant_ = 0;
};

// Entries of the inverse. Those on the factor's pattern are found at once, by Takahashi's
// recurrence, and the others as they are asked for. The factor must outlive it.
class BorderedInverse {
 public:
  BorderedInverse(const Runtime& runtime, const BorderedCholesky& factor);

  // For two positions before the border.
  double operator()(Index i, Index j) const;
  // The entries of position i in the border.
  const double* edge(Index i) const;
  ConstMatrixRef corner() const {
    return z_.tail.bottomRightCorner(l_.pattern->border, l_.pattern->border);
  }

 private:
  void fill_column(Index j);
  double off_pattern(Index i, Index j) const;

  const Bordered& l_;
  Bordered z_;
};

}  // namespace conjugate
