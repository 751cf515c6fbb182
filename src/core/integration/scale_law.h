// The prior of a positive parameter, as a density of its logarithm t. With u = power t - location,
// exp(u) is a standard gamma of the given shape or, if that is zero, a standard half-Cauchy. A
// power of zero stands for the uniform law.
#pragma once

#include <cmath>
#include <optional>

namespace conjugate {

struct ScaleLaw {
  double shape = 0;
  double power = 0;
  double location = 0;

  // Up to the constant below.
  double log_kernel(double t) const {
    if (power == 0) return 0;
    const double u = power * t - location;
    if (shape > 0) return shape * u - std::exp(u);
    return -std::abs(u) - std::log1p(std::exp(-2 * std::abs(u)));
  }

  // Its first derivative, and minus its second.
  double slope(double t) const {
    const double u = power * t - location;
    return power * (shape > 0 ? shape - std::exp(u) : -std::tanh(u));
  }
  double curvature(double t) const {
    const double u = power * t - location;
    return power * power * (shape > 0 ? std::exp(u) : 1 - std::pow(std::tanh(u), 2));
  }

  double log_constant() const {
    constexpr double kLogHalfPi = 0.45158270528945486473;
    if (power == 0) return 0;
    return std::log(std::abs(power)) - (shape > 0 ? std::lgamma(shape) : kLogHalfPi);
  }
};

// A positive parameter that is fixed at `value`, or has a law whose mode is `value`.
struct Hyperparameter {
  double value;
  std::optional<ScaleLaw> law;
};

}  // namespace conjugate
