#include "linalg/bordered_pattern.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <utility>

namespace conjugate {

Indices fill_reducing_positions(Index size, const Links& links) {
  std::vector<Eigen::Triplet<float>> entries;
  entries.reserve(size + links.first.size());
  for (int j = 0; j < size; ++j) entries.emplace_back(j, j, 1);
  for (Index k = 0; k < length(links.first); ++k)
    entries.emplace_back(links.first[k], links.second[k], 1);
  Eigen::SparseMatrix<float> graph(size, size);
  graph.setFromTriplets(entries.begin(), entries.end());
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(graph, order);
  Indices position(size);
  for (Index k = 0; k < size; ++k) position[order.indices()(k)] = k;

  // Any order that keeps each column after those that it depends on has the same fill. By the count
  // of those, the columns that fill in come last.
  const Eigen::SparseMatrix<float> both = graph + Eigen::SparseMatrix<float>(graph.transpose());
  Indices ancestor = all_indices(size);
  Indices below(size, 1);
  for (Index j = 0; j < size; ++j) {
    for (Eigen::SparseMatrix<float>::InnerIterator entry(both, order.indices()(j)); entry;
         ++entry) {
      for (Index i = position[entry.index()]; i < j;) {
        const Index next = std::exchange(ancestor[i], j);
        if (next == i) below[j] += below[i];
        i = next == i ? j : next;
      }
    }
  }
  Indices sorted = all_indices(size);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](Index a, Index b) { return below[a] < below[b]; });
  for (Index k = 0; k < size; ++k) position[order.indices()(sorted[k])] = k;
  return position;
}

// A column has its own entries and those of its children, the columns whose first entry is in its
// row. The tail starts wherever that makes the least work.
BorderedPattern::BorderedPattern(Index sparse_size, Index border_size, const Links& links,
                                 double most)
    : size(sparse_size), border(border_size), start(1, 0) {
  Indices ends(size + 1, 0);
  for (Index k = 0; k < length(links.first); ++k)
    ++ends[std::min(links.first[k], links.second[k]) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> own(links.first.size());
  for (Index k = 0; k < length(own); ++k) {
    const auto [j, i] = std::minmax(links.first[k], links.second[k]);
    own[ends[j]++] = i;
  }
  const auto m = static_cast<double>(border);
  const auto dense_flops = [&](Index first) {
    const double side = static_cast<double>(size - first) + m;
    return side * side * (side / 3 + 200);
  };
  flops = dense_flops(0);
  double sparse_flops = 0;
  Indices child(size, -1);
  Indices sibling(size, -1);
  Indices seen(size, -1);
  row.reserve(own.size());
  for (Index j = 0; j < size && sparse_flops < flops && static_cast<double>(row.size()) < most;
       ++j) {
    const auto add = [&](int i) {
      if (i != j && std::exchange(seen[i], j) != j) row.push_back(i);
    };
    for (Index k = j == 0 ? 0 : ends[j - 1]; k < ends[j]; ++k) add(own[k]);
    for (Index c = child[j]; c >= 0; c = sibling[c]) {
      for (Index k = start[c]; k < start[c + 1]; ++k) add(row[k]);
    }
    std::sort(row.begin() + start[j], row.end());
    start.push_back(length(row));
    const auto count = static_cast<double>(start[j + 1] - start[j]);
    if (count > 0) sibling[j] = std::exchange(child[row[start[j]]], j);
    sparse_flops += kSparseCost * (12 + count * (count / 2 + 2) + (count + 1) * m / 2) + 2 * m * m;
    if (sparse_flops + dense_flops(j + 1) < flops) {
      flops = sparse_flops + dense_flops(j + 1);
      lead = j + 1;
    }
    if (count > 1000 && 3 * count > static_cast<double>(size - j)) break;
  }
  start.resize(lead + 1);
  row.resize(start.back());
}

Index BorderedPattern::find(Index i, Index j) const {
  // Bisection without branches.
  Index at = start[j];
  for (Index count = start[j + 1] - at; count > 1; count -= count / 2)
    at += row[at + count / 2] <= i ? count / 2 : 0;
  return at < start[j + 1] && row[at] == i ? at : -1;
}

}  // namespace conjugate
