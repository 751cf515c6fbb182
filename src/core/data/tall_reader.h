// Finds the upper triangular R of the tall matrix sqrt(w) [1, x - shift]. The column of ones makes
// the centring exact whatever the shift; the shift keeps the centring from cancelling digits.
#pragma once

#include "data/sparse_rows.h"
#include "data/staging.h"

namespace conjugate {

class TallReader {
 public:
  TallReader(const Columns& x, const SparseRows& sparse, const double* weights);

  // By Cholesky of the cross-product where that is accurate, and otherwise by reading the rows
  // again.
  Matrix factor(const Runtime& runtime);

  const Vector& shift() const { return shift_; }
  const Scans& scans() const { return scans_[0]; }

 private:
  Matrix crossproduct(const Runtime& runtime);
  Matrix stripe_crossproduct(const Runtime& runtime, Index stripe, Index first, Index end,
                             Index step);
  bool factor_crossproduct(const Runtime& runtime, Matrix& r) const;
  bool are_explained(const Runtime& runtime, const Matrix& combinations,
                     const Array& allowed) const;
  Matrix qr_factor(const Runtime& runtime);

  Index stripe_count() const;
  template <typename Work>
  void read_stripes(const Runtime& runtime, Work work);
  void stage(const Runtime& runtime, Index stripe, Index first, const Indices& columns,
             MatrixRef out);

  const Columns& x_;
  const SparseRows& sparse_;
  const double* weights_;
  Index width_;
  Vector shift_;
  std::vector<Scans> scans_;
};

}  // namespace conjugate
