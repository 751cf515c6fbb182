#include "data/group_summary.h"

#include <algorithm>
#include <cmath>

#include "data/sparse_rows.h"
#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

double covariate(const GroupRows& group, Index row, Index k) {
  return k == 0 ? 1 : group.covariates(row, k - 1);
}

// Sums the moments of the items that share a pair of levels. levels(i) gives the pair of item i,
// and add(i, to) adds its moments.
template <typename Levels, typename Add>
void gather_pairs(Index count, Index first_levels, Index second_levels, Index width, Levels levels,
                  Add add, Crossing& out) {
  // Counting sort, by the side with more levels.
  const bool swapped = second_levels > first_levels;
  const auto major = [&](Index i) { return swapped ? levels(i).second : levels(i).first; };
  std::vector<int> ends(std::max(first_levels, second_levels) + 1, 0);
  for (Index i = 0; i < count; ++i) ++ends[major(i) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::pair<int, int>> sorted(count);  // each item, and its other level
  for (int i = 0; i < count; ++i) {
    if (i + 32 < count) __builtin_prefetch(sorted.data() + ends[major(i + 32)], 1);
    sorted[ends[major(i)]++] = {i, swapped ? levels(i).first : levels(i).second};
  }
  std::vector<int> place(std::min(first_levels, second_levels), -1);
  std::vector<int> majors;
  std::vector<int> minors;
  majors.reserve(count);
  minors.reserve(count);
  for (int level = 0, k = 0; k < count; ++level) {
    for (const Index first = length(majors); k < ends[level]; ++k) {
      int& other = sorted[k].second;
      if (place[other] < first) {
        place[other] = static_cast<int>(majors.size());
        majors.push_back(level);
        minors.push_back(other);
      }
      other = place[other];
    }
  }
  out.moments = Matrix::Zero(width, length(majors));
  for (const auto& [item, pair] : sorted) add(item, out.moments.col(pair).data());
  out.first = std::move(swapped ? minors : majors);
  out.second = std::move(swapped ? majors : minors);
}

// Centres the cross-products with the summary's columns at other means.
void recentre(Grouping& grouping, const Vector& old_less_new) {
  for (Index k = 0; k < grouping.cross.cols(); ++k)
    grouping.cross.col(k) +=
        grouping.own(k % grouping.width(), k / grouping.width()) * old_less_new;
}

void sum_levels(const Runtime& runtime, const Columns& x, const double* weights,
                const Summary& data, const GroupRows& group, Grouping& out) {
  const Index r = out.width();
  const Index p = x.cols();
  const SparseRows sparse(x);
  out.own = Matrix::Zero(r * r, group.levels);
  out.cross = Matrix::Zero(p, r * group.levels);
  Vector uncentred = data.mean;
  Indices varying;
  for (const Index j : sparse.dense()) {
    uncentred(j) = 0;
    if (data.spread(j) > 0) varying.push_back(j);
  }
  Matrix scratch(kBlockRows, length(varying));
  std::vector<const double*> values(varying.size());
  SparseRows::Block block;
  for (Index first = 0; first < x.rows(); first += kBlockRows) {
    if (first % (256 * kBlockRows) == 0) runtime.poll();
    const Index count = std::min(kBlockRows, x.rows() - first);
    for (Index k = 0; k < length(varying); ++k)
      values[k] = x.read(varying[k], first, count, scratch.col(k).data());
    if (sparse.any()) sparse.read(first, count, block);
    // The levels come in any order, so their sums are fetched together.
    for (Index i = 0; group.levels > 10000 && i < count; ++i) {
      __builtin_prefetch(out.own.col(group.level[first + i] - 1).data(), 1);
      __builtin_prefetch(out.cross.col((group.level[first + i] - 1) * r).data(), 1);
    }
    for (Index a = 0; a < r; ++a) {
      for (Index i = 0; i < count; ++i) {
        const Index row = first + i;
        const Index level = group.level[row] - 1;
        const double weighted = (weights == nullptr ? 1 : weights[row]) * covariate(group, row, a);
        for (Index b = 0; b < r; ++b)
          out.own(a * r + b, level) += weighted * covariate(group, row, b);
        double* cross = out.cross.col(level * r + a).data();
        for (Index k = 0; k < length(varying); ++k)
          cross[varying[k]] += weighted * (values[k][i] - data.mean(varying[k]));
        if (!sparse.any()) continue;
        for (Index k = block.start[i]; k < block.start[i + 1]; ++k)
          cross[block.entries[k].column] += weighted * block.entries[k].value;
      }
    }
  }
  if (sparse.any()) recentre(out, -uncentred);
}

// `moments` holds runs of one value for each covariate, `stride` apart. They become those of the
// covariates plus `gap` times the constant.
void shift_moments(Matrix& moments, Index stride, const Vector& gap) {
  for (Index run = 0; gap.size() > 1 && run < moments.size(); run += stride * gap.size()) {
    Eigen::Map<Matrix> each(moments.data() + run, stride, gap.size());
    for (Index k = 1; k < gap.size(); ++k) each.col(k) += gap(k) * each.col(0);
  }
}

void shift_covariates(GroupSummary& groups, Index k, const Vector& shift) {
  Grouping& grouping = groups.groupings[k];
  const Vector gap = grouping.shift - shift;
  shift_moments(grouping.own, 1, gap);
  shift_moments(grouping.own, grouping.width(), gap);
  shift_moments(grouping.cross, grouping.cross.rows(), gap);
  for (Crossing& crossing : groups.crossings) {
    if (crossing.a == k) shift_moments(crossing.moments, 1, gap);
    if (crossing.b == k) shift_moments(crossing.moments, groups.groupings[crossing.a].width(), gap);
  }
  grouping.shift = shift;
}

// The rows G for which F'G = cross, by a QR decomposition. A faint ridge settles F's rank.
Matrix rows_beside(const Runtime& runtime, const Summary& data, const Matrix& cross) {
  const Index height = data.factor.rows();
  const Index p = data.factor.cols();
  const Vector unit = (data.spread.array() > 0).select(data.spread.cwiseInverse(), 0);
  Matrix stack = Matrix::Zero(p + height, height + cross.cols());
  stack.topLeftCorner(p, height) = unit.asDiagonal() * data.factor.transpose();
  stack.topRightCorner(p, cross.cols()) = unit.asDiagonal() * cross;
  stack.bottomLeftCorner(height, height).diagonal().setConstant(1e-9);
  runtime.routines->triangularise(view(stack));
  Matrix rows = stack.topRightCorner(height, cross.cols());
  if (height > 0)
    runtime.routines->solve_upper(const_view(stack).block(0, 0, height, height), Use::kAsIs,
                                  view(rows));
  return rows;
}

// Gives the other groupings their cross-products with the new columns, and drops this one.
void move_crossings(GroupSummary& groups, Index grouping, const Matrix& map, const Vector& mean) {
  const Index p = groups.groupings[grouping].cross.rows();
  const Index added = mean.size() - p;
  std::vector<Crossing> kept;
  for (Crossing& crossing : groups.crossings) {
    const bool is_first = crossing.a == grouping;
    if (!is_first && crossing.b != grouping) {
      crossing.a -= crossing.a > grouping ? 1 : 0;
      crossing.b -= crossing.b > grouping ? 1 : 0;
      kept.push_back(std::move(crossing));
      continue;
    }
    Grouping& other = groups.groupings[is_first ? crossing.b : crossing.a];
    const Index r = other.width();
    other.cross.conservativeResizeLike(Matrix::Zero(p + added, other.cross.cols()));
    for (Index k = 0; k < crossing.moments.cols(); ++k) {
      const ConstMatrixMap moments(crossing.moments.col(k).data(), is_first ? map.rows() : r,
                                   is_first ? r : map.rows());
      const Index own_level = (is_first ? crossing.first : crossing.second)[k];
      const Index other_level = (is_first ? crossing.second : crossing.first)[k];
      other.cross.block(p + own_level * map.cols(), other_level * r, map.cols(), r) =
          map.transpose().lazyProduct(is_first ? Matrix(moments) : Matrix(moments.transpose()));
    }
    Vector change = -mean;
    change.head(p).setZero();
    recentre(other, change);
  }
  groups.crossings = std::move(kept);
  groups.groupings.erase(groups.groupings.begin() + grouping);
}

}  // namespace

