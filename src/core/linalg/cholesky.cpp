#include "linalg/cholesky.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

constexpr Index kPanel = 96;

// Halving leaves nearly all the work to matrix products.
void forward_solve_block(const Routines& routines, ConstView r, View b) {
  if (r.rows <= 12) {
    for (Index i = 0; i < r.rows; ++i) {
      const double* above = r.col(i);
      const double inverse = 1 / above[i];
      for (Index j = 0; j < b.cols; ++j) {
        double* x = b.col(j);
        x[i] = (x[i] - std::inner_product(x, x + i, above, 0.0)) * inverse;
      }
    }
    return;
  }
  const Index half = ceil_div(r.rows, 24) * 12;
  const Index rest = r.rows - half;
  forward_solve_block(routines, r.block(0, 0, half, half), b.block(0, 0, half, b.cols));
  routines.add_product(-1, r.block(0, half, half, rest), Use::kTransposed,
                       {b.data, half, b.cols, b.stride}, Use::kAsIs,
                       b.block(half, 0, rest, b.cols));
  forward_solve_block(routines, r.block(half, half, rest, rest), b.block(half, 0, rest, b.cols));
}

// The upper triangle of out -= x'x.
void subtract_crossproduct(const Runtime& runtime, const ConstMatrixRef& x, MatrixRef out) {
  const Index panels = ceil_div(x.cols(), kPanel);
  parallel_for(runtime, panels, static_cast<double>(x.size()) * static_cast<double>(x.cols()),
               [&](Index task, const Runtime&) {
                 const Index first = (panels - 1 - task) * kPanel;
                 const Index end = std::min(first + kPanel, x.cols());
                 runtime.routines->add_product(-1, const_view(x).columns(0, end), Use::kTransposed,
                                               const_view(x).columns(first, end - first),
                                               Use::kAsIs,
                                               view(out).block(0, first, end, end - first));
               });
}

// A column at a time, for a block that may lose pivots.
void factor_skipping(const Routines& routines, MatrixRef a, const double* floor) {
  Matrix r = a;
  if (routines.cholesky(view(r)) &&
      (r.diagonal().array().square() > Eigen::Map<const Array>(floor, a.cols())).all()) {
    a = r;
    return;
  }
  for (Index i = 0; i < a.cols(); ++i) {
    const double left = a(i, i) - routines.dot(&a(0, i), &a(0, i), i);
    a(i, i) = left > floor[i] ? std::sqrt(left) : kSkippedPivot;
    for (Index j = i + 1; j < a.cols(); ++j)
      a(i, j) = (a(i, j) - routines.dot(&a(0, i), &a(0, j), i)) / a(i, i);
  }
}

bool factor(const Runtime& runtime, MatrixRef a, Index known, const double* floor = nullptr) {
  const Index size = a.cols();
  if (known == 0) {
    if (size <= kPanel) {
      if (size > 0 && floor != nullptr) factor_skipping(*runtime.routines, a, floor);
      return size == 0 || floor != nullptr || runtime.routines->cholesky(view(a));
    }
    known = ceil_div(size, 2 * kPanel) * kPanel;
    if (!factor(runtime, a.topLeftCorner(known, known), 0, floor)) return false;
  }
  const Index rest = size - known;
  forward_solve(runtime, a.topLeftCorner(known, known), a.topRightCorner(known, rest));
  subtract_crossproduct(runtime, a.topRightCorner(known, rest), a.bottomRightCorner(rest, rest));
  return factor(runtime, a.bottomRightCorner(rest, rest), 0,
                floor == nullptr ? floor : floor + known);
}

}  // namespace

void forward_solve(const Runtime& runtime, const ConstMatrixRef& r, MatrixRef b) {
  if (b.size() == 0) return;
  if (b.cols() <= 4) {
    for (Index j = 0; j < b.cols(); ++j) {
      Vector column = b.col(j);
      solve_upper_vector(*runtime.routines, r, Use::kTransposed, column);
      b.col(j) = column;
    }
    return;
  }
  const Index width = ceil_div(b.cols(), 2 * ceil_div(b.cols(), 8 * kPanel) * 4) * 4;
  parallel_ranges(runtime, b.cols(), width, static_cast<double>(r.size()),
                  [&](Index first, Index count, const Runtime&) {
                    forward_solve_block(*runtime.routines, const_view(r),
                                        view(b).columns(first, count));
                  });
}

bool extend_cholesky(const Runtime& runtime, MatrixRef a, Index known) {
  const Index rest = a.cols() - known;
  const Array floor = std::numeric_limits<double>::epsilon() * a.diagonal().tail(rest);
  for (Index j = 0; j < a.cols(); ++j) a.col(j).tail(a.rows() - j - 1).setZero();
  if (!factor(runtime, a, known)) return false;
  a.bottomRightCorner(rest, rest).triangularView<Eigen::StrictlyLower>().setZero();
  return (a.diagonal().tail(rest).array().square() > floor).all();
}

Indices cholesky_skipping(const Runtime& runtime, MatrixRef a, const Vector& floor) {
  factor(runtime, a, 0, floor.data());
  a.triangularView<Eigen::StrictlyLower>().setZero();
  Indices skipped;
  for (Index j = 0; j < a.cols(); ++j) {
    if (a(j, j) != kSkippedPivot) continue;
    a.row(j).tail(a.cols() - j - 1).setZero();
    skipped.push_back(j);
  }
  return skipped;
}

void invert_cholesky(const Runtime& runtime, Matrix& r, Matrix& lower) {
  const Index size = r.cols();
  const auto flops_each = static_cast<double>(r.size()) / 3;
  lower.resize(size, size);
  parallel_ranges(runtime, size, kPanel, flops_each, [&](Index first, Index count, const Runtime&) {
    lower.middleCols(first, count).setZero();
    lower.block(first, first, count, count).setIdentity();
    const Index rest = size - first;
    forward_solve_block(*runtime.routines, const_view(r).block(first, first, rest, rest),
                        view(lower).block(first, first, rest, count));
  });
  parallel_ranges(runtime, size, kPanel, flops_each, [&](Index first, Index count, const Runtime&) {
    const ConstView below = const_view(lower).block(first, 0, size - first, first + count);
    r.block(0, first, first + count, count).setZero();
    runtime.routines->add_product(1, below, Use::kTransposed, below.columns(first, count),
                                  Use::kAsIs, view(r).block(0, first, first + count, count));
  });
}

// Columns join the root one at a time, and leave `a` a panel at a time, as a matrix product.
Matrix low_rank_root(const Runtime& runtime, Matrix a, const Vector& floor) {
  const Index size = a.rows();
  Matrix root(size, size);
  Vector left = a.diagonal();
  Index rank = 0;
  for (Index pivot = 0; rank < size && (left - floor).maxCoeff(&pivot) > 0; ++rank) {
    const Index recent = rank % kPanel;
    if (recent == 0 && rank > 0) {
      const auto panel = root.middleCols(rank - kPanel, kPanel);
      add_product(runtime, -1, panel, Use::kAsIs, panel, Use::kTransposed, a);
    }
    root.col(rank) = a.col(pivot);
    for (Index k = rank - recent; k < rank; ++k)
      runtime.routines->add_scaled(-root(pivot, k), &root(0, k), &root(0, rank), size);
    root.col(rank) /= std::sqrt(left(pivot));
    left -= root.col(rank).cwiseAbs2();
    left(pivot) = 0;
  }
  root.conservativeResize(size, rank);
  return root;
}

}  // namespace conjugate
