// The normal equations of a linear model with groups, before any prior that lambda touches. The
// effects come first, in an order that keeps the factor sparse. The dense coefficients are the
// border, in the coordinates of their reduction, so that those without a lambda are orthonormal.
#pragma once

#include "data/group_summary.h"
#include "linalg/bordered_cholesky.h"
#include "linalg/cholesky.h"
#include "models/group_prior.h"
#include "models/ridge_model.h"

namespace conjugate {

// A precision that holds a coordinate at zero, though its pivot is not taken for a skipped one.
constexpr double kHeld = 4 * kSkippedPivot * kSkippedPivot;

// The effects are numbered by grouping, then level, then covariate.
struct GroupLayout {
  GroupLayout(const Runtime& runtime, const GroupSummary& groups,
              const std::vector<GroupPrior>& priors, Index border);

  Index effects() const { return first.back(); }

  Indices first;     // the number of each grouping's first effect, then the count of all
  Indices position;  // of each effect in the equations; those of a level are side by side
  std::optional<BorderedPattern> pattern;
};

struct GroupSystem {
  // The layout must outlive it.
  GroupSystem(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
              const std::vector<GroupPrior>& priors, const GroupLayout& layout, RidgeModel& dense);

  // Holds a coordinate at zero.
  void hold(Index position);

  Matrix border;  // the dense coefficients, less their centre, for each unit of a border coordinate
  Bordered gram;
  Vector response;  // its products with the columns
  double squares;   // and with itself
  Index held = 0;
};

}  // namespace conjugate
