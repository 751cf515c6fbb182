// Where the Cholesky factor L of a sparse symmetric matrix with a dense border is not zero. Its
// `lead` first columns stay sparse. The others, which have filled in, join the border in a dense
// tail.
#pragma once

#include "base/types.h"

namespace conjugate {

// The entries off the diagonal, each given once.
struct Links {
  std::vector<int> first;
  std::vector<int> second;
};

// The position of each of `size` nodes in an order that keeps the factor sparse.
Indices fill_reducing_positions(Index size, const Links& links);

struct BorderedPattern {
  // The links are among the first `sparse_size` positions. No more than `most` entries are sparse.
  BorderedPattern(Index sparse_size, Index border_size, const Links& links, double most);

  Index tail() const { return size - lead + border; }
  // The place in `row` of entry (i, j) of a sparse column j, or -1.
  Index find(Index i, Index j) const;

  Index size;  // without the border
  Index border;
  Index lead = 0;
  Indices start;         // column j has the entries from start[j] to start[j + 1] - 1
  std::vector<int> row;  // below the diagonal and above the border, in order
  double flops;          // of a dense factorisation that would take as long
};

// How many dense operations take the time of a sparse one.
constexpr double kSparseCost = 50;

}  // namespace conjugate
