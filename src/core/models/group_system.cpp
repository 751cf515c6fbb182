#include "models/group_system.h"

#include <cmath>
#include <sstream>
#include <stdexcept>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The largest grouping first, since its block is diagonal. That is as good as any order if the rest
// take little longer to factor than it does to eliminate. Otherwise the order is by minimum degree.
Indices level_positions(const GroupSummary& groups, const Indices& first) {
  const Index count = first.back();
  Indices order = all_indices(length(groups.groupings));
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return groups.groupings[a].levels() > groups.groupings[b].levels();
  });
  Indices position(count);
  Index next = 0;
  for (const Index k : order) {
    for (Index level = first[k]; level < first[k + 1]; ++level) position[level] = next++;
  }
  if (groups.crossings.empty()) return position;
  Array degree = Array::Zero(groups.groupings[order[0]].levels());
  for (const Crossing& crossing : groups.crossings) {
    if (crossing.a != order[0] && crossing.b != order[0]) continue;
    for (const int level : crossing.a == order[0] ? crossing.first : crossing.second)
      ++degree(level);
  }
  if (std::pow(static_cast<double>(count - degree.size()), 3) / 3 <=
      8 * kSparseCost * degree.square().sum())
    return position;
  Links graph;
  for (const Crossing& crossing : groups.crossings) {
    for (const int level : crossing.first)
      graph.first.push_back(static_cast<int>(first[crossing.a]) + level);
    for (const int level : crossing.second)
      graph.second.push_back(static_cast<int>(first[crossing.b]) + level);
  }
  return fill_reducing_positions(count, graph);
}

void check_size(const Runtime& runtime, const BorderedPattern& pattern) {
  // The equations, their factor, and two matrices for its inverse.
  const double cells = 4 * (std::pow(static_cast<double>(pattern.tail()), 2) +
                            static_cast<double>(pattern.row.size()) +
                            static_cast<double>(pattern.lead * pattern.border));
  if (cells <= runtime.max_cells) return;
  std::ostringstream message;
  message << "The groups and columns leave a dense matrix of " << pattern.tail() << " by "
          << pattern.tail() << " to factor, which needs about " << std::ceil(cells * 8e-9)
          << " GB, over the limit of options(conjugate.memory). Raise that, or drop or pool the "
             "levels of a crossed factor.";
  throw std::length_error(message.str());
}

// Entry (i, j) of left' x right, for small matrices.
double form(const Matrix& left, Index i, const double* x, const Matrix& right, Index j) {
  double sum = 0;
  for (Index b = 0; b < right.rows(); ++b) {
    for (Index a = 0; a < left.rows(); ++a) sum += left(a, i) * *x++ * right(b, j);
  }
  return sum;
}

}  // namespace

GroupLayout::GroupLayout(const Runtime& runtime, const GroupSummary& groups,
                         const std::vector<GroupPrior>& priors, Index border)
    : first(1, 0) {
  Indices first_level(1, 0);
  for (Index k = 0; k < length(priors); ++k) {
    first_level.push_back(first_level.back() + groups.groupings[k].levels());
    first.push_back(first.back() + groups.groupings[k].levels() * priors[k].width());
  }
  const Indices place = level_positions(groups, first_level);
  Indices start(place.size() + 1, 0);
  for (Index k = 0; k < length(priors); ++k) {
    for (Index level = first_level[k]; level < first_level[k + 1]; ++level)
      start[place[level] + 1] = priors[k].width();
  }
  std::partial_sum(start.begin(), start.end(), start.begin());
  Links links;
  const auto link = [&](Index i, Index j) {
    links.first.push_back(static_cast<int>(i));
    links.second.push_back(static_cast<int>(j));
  };
  position.reserve(effects());
  for (const Index node : place) {
    for (Index i = start[node]; i < start[node + 1]; ++i) {
      position.push_back(i);
      for (Index j = start[node]; j < i; ++j) link(i, j);
    }
  }
  for (const Crossing& crossing : groups.crossings) {
    const Index height = priors[crossing.a].width();
    const Index width = priors[crossing.b].width();
    links.first.reserve(links.first.size() + crossing.first.size() * height * width);
    links.second.reserve(links.first.capacity());
    for (Index k = 0; k < crossing.moments.cols(); ++k) {
      const Index top = position[first[crossing.a] + crossing.first[k] * height];
      const Index left = position[first[crossing.b] + crossing.second[k] * width];
      for (Index i = 0; i < height; ++i) {
        for (Index j = 0; j < width; ++j) link(top + i, left + j);
      }
    }
  }
  check_size(runtime, pattern.emplace(effects(), border, links, runtime.max_cells / 8));
}

