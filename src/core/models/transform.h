// The linear map T from a prior's independent coordinates u to the coefficients, beta = T u.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// T is the identity but for the columns in `changed`, so a prior that ties a few coefficients
// together costs little however many others there are. Where the coordinates outnumber the
// coefficients, those beyond them are all in `changed`.
struct Transform {
  Index coordinates;
  Indices changed;  // in increasing order
  Matrix columns;   // a row for each coefficient

  Index coefficients() const { return columns.rows(); }
  bool is_identity() const { return changed.empty() && coordinates == coefficients(); }
  // Whether coefficient j is coordinate j and no more.
  bool keeps(Index j) const;
  Transform absolute() const { return {coordinates, changed, columns.cwiseAbs()}; }

  // x T: rows of a design, or of any combinations of the coefficients, in the coordinates.
  Matrix combinations(const Runtime& runtime, const ConstMatrixRef& x) const;
  // u T': rows of coefficients, from rows of coordinates.
  Matrix apply(const Runtime& runtime, Matrix u) const;
};

}  // namespace conjugate
