// Linear combinations of the coefficients, in the coordinates that make their posterior
// independent.
#pragma once

#include "data/columns.h"
#include "models/spectrum.h"

namespace conjugate {

// A combination x'beta, for each row x, is centre + free'(sigma e) + shrunk'z.
struct Loadings {
  Vector centre;
  Matrix free;
  Matrix shrunk;      // only if some direction of z is left to its prior
  Matrix spectral;    // shrunk V
  Matrix aliased;     // how far x's aliased entries are from what its others gave in the data
  Vector outside;     // the squared norm of the part of `shrunk` that the data do not inform
  Indices cancelled;  // the rows that lie almost wholly in the span of V
  Indices unidentified;
};

// Rows that the model has learnt from, under least squares. A row that the columns can fit exactly
// has zeros for its residual and for 1 less its leverage.
struct LeastSquaresRows {
  Vector residual;
  Vector unexplained;  // 1 - leverage
  Matrix direction;    // the row of U, over the root of its weight
};

class Loader {
 public:
  // All four must outlive it. `centre` is beta at z = 0.
  Loader(const GaussianPrior& prior, const Reduction& reduction, const Spectrum& spectrum,
         const Vector& centre)
      : prior_(prior), reduction_(reduction), spectrum_(spectrum), centre_(centre) {}

  // Says which rows will be asked for. If they are many and mostly zero, as a factor's are, each
  // column's loadings are found once, and a row then costs only its entries that are not zero.
  void expect(const Runtime& runtime, const Columns& x);

  // All but `outside` and `cancelled`, which add_outside() sets.
  Loadings of_rows(const Runtime& runtime, const Matrix& x) const;
  void add_outside(const Runtime& runtime, Loadings& rows) const;

  // Of single coefficients: `centre`, `free`, `spectral` and `outside`.
  Loadings of_coefficients(const Runtime& runtime, const Indices& coefficients) const;

  LeastSquaresRows least_squares(const Runtime& runtime, const Matrix& x, const Vector& y,
                                 const Vector& weights) const;

  // The part of each row outside the span of V.
  Matrix outside(const Runtime& runtime, const Matrix& shrunk) const;

 private:
  Loadings by_products(const Runtime& runtime, const Matrix& x) const;
  Loadings by_table(const Runtime& runtime, const Matrix& x) const;
  Indices unidentified(const Runtime& runtime, const Matrix& x, const Loadings& rows) const;

  const GaussianPrior& prior_;
  const Reduction& reduction_;
  const Spectrum& spectrum_;
  const Vector& centre_;
  std::optional<Loadings> table_;  // the matrices of the identity's loadings, transposed
};

}  // namespace conjugate
