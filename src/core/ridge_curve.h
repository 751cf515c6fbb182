// The ridge regression response = Z z + sigma e, z ~ N(0, sigma^2 / lambda), as a function of
// lambda. It is held in a basis where K = ZZ' is tridiagonal, so that each lambda costs one linear
// pass.
#pragma once

#include "runtime.h"
#include "types.h"

namespace conjugate {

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
};

// The orthogonal Q for which Q'KQ is tridiagonal.
class TridiagonalBasis {
 public:
  TridiagonalBasis(const Runtime& runtime, Matrix gram);
  RidgeCurve curve(const Vector& response, double residual) const;
  // Q x, or Q'x.
  Vector apply(Vector x, Use use) const;

 private:
  Matrix packed_;
  Vector tau_;
};

}  // namespace conjugate