GroupSummary summarise_groups(const Runtime& runtime, const Columns& x, const double* weights,
                              const Summary& data, std::vector<GroupRows> groups) {
  GroupSummary out;
  for (Index b = 0; b < length(groups); ++b) {
    Matrix& covariates = groups[b].covariates;
    Vector shift = Vector::Zero(1 + covariates.cols());
    for (Index k = 0; k < covariates.cols(); ++k) {
      // Exact for a constant.
      shift(k + 1) = covariates(0, k) + (covariates.col(k).array() - covariates(0, k)).mean();
      covariates.col(k).array() -= shift(k + 1);
    }
    out.groupings.push_back({shift, {}, {}});
    for (Index a = 0; a < b; ++a) out.crossings.push_back({a, b, {}, {}, {}});
  }
  const Index pairs = length(out.crossings);
  parallel_for(runtime, pairs + length(groups), 200.0 * static_cast<double>(x.rows()),
               [&](Index task, const Runtime& inner) {
                 if (task >= pairs)
                   return sum_levels(inner, x, weights, data, groups[task - pairs],
                                     out.groupings[task - pairs]);
                 Crossing& crossing = out.crossings[task];
                 const GroupRows& a = groups[crossing.a];
                 const GroupRows& b = groups[crossing.b];
                 const Index height = 1 + a.covariates.cols();
                 const Index width = 1 + b.covariates.cols();
                 gather_pairs(
                     x.rows(), a.levels, b.levels, height * width,
                     [&](Index i) {
                       return std::pair{a.level[i] - 1, b.level[i] - 1};
                     },
                     [&](Index i, double* to) {
                       for (Index k = 0; k < width; ++k) {
                         for (Index j = 0; j < height; ++j)
                           *to++ += (weights == nullptr ? 1 : weights[i]) * covariate(a, i, j) *
                                    covariate(b, i, k);
                       }
                     },
                     crossing);
               });
  return out;
}

