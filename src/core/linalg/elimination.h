// Householder elimination of one column at a time, which can decide rank on the way.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// The share of a column's size that rounding, or a file written to 15 digits, leaves uncertain.
constexpr double kRounding = 1e-14;
// A column is aliased if earlier ones explain all but this share of its centred norm. NIST's Filip
// polynomial, which must keep every column, comes within 1e-7.
constexpr double kAliased = 1e-11;

class Elimination {
 public:
  // `size` holds the uncentred norm of each column. Runs of zeros at the foot of a column cost
  // nothing, so an upper triangular matrix is eliminated in quadratic time.
  Elimination(const Runtime& runtime, Matrix rows, Vector size);

  // The norm of the part of a column that the columns eliminated so far do not explain.
  double remainder(Index column) const;
  bool has_remainder(Index column) const { return foot(column) > rank(); }

  // Whether that part is within `allowance`, or within the rounding of the columns that explain it.
  bool is_explained(Index column, double allowance) const;

  // Takes the next row as the pivot of a column with a remainder, and updates the later columns.
  void eliminate(Index column);

  Index rank() const { return length(pivots_); }
  const Matrix& rows() const { return rows_; }
  void drop_remainder(Index column) { rows_.col(column).tail(rows_.rows() - rank()).setZero(); }

 private:
  // The row after a column's last entry that is not zero.
  Index foot(Index column) const;

  const Runtime& runtime_;
  Matrix rows_;
  Vector size_;
  Indices pivots_;
};

// A b that makes x b closest to y, with zeros for any columns of x that earlier ones explain.
Matrix least_squares(const Runtime& runtime, const ConstMatrixRef& x, const ConstMatrixRef& y);

}  // namespace conjugate
