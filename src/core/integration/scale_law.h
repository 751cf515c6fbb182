// The prior of a positive parameter, as a density of its logarithm t. With u = power t - location,
// exp(u) is a standard gamma of the given shape or, if that is zero, a standard half-Cauchy. For a
// negative shape, (1 + tanh(u)) / 2 is Beta(-shape, -shape), as a correlation's law needs. A power
// of zero stands for the uniform law.
#pragma once

#include <cmath>
#include <optional>

namespace conjugate {

struct ScaleLaw {
  double shape = 0;
  double power = 0;
  double location = 0;

  // Unless the shape is positive, the density is a power of 1 / cosh(u).
  double cosh_power() const { return shape < 0 ? -2 * shape : 1; }

  // Up to the constant below.
  double log_kernel(double t) const {
    if (power == 0) return 0;
    const double u = power * t - location;
    if (shape > 0) return shape * u - std::exp(u);
    return -cosh_power() * (std::abs(u) + std::log1p(std::exp(-2 * std::abs(u))));
  }

  // Its first derivative, and minus its second.
  double slope(double t) const {
    const double u = power * t - location;
    return power * (shape > 0 ? shape - std::exp(u) : -cosh_power() * std::tanh(u));
  }
  double curvature(double t) const {
    const double u = power * t - location;
    return power * power *
           (shape > 0 ? std::exp(u) : cosh_power() * (1 - std::pow(std::tanh(u), 2)));
  }

  double log_constant() const {
    if (power == 0) return 0;
    const double a = cosh_power();
    return std::log(std::abs(power)) -
           (shape > 0 ? std::lgamma(shape)
                      : 2 * std::lgamma(a / 2) - std::lgamma(a) - std::log(2.0));
  }
};

// A positive parameter that is fixed at `value`, or has a law whose mode is `value`.
struct Hyperparameter {
  double value;
  std::optional<ScaleLaw> law;
};

}  // namespace conjugate
