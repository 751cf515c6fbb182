// A design matrix that is never built: its columns are read, a block at a time, from the user's
// data.
#pragma once

#include <algorithm>
#include <limits>

#include "base/runtime.h"
#include "base/types.h"
#include "data/spline.h"

namespace conjugate {

// One factor of a column's product: numbers, integers, a factor's codes with one column of its
// coding, a column of a sparse matrix, or a spline of some numbers. Missing integers and unknown
// codes are read as NaN.
struct Part {
  static constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

  const double* real = nullptr;
  const int* integer = nullptr;
  const double* table = nullptr;  // if set, `integer` holds 1-based codes into this
  Index levels = 0;               // the length of the table, or the rows of a sparse column
  Index stored = -1;  // unless negative, `real` has this many values, in the 0-based rows `integer`
  // Unless zero, the table gives the one column in which each level is 1, and this is ours.
  double indicator = 0;
  Spline spline{};
  Index function = -1;  // unless negative, which of the spline's

  static double as_real(int x) { return x == std::numeric_limits<int>::min() ? kMissing : x; }
  double coded(Index row) const {
    const Index position = Index{integer[row]} - 1;
    if (position < 0 || position >= levels) return kMissing;
    const double entry = table[position];
    // The last term carries the NaN of an unknown level.
    return indicator == 0 ? entry : static_cast<double>(entry == indicator) + 0 * entry;
  }

  double at(Index row) const {
    if (stored >= 0) {
      const int* found = std::lower_bound(integer, integer + stored, row);
      return found != integer + stored && *found == row ? real[found - integer] : 0;
    }
    if (real != nullptr) return function < 0 ? real[row] : spline.at(real[row], function);
    if (table != nullptr) return coded(row);
    return as_real(integer[row]);
  }
};

// The parts of one variable of a term, side by side.
struct Variable {
  Part first;
  Index width = 1;
  Index stride = 0;             // between the columns of numbers, or of a coding
  const int* starts = nullptr;  // of a sparse matrix's columns

  Part operator[](Index j) const;
};

using Variables = std::vector<Variable>;

class Columns {
 public:
  // `index` holds the 1-based rows to use; null stands for all of them.
  Columns(Index rows, const int* index) : rows_(rows), index_(index) {}

  // Appends each product of one part from every variable, the first variable changing fastest, as
  // R's model matrices do. A term of no variables is a column of ones.
  void add_term(Variables variables);

  Index rows() const { return rows_; }
  Index cols() const { return starts_.back(); }

  // Points to `count` values of a column: in place where they lie so, and otherwise in `scratch`.
  const double* read(Index column, Index first, Index count, double* scratch) const;

  Matrix block(Index first, Index count) const;
  Matrix block(Index first, Index count, const Indices& columns) const;

  const std::vector<Variables>& terms() const { return terms_; }
  Index source_row(Index i) const { return index_ == nullptr ? i : index_[i] - 1; }

 private:
  Index rows_;
  const int* index_;
  std::vector<Variables> terms_;
  Indices starts_{0};  // the first column of each term, then their count
};

// The 1-based rows in which any column is missing.
std::vector<int> incomplete_rows(const Runtime& runtime, const Columns& x);

}  // namespace conjugate
