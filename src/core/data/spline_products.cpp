#include "data/spline_products.h"

#include <algorithm>

namespace conjugate {
namespace {

using Four = Eigen::Vector4d;

// One spline's weighted values in some rows, and the column in `gram` at which each row's start.
struct Runs {
  Indices start;
  Eigen::Matrix4Xd values;
};

Runs runs_of(const Columns& x, const LoneSpline& spline, Index first, const ConstMatrixRef& dense) {
  const Part& part = spline.variable->first;
  const Index last = spline.variable->width - Spline::kOrder;
  Runs out{Indices(dense.rows()), Eigen::Matrix4Xd(Spline::kOrder, dense.rows())};
  for (Index i = 0; i < dense.rows(); ++i) {
    const Spline::Row row = part.spline.at(part.real[x.source_row(first + i)]);
    const Index start = std::clamp(row.first, Index{0}, last);
    out.start[i] = 1 + spline.first + start;
    // At either end, the run moves to lie within the basis.
    for (Index k = 0; k < Spline::kOrder; ++k) {
      const Index from = k + start - row.first;
      out.values(k, i) = from >= 0 && from < Spline::kOrder ? dense(i, 0) * row.values[from] : 0;
    }
  }
  return out;
}

}  // namespace

void add_spline_products(const Columns& x, const std::vector<LoneSpline>& splines, Index first,
                         const ConstMatrixRef& dense, Matrix& gram, Matrix& across) {
  std::vector<Runs> runs;
  Vector sums(gram.cols());
  for (const LoneSpline& spline : splines) {
    const Runs& own = runs.emplace_back(runs_of(x, spline, first, dense));
    for (const Runs& other : runs) {
      for (Index i = 0; i < dense.rows(); ++i) {
        const Four left = other.values.col(i);
        const Four right = own.values.col(i);
        double* corner = &gram(other.start[i], own.start[i]);
        for (Index k = 0; k < Spline::kOrder; ++k)
          Eigen::Map<Four>(corner + k * gram.rows()) += right(k) * left;
      }
    }
  }
  for (Index a = 0; a < dense.cols(); ++a) {
    if (dense.col(a).isZero(0)) continue;
    sums.setZero();
    for (const Runs& own : runs) {
      for (Index i = 0; i < dense.rows(); ++i)
        sums.segment<Spline::kOrder>(own.start[i]) += dense(i, a) * own.values.col(i);
    }
    across.row(a) += sums;
  }
}

}  // namespace conjugate
