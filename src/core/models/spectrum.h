// The singular value decomposition Z = U diag(sqrt(values)) V' of a reduction, without the
// directions that are rounding error. It stays accurate when the columns of Z differ greatly in
// scale.
#pragma once

#include "linalg/tridiagonal.h"
#include "models/reduction.h"

namespace conjugate {

class Spectrum {
 public:
  // `basis` is that of ZZ'. The reduction must outlive the result.
  Spectrum(const Runtime& runtime, const Reduction& reduction, const TridiagonalBasis& basis);

  // The eigenvalues of ZZ', and U'y.
  const Vector& values() const { return values_; }
  const Vector& response() const { return response_; }
  double residual() const { return residual_; }

  // The posterior mean of V'z.
  Vector mean(double lambda) const {
    return values_.array().sqrt() / (values_.array() + lambda) * response_.array();
  }

  // Whether some direction of z is left to its prior.
  bool is_deficient() const { return values_.size() < size_; }

  // x V; out += alpha x V'; and some rows of V.
  Matrix project(const Runtime& runtime, const ConstMatrixRef& x) const;
  void add_expanded(const Runtime& runtime, double alpha, const ConstMatrixRef& x,
                    Matrix& out) const;
  Matrix rows(const Runtime& runtime, const Indices& which) const;

 private:
  Indices keep_implicit(const Reduction& reduction, const Eigensystem& system);
  Indices make_explicit(const Runtime& runtime, const Reduction& reduction,
                        const Eigensystem& system, Vector& response);

  Index size_;
  Vector values_;
  Vector response_;
  double residual_;
  // V, unless it would be the dense form of a sparse Z. Then V = Z' vectors'.
  Matrix vectors_;
  const SparseShrunk* sparse_ = nullptr;
};

}  // namespace conjugate
