// The linear model with one lambda. One decomposition serves every value of it.
#pragma once

#include <optional>

#include "models/linear_model.h"
#include "models/loadings.h"
#include "models/ridge_curve.h"
#include "models/spectrum.h"

namespace conjugate {

class RidgeModel final : public LinearModel {
 public:
  // The summary's factor must outlive the model. With `only_lambda`, no other value will be asked
  // about, so one Cholesky factor may stand in for the curve until a variance is wanted.
  RidgeModel(const Runtime& runtime, const Summary& data, GaussianPrior prior,
             std::optional<double> only_lambda);

  Index size() const override { return prior_.mean.size(); }
  const GaussianPrior& prior() const { return prior_; }
  const Vector& centre() const { return centre_; }
  const Reduction& reduction() const { return reduction_; }
  // The same, with its inverse.
  const Reduction& whole_reduction(const Runtime& runtime);
  const RidgeCurve& curve() const { return curve_; }
  // A lower bound on the eigenvalues in the curve.
  double smallest() const;
  // A row of conditional means for each lambda.
  Matrix path(const Runtime& runtime, const Array& lambda) const;

  // The spectrum is computed when it is first needed, which is for any variance.
  const Spectrum& spectrum(const Runtime& runtime);
  Loader new_loader(const Runtime& runtime);
  // Rows of beta, from rows of z and of the free coordinates' deviations given z.
  Matrix coefficients(const Runtime& runtime, Matrix free, const Matrix& shrunk) const;
  // The same, less the centre.
  Matrix to_coefficients(const Runtime& runtime, Matrix free, const Matrix& shrunk) const;

  RidgeModel& pooled() override { return *this; }
  Facts facts() const override;
  std::array<double, 2> lambda_range(Index /*block*/) const override {
    return {smallest(), curve_.largest()};
  }
  std::vector<GaussianTerms> terms(const Runtime& runtime, const Matrix& lambda) const override;
  Expansion expand(const Runtime& runtime, const Vector& lambda) const override;
  double flops() const override { return 200 + 20 * static_cast<double>(curve_.diagonal.size()); }
  Vector mean(const Runtime& runtime, const Nodes& nodes) const override;
  void row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                      Components out) override;
  void coefficient_components(const Runtime& runtime, const Indices& coefficients,
                              const Nodes& nodes, Components out) override;
  void for_each_residual(const Runtime& runtime, const Columns& x, const Vector& y,
                         const Vector& weights, const Nodes& nodes,
                         const ResidualVisitor& visit) override;
  void covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) override;
  void draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed, bool as_factored,
            MatrixRef out) override;

 private:
  struct Gains;

  void find_curve(const Runtime& runtime);
  Index block_height() const;
  double flops_per_row() const;
  Vector dual_mean(double lambda) const;
  Matrix from_dual(const Runtime& runtime, Matrix dual) const;

  GaussianPrior prior_;
  Reduction reduction_;
  RidgeCurve curve_;
  std::optional<RidgePoint> point_;
  Matrix gram_;                            // ZZ', kept while there is neither basis nor spectrum
  std::optional<TridiagonalBasis> basis_;  // the curve's basis, unless that is the spectrum
  std::optional<Spectrum> spectrum_;
  Vector centre_;  // beta at z = 0
};

}  // namespace conjugate
