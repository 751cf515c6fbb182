// The prior of a block of coordinates, which share the scale
//
//   s = sigma^noise_power theta^theta_power.
//
// A normal block has z ~ N(0, s^2), so its lambda is sigma^2 / s^2. The others are normal given
// local variances: exponential ones make z Laplace, and squared half-Cauchy ones a horseshoe.
#pragma once

#include "integration/scale_law.h"

namespace conjugate {

enum class Family { kNormal, kLasso, kHorseshoe };

struct BlockScale {
  Family family;
  double noise_power;
  double theta_power;
  Hyperparameter theta;

  double log_scale(double log_theta, double log_variance) const {
    return noise_power * log_variance / 2 + theta_power * log_theta;
  }
  double log_lambda(double log_theta, double log_variance) const {
    return (1 - noise_power) * log_variance - 2 * theta_power * log_theta;
  }
};

}  // namespace conjugate
