#include "integration/quasi_random.h"

#include <boost/math/special_functions/erf.hpp>
#include <boost/random/sobol.hpp>
#include <cmath>

namespace conjugate {

Matrix sobol_points(Index count, Index dimension, Random random) {
  boost::random::sobol engine(static_cast<std::size_t>(dimension));
  std::vector<std::uint64_t> shift(dimension);
  for (std::uint64_t& bits : shift) bits = static_cast<std::uint64_t>(random.uniform() * 0x1p52);
  Matrix out(count, dimension);
  for (Index i = 0; i < count; ++i) {
    // Boost leaves out the origin, without which a power of two of the points is not balanced.
    for (Index k = 0; k < dimension; ++k)
      out(i, k) = (static_cast<double>((i == 0 ? 0 : engine() >> 12U) ^ shift[k]) + 0.5) * 0x1p-52;
  }
  return out;
}

Matrix normal_quantiles(const Matrix& probabilities) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return probabilities.unaryExpr(
      [](double p) { return -std::sqrt(2.0) * boost::math::erfc_inv(2 * p, InDoubles()); });
}

}  // namespace conjugate
