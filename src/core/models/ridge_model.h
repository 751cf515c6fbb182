// The posterior of beta under a Gaussian prior. Given lambda and sigma^2 it is normal; with them
// integrated out it is a mixture, with one Student t component for each node of a grid.
#pragma once

#include <cstdint>
#include <optional>

#include "models/loadings.h"
#include "models/ridge_curve.h"
#include "models/spectrum.h"

namespace conjugate {

// At node k, lambda is lambda[k] and sigma^2 is Inv-chi^2(df, variance[k]); df is infinite if
// known.
struct Nodes {
  Array lambda;
  Array variance;
  Array weight;
  double df;
};

// A row for each linear combination of beta, and a column for each node. The conditional variance
// is sigma^2 * unscaled; it is NaN for a row that aliasing leaves unidentified. A coefficient is
// taken given that the aliased ones are zero, as in lm().
struct Components {
  MatrixRef location;
  MatrixRef unscaled;
};

class RidgeModel {
 public:
  // The summary's factor must outlive the solver. With `only_lambda`, no other value will be asked
  // about, so one Cholesky factor may stand in for the curve until a variance is wanted.
  RidgeModel(const Runtime& runtime, const Summary& data, GaussianPrior prior,
             std::optional<double> only_lambda);

  Index size() const { return prior_.mean.size(); }
  const Transform& transform() const { return prior_.transform; }
  const Reduction& reduction() const { return reduction_; }
  // The same, with its inverse.
  const Reduction& whole_reduction(const Runtime& runtime);
  const RidgeCurve& curve() const { return curve_; }
  // The curve's terms at the only lambda, if it is that factor which gives them.
  const std::optional<RidgePoint>& point() const { return point_; }
  // A lower bound on the eigenvalues in the curve.
  double smallest() const;

  Vector mean(const Runtime& runtime, const Nodes& nodes) const;
  // A row of conditional means for each lambda.
  Matrix path(const Runtime& runtime, const Array& lambda) const;

  // These need the spectrum, which the first of them to be called computes.
  void row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes, Components out);
  void coefficient_components(const Runtime& runtime, const Indices& coefficients,
                              const Nodes& nodes, Components out);
  // For rows that the fit has learnt from, calls visit(first, residual, 1 - leverage) on blocks of
  // them, perhaps from several threads, with a column for each node.
  void for_each_misfit(const Runtime& runtime, const Columns& x, const Vector& y,
                       const Vector& weights, const Nodes& nodes,
                       const std::function<void(Index, const Matrix&, const Matrix&)>& visit);
  // The covariance of beta, given the mean of sigma^2 at each node.
  void covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out);
  // Row i of out becomes beta, then sigma^2, drawn at node i. With `as_factored` the normals go
  // along the axes that the factorisations happen to have, which is how format 2 drew them.
  void draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed, bool as_factored,
            MatrixRef out);

 private:
  struct Gains;

  void find_curve(const Runtime& runtime);
  void ensure_spectrum(const Runtime& runtime);
  Loader new_loader(const Runtime& runtime);
  Index block_height() const;
  double flops_per_row() const;
  Vector dual_mean(double lambda) const;
  Matrix from_dual(const Runtime& runtime, Matrix dual) const;
  Matrix to_coefficients(const Runtime& runtime, Matrix free, const Matrix& shrunk) const;

  GaussianPrior prior_;
  Reduction reduction_;
  RidgeCurve curve_;
  std::optional<RidgePoint> point_;
  Matrix gram_;                            // until the point gives way to the spectrum
  std::optional<TridiagonalBasis> basis_;  // the curve's basis, unless that is the spectrum
  std::optional<Spectrum> spectrum_;
  Vector centre_;  // beta at z = 0
};

}  // namespace conjugate
