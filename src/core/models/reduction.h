// Reduces a linear model with a Gaussian prior to a ridge regression on as few rows as possible.
#pragma once

#include <memory>

#include "data/summary.h"
#include "models/shrunk.h"
#include "models/transform.h"

namespace conjugate {

// beta = mean + transform * u, where the coordinates u are independent given sigma^2 and lambda.
// Coordinate j has precision (precision[j] + lambda penalty[j]) / sigma^2; at most one of the two
// is positive, and a coordinate with neither is flat.
struct GaussianPrior {
  Vector mean;
  Vector precision;
  Vector penalty;
  Transform transform;
  Indices membership;  // the block of each coordinate, whose lambda it takes; empty if there is one
  // If any coordinate is under several penalties: in each row, the weights of the lambdas in its
  // own.
  Matrix shares;
  Indices held;  // flat coordinates that are aliased whatever the data say
};

// Call the coordinates that lambda does not touch free, a, and the rest, scaled to have precision
// lambda / sigma^2, shrunk, z. With unit noise e, the data and the fixed precisions amount to
//
//   free_response = R a + coupling z + sigma e,    response = Z z + sigma e,
//
// and a sum of squares, `residual`, that no coefficient can change.
struct Reduction {
  Indices free;
  Indices shrunk;
  Indices aliased;  // flat, explained by earlier flat coordinates, and held at zero
  Index flat_count = 0;

  // R^-1, upper triangular. A mean with nothing to shrink does not need it, so there it waits as R
  // for ensure_inverse(), and a row is added to such a fit in quadratic time.
  Matrix inverse;
  Matrix pending;
  void ensure_inverse(const Runtime& runtime);
  // Rows of R^-1 e, for rows e of independent normals. The signs of R's rows are set by rounding,
  // so they are taken out, unless `as_factored`.
  Matrix free_deviations(const Runtime& runtime, Matrix normals, bool as_factored = false) const;
  Vector free_solution;  // R^-1 free_response
  Matrix coupling;
  Matrix alias_coupling;  // the rows of R, continued into the aliased columns
  Vector alias_size;      // their norms, before any cancellation in the prior's transform
  // log of sqrt(product of the fixed precisions) / |R|
  double log_determinant = 0;

  std::unique_ptr<const Shrunk> z;  // with no more rows than columns
  Vector scale;                     // a shrunk coordinate is z times this
  Vector rounding;  // entries of a column of Z that are below this are rounding error
  Vector response;
  double response_rounding = 0;
  double residual = 0;
};

// With `may_borrow`, the summary's factor must outlive the result.
Reduction reduce(const Runtime& runtime, const Summary& data, const GaussianPrior& prior,
                 bool may_borrow = true);

// Rows of all the coordinates, from rows of z and of the free coordinates as they would be at z =
// 0.
Matrix to_coordinates(const Runtime& runtime, const Reduction& reduction, Matrix free,
                      const Matrix& shrunk);

// The upper triangular transform under which X'X is the identity. The
// column of an aliased coefficient is the combination that the data cannot see. `flat` is the
// reduction under the flat prior.
Matrix whitening_transform(const Runtime& runtime, const Reduction& flat);

}  // namespace conjugate
