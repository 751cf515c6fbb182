// The matrix Z of a reduction: the columns that lambda shrinks, with the others projected out.
#pragma once

#include "base/runtime.h"
#include "linalg/sparse_matrix.h"

namespace conjugate {

class SparseShrunk;

class Shrunk {
 public:
  Shrunk(Index rows, Index cols) : rows_(rows), cols_(cols) {}
  virtual ~Shrunk() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  // ZZ', in both triangles.
  virtual Matrix gram(const Runtime& runtime) const = 0;
  // Z'u
  virtual Matrix transposed_times(const Runtime& runtime, const ConstMatrixRef& u) const = 0;
  // The same for one vector, but only the entries of `out` that are in `columns`.
  virtual void correlate(const Runtime& runtime, const Indices& columns, const Vector& u,
                         Vector& out) const = 0;
  // Of two columns.
  virtual double dot(const Routines& routines, Index i, Index j) const = 0;
  // to += alpha * column j
  virtual void add(const Routines& routines, double alpha, Index j, double* to) const = 0;

  // Null if Z is held as a dense matrix.
  virtual const SparseShrunk* sparse() const { return nullptr; }
  Matrix dense(const Runtime& runtime) const;

 private:
  Index rows_;
  Index cols_;
};

// Z = values diag(scale)
class DenseShrunk final : public Shrunk {
 public:
  DenseShrunk(Matrix values, Vector scale);
  // Reads the values in place, so they must outlive it.
  DenseShrunk(const ConstMatrixMap& values, Vector scale);

  Matrix gram(const Runtime& runtime) const override;
  Matrix transposed_times(const Runtime& runtime, const ConstMatrixRef& u) const override;
  void correlate(const Runtime& runtime, const Indices& columns, const Vector& u,
                 Vector& out) const override;
  double dot(const Routines& routines, Index i, Index j) const override;
  void add(const Routines& routines, double alpha, Index j, double* to) const override;

 private:
  Matrix owned_;
  ConstMatrixMap values_;
  Vector scale_;
  Indices height_;
};

// Z = entries - left right, where `left` has a few columns.
class SparseShrunk final : public Shrunk {
 public:
  SparseShrunk(const Runtime& runtime, SparseMatrix entries, Matrix left, Matrix right);

  Matrix gram(const Runtime& runtime) const override;
  Matrix transposed_times(const Runtime& runtime, const ConstMatrixRef& u) const override;
  void correlate(const Runtime& runtime, const Indices& columns, const Vector& u,
                 Vector& out) const override;
  double dot(const Routines& routines, Index i, Index j) const override;
  void add(const Routines& routines, double alpha, Index j, double* to) const override;
  const SparseShrunk* sparse() const override { return this; }

  // u Z, for some columns of Z.
  Matrix rows_times(const Runtime& runtime, const ConstMatrixRef& u, const Indices& columns) const;
  // x Z'
  Matrix rows_times_transposed(const Runtime& runtime, const ConstMatrixRef& x) const;

 private:
  SparseMatrix entries_;
  Matrix left_;
  Matrix right_;
  Matrix pull_;  // left'(entries - left right / 2)
};

}  // namespace conjugate
