#include "linalg/elimination.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace conjugate {
namespace {

// Orders the rows by their first entry that is not zero.
Matrix in_staircase_order(Matrix rows) {
  Indices lead(rows.rows(), rows.cols());
  Indices open = all_indices(rows.rows());
  for (Index j = 0; j < rows.cols() && !open.empty(); ++j) {
    const auto starts = [&](Index i) {
      if (rows(i, j) != 0) lead[i] = j;
      return lead[i] == j;
    };
    open.erase(std::remove_if(open.begin(), open.end(), starts), open.end());
  }
  if (std::is_sorted(lead.begin(), lead.end())) return rows;
  Indices order = all_indices(rows.rows());
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return lead[a] < lead[b]; });
  return select_rows(rows, order);
}

}  // namespace

Elimination::Elimination(const Runtime& runtime, Matrix rows, Vector size)
    : runtime_(runtime), rows_(in_staircase_order(std::move(rows))), size_(std::move(size)) {}

double Elimination::remainder(Index column) const {
  return rows_.col(column).tail(rows_.rows() - rank()).norm();
}

Index Elimination::foot(Index column) const {
  Index end = rows_.rows();
  while (end > 0 && rows_(end - 1, column) == 0) --end;
  return end;
}

bool Elimination::is_explained(Index column, double allowance) const {
  const double left = remainder(column);
  if (left <= allowance) return true;
  if (left > 1e-4 * size_(column)) return false;
  Vector target = rows_.col(column).head(rank());
  double size = size_(column);
  for (Index i = rank() - 1; i >= 0; --i) {
    const double coefficient = target(i) / rows_(i, pivots_[i]);
    target.head(i) -= coefficient * rows_.col(pivots_[i]).head(i);
    size += std::abs(coefficient) * size_(pivots_[i]);
  }
  return left <= kRounding * size;
}

void Elimination::eliminate(Index column) {
  const Index top = rank();
  pivots_.push_back(column);
  const Index height = foot(column) - top;
  if (height <= 1) return;

  // The largest entry leads, which keeps the data's digits beside a very tight prior.
  auto active = rows_.block(top, column, height, rows_.cols() - column);
  Index largest = 0;
  active.col(0).cwiseAbs().maxCoeff(&largest);
  active.row(0).swap(active.row(largest));

  Vector reflector = active.col(0);
  const double pivot = -std::copysign(reflector.blueNorm(), reflector(0));
  const double tau = (pivot - reflector(0)) / pivot;
  reflector /= reflector(0) - pivot;
  reflector(0) = 1;
  active.col(0).setZero();
  active(0, 0) = pivot;
  const Routines& routines = *runtime_.routines;
  parallel_ranges(runtime_, active.cols() - 1, 128, 4.0 * static_cast<double>(height),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index j = first + 1; j <= first + count; ++j) {
                      double* values = &active(0, j);
                      const double along = routines.dot(reflector.data(), values, height);
                      routines.add_scaled(-tau * along, reflector.data(), values, height);
                    }
                  });
}

Matrix least_squares(const Runtime& runtime, const ConstMatrixRef& x, const ConstMatrixRef& y) {
  Matrix both(x.rows(), x.cols() + y.cols());
  both.leftCols(x.cols()) = x;
  both.rightCols(y.cols()) = y;
  Elimination work(runtime, std::move(both), {});
  Indices kept;
  for (Index j = 0; j < x.cols(); ++j) {
    if (work.remainder(j) <= kAliased * x.col(j).norm()) continue;
    work.eliminate(j);
    kept.push_back(j);
  }
  const Matrix r = select_columns(work.rows().topRows(work.rank()), kept);
  Matrix solved = work.rows().topRightCorner(work.rank(), y.cols());
  if (solved.size() > 0) runtime.routines->solve_upper(const_view(r), Use::kAsIs, view(solved));
  Matrix out = Matrix::Zero(x.cols(), y.cols());
  for (Index k = 0; k < work.rank(); ++k) out.row(kept[k]) = solved.row(k);
  return out;
}

}  // namespace conjugate
