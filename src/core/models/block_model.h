// The linear model with a lambda for each of several blocks. It works in the singular vectors of
// the pooled model, which has already dealt with flat coefficients, aliasing and rank.
#pragma once

#include "models/block_factor.h"
#include "models/ridge_model.h"

namespace conjugate {

class BlockModel final : public LinearModel {
 public:
  // The summary's factor must outlive the model.
  BlockModel(const Runtime& runtime, const Summary& data, const GaussianPrior& prior, Index blocks);

  RidgeModel& pooled() override { return pooled_; }
  Index size() const override { return pooled_.size(); }
  Facts facts() const override { return pooled_.facts(); }
  std::array<double, 2> lambda_range(Index block) const override {
    return {unit_(block) * pooled_.smallest(), unit_(block) * pooled_.curve().largest()};
  }
  std::vector<GaussianTerms> terms(const Runtime& runtime, const Matrix& lambda) const override;
  Expansion expand(const Runtime& runtime, const Vector& lambda) const override;
  double flops() const override;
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
  // Combinations of the coefficients, which are centre + s'z plus a free part of this variance.
  struct Rows {
    Vector centre;
    Vector free_variance;
    BlockLoadings shrunk;
  };

  BlockFactor factor(const Runtime& runtime, const Matrix& lambda, Index row) const;
  // Runs task(k, its factor, inner) for each node, given the count of rows that it works on.
  void for_each_node(
      const Runtime& runtime, const Matrix& lambda, Index rows,
      const std::function<void(Index, const BlockFactor&, const Runtime&)>& task) const;
  Index batch_height() const;
  Matrix shrunk_loadings(const Runtime& runtime, const Loadings& rows);
  Rows coefficient_rows(const Runtime& runtime, const Indices& coefficients);
  void fill(const Runtime& runtime, const Rows& rows, const Nodes& nodes, Index first,
            Components& out) const;

  Vector unit_;  // the lambda of each block that is the pooled model's 1
  RidgeModel pooled_;
  BlockDesign design_;
};

}  // namespace conjugate
