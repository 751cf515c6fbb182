// The summary of weighted rows [X y]: their means, and a factor F such that F'F is their centred
// cross-product. It is all that an engine sees of the data.
#pragma once

#include <cstdint>
#include <optional>

#include "data/columns.h"
#include "linalg/sparse_matrix.h"

namespace conjugate {

// Centring would fill a wide sparse matrix, so its summary keeps rows A in place of F. A'A is the
// weighted cross-product before centring, and `root` is what A holds, or would, for an intercept.
struct Uncentred {
  SparseMatrix rows;
  Vector root;
};

struct Summary {
  double weight;          // the sum of the weights
  Vector mean;            // 1 for an intercept
  Vector spread;          // the norm of each column of F
  ConstMatrixMap factor;  // F, whose column for an intercept is zero; empty if `sparse` is set
  std::optional<Uncentred> sparse;
};

// What one reading of the rows gives beside F. A mean is not finite if any value is not.
struct Reading {
  double weight = 0;
  Vector mean;
  Vector spread;
  Vector lowest;
  Vector highest;
  Vector nonzero;                         // the count of values that are not zero
  std::optional<std::uint64_t> checksum;  // where it comes at no cost
};

// The rows of F, for `cols` columns that do not count an intercept: F is triangular for tall data,
// and the centred data, rotated to drop the row that centring makes redundant, for wide data.
inline Index factor_rows(Index rows, Index cols) { return std::min(rows - 1, cols); }

// Summarises at least one row. `weights` are positive, or null for ones. `factor` is filled in.
Reading summarise(const Runtime& runtime, const Columns& x, const double* weights,
                  MatrixRef factor);

// It changes with any value in these columns.
std::uint64_t checksum(const Runtime& runtime, const Columns& x);

// The correlations of the columns after the first, an intercept. Those of a constant column are
// zero.
Matrix correlation(const Runtime& runtime, const Summary& data);

// The factor of the rows of both summaries: theirs stacked, with a row for the difference of means.
Matrix merged_factor(const Runtime& runtime, const Summary& a, const Summary& b, bool intercept);

// The column norms of that factor.
Vector merged_spread(const Summary& a, const Summary& b);

}  // namespace conjugate
