#include "models/g_prior.h"

#include <algorithm>
#include <boost/math/constants/constants.hpp>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "integration/gauss_rule.h"

namespace conjugate {

GPrior::GPrior(double n, Hyperparameter g, Index max_rank)
    : n_(n),
      g_(g),
      log_one_plus_g_(std::log1p(g.value)),
      log_constant_(g.law ? g.law->log_constant() : 0),
      evidence_(n - 1),
      tables_(g.law ? max_rank + 1 : 0) {}

LogDensity1d GPrior::log_density(Index rank, double unexplained) const {
  return [this, rank, u = unexplained](const Array& at) -> Array {
    return at.unaryExpr([&](double t) {
      const double g = std::exp(std::min(t, 700.0));
      return log_bayes_factor(rank, u, t > 40 ? t : std::log1p(g), 1 / (1 + g)) +
             g_.law->log_kernel(t) + log_constant_;
    });
  };
}

std::array<double, 2> GPrior::span(Index rank, double unexplained) const {
  const double u = std::min(unexplained, 1.0);
  const double likeliest = std::log1p(n_ * (1 - u) / (u * static_cast<double>(rank + 1)));
  return {std::min(likeliest, std::log(g_.value)), std::max(likeliest, std::log(g_.value))};
}

Panels GPrior::panels(Index rank, double unexplained) const {
  const auto [lower, upper] = span(rank, unexplained);
  std::optional<Panels> found = find_mass(log_density(rank, unexplained), lower, upper);
  if (!found)
    throw std::runtime_error("The prior of `g` is too vague to integrate. Give it a lighter tail.");
  return *found;
}

Rule GPrior::rule(Index rank, double unexplained, Index size) const {
  if (is_fixed()) return {Array::Constant(1, 1 / (1 + g_.value)), Array::Ones(1)};
  const Rule grid =
      integrate_panels(log_density(rank, unexplained), panels(rank, unexplained)).rule;
  return gauss_rule({(1 + grid.node.exp()).inverse(), grid.weight}, size);
}

// The table holds the log Bayes factor less its value at g = infinity without the determinant, and
// the log of the mean of 1 / (1 + g). Both are smooth in x.
void GPrior::fill(Index rank, double lower, double width, Stretch& stretch) const {
  for (Eigen::Array2d& coefficient : stretch.coefficients) coefficient.setZero();
  for (Index i = 0; i < kOrder; ++i) {
    const double angle =
        boost::math::constants::pi<double>() * (static_cast<double>(i) + 0.5) / kOrder;
    const double u = n_ / (n_ + std::expm1(lower + width * (1 + std::cos(angle)) / 2));
    const Quadrature found = integrate_panels(log_density(rank, u), panels(rank, u));
    const Eigen::Array2d value(found.log_total - evidence_.kernel({0, u}),
                               std::log((found.rule.weight / (1 + found.rule.node.exp())).sum()));
    for (Index k = 0; k < kOrder; ++k)
      stretch.coefficients[k] +=
          (k == 0 ? 1.0 : 2.0) / kOrder * std::cos(static_cast<double>(k) * angle) * value;
  }
}

SubsetScore GPrior::tabulated(Index rank, double unexplained) const {
  const auto once = [&](std::atomic<bool>& ready, const auto& prepare) {
    if (ready.load(std::memory_order_acquire)) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!ready) prepare();
    ready = true;
  };
  const double u = std::clamp(unexplained, kLeastUnexplained, 1.0);
  Table& table = tables_[rank];
  once(table.ready, [&] {
    table.width = std::min(1.0, 2.5 / std::sqrt(static_cast<double>(rank + 1)));
    table.stretches = std::vector<Stretch>(
        static_cast<Index>(std::log(n_ / kLeastUnexplained) / table.width) + 2);
  });
  const double place = std::log(1 + n_ * (1 - u) / u) / table.width;
  const auto index = static_cast<Index>(place);
  Stretch& stretch = table.stretches[index];
  once(stretch.ready,
       [&] { fill(rank, static_cast<double>(index) * table.width, table.width, stretch); });

  // Clenshaw's recurrence.
  const double x = 2 * (place - static_cast<double>(index)) - 1;
  Eigen::Array2d next = Eigen::Array2d::Zero();
  Eigen::Array2d after = next;
  for (Index k = kOrder - 1; k > 0; --k)
    after = std::exchange(next, Eigen::Array2d(stretch.coefficients[k] + 2 * x * next - after));
  const Eigen::Array2d value = stretch.coefficients[0] + x * next - after;
  return {value(0) + evidence_.kernel({0, u}), 1 - std::exp(value(1))};
}

}  // namespace conjugate
