#include "linalg/bordered_cholesky.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/log_product.h"
#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// For columns too short to repay a call to the routines.
void subtract_scaled(double alpha, const double* x, double* y, Index n) {
  for (Index i = 0; i < n; ++i) y[i] -= alpha * x[i];
}

double short_dot(const double* x, const double* y, Index n) {
  return std::inner_product(x, x + n, y, 0.0);
}

}  // namespace

Bordered::Bordered(const BorderedPattern& on)
    : pattern(&on),
      diagonal(Vector::Zero(on.lead)),
      values(Vector::Zero(length(on.row))),
      edge(Matrix::Zero(on.border, on.lead)),
      tail(Matrix::Zero(on.tail(), on.tail())) {}

double& Bordered::operator()(Index i, Index j) {
  if (i < j) std::swap(i, j);
  if (j >= pattern->lead) return tail(j - pattern->lead, i - pattern->lead);
  if (i == j) return diagonal(j);
  return i >= pattern->size ? edge(i - pattern->size, j) : values(pattern->find(i, j));
}

Vector Bordered::whole_diagonal() const {
  Vector out(diagonal.size() + tail.cols());
  out.head(diagonal.size()) = diagonal;
  out.tail(tail.cols()) = tail.diagonal();
  return out;
}

BorderedCholesky::BorderedCholesky(const Runtime& runtime, Bordered a, const Vector* floor)
    : l_(std::move(a)) {
  const BorderedPattern& pattern = *l_.pattern;
  const Index m = pattern.border;
  LogProduct determinant;
  bool positive = true;
  for (Index j = 0; j < pattern.lead; ++j) {
    if (j % 65536 == 65535) runtime.poll();
    if (!(l_.diagonal(j) > (floor == nullptr ? 0 : (*floor)(j)))) {
      positive = floor != nullptr;
      skipped_.push_back(j);
      l_.diagonal(j) = kSkippedPivot * kSkippedPivot;
    }
    determinant.times(l_.diagonal(j));
    eliminate(j);
  }
  update_tail(runtime);
  add_product(runtime, -1, l_.edge, Use::kAsIs, l_.edge, Use::kTransposed,
              l_.tail.bottomRightCorner(m, m));
  if (floor == nullptr) {
    positive = extend_cholesky(runtime, l_.tail, 0) && positive;
  } else {
    for (const Index j : cholesky_skipping(runtime, l_.tail, floor->tail(pattern.tail())))
      skipped_.push_back(pattern.lead + j);
  }
  for (Index j = 0; j < pattern.tail(); ++j) determinant.times(l_.tail(j, j) * l_.tail(j, j));
  log_determinant_ = positive ? determinant.log() : std::numeric_limits<double>::infinity();
}

// Finishes column j, and takes its outer product from the later sparse ones.
void BorderedCholesky::eliminate(Index j) {
  const BorderedPattern& pattern = *l_.pattern;
  const Index m = pattern.border;
  const Index lead = pattern.lead;
  const int* row = pattern.row.data();
  double* value = l_.values.data();
  double* edge = l_.edge.data() + j * m;
  const Index end = pattern.start[j + 1];
  l_.diagonal(j) = std::sqrt(l_.diagonal(j));
  const double inverse = 1 / l_.diagonal(j);
  for (Index c = 0; c < m; ++c) edge[c] *= inverse;
  for (Index a = pattern.start[j]; a < end; ++a) value[a] *= inverse;
  for (Index a = pattern.start[j]; a < end && row[a] < lead; ++a) {
    const Index i = row[a];
    l_.diagonal(i) -= value[a] * value[a];
    subtract_scaled(value[a], edge, l_.edge.data() + i * m, m);
    const int* target = row + pattern.start[i];
    for (Index b = a + 1; b < end; ++b, ++target) {
      if (*target != row[b]) target = std::lower_bound(target, row + pattern.start[i + 1], row[b]);
      value[target - row] -= value[a] * value[b];
    }
  }
}

// Takes the sparse columns' outer products from the tail, but for the border's own corner. It goes
// by panels of equal area, small enough to stay in the cache.
void BorderedCholesky::update_tail(const Runtime& runtime) {
  const BorderedPattern& pattern = *l_.pattern;
  const Index m = pattern.border;
  const Index lead = pattern.lead;
  const Index filled = pattern.size - lead;
  const Index entries = length(pattern.row);
  if (filled == 0 || entries == 0) return;
  const Index panels = entries < 20000 ? 1
                                       : std::clamp(filled * filled / 160000, Index{2},
                                                    std::max(entries / lead / 2, Index{2}));
  const auto boundary = [&](Index k) {
    return lead + std::lround(static_cast<double>(filled) *
                              std::sqrt(static_cast<double>(k) / static_cast<double>(panels)));
  };
  Matrix across = Matrix::Zero(m, filled);
  parallel_for(runtime, panels, 200.0 * static_cast<double>(entries), [&](Index k, const Runtime&) {
    const int* row = pattern.row.data();
    const double* value = l_.values.data();
    const Index left = boundary(k);
    const Index right = boundary(k + 1);
    for (Index j = 0; j < lead; ++j) {
      const Index end = pattern.start[j + 1];
      Index first = pattern.start[j];
      while (first < end && row[first] < lead) ++first;
      Index a = first;
      while (a < end && row[a] < left) ++a;
      for (; a < end && row[a] < right; ++a) {
        const double own = value[a];
        subtract_scaled(own, l_.edge.col(j).data(), across.col(row[a] - lead).data(), m);
        double* column = l_.tail.col(row[a] - lead).data();
        for (Index b = first; b <= a; ++b) column[row[b] - lead] -= own * value[b];
      }
    }
  });
  l_.tail.topRightCorner(filled, m) += across.transpose();
}

