// With H the covariance of a set's weighted fitted values over sigma^2, and e its residuals, the
// set adds -log |I - H| to the evidence's log determinant, and e'(I - H)^-1 e to its squares.
#include "models/leave_group_out.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// A set's weighted rows, as combinations of the coordinates that they touch, and then the response.
// Many rows are rotated into as few as there are columns.
struct Set {
  GroupModel::Rows coordinates;
  Indices positions;  // of those that are effects, which come first
  Matrix rows;
};

Set read_set(const Runtime& runtime, const GroupModel::Rows& all, const Vector& y,
             const Vector& weights, Index first, Index count) {
  const SparseRows::Block& effects = all.effects;
  Set out;
  Indices& positions = out.positions;
  for (Index k = effects.start[first]; k < effects.start[first + count]; ++k)
    positions.push_back(effects.entries[k].column);
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  const Index m = all.border.rows();
  const Index size = length(positions) + m;
  out.coordinates = {Vector::Zero(size), Matrix::Zero(m, size), {{}, all_indices(size + 1)}, {}};
  out.coordinates.border.rightCols(m).setIdentity();
  for (const Index position : positions) out.coordinates.effects.entries.push_back({position, 1});
  for (Index& start : out.coordinates.effects.start) start = std::min(start, length(positions));
  out.rows = Matrix::Zero(count, size + 1);
  for (Index i = 0; i < count; ++i) {
    for (Index k = effects.start[first + i]; k < effects.start[first + i + 1]; ++k) {
      const auto found =
          std::lower_bound(positions.begin(), positions.end(), effects.entries[k].column);
      out.rows(i, found - positions.begin()) += effects.entries[k].value;
    }
    out.rows.row(i).segment(length(positions), m) = all.border.col(first + i);
    out.rows(i, size) = y(first + i) - all.centre(first + i);
    out.rows.row(i) *= std::sqrt(weights(first + i));
  }
  if (count > size + 1) {
    runtime.routines->triangularise(view(out.rows));
    out.rows.conservativeResize(size + 1, size + 1);
  }
  return out;
}

GaussianTerms set_terms(const Runtime& runtime, const Set& set, const Vector& mean,
                        const BorderedInverse& inverse) {
  const Index size = set.rows.cols() - 1;
  const Index m = set.coordinates.border.rows();
  Vector own(size);
  own.head(size - m) = select_rows(mean, set.positions);
  own.tail(m) = mean.tail(m);
  const auto x = set.rows.leftCols(size);
  Vector error = set.rows.col(size) - product(runtime, x, own);
  Matrix left = Matrix::Identity(x.rows(), x.rows());
  add_product(runtime, -1, product(runtime, x, set.coordinates.covariance(runtime, inverse)),
              Use::kAsIs, x, Use::kTransposed, left);
  if (!extend_cholesky(runtime, left, 0) || left.diagonal().minCoeff() < 3e-6)
    return {std::numeric_limits<double>::quiet_NaN(), 0};
  solve_upper_vector(*runtime.routines, left, Use::kTransposed, error);
  return {-2 * left.diagonal().array().log().sum(), error.squaredNorm()};
}

}  // namespace

void leave_group_out(const Runtime& runtime, const GroupModel& model, const Columns& x,
                     const Vector& y, const Vector& weights, const Indices& ends,
                     const Nodes& nodes, MatrixRef out) {
  const GroupModel::Rows all = model.rows_of(runtime, x, 0, x.rows());
  const auto first_of = [&](Index s) { return s == 0 ? 0 : ends[s - 1]; };
  model.for_each_node(
      runtime, nodes.lambda, 2e4 * static_cast<double>(x.rows()),
      [&](Index k, const GroupModel::Solution& at, const Runtime& inner) {
        const Vector mean = at.mean(inner);
        const BorderedInverse inverse(inner, at.factor);
        for (Index s = 0; s < length(ends); ++s) {
          if (s % 16 == 15) inner.poll();
          const Index count = ends[s] - first_of(s);
          GaussianTerms terms =
              set_terms(inner, read_set(inner, all, y, weights, first_of(s), count), mean, inverse);
          terms.log_determinant -= weights.segment(first_of(s), count).array().log().sum();
          const auto df = static_cast<double>(count);
          if (std::isfinite(nodes.df)) {
            const InverseChiSquared others{nodes.df - df,
                                           nodes.df * nodes.variance(k) - terms.squares};
            out(s, k) = others.df > 0 ? Evidence(df, others).integrated(terms)
                                      : std::numeric_limits<double>::quiet_NaN();
          } else {
            out(s, k) = Evidence(df).given(terms, nodes.variance(k));
          }
        }
      });
}

}  // namespace conjugate
