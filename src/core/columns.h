// A design matrix that is never built: its columns are read, a block at a time, from the user's
// data.
#pragma once

#include "runtime.h"
#include "types.h"

namespace conjugate {

// One factor of a column's product. Missing integers and unknown codes are read as NaN.
struct Part {
  const double* real = nullptr;
  const int* integer = nullptr;
  const double* table = nullptr;  // if set, `integer` holds 1-based codes into this
  Index levels = 0;
};

class Columns {
 public:
  // `index` holds the 1-based rows to use; null stands for all of them.
  Columns(Index rows, const int* index) : rows_(rows), index_(index) {}

  // Appends each product of one part from every variable, the first variable changing fastest, as
  // R's model matrices do. A term of no variables is a column of ones.
  void add_term(const std::vector<std::vector<Part>>& variables);

  Index rows() const { return rows_; }
  Index cols() const { return length(columns_); }

  // Points to `count` values of a column: in place where they lie so, and otherwise in `scratch`.
  const double* read(Index column, Index first, Index count, double* scratch) const;

  Matrix block(Index first, Index count) const;

 private:
  Index rows_;
  const int* index_;
  std::vector<std::vector<Part>> columns_;
};

// out = x * b
void multiply(const Runtime& runtime, const Columns& x, const ConstMatrixRef& b, MatrixRef out);

// The 1-based rows in which any column is missing.
std::vector<int> incomplete_rows(const Runtime& runtime, const Columns& x);

}  // namespace conjugate