GroupSystem::GroupSystem(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
                         const std::vector<GroupPrior>& priors, const GroupLayout& layout,
                         RidgeModel& dense)
    : gram(*layout.pattern), response(Vector::Zero(layout.effects() + layout.pattern->border)) {
  const Reduction& reduction = dense.whole_reduction(runtime);
  const Index m = layout.pattern->border;
  const Index p = dense.size();
  const Index shrunk = length(reduction.shrunk);
  const Matrix identity = Matrix::Identity(m, m);
  border = transposed(dense.to_coefficients(
      runtime, reduction.free_deviations(runtime, identity.leftCols(m - shrunk)),
      identity.rightCols(shrunk)));
  const Matrix z = reduction.z->dense(runtime);
  gram.tail.bottomRightCorner(m, m) = identity;
  gram.tail.bottomRightCorner(shrunk, shrunk) = product(runtime, z, z, Use::kTransposed);
  response.tail(shrunk) = product(runtime, z, reduction.response, Use::kTransposed);
  squares = reduction.residual + reduction.response.squaredNorm();

  // The border's columns and the residual at the centre, as combinations of the summary's.
  Matrix combinations = Matrix::Zero(p + 1, m + 1);
  combinations.topRows(p) << border, -dense.centre();
  combinations(p, m) = 1;
  const Vector means = product(runtime, combinations, data.mean, Use::kTransposed);
  for (Index k = 0; k < length(priors); ++k) {
    const Grouping& grouping = groups.groupings[k];
    const Matrix& map = priors[k].map;
    const Index r = grouping.width();
    const Matrix cross = product(runtime, combinations, grouping.cross, Use::kTransposed);
    for (Index level = 0; level < grouping.levels(); ++level) {
      const Index at = layout.position[layout.first[k] + level * map.cols()];
      for (Index i = 0; i < map.cols(); ++i) {
        for (Index j = 0; j <= i; ++j)
          gram(at + i, at + j) = form(map, i, &grouping.own(0, level), map, j);
        for (Index c = 0; c <= m; ++c) {
          double sum = 0;
          for (Index a = 0; a < r; ++a)
            sum += map(a, i) * (cross(c, level * r + a) + means(c) * grouping.own(a, level));
          (c < m ? gram(layout.effects() + c, at + i) : response(at + i)) = sum;
        }
      }
    }
  }
  for (const Crossing& crossing : groups.crossings) {
    const Matrix& left = priors[crossing.a].map;
    const Matrix& right = priors[crossing.b].map;
    for (Index k = 0; k < crossing.moments.cols(); ++k) {
      const Index top = layout.position[layout.first[crossing.a] + crossing.first[k] * left.cols()];
      const Index side =
          layout.position[layout.first[crossing.b] + crossing.second[k] * right.cols()];
      for (Index i = 0; i < left.cols(); ++i) {
        for (Index j = 0; j < right.cols(); ++j)
          gram(top + i, side + j) = form(left, i, &crossing.moments(0, k), right, j);
      }
    }
  }
  for (Index k = 0; k < length(priors); ++k) {
    if (priors[k].baseline >= 0) hold(layout.position[layout.first[k] + priors[k].baseline]);
  }
}

void GroupSystem::hold(Index position) {
  gram(position, position) = kHeld;
  ++held;
}

}  // namespace conjugate
