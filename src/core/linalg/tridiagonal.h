// Symmetric matrices by way of their tridiagonal form.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

struct Eigensystem {
  Vector values;  // increasing
  Matrix vectors;
};

// Takes time in proportion to the size of its result.
Eigensystem tridiagonal_eigen(Vector diagonal, const Vector& subdiagonal);

// The orthogonal Q for which Q'KQ is tridiagonal.
class TridiagonalBasis {
 public:
  TridiagonalBasis(const Runtime& runtime, Matrix gram);

  Vector diagonal() const { return packed_.diagonal(); }
  Vector subdiagonal() const;
  // Q x, or Q'x.
  Vector apply(Vector x, Use use) const;
  // That of K.
  Eigensystem eigen(const Runtime& runtime) const;

 private:
  Matrix packed_;
  Vector tau_;
};

}  // namespace conjugate
