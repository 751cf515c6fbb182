#include "data/sparse_rows.h"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// A term is read by rows if at most this share of its entries can be other than zero.
constexpr double kSparse = 0.15;

// Turns `lists` lists, whose entries for_each(add) gives column by column, into a Block.
template <typename ForEach>
SparseRows::Block gather(Index lists, ForEach for_each) {
  SparseRows::Block out{{}, Indices(lists + 1, 0)};
  for_each([&](Index list, SparseRows::Entry) { ++out.start[list + 1]; });
  std::partial_sum(out.start.begin(), out.start.end(), out.start.begin());
  out.entries.resize(out.start.back());
  Indices next = out.start;
  for_each([&](Index list, SparseRows::Entry entry) { out.entries[next[list]++] = entry; });
  return out;
}

SparseRows::Block lists_of(const Variable& variable) {
  const Part& first = variable.first;
  if (first.table == nullptr && variable.starts == nullptr) return {};
  return gather(first.levels, [&](auto add) {
    for (Index level = 0; first.indicator != 0 && level < first.levels; ++level) {
      const double column = first.table[level];
      if (std::isnan(column)) add(level, {0, column});
      if (column > 0) add(level, {static_cast<Index>(column) - 1, 1});
    }
    for (Index j = 0; first.indicator == 0 && j < variable.width; ++j) {
      const Part part = variable[j];
      for (Index k = 0; k < part.stored; ++k) add(part.integer[k], {j, part.real[k]});
      for (Index level = 0; part.table != nullptr && level < part.levels; ++level) {
        // A level that the design lacks has a row of NaN, for which its first entry is enough.
        if (std::isnan(part.table[level]) ? j == 0 : part.table[level] != 0)
          add(level, {j, part.table[level]});
      }
    }
  });
}

}  // namespace

SparseRows::SparseRows(const Columns& x, std::optional<Index> first_sparse) : x_(x) {
  Index first = 0;
  for (const Variables& variables : x.terms()) {
    ListedTerm term{first, {}};
    Index width = 1;
    for (const Variable& variable : variables) width *= variable.width;
    const bool listed =
        width > 0 && !variables.empty() && (first_sparse ? first >= *first_sparse : width > 1);
    double share = 1;
    for (Index v = 0; listed && v < length(variables); ++v) {
      const Block& lists =
          term.variables.emplace_back(Listed{&variables[v], lists_of(variables[v])}).lists;
      const Index cells = (length(lists.start) - 1) * variables[v].width;
      if (cells > 0)
        share *= static_cast<double>(lists.entries.size()) / static_cast<double>(cells);
      // One search serves all of a spline's functions.
      if (variables[v].first.function >= 0) share = 0;
    }
    const bool by_rows = listed && (first_sparse || share <= kSparse);
    if (by_rows) terms_.push_back(std::move(term));
    for (Index j = 0; !by_rows && j < width; ++j) dense_.push_back(first + j);
    first += width;
  }
}

// The last variable changes slowest, so it is expanded first.
void SparseRows::expand(const ListedTerm& term, Index variable, Index row, Entry product,
                        std::vector<Entry>& out) {
  const Listed& own = term.variables[variable];
  const Part& first = own.variable->first;
  const Index width = own.variable->width;
  const auto descend = [&](Index j, double value) {
    const Entry next{product.column * width + j, product.value * value};
    if (variable == 0) {
      out.push_back({term.first + next.column, next.value});
    } else if (std::isfinite(value)) {
      expand(term, variable - 1, row, next, out);
    } else {
      out.push_back({term.first, value});
    }
  };
  if (first.function >= 0) {
    const Spline::Row found = first.spline.at(first.real[row]);
    for (Index k = 0; k < Spline::kOrder; ++k) {
      if (found.first + k >= 0 && found.first + k < width)
        descend(found.first + k, found.values[k]);
    }
    return;
  }
  if (own.lists.start.empty()) {
    for (Index j = 0; j < width; ++j) descend(j, (*own.variable)[j].at(row));
    return;
  }
  const Index list = first.table == nullptr ? row : Index{first.integer[row]} - 1;
  if (list < 0 || list >= first.levels) {
    out.push_back({term.first, std::numeric_limits<double>::quiet_NaN()});
    return;
  }
  for (Index k = own.lists.start[list]; k < own.lists.start[list + 1]; ++k)
    descend(own.lists.entries[k].column, own.lists.entries[k].value);
}

std::vector<LoneSpline> SparseRows::lone_splines() const {
  std::vector<LoneSpline> out;
  for (const ListedTerm& term : terms_) {
    const Variable* own = term.variables[0].variable;
    if (term.variables.size() > 1 || own->first.function < 0 || own->width < Spline::kOrder)
      return {};
    out.push_back({term.first, own});
  }
  return out;
}

void SparseRows::read(Index first, Index count, Block& out) const {
  out.entries.clear();
  out.start.assign(1, 0);
  for (Index i = first; i < first + count; ++i) {
    for (const ListedTerm& term : terms_)
      expand(term, length(term.variables) - 1, x_.source_row(i), {0, 1}, out.entries);
    out.start.push_back(length(out.entries));
  }
}

SparseRows::Block SparseRows::by_columns() const {
  Block rows;
  read(0, x_.rows(), rows);
  Vector scratch(x_.rows());
  return gather(x_.cols(), [&](auto add) {
    for (Index i = 0; i < x_.rows(); ++i) {
      for (Index k = rows.start[i]; k < rows.start[i + 1]; ++k)
        add(rows.entries[k].column, {i, rows.entries[k].value});
    }
    for (const Index j : dense_) {
      const double* values = x_.read(j, 0, x_.rows(), scratch.data());
      for (Index i = 0; i < x_.rows(); ++i) {
        if (values[i] != 0) add(j, {i, values[i]});
      }
    }
  });
}

void SparseRows::multiply(const Runtime& runtime, Index first, const ConstMatrixRef& b,
                          MatrixRef out) const {
  out.setZero();
  if (b.cols() == 1) {
    std::array<double, kBlockRows> scratch;
    for (const Index j : dense_)
      runtime.routines->add_scaled(b(j, 0), x_.read(j, first, out.rows(), scratch.data()),
                                   out.data(), out.rows());
  } else if (any()) {
    add_product(runtime, 1, x_.block(first, out.rows(), dense_), Use::kAsIs, select_rows(b, dense_),
                Use::kAsIs, out);
  } else {
    add_product(runtime, 1, x_.block(first, out.rows()), Use::kAsIs, b, Use::kAsIs, out);
  }
  if (!any()) return;
  Block block;
  read(first, out.rows(), block);
  for (Index j = 0; j < out.cols(); ++j) {
    for (Index i = 0; i < out.rows(); ++i) {
      for (Index k = block.start[i]; k < block.start[i + 1]; ++k)
        out(i, j) += block.entries[k].value * b(block.entries[k].column, j);
    }
  }
}

void multiply(const Runtime& runtime, const Columns& x, const ConstMatrixRef& b, MatrixRef out) {
  const SparseRows rows(x);
  parallel_ranges(runtime, x.rows(), kBlockRows,
                  20.0 * static_cast<double>(x.cols()) + static_cast<double>(b.size()),
                  [&](Index first, Index count, const Runtime& inner) {
                    rows.multiply(inner, first, b, out.middleRows(first, count));
                  });
}

}  // namespace conjugate
