// The linear model with groups: dense coefficients, then an effect for each level and covariate of
// each grouping. The flat groupings come first, and their effects count as coefficients. Each set
// of lambdas costs one sparse Cholesky factor of Omega_n.
#pragma once

#include <map>
#include <memory>

#include "data/sparse_rows.h"
#include "models/group_system.h"

namespace conjugate {

class GroupModel final : public LinearModel {
 public:
  // The summary's factor must outlive the model.
  GroupModel(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
             GaussianPrior prior, std::vector<GroupPrior> priors, Index blocks);

  RidgeModel& pooled() override { return *dense_; }
  Index size() const override { return size_; }
  Facts facts() const override { return facts_; }
  std::array<double, 2> lambda_range(Index block) const override { return ranges_[block]; }

  std::vector<GaussianTerms> terms(const Runtime& runtime, const Matrix& lambda) const override;
  Expansion expand(const Runtime& runtime, const Vector& lambda) const override;
  double flops() const override { return 2e4 + layout_->pattern->flops; }

  // Of the coefficients and every effect.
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
  // The same draws of the combinations in the rows of x, in place of beta.
  void draw_rows(const Runtime& runtime, const Columns& x, const Nodes& nodes, std::uint64_t seed,
                 MatrixRef out) const;

  // Linear combinations, in the coordinates of the equations.
  struct Rows {
    Vector centre;
    Matrix border;              // a column for each
    SparseRows::Block effects;  // by position
    Indices unidentified;

    // Over sigma^2.
    Matrix covariance(const Runtime& runtime, const BorderedInverse& inverse) const;
  };
  Rows rows_of(const Runtime& runtime, const Columns& x, Index first, Index count) const;

  // The posterior at one set of lambdas.
  struct Solution {
    BorderedCholesky factor;
    Vector white;  // L^-1 times the response's products
    GaussianTerms terms;

    Vector mean(const Runtime& runtime) const;
    Vector values(const Runtime& runtime, const Rows& rows) const;
  };
  // Runs task(k, its solution, inner) for each row of lambdas, where each takes `extra` more work.
  void for_each_node(const Runtime& runtime, const Matrix& lambda, double extra,
                     const std::function<void(Index, const Solution&, const Runtime&)>& task) const;

 private:
  // The border's mean, and the triangular factor of its precision.
  struct Corner {
    Vector mean;
    Matrix root;
  };

  void build(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
             const GaussianPrior& prior);
  Indices find_aliased(const Runtime& runtime, double weight);
  void find_facts(const Runtime& runtime, double flat_squares);
  void find_ranges(Index blocks);
  Solution solved(const Runtime& runtime, Bordered a, double log_prior, const Vector* floor) const;
  std::shared_ptr<const Solution> solve(const Runtime& runtime, const Vector& lambda) const;
  std::vector<GaussianTerms> slopes(const Runtime& runtime, const Vector& lambda,
                                    const Solution& at) const;
  Corner corner_of(const Solution& at, const Vector& mean) const;
  Vector to_coefficients(const Runtime& runtime, const Vector& coordinates) const;
  Rows unit_rows(const Indices& coefficients) const;
  void fill(const Runtime& runtime, const Rows& rows, const Nodes& nodes, Index first,
            Components& out) const;
  void draw_combinations(const Runtime& runtime, const Rows& rows, const Nodes& nodes,
                         std::uint64_t seed, MatrixRef& out) const;

  std::vector<GroupPrior> priors_;
  std::optional<RidgeModel> dense_;
  std::optional<GroupLayout> layout_;
  std::optional<GroupSystem> system_;
  Index size_ = 0;
  Matrix shares_;  // of the lambdas in the precision of each shrunk coordinate, in rows
  Facts facts_{};
  std::vector<std::array<double, 2>> ranges_;
  // A mixture of the directions that the data cannot see. A row that it changes is unidentified.
  Vector unseen_;
  std::shared_ptr<const Solution> only_;  // if no lambda matters
  // At the nodes of the last mean, so that the dense coefficients need no further factors.
  mutable std::map<std::vector<double>, Corner> corners_;
};

}  // namespace conjugate
