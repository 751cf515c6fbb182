// Random streams. Boost's distributions, unlike the standard library's, agree between compilers.
#pragma once

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cstdint>

#include "base/types.h"

namespace conjugate {

class Random {
 public:
  // Each task of a job takes its own stream, so draws do not depend on which thread runs it.
  Random(std::uint64_t seed, Index stream)
      : engine_(seed + 0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(stream + 1)) {}

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  // The slope of a random point in the unit quarter disc.
  double half_cauchy() {
    for (;;) {
      const std::uint64_t bits = engine_();
      const double x = static_cast<double>(static_cast<std::uint32_t>(bits)) + 0.5;
      const double y = static_cast<double>(static_cast<std::uint32_t>(bits >> 32U)) + 0.5;
      if (x * x + y * y < 0x1p64) return x / y;
    }
  }
  double normal() { return boost::random::normal_distribution<double>()(engine_); }
  double gamma(double shape) { return boost::random::gamma_distribution<double>(shape)(engine_); }

  Matrix normals(Index rows, Index cols) {
    Matrix out(rows, cols);
    for (Index i = 0; i < out.size(); ++i) out(i) = normal();
    return out;
  }

 private:
  boost::random::mt19937_64 engine_;
};

}  // namespace conjugate