void BorderedCholesky::forward(const Routines& routines, Vector& x) const {
  const BorderedPattern& pattern = *l_.pattern;
  for (Index j = 0; j < pattern.lead; ++j) {
    const double own = x(j) /= l_.diagonal(j);
    for (Index a = pattern.start[j]; a < pattern.start[j + 1]; ++a)
      x(pattern.row[a]) -= own * l_.values(a);
    subtract_scaled(own, l_.edge.col(j).data(), x.data() + pattern.size, pattern.border);
  }
  Vector rest = x.tail(pattern.tail());
  solve_upper_vector(routines, l_.tail, Use::kTransposed, rest);
  x.tail(rest.size()) = rest;
}

void BorderedCholesky::backward(const Routines& routines, Vector& x) const {
  const BorderedPattern& pattern = *l_.pattern;
  Vector rest = x.tail(pattern.tail());
  solve_upper_vector(routines, l_.tail, Use::kAsIs, rest);
  x.tail(rest.size()) = rest;
  for (Index j = pattern.lead - 1; j >= 0; --j) {
    double sum = x(j) - short_dot(l_.edge.col(j).data(), x.data() + pattern.size, pattern.border);
    for (Index a = pattern.start[j]; a < pattern.start[j + 1]; ++a)
      sum -= l_.values(a) * x(pattern.row[a]);
    x(j) = sum / l_.diagonal(j);
  }
}

BorderedInverse::BorderedInverse(const Runtime& runtime, const BorderedCholesky& factor)
    : l_(factor.entries()), z_(l_) {
  Matrix work;
  invert_cholesky(runtime, z_.tail, work);
  mirror_upper(z_.tail);
  z_.edge = product(runtime, corner(), l_.edge);
  for (Index j = l_.pattern->lead - 1; j >= 0; --j) {
    if (j % 65536 == 65535) runtime.poll();
    fill_column(j);
  }
}

// Column j of Z L is that of L^-T, which is zero below the diagonal.
void BorderedInverse::fill_column(Index j) {
  const BorderedPattern& pattern = *l_.pattern;
  const Index m = pattern.border;
  const Index first = pattern.start[j];
  const Index end = pattern.start[j + 1];
  const int* row = pattern.row.data();
  const double* l = l_.values.data();
  const double* l_edge = l_.edge.data() + j * m;
  double* z = z_.values.data();
  double* z_edge = z_.edge.data() + j * m;
  for (Index a = first; a < end; ++a) {
    subtract_scaled(-l[a], edge(row[a]), z_edge, m);
    double sum = short_dot(edge(row[a]), l_edge, m) + l[a] * (*this)(row[a], row[a]);
    for (Index b = first; b < a; ++b) {
      const double entry = (*this)(row[a], row[b]);
      sum += entry * l[b];
      z[b] += entry * l[a];
    }
    z[a] = sum;
  }
  const double inverse = 1 / l_.diagonal(j);
  for (Index a = first; a < end; ++a) z[a] *= -inverse;
  for (Index c = 0; c < m; ++c) z_edge[c] *= -inverse;
  z_.diagonal(j) = inverse * (inverse - short_dot(l + first, z + first, end - first) -
                              short_dot(l_edge, z_edge, m));
}

double BorderedInverse::operator()(Index i, Index j) const {
  const BorderedPattern& pattern = *l_.pattern;
  if (i < j) std::swap(i, j);
  if (j >= pattern.lead) return z_.tail(j - pattern.lead, i - pattern.lead);
  if (i == j) return z_.diagonal(j);
  const Index found = pattern.find(i, j);
  return found >= 0 ? z_.values(found) : off_pattern(i, j);
}

const double* BorderedInverse::edge(Index i) const {
  const BorderedPattern& pattern = *l_.pattern;
  return i < pattern.lead ? z_.edge.col(i).data()
                          : z_.tail.col(i - pattern.lead).data() + pattern.size - pattern.lead;
}

// The same recurrence, applied to the first sparse position of either side until none is left.
double BorderedInverse::off_pattern(Index i, Index j) const {
  const BorderedPattern& pattern = *l_.pattern;
  const Index m = pattern.border;
  std::map<Index, Eigen::Array2d> sides{{i, {1, 0}}, {j, {0, 1}}};
  Matrix border = Matrix::Zero(m, 2);
  double sum = 0;
  while (!sides.empty() && sides.begin()->first < pattern.lead) {
    const Index k = sides.begin()->first;
    const Eigen::Array2d solved = sides.begin()->second / l_.diagonal(k);
    sides.erase(sides.begin());
    sum += solved.prod();
    for (Index a = pattern.start[k]; a < pattern.start[k + 1]; ++a)
      sides.try_emplace(pattern.row[a], 0, 0).first->second -= l_.values(a) * solved;
    for (Index side = 0; side < 2; ++side) border.col(side) -= solved(side) * l_.edge.col(k);
  }
  for (const auto& [a, left] : sides) {
    sum += left(0) * short_dot(edge(a), border.col(1).data(), m) +
           left(1) * short_dot(edge(a), border.col(0).data(), m);
    if (left(0) == 0) continue;
    for (const auto& [b, right] : sides)
      sum += left(0) * right(1) * z_.tail(b - pattern.lead, a - pattern.lead);
  }
  return sum + border.col(0).dot(corner().lazyProduct(border.col(1)));
}

}  // namespace conjugate
