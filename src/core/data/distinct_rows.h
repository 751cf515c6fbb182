// A sample of the distinct rows of some columns that depends on neither their order nor their
// chunks: all those whose hashes start with so many zero bits that not too many are left.
#pragma once

#include "data/columns.h"

namespace conjugate {

struct DistinctRows {
  Matrix values;  // by hash; then, unless there are no zeros, each column's extremes
  Vector count;   // of the rows with those values; 0 for an extreme
  unsigned zeros;
};

// Each row counts once, or as `counts` says. At least `zeros` bits are required.
DistinctRows distinct_rows(const Runtime& runtime, const Columns& x, const double* counts,
                           Index most, unsigned zeros);

}  // namespace conjugate
