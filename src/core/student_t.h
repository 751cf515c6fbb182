// The standard Student t distribution, or the normal for infinite df, tabulated for repeated use.
#pragma once

#include <array>
#include <vector>

namespace conjugate {

class StudentT {
 public:
  explicit StudentT(double df);

  struct Value {
    double cdf;
    double density;
  };
  // Accurate to about 1e-12, and to nine significant digits in the tails.
  Value at(double t) const;

  double quantile(double probability) const;

 private:
  Value exact(double t) const;

  double df_;
  double step_;
  // For each step below zero, the quintic that matches the cdf and two derivatives at both ends.
  std::vector<std::array<double, 6>> table_;
};

}  // namespace conjugate
