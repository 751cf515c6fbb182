#include "models/gp_draws.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"
#include "models/random_features.h"

namespace conjugate {
namespace {

constexpr Index kDrawsAtOnce = 64;
constexpr Index kSitesAtOnce = 2048;

// out += loadings' e, where column i of e is the same standard normals at every call.
void add_draws(const Runtime& runtime, const Matrix& loadings, std::uint64_t seed, Index part,
               MatrixRef out) {
  parallel_ranges(runtime, out.cols(), kDrawsAtOnce,
                  static_cast<double>(loadings.rows() * (100 + 2 * loadings.cols())),
                  [&](Index first, Index count, const Runtime& inner) {
                    add_product(inner, 1, loadings, Use::kTransposed,
                                Random(seed, first + part).normals(loadings.rows(), count),
                                Use::kAsIs, out.middleCols(first, count));
                  });
}

// Adds the draws of the trend and at the anchors, for some sites. Returns R^-T k, for the
// covariances k of those sites with the observations and the anchors.
Matrix add_anchored(const Runtime& runtime, const Anchored& process, const Sites& at,
                    const ConstMatrixRef& trend, Index first, std::uint64_t seed, MatrixRef out) {
  const Index observed = process.noise.size();
  const Index anchors = process.sites.size() - observed;
  Matrix known(process.sites.size(), out.rows());
  covariance(runtime, process.kernel, process.sites, at, first, false, known);
  forward_solve(runtime, process.factor, known);
  Matrix loadings(trend.cols() + anchors, out.rows());
  loadings.topRows(trend.cols()) = trend_loadings(runtime, process.state, known.topRows(observed),
                                                  trend.middleRows(first, out.rows()));
  // The signs of a QR factor's rows are set by rounding.
  for (Index k = 0; k < trend.cols(); ++k)
    loadings.row(k) *= std::copysign(1.0, process.state.trend_root(k, k));
  loadings.bottomRows(anchors) = known.bottomRows(anchors);
  out.setZero();
  add_draws(runtime, loadings, seed, 0, out);
  return known;
}

void draw_with_tables(const Runtime& runtime, const Anchored& process, const Kernel& own,
                      const Sites& at, const ConstMatrixRef& trend, std::uint64_t seed,
                      const MatrixRef& out) {
  const Matrix known = add_anchored(runtime, process, at, trend, 0, seed, out);
  Matrix remainder(at.size(), at.size());
  covariance(runtime, own, at, at, 0, false, remainder);
  const Vector rounding = 4 * std::numeric_limits<double>::epsilon() * remainder.diagonal() *
                          std::sqrt(static_cast<double>(at.size() + process.sites.size()));
  add_product(runtime, -1, known, Use::kTransposed, known, Use::kAsIs, remainder);
  add_draws(runtime, transposed(low_rank_root(runtime, std::move(remainder), rounding)), seed, 1,
            out);
}

}  // namespace

void draw_deviations(const Runtime& runtime, const Anchored& process, const Kernel& own,
                     const Sites& at, const ConstMatrixRef& trend, std::uint64_t seed,
                     MatrixRef out) {
  if (std::any_of(own.leaves.begin(), own.leaves.end(),
                  [](const Leaf& leaf) { return leaf.shape == Shape::kTable; })) {
    draw_with_tables(runtime, process, own, at, trend, seed, out);
    return;
  }
  const RandomFeatures features(own, Random(seed, 2));
  const Matrix given = features.at(runtime, process.sites, 0, process.sites.size());
  const Vector prior = variances(runtime, own, at);
  const Index observed = process.noise.size();
  for (Index first = 0; first < at.size(); first += kSitesAtOnce) {
    const Index count = std::min(kSitesAtOnce, at.size() - first);
    Matrix weights =
        add_anchored(runtime, process, at, trend, first, seed, out.middleRows(first, count));
    const Vector left = prior.segment(first, count) - weights.colwise().squaredNorm().transpose();
    parallel_ranges(runtime, weights.size() > 0 ? count : 0, 128,
                    static_cast<double>(process.factor.size()),
                    [&](Index start, Index width, const Runtime& inner) {
                      inner.routines->solve_upper(const_view(process.factor), Use::kAsIs,
                                                  view(weights.middleCols(start, width)));
                    });
    Matrix loadings(features.size() + observed, count);
    loadings.topRows(features.size()) = features.at(runtime, at, first, count);
    add_product(runtime, -1, given, Use::kAsIs, weights, Use::kAsIs,
                loadings.topRows(features.size()));
    loadings.bottomRows(observed) =
        process.noise.cwiseSqrt().asDiagonal() * weights.topRows(observed);
    for (Index k = 0; k < count; ++k) {
      const double estimate = loadings.col(k).squaredNorm();
      loadings.col(k) *= left(k) > 0 && estimate > 0 ? std::sqrt(left(k) / estimate) : 0;
    }
    add_draws(runtime, loadings, seed, 1, out.middleRows(first, count));
  }
}

}  // namespace conjugate
