// The standard Student t distribution, or the normal for infinite df, tabulated for repeated use.
#pragma once

#include <array>
#include <cmath>
#include <vector>

namespace conjugate {

class StudentT {
 public:
  explicit StudentT(double df);

  struct Value {
    double cdf;
    double density;
    double slope;  // of the density
  };
  // Accurate to about 1e-12, and to seven significant digits down to 1e-12.
  Value at(double t) const {
    const double steps = std::abs(t) * per_step_;
    const Value lower = steps < kNearSteps ? interpolate(near_, steps, per_step_) : far_tail(steps);
    const double sign = std::copysign(1.0, -t);
    return {(1 - sign) / 2 + sign * lower.cdf, lower.density, sign * lower.slope};
  }
  // Accurate however small, and a hundred times slower.
  Value exact(double t) const;

  double quantile(double probability) const;

 private:
  static constexpr int kNearSteps = 256;
  static constexpr int kFarSteps = 128;
  // For each step, the quintic that matches the lower tail and two derivatives at both ends.
  using Table = std::vector<std::array<double, 6>>;

  template <typename Jet>
  static Table tabulate(int steps, Jet jet);

  // `rate` is the count of steps for each unit that t falls.
  static Value interpolate(const Table& table, double steps, double rate) {
    const auto index = static_cast<int>(steps);
    const double u = steps - index;
    const std::array<double, 6>& c = table[index];
    return {c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * (c[4] + u * c[5])))),
            -rate * (c[1] + u * (2 * c[2] + u * (3 * c[3] + u * (4 * c[4] + u * 5 * c[5])))),
            rate * rate * (2 * c[2] + u * (6 * c[3] + u * (12 * c[4] + u * 20 * c[5])))};
  }
  Value far_tail(double steps) const;

  double df_;
  double per_step_;
  Table near_;  // in steps of t away from zero
  Table far_;   // from there on, in steps of 1 / t; it stops where the tail is negligible
};

}  // namespace conjugate
