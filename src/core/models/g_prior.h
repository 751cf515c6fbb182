// Zellner's g prior for a subset of columns. With k of them that leave the share u of the
// response's sum of squares, and in units of that sum,
//
//   log_determinant = k log(1 + g),    squares = u + (1 - u) / (1 + g).
//
// So a model's Bayes factor against the intercept alone depends only on k and u, whatever the prior
// of g.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "integration/grid.h"
#include "integration/scale_law.h"
#include "models/evidence.h"

namespace conjugate {

struct SubsetScore {
  double log_bayes_factor;
  double shrinkage;  // the posterior mean of g / (1 + g)
};

class GPrior {
 public:
  GPrior(double n, Hyperparameter g, Index max_rank);

  // What an exact fit leaves is rounding error. At zero, an integral over g could be infinite, so
  // the functions of a g that has a law take no less than this.
  static constexpr double kLeastUnexplained = 1e-14;

  bool is_fixed() const { return !g_.law; }
  double fixed_value() const { return g_.value; }

  // Several threads may ask at once. An integral over g comes from a table, good to about eight
  // digits.
  SubsetScore score(Index rank, double unexplained) const {
    if (g_.law) return tabulated(rank, unexplained);
    return {log_bayes_factor(rank, unexplained, log_one_plus_g_, 1 / (1 + g_.value)),
            g_.value / (1 + g_.value)};
  }

  // For a g that has a law: the Bayes factor times the prior, as a function of t = log g, and the
  // panels that hold its mass.
  LogDensity1d log_density(Index rank, double unexplained) const;
  Panels panels(Index rank, double unexplained) const;
  // Beyond these values of t, that density has no bends.
  std::array<double, 2> span(Index rank, double unexplained) const;
  // At most `size` weighted values of 1 / (1 + g) that stand in for its posterior.
  Rule rule(Index rank, double unexplained, Index size) const;

 private:
  static constexpr Index kOrder = 10;

  // Chebyshev coefficients on one stretch of x = log(1 + n (1 - u) / u), found when first needed.
  struct Stretch {
    std::atomic<bool> ready{false};
    std::array<Eigen::Array2d, kOrder> coefficients;
  };
  struct Table {
    std::atomic<bool> ready{false};
    double width = 1;
    std::vector<Stretch> stretches;
  };

  double log_bayes_factor(Index rank, double unexplained, double log_one_plus_g,
                          double inverse) const {
    const double u = unexplained > 0 ? unexplained : 0;
    return evidence_.kernel({static_cast<double>(rank) * log_one_plus_g, u + (1 - u) * inverse});
  }
  SubsetScore tabulated(Index rank, double unexplained) const;
  void fill(Index rank, double lower, double width, Stretch& stretch) const;

  double n_;
  Hyperparameter g_;
  double log_one_plus_g_;
  double log_constant_;
  Evidence evidence_;
  mutable std::vector<Table> tables_;
  mutable std::mutex mutex_;
};

}  // namespace conjugate
