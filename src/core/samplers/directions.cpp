#include "samplers/directions.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "linalg/elimination.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// A direction is weak if it leaves less than this share of a column's variance.
constexpr double kWeak = 0.1;
constexpr Index kMaxPartners = 6;
// Below this share, inner products have no digits left to choose a partner by.
constexpr double kExhausted = 1e-13;

// Column j less its regression on `partners`.
Direction regress(const Runtime& runtime, const Matrix& z, Index j, Indices partners) {
  const Matrix others = select_columns(z, partners);
  const Vector slopes = least_squares(runtime, others, z.col(j));
  Direction out{std::move(partners), Array(slopes.size() + 1), z.col(j), 0};
  out.columns.push_back(j);
  out.weights << -slopes.array(), 1;
  out.image -= product(runtime, others, slopes);
  out.squares = out.image.squaredNorm();
  return out;
}

// The partners of column j, at each stage of a forward selection that leaves far less of it than
// the last stage did.
std::vector<Indices> partner_sets(const Runtime& runtime, const Matrix& z, const Matrix& gram,
                                  const Array& squares, double least_cut, Index j) {
  const auto overlaps = [&](Index k) -> Array {
    return gram.size() > 0 ? Vector(gram.col(k))
                           : Vector(product(runtime, z, z.col(k), Use::kTransposed));
  };
  // Of the parts of the columns that the partners so far leave: their inner products with column
  // j's, and their squared norms.
  Array pull = overlaps(j);
  Array left = squares;
  std::vector<Array> removed;
  Indices partners;
  std::vector<Indices> sets;
  double wanted = kWeak * squares(j);
  while (length(partners) < kMaxPartners && left(j) > kExhausted * squares(j)) {
    Array gain = (left > kExhausted * squares).select(pull.square() / left, 0);
    gain(j) = 0;
    Index best = 0;
    if (gain.maxCoeff(&best) < least_cut * left(j)) break;
    Array next = overlaps(best);
    for (const Array& earlier : removed) next -= earlier(best) * earlier;
    next /= std::sqrt(left(best));
    pull -= next(j) * next;
    left -= next.square();
    left(best) = 0;
    removed.push_back(std::move(next));
    partners.push_back(best);
    if (left(j) > wanted) continue;
    sets.push_back(partners);
    wanted = left(j) / 4;
  }
  return sets;
}

// The partners that matter among all the columns before each weak one. A total beside its many
// parts, or the levels of a large factor, has no few partners that forward selection could find.
std::vector<Indices> earlier_partners(const Runtime& runtime, const Matrix& z,
                                      const Array& squares) {
  const Indices height = column_heights(z);
  Matrix triangle = Matrix::Zero(z.rows(), z.rows());
  Indices pivots;
  std::vector<Indices> sets(z.cols());
  for (Index j = 0; j < z.cols(); ++j) {
    const Index rank = length(pivots);
    Vector slopes = z.col(j).head(rank);
    if (squares(j) > 0 && z.col(j).tail(z.rows() - rank).squaredNorm() < kWeak * squares(j)) {
      solve_upper_vector(*runtime.routines, triangle, Use::kAsIs, slopes);
      for (Index k = 0; k < rank; ++k) {
        const double part = slopes(k) * slopes(k) * squares(pivots[k]);
        if (part * 100 * static_cast<double>(rank) > squares(j)) sets[j].push_back(pivots[k]);
      }
    }
    if (height[j] <= rank) continue;
    triangle.col(rank) = z.col(j);
    pivots.push_back(j);
  }
  return sets;
}

}  // namespace

std::vector<Direction> weak_directions(const Runtime& runtime, const Matrix& z, const Matrix& gram,
                                       double df) {
  const Array squares = z.colwise().squaredNorm();
  const double least_cut = std::clamp(3 * std::log(static_cast<double>(z.cols())) / df, 0.2, 0.5);
  std::vector<std::vector<Indices>> found(z.cols());
  parallel_ranges(runtime, z.cols(), 16, 10.0 * static_cast<double>(z.size()),
                  [&](Index first, Index count, const Runtime& inner) {
                    for (Index j = first; j < first + count; ++j)
                      found[j] = partner_sets(inner, z, gram, squares, least_cut, j);
                  });
  if (gram.size() > 0) {
    // Each of these costs a regression of its own, so there are only as many as the rows allow.
    Index room = 4 * z.cols();
    const std::vector<Indices> earlier = earlier_partners(runtime, z, squares);
    for (Index j = z.cols() - 1; j >= 0; --j) {
      if (earlier[j].empty() || (room -= length(earlier[j])) < 0) continue;
      found[j].push_back(earlier[j]);
    }
  }

  std::set<Indices> seen;
  std::vector<Direction> out;
  for (Index j = 0; j < z.cols(); ++j) {
    runtime.poll();
    for (const Indices& partners : found[j]) {
      Indices members = partners;
      members.push_back(j);
      std::sort(members.begin(), members.end());
      if (!seen.insert(members).second) continue;
      Direction direction = regress(runtime, z, j, partners);
      if (direction.squares < kWeak * squares(j) && (direction.weights != 0).all())
        out.push_back(std::move(direction));
    }
  }
  return out;
}

}  // namespace conjugate
