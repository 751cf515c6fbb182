#include "models/shrunk.h"

#include <algorithm>
#include <utility>

#include "linalg/linalg.h"

namespace conjugate {

Matrix Shrunk::dense(const Runtime& runtime) const {
  if (sparse() != nullptr) runtime.check_dense(rows_, cols_);
  Matrix out = Matrix::Zero(rows_, cols_);
  for (Index j = 0; rows_ > 0 && j < cols_; ++j) add(*runtime.routines, 1, j, out.col(j).data());
  return out;
}

DenseShrunk::DenseShrunk(Matrix values, Vector scale)
    : Shrunk(values.rows(), values.cols()),
      owned_(std::move(values)),
      values_(owned_.data(), rows(), cols()),
      scale_(std::move(scale)),
      height_(column_heights(values_)) {}

DenseShrunk::DenseShrunk(const ConstMatrixMap& values, Vector scale)
    : Shrunk(values.rows(), values.cols()),
      values_(values),
      scale_(std::move(scale)),
      height_(column_heights(values_)) {}

Matrix DenseShrunk::gram(const Runtime& runtime) const {
  return row_gram(runtime, values_, scale_);
}

Matrix DenseShrunk::transposed_times(const Runtime& runtime, const ConstMatrixRef& u) const {
  Matrix out = product(runtime, values_, u, Use::kTransposed);
  out.array().colwise() *= scale_.array();
  return out;
}

void DenseShrunk::correlate(const Runtime& runtime, const Indices& columns, const Vector& u,
                            Vector& out) const {
  parallel_ranges(runtime, length(columns), 128, 16.0 * static_cast<double>(rows()),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index k = first; k < first + count; ++k) {
                      const Index j = columns[k];
                      out(j) = scale_(j) *
                               runtime.routines->dot(values_.col(j).data(), u.data(), height_[j]);
                    }
                  });
}

double DenseShrunk::dot(const Routines& routines, Index i, Index j) const {
  return scale_(i) * scale_(j) *
         routines.dot(values_.col(i).data(), values_.col(j).data(),
                      std::min(height_[i], height_[j]));
}

void DenseShrunk::add(const Routines& routines, double alpha, Index j, double* to) const {
  routines.add_scaled(alpha * scale_(j), values_.col(j).data(), to, height_[j]);
}

SparseShrunk::SparseShrunk(const Runtime& runtime, SparseMatrix entries, Matrix left, Matrix right)
    : Shrunk(entries.rows, entries.cols()),
      entries_(std::move(entries)),
      left_(std::move(left)),
      right_(std::move(right)),
      pull_(-0.5 * product(runtime, product(runtime, left_, left_, Use::kTransposed), right_)) {
  for (Index j = 0; j < cols(); ++j) {
    for (Index k = 0; k < left_.cols(); ++k) pull_(k, j) += entries_.dot(j, left_.col(k).data());
  }
}

// With S the entries, ZZ' = SS' - left G' - G left', where G = (S - left right / 2) right'.
Matrix SparseShrunk::gram(const Runtime& runtime) const {
  Matrix out = Matrix::Zero(rows(), rows());
  const double pairs =
      std::pow(static_cast<double>(entries_.row.size()), 2) / static_cast<double>(cols());
  parallel_ranges(runtime, rows(), ceil_div(rows(), 16), 20 * pairs / static_cast<double>(rows()),
                  [&](Index first, Index count, const Runtime&) {
                    const int* row = entries_.row.data();
                    for (Index j = 0; j < cols(); ++j) {
                      const Index top = entries_.start[j];
                      const Index end = entries_.start[j + 1];
                      for (Index k = std::lower_bound(row + top, row + end, first) - row;
                           k < end && row[k] < first + count; ++k) {
                        double* column = out.col(row[k]).data();
                        const double value = entries_.value[k];
                        for (Index l = top; l <= k; ++l)
                          column[row[l]] += value * entries_.value[l];
                      }
                    }
                  });
  const Matrix g =
      rows_times_transposed(runtime, right_) +
      0.5 * product(runtime, product(runtime, right_, right_, Use::kAsIs, Use::kTransposed), left_,
                    Use::kAsIs, Use::kTransposed);
  add_product(runtime, -1, left_, Use::kAsIs, g, Use::kAsIs, out);
  add_product(runtime, -1, g, Use::kTransposed, left_, Use::kTransposed, out);
  mirror_upper(out);
  return out;
}

Matrix SparseShrunk::transposed_times(const Runtime& runtime, const ConstMatrixRef& u) const {
  runtime.check_dense(u.cols(), cols());
  Matrix out(cols(), u.cols());
  const Indices all = all_indices(cols());
  Vector column(cols());
  for (Index k = 0; k < u.cols(); ++k) {
    correlate(runtime, all, u.col(k), column);
    out.col(k) = column;
  }
  return out;
}

void SparseShrunk::correlate(const Runtime& runtime, const Indices& columns, const Vector& u,
                             Vector& out) const {
  const Vector along = product(runtime, left_, u, Use::kTransposed);
  parallel_ranges(runtime, length(columns), 1024,
                  20 + 20 * static_cast<double>(entries_.row.size()) / static_cast<double>(cols()),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index k = first; k < first + count; ++k)
                      out(columns[k]) =
                          entries_.dot(columns[k], u.data()) - right_.col(columns[k]).dot(along);
                  });
}

double SparseShrunk::dot(const Routines& /*routines*/, Index i, Index j) const {
  double sum = -right_.col(i).dot(pull_.col(j)) - right_.col(j).dot(pull_.col(i));
  // Which column is ahead cannot be predicted, so both advance without a branch.
  for (Index a = entries_.start[i], b = entries_.start[j];
       a < entries_.start[i + 1] && b < entries_.start[j + 1];) {
    const int gap = entries_.row[a] - entries_.row[b];
    if (gap == 0) sum += entries_.value[a] * entries_.value[b];
    a += static_cast<Index>(gap <= 0);
    b += static_cast<Index>(gap >= 0);
  }
  return sum;
}

void SparseShrunk::add(const Routines& routines, double alpha, Index j, double* to) const {
  entries_.add(alpha, j, to);
  for (Index k = 0; k < left_.cols(); ++k)
    routines.add_scaled(-alpha * right_(k, j), left_.col(k).data(), to, rows());
}

Matrix SparseShrunk::rows_times(const Runtime& runtime, const ConstMatrixRef& u,
                                const Indices& columns) const {
  Matrix out = product(runtime, -product(runtime, u, left_), select_columns(right_, columns));
  for (Index k = 0; k < out.cols(); ++k) {
    entries_.for_each(columns[k], [&](Index i, double value) {
      runtime.routines->add_scaled(value, u.col(i).data(), out.col(k).data(), u.rows());
    });
  }
  return out;
}

Matrix SparseShrunk::rows_times_transposed(const Runtime& runtime, const ConstMatrixRef& x) const {
  Matrix out = product(runtime, -product(runtime, x, right_, Use::kAsIs, Use::kTransposed), left_,
                       Use::kAsIs, Use::kTransposed);
  for (Index j = 0; x.rows() > 0 && j < cols(); ++j) {
    entries_.for_each(j, [&](Index i, double value) {
      runtime.routines->add_scaled(value, x.col(j).data(), out.col(i).data(), x.rows());
    });
  }
  return out;
}

}  // namespace conjugate
