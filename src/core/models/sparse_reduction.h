// Projects a few columns out of a sparse matrix without filling it.
#pragma once

#include <memory>

#include "models/shrunk.h"

namespace conjugate {

// The Householder reflections Q' that make some columns upper triangular.
class Reflection {
 public:
  Reflection(const SparseMatrix& rows, const Indices& columns);

  // Whether no column comes close to being explained by the others.
  bool has_full_rank() const { return full_rank_; }
  const Matrix& triangle() const { return triangle_; }

  // x = Q'x
  void apply(Eigen::Ref<Vector> x) const;

  // Q' times other columns, each scaled. `top` gets the rows beside the triangle, and the rest are
  // returned.
  std::unique_ptr<const Shrunk> apply(const Runtime& runtime, const SparseMatrix& rows,
                                      const Indices& columns, const Vector& scale,
                                      Matrix& top) const;

 private:
  Matrix vectors_;  // reflection k is I - v v', for column k
  Matrix triangle_;
  bool full_rank_ = true;
};

}  // namespace conjugate
