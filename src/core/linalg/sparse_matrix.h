// A matrix by compressed columns, whose rows are in order within each.
#pragma once

#include "base/types.h"

namespace conjugate {

struct SparseMatrix {
  Index rows = 0;
  Indices start{0};  // column j is entries start[j] to start[j + 1] - 1
  std::vector<int> row;
  std::vector<double> value;

  Index cols() const { return length(start) - 1; }

  // Builds the last column, and then moves on to the next.
  void push(Index i, double x) {
    if (x == 0) return;
    row.push_back(static_cast<int>(i));
    value.push_back(x);
  }
  void push(Index first, const Eigen::Ref<const Vector>& x) {
    for (Index i = 0; i < x.size(); ++i) push(first + i, x(i));
  }
  void end_column() { start.push_back(length(row)); }

  template <typename Visit>
  void for_each(Index j, Visit visit) const {
    for (Index k = start[j]; k < start[j + 1]; ++k) visit(Index{row[k]}, value[k]);
  }

  double dot(Index j, const double* x) const {
    double sum = 0;
    for_each(j, [&](Index i, double entry) { sum += entry * x[i]; });
    return sum;
  }

  void add(double alpha, Index j, double* to) const {
    for_each(j, [&](Index i, double entry) { to[i] += alpha * entry; });
  }

  Vector column(Index j) const {
    Vector out = Vector::Zero(rows);
    add(1, j, out.data());
    return out;
  }
};

}  // namespace conjugate
