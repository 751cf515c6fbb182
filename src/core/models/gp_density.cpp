#include "models/gp_density.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

namespace conjugate {

ProcessDensity::ProcessDensity(Kernel kernel, Observations data, HyperparameterSpace space)
    : kernel_(std::move(kernel)),
      data_(std::move(data)),
      space_(std::move(space)),
      evidence_(static_cast<double>(data_.y.size() - data_.trend.cols())) {}

double ProcessDensity::flops() const {
  const auto n = static_cast<double>(data_.y.size());
  return n * n * (n / 3 + 100);
}

Vector ProcessDensity::parameters(const Vector& t) const {
  Vector out = space_.values;
  for (Index i = 0; i < out.size(); ++i) {
    if (space_.position[i] >= 0) out(i) = std::exp(t(space_.position[i]));
  }
  return out;
}

double ProcessDensity::common_factor(double squares) const {
  return space_.has_common_factor ? std::max(evidence_.sigma2_n(squares), 1e-290) : 1;
}

double ProcessDensity::common_factor(const Runtime& runtime, const Vector& t) const {
  Likelihood likelihood(kernel_, data_);
  return space_.has_common_factor && likelihood.evaluate(runtime, parameters(t))
             ? common_factor(likelihood.state().squares)
             : 1;
}

Evaluation ProcessDensity::evaluate(const Runtime& runtime, const Vector& t) const {
  constexpr double kImpossible = -std::numeric_limits<double>::infinity();
  const auto likelihood = std::make_shared<Likelihood>(kernel_, data_);
  if (!likelihood->evaluate(runtime, parameters(t))) return {kImpossible, nullptr};
  const GaussianTerms terms{likelihood->state().log_determinant,
                            std::max(likelihood->state().squares, 1e-290)};
  double value = space_.has_common_factor ? evidence_.integrated(terms) : evidence_.given(terms, 1);
  for (Index k = 0; k < t.size(); ++k) value += space_.laws[k].log_kernel(t(k));
  if (!std::isfinite(value)) return {kImpossible, nullptr};
  return {value,
          [this, likelihood, t](const Runtime& later) { return slopes(later, *likelihood, t); }};
}

Slopes ProcessDensity::slopes(const Runtime& runtime, Likelihood& likelihood,
                              const Vector& t) const {
  const double sigma2 = common_factor(likelihood.state().squares);
  const Likelihood::Derivatives parts = likelihood.derivatives(runtime);
  const Vector quadratic = parts.quadratic / sigma2;
  Matrix information = parts.information / sigma2;
  if (space_.has_common_factor)
    information -= quadratic.lazyProduct(quadratic.transpose()) / evidence_.df();

  Slopes out{Vector(t.size()), Matrix::Zero(t.size(), t.size())};
  for (Index k = 0; k < t.size(); ++k) {
    out.gradient(k) = space_.laws[k].slope(t(k));
    out.information(k, k) = 1e-8 + space_.laws[k].curvature(t(k));
  }
  const Indices& position = space_.position;
  for (Index i = 0; i < length(position); ++i) {
    if (position[i] < 0) continue;
    out.gradient(position[i]) += Evidence::slope({parts.trace(i), -parts.quadratic(i)}, sigma2);
    for (Index j = 0; j < length(position); ++j) {
      if (position[j] >= 0) out.information(position[i], position[j]) += information(i, j) / 2;
    }
  }
  return out;
}

}  // namespace conjugate
