// The ridge regression response = Z z + sigma e, z ~ N(0, sigma^2 / lambda), as a function of
// lambda. It is held in a basis where K = ZZ' is tridiagonal, so that each lambda costs one linear
// pass.
#pragma once

#include <optional>

#include "linalg/tridiagonal.h"
#include "models/evidence.h"

namespace conjugate {

// K itself serves, in place of the singular vectors of Z, while its eigenvalues are within this
// ratio.
constexpr double kWellConditioned = 1e-6;

struct RidgeCurve {
  Vector diagonal;
  Vector subdiagonal;
  Vector response;
  double residual = 0;

  struct Terms {
    Array log_determinant;  // log |I + K / lambda|
    // The least of |y - Z z|^2 + lambda |z|^2, as residual + lambda y'(K + lambda I)^-1 y: a sum of
    // positive terms, which cannot cancel.
    Array squares;
  };
  Terms terms(const Array& lambda) const;

  // (K + lambda I)^-1 y
  Vector solve(double lambda) const;

  // An upper bound on the eigenvalues of K.
  double largest() const;

  // Whether every eigenvalue of K exceeds `floor`.
  bool exceeds(double floor) const;

  // A lower bound on those eigenvalues, within a factor of two, given that they exceed `floor`.
  double smallest(double floor) const;
};

// The same at one lambda, which needs no tridiagonal form.
struct RidgePoint {
  GaussianTerms terms;
  Vector solved;
};

// Nothing if K + lambda I is too ill-conditioned to factor accurately.
std::optional<RidgePoint> ridge_point(const Runtime& runtime, Matrix gram, const Vector& response,
                                      double residual, double lambda);

// The curve of the matrix that `basis` was made from.
inline RidgeCurve ridge_curve(const TridiagonalBasis& basis, const Vector& response,
                              double residual) {
  return {basis.diagonal(), basis.subdiagonal(), basis.apply(response, Use::kTransposed), residual};
}

}  // namespace conjugate
