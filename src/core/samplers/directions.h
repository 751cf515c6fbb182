// Directions in which coordinates can go a long way while the fit barely changes. A prior with a
// peak at zero and heavy tails can put several modes along one: a mode where each of its
// coordinates vanishes, and one where the data want them.
#pragma once

#include <vector>

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

struct Direction {
  Indices columns;
  Array weights;
  Vector image;    // the columns of Z times the weights
  double squares;  // its squared norm
};

// For each column of z that a few others nearly explain, the column less its regression on them,
// found by forward selection. `gram` is z'z, or empty for wide data. If it is given, z must be in
// echelon form, and each column is also regressed on all those before it. `df` is the number of
// rows that z stands for, which says how much of a correlation is chance.
std::vector<Direction> weak_directions(const Runtime& runtime, const Matrix& z, const Matrix& gram,
                                       double df);

}  // namespace conjugate
