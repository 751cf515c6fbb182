// A mixture of normal or Student t distributions that stands in for a density, with a lobe for each
// of its modes.
#pragma once

#include <limits>

#include "base/random.h"
#include "base/runtime.h"

namespace conjugate {

struct Lobe {
  Vector centre;
  Matrix root;  // upper triangular, with root'root the inverse of the scale matrix
  double log_mass;

  // The points that these rows of standard deviates stand for.
  Matrix place(const Runtime& runtime, const Matrix& standard) const;
  double log_volume() const { return -root.diagonal().array().log().sum(); }
};

struct Approximation {
  std::vector<Lobe> lobes;
  double df = std::numeric_limits<double>::infinity();

  Index dimension() const { return lobes[0].centre.size(); }
  Array shares() const;
  // Quasi-random points, in rows.
  Matrix points(const Runtime& runtime, Index count, const Random& random) const;
  // For each point, in a row, the log of each lobe's share times its density.
  Matrix log_lobes(const Runtime& runtime, const Matrix& points) const;
  Array log_density(const Runtime& runtime, const Matrix& points) const;
  // Moves each lobe towards the mean and covariance of its share of some weighted points.
  void refit(const Runtime& runtime, const Matrix& points, const Array& weight);
};

// The Cholesky factor of a symmetric matrix, after adding as little to its diagonal as leaves no
// eigenvalue below `least`.
Matrix positive_root(const Routines& routines, const Matrix& x, double least);

double log_sum_exp(const Array& x);

}  // namespace conjugate