GroupSummary merge_groups(GroupSummary a, GroupSummary b, const Vector& mean_a,
                          const Vector& mean_b, const Vector& mean,
                          const std::vector<Indices>& places) {
  for (Index k = 0; k < length(places); ++k) {
    Grouping& into = a.groupings[k];
    Grouping& from = b.groupings[k];
    shift_covariates(b, k, into.shift);
    recentre(into, mean_a - mean);
    recentre(from, mean_b - mean);
    const Index r = into.width();
    const Index levels =
        std::max(into.levels(), 1 + *std::max_element(places[k].begin(), places[k].end()));
    into.own.conservativeResizeLike(Matrix::Zero(r * r, levels));
    into.cross.conservativeResizeLike(Matrix::Zero(mean.size(), r * levels));
    for (Index level = 0; level < from.levels(); ++level) {
      into.own.col(places[k][level]) += from.own.col(level);
      into.cross.middleCols(places[k][level] * r, r) += from.cross.middleCols(level * r, r);
    }
  }
  for (Index k = 0; k < length(a.crossings); ++k) {
    const Crossing old = std::move(a.crossings[k]);
    const Crossing& more = b.crossings[k];
    const Index held = old.moments.cols();
    const Index width = old.moments.rows();
    gather_pairs(
        held + more.moments.cols(), a.groupings[old.a].levels(), a.groupings[old.b].levels(), width,
        [&](Index i) {
          return i < held ? std::pair{old.first[i], old.second[i]}
                          : std::pair{static_cast<int>(places[old.a][more.first[i - held]]),
                                      static_cast<int>(places[old.b][more.second[i - held]])};
        },
        [&](Index i, double* to) {
          Eigen::Map<Vector>(to, width) +=
              i < held ? old.moments.col(i) : more.moments.col(i - held);
        },
        a.crossings[k]);
  }
  return a;
}

// The summary's own factor stays as it is, and further rows hold what it leaves of the new columns.
Widened widen(const Runtime& runtime, const Summary& data, GroupSummary& groups, Index grouping,
              const Matrix& map) {
  const Grouping& own = groups.groupings[grouping];
  const Index p = data.mean.size();
  const Index r = map.cols();
  const Index added = r * own.levels();
  Widened out{Vector(p + added), {}};
  out.mean.head(p) = data.mean;
  Matrix cross(p, added);
  Matrix gram = Matrix::Zero(added, added);
  for (Index level = 0; level < own.levels(); ++level) {
    const Matrix half = map.transpose().lazyProduct(own.own_at(level));
    out.mean.segment(p + level * r, r) = half.col(0) / data.weight;
    gram.block(level * r, level * r, r, r) = half.lazyProduct(map);
    cross.middleCols(level * r, r) =
        own.cross.middleCols(level * own.width(), own.width()).lazyProduct(map);
  }
  const Vector floor = 1e-10 * gram.diagonal();
  const Matrix beside = rows_beside(runtime, data, cross);
  add_product(runtime, -data.weight, out.mean.tail(added), Use::kAsIs, out.mean.tail(added),
              Use::kTransposed, gram);
  add_product(runtime, -1, beside, Use::kTransposed, beside, Use::kAsIs, gram);
  cholesky_skipping(runtime, gram, floor);
  Indices kept;
  for (Index j = 0; j < added; ++j) {
    if (gram(j, j) != kSkippedPivot) {
      kept.push_back(j);
    } else {
      gram(j, j) = 0;
    }
  }
  out.factor = Matrix::Zero(beside.rows() + length(kept), p + added);
  out.factor.topLeftCorner(beside.rows(), p) = data.factor;
  out.factor.topRightCorner(beside.rows(), added) = beside;
  out.factor.bottomRightCorner(length(kept), added) = select_rows(gram, kept);
  move_crossings(groups, grouping, map, out.mean);
  return out;
}

}  // namespace conjugate
