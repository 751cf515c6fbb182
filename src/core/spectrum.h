// The singular value decomposition Z = U diag(sqrt(values)) V' of a reduction, without the
// directions that are rounding error. It stays accurate when the columns of Z differ greatly in
// scale.
#pragma once

#include "reduction.h"

namespace conjugate {

struct Spectrum {
  Matrix vectors;   // V
  Vector values;    // the eigenvalues of ZZ'
  Vector response;  // U'y
  double residual = 0;

  // The posterior mean of V'z.
  Vector mean(double lambda) const {
    return values.array().sqrt() / (values.array() + lambda) * response.array();
  }

  // Whether some direction of z is left to its prior.
  bool is_deficient() const { return vectors.cols() < vectors.rows(); }
};

Spectrum decompose(const Runtime& runtime, const Reduction& reduction);

}  // namespace conjugate
