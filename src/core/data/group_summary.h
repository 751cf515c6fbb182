// What a summary keeps of the factors whose indicators stay sparse. Each level has its own copy of
// its factor's covariates: a constant, then any others less their shifts.
#pragma once

#include "data/summary.h"

namespace conjugate {

// Weighted sums of products over the rows of each level.
struct Grouping {
  Vector shift;  // 0 for the constant
  Matrix own;    // among the covariates, in a column for each level
  Matrix cross;  // of the summary's centred columns, in rows, and each level's covariates in turn

  Index width() const { return shift.size(); }
  Index levels() const { return own.cols(); }
  ConstMatrixMap own_at(Index level) const { return {own.col(level).data(), width(), width()}; }
};

// The same between the covariates of groupings a < b, for each pair of levels that share any rows.
struct Crossing {
  Index a;
  Index b;
  std::vector<int> first;
  std::vector<int> second;
  Matrix moments;  // a column for each pair, in which a's covariates change fastest
};

struct GroupSummary {
  std::vector<Grouping> groupings;
  std::vector<Crossing> crossings;
};

struct GroupRows {
  const int* level;  // of each row in use, from 1
  Index levels;
  Matrix covariates;  // without the constant
};

// `x` has every column of `data`, which is its summary.
GroupSummary summarise_groups(const Runtime& runtime, const Columns& x, const double* weights,
                              const Summary& data, std::vector<GroupRows> groups);

// The groups of two summaries, given the means of their columns and of the merged ones. `places`
// says, for each grouping, where the second's levels go among the first's and then any new ones.
GroupSummary merge_groups(GroupSummary a, GroupSummary b, const Vector& mean_a,
                          const Vector& mean_b, const Vector& mean,
                          const std::vector<Indices>& places);

// The means and factor of a summary with the columns of one grouping after all its own. Each level
// gives the combinations of its covariates in `map`. The grouping is taken out of `groups`.
struct Widened {
  Vector mean;
  Matrix factor;
};
Widened widen(const Runtime& runtime, const Summary& data, GroupSummary& groups, Index grouping,
              const Matrix& map);

}  // namespace conjugate
