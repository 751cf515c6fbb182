#include "data/sparse_summary.h"

#include <cmath>

#include "data/sparse_rows.h"
#include "data/staging.h"

namespace conjugate {
namespace {

// Reads column j, whose entries name their rows, and appends it to `out` with its weights.
void summarise_column(const SparseRows::Block& columns, Index j, const Vector& root,
                      Reading& reading, SparseMatrix& out) {
  const auto first = columns.entries.begin() + columns.start[j];
  const auto last = columns.entries.begin() + columns.start[j + 1];
  const bool full = last - first == root.size();
  Scan scan;
  if (!full) absorb(scan, 0);
  const double origin = full ? first->value : 0;
  double sum = 0;
  double stored = 0;
  for (auto entry = first; entry != last; ++entry) {
    absorb(scan, entry->value);
    sum += std::pow(root(entry->column), 2) * (entry->value - origin);
    stored += std::pow(root(entry->column), 2);
    out.push(entry->column, root(entry->column) * entry->value);
  }
  out.end_column();
  const double mean = origin + sum / reading.weight;
  double squares = full ? 0 : mean * mean * std::max(reading.weight - stored, 0.0);
  for (auto entry = first; entry != last; ++entry)
    squares += std::pow(root(entry->column) * (entry->value - mean), 2);
  reading.mean(j) = mean;
  reading.spread(j) = is_constant(scan) ? 0 : std::sqrt(squares);
  reading.lowest(j) = scan.lowest;
  reading.highest(j) = scan.highest;
  reading.nonzero(j) = static_cast<double>(scan.nonzero);
}

// A dense summary's mean row over its factor is a rotation of its rows, and stands in for them.
void push_rows(const Summary& data, Index j, Index first, SparseMatrix& out) {
  if (data.sparse) {
    data.sparse->rows.for_each(j, [&](Index i, double value) { out.push(first + i, value); });
  } else {
    out.push(first, std::sqrt(data.weight) * data.mean(j));
    out.push(first + 1, data.factor.col(j));
  }
}

Vector root_of(const Summary& data) {
  if (data.sparse) return data.sparse->root;
  return std::sqrt(data.weight) * Vector::Unit(data.factor.rows() + 1, 0);
}

}  // namespace

Reading summarise_sparse(const Runtime& runtime, const Columns& x, const double* weights,
                         bool intercept, Uncentred& out) {
  const Vector blank(x.cols());
  Reading reading{
      total_weight(weights, x.rows()), blank, blank, blank, blank, blank, checksum(runtime, x)};
  out.root.resize(x.rows());
  fill_root_weights(weights, 0, out.root);
  out.rows.rows = x.rows();
  if (intercept) {
    out.rows.push(0, out.root);
    out.rows.end_column();
  }
  const SparseRows::Block columns = SparseRows(x).by_columns();
  for (Index j = 0; j < x.cols(); ++j) summarise_column(columns, j, out.root, reading, out.rows);
  return reading;
}

Index factor_height(const Summary& data) {
  return data.sparse ? data.sparse->rows.rows - 1 : data.factor.rows();
}

void fill_factor(const Summary& data, MatrixRef out) {
  if (!data.sparse) {
    out = data.factor;
    return;
  }
  const Vector& root = data.sparse->root;
  for (Index j = 0; j < out.cols(); ++j) {
    out.col(j).setZero();
    if (data.spread(j) > 0)
      drop_mean_row(data.sparse->rows.column(j), data.mean(j), root, data.weight, out.col(j));
  }
}

std::optional<Uncentred> merged_rows(const Summary& a, const Summary& b) {
  Uncentred out;
  out.rows.rows = factor_height(a) + factor_height(b) + 2;
  if ((!a.sparse && !b.sparse) || out.rows.rows >= a.mean.size()) return std::nullopt;
  out.root.resize(out.rows.rows);
  out.root << root_of(a), root_of(b);
  for (Index j = 0; j < a.mean.size(); ++j) {
    push_rows(a, j, 0, out.rows);
    push_rows(b, j, factor_height(a) + 1, out.rows);
    out.rows.end_column();
  }
  return out;
}

}  // namespace conjugate
