// A strip of kernel values, alone or with its derivatives along one direction at each of the two
// points. A formula written for either type gives the covariances of values and of gradients alike.
#pragma once

#include <Eigen/Core>

namespace conjugate {

constexpr int kStrip = 128;
using Strip = Eigen::Array<double, Eigen::Dynamic, 1, 0, kStrip, 1>;

struct Jet {
  Strip value;
  Strip first;   // along the first point's direction
  Strip second;  // along the second point's
  Strip both;

  Jet& operator+=(const Jet& x) {
    value += x.value;
    first += x.first;
    second += x.second;
    both += x.both;
    return *this;
  }
};

inline Jet operator*(double c, const Jet& x) {
  return {c * x.value, c * x.first, c * x.second, c * x.both};
}

inline Jet operator*(const Jet& x, const Jet& y) {
  return {x.value * y.value, x.first * y.value + x.value * y.first,
          x.second * y.value + x.value * y.second,
          x.both * y.value + x.first * y.second + x.second * y.first + x.value * y.both};
}

// f(x), where derivative(values, n) gives the nth derivative of f.
template <typename Derivative>
Strip compose(const Strip& x, Derivative derivative) {
  return derivative(x, 0);
}

template <typename Derivative>
Jet compose(const Jet& x, Derivative derivative) {
  const Strip slope = derivative(x.value, 1);
  return {derivative(x.value, 0), slope * x.first, slope * x.second,
          slope * x.both + derivative(x.value, 2) * x.first * x.second};
}

}  // namespace conjugate
