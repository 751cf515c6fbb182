// A linear model with a Gaussian prior, given a lambda for each block of the prior's coordinates.
// Given sigma^2 too, beta is N(mu_n, sigma^2 Omega_n^-1), with Omega_n = X'X + Omega_0. With them
// integrated out it is a mixture, with one Student t component for each node.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/random.h"
#include "data/columns.h"
#include "models/evidence.h"

namespace conjugate {

// At node k, the lambdas are row k of `lambda` and sigma^2 is Inv-chi^2(df, variance[k]); df is
// infinite if sigma^2 is known there.
struct Nodes {
  Matrix lambda;
  Array variance;
  Array weight;
  double df;
};

// A draw of sigma^2 at each of a run of nodes.
inline Array draw_variances(const Nodes& nodes, Index first, Index count, Random& random) {
  Array variance = nodes.variance.segment(first, count);
  for (Index i = 0; std::isfinite(nodes.df) && i < count; ++i)
    variance(i) *= nodes.df / (2 * random.gamma(nodes.df / 2));
  return variance;
}

// A row for each linear combination of beta, and a column for each node. The conditional variance
// is sigma^2 * unscaled; it is NaN for a row that aliasing leaves unidentified. A coefficient is
// taken given that the aliased ones are zero, as in lm().
struct Components {
  MatrixRef location;
  MatrixRef unscaled;
};

// Takes the first of a block of rows, their residuals, and 1 less their leverages, with a column
// for each node. It may be called from several threads.
using ResidualVisitor = std::function<void(Index, const Matrix&, const Matrix&)>;

// The terms at one set of lambdas, and on request their derivatives in each log lambda.
struct Expansion {
  GaussianTerms terms;
  std::function<std::vector<GaussianTerms>(const Runtime&)> slopes;
};

// What the shrunk coordinates can and cannot explain, once the others have had their turn.
struct Facts {
  Index rank;
  double explained;
  double residual;
  Index flat;  // the count of flat coordinates that are not aliased
  Indices aliased;
};

class RidgeModel;

class LinearModel {
 public:
  virtual ~LinearModel() = default;

  // The same model with one lambda for all its blocks, and without any groups.
  virtual RidgeModel& pooled() = 0;
  // The count of coefficients. Any group effects with a prior come after them.
  virtual Index size() const = 0;
  virtual Facts facts() const = 0;
  // The lambdas of a block at which its least and its best informed directions are halved.
  virtual std::array<double, 2> lambda_range(Index block) const = 0;

  // Of the shrunk coordinates alone, for each row of lambdas. These three may be called from
  // several threads.
  virtual std::vector<GaussianTerms> terms(const Runtime& runtime, const Matrix& lambda) const = 0;
  virtual Expansion expand(const Runtime& runtime, const Vector& lambda) const = 0;
  virtual double flops() const = 0;

  virtual Vector mean(const Runtime& runtime, const Nodes& nodes) const = 0;
  virtual void row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                              Components out) = 0;
  virtual void coefficient_components(const Runtime& runtime, const Indices& coefficients,
                                      const Nodes& nodes, Components out) = 0;
  // For rows that the model has learnt from.
  virtual void for_each_residual(const Runtime& runtime, const Columns& x, const Vector& y,
                                 const Vector& weights, const Nodes& nodes,
                                 const ResidualVisitor& visit) = 0;
  // The covariance of beta, given the mean of sigma^2 at each node.
  virtual void covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) = 0;
  // Row i of out becomes beta, then sigma^2, drawn at node i. With `as_factored` the normals go
  // along the axes that the factorisations happen to have, which is how format 2 drew them.
  virtual void draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed,
                    bool as_factored, MatrixRef out) = 0;
};

}  // namespace conjugate
