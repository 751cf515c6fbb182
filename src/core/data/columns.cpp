#include "data/columns.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The commonest kinds of part get loops of their own.
template <typename Row, typename Combine>
void combine_part(const Part part, Row row, Index count, double* out, Combine combine) {
  if (part.real != nullptr && part.stored < 0) {
    for (Index i = 0; i < count; ++i) combine(out[i], part.real[row(i)]);
  } else if (part.table != nullptr) {
    for (Index i = 0; i < count; ++i) combine(out[i], part.coded(row(i)));
  } else {
    for (Index i = 0; i < count; ++i) combine(out[i], part.at(row(i)));
  }
}

template <typename Row>
void fill_product(const std::vector<Part>& parts, Row row, Index count, double* out) {
  if (parts.empty()) std::fill_n(out, count, 1.0);
  for (const Part& part : parts) {
    if (&part == parts.data()) {
      combine_part(part, row, count, out, [](double& to, double value) { to = value; });
    } else {
      combine_part(part, row, count, out, [](double& to, double value) { to *= value; });
    }
  }
}

}  // namespace

void Columns::add_term(const std::vector<std::vector<Part>>& variables) {
  terms_.push_back(variables);
  Index width = 1;
  for (const std::vector<Part>& variable : variables) width *= length(variable);
  for (Index column = 0; column < width; ++column) {
    std::vector<Part>& parts = columns_.emplace_back();
    Index rest = column;
    for (const std::vector<Part>& variable : variables) {
      parts.push_back(variable[rest % length(variable)]);
      rest /= length(variable);
    }
  }
}

const double* Columns::read(Index column, Index first, Index count, double* scratch) const {
  const std::vector<Part>& parts = columns_[column];
  if (index_ != nullptr) {
    fill_product(
        parts, [at = index_ + first](Index i) { return at[i] - 1; }, count, scratch);
  } else if (parts.size() != 1 || parts[0].real == nullptr) {
    fill_product(
        parts, [first](Index i) { return first + i; }, count, scratch);
  } else if (parts[0].stored < 0) {
    return parts[0].real + first;
  } else {
    const int* rows = parts[0].integer;
    std::fill_n(scratch, count, 0.0);
    for (Index k = std::lower_bound(rows, rows + parts[0].stored, first) - rows;
         k < parts[0].stored && rows[k] < first + count; ++k) {
      scratch[rows[k] - first] = parts[0].real[k];
    }
  }
  return scratch;
}

Matrix Columns::block(Index first, Index count, const Indices& columns) const {
  Matrix out(count, length(columns));
  for (Index k = 0; k < out.cols(); ++k) {
    double* target = out.col(k).data();
    const double* values = read(columns[k], first, count, target);
    if (values != target) std::copy_n(values, count, target);
  }
  return out;
}

Matrix Columns::block(Index first, Index count) const {
  return block(first, count, all_indices(cols()));
}

std::vector<int> incomplete_rows(const Runtime& runtime, const Columns& x) {
  constexpr Index kRun = 16 * kBlockRows;
  std::vector<char> missing(x.rows(), 0);
  parallel_ranges(runtime, x.rows(), kRun, 10.0 * static_cast<double>(x.cols()),
                  [&](Index first, Index count, const Runtime&) {
                    Vector scratch(count);
                    for (Index j = 0; j < x.cols(); ++j) {
                      const double* values = x.read(j, first, count, scratch.data());
                      // A sum of squares is NaN only if a value is.
                      if (!std::isnan(runtime.routines->dot(values, values, count))) continue;
                      for (Index i = 0; i < count; ++i) {
                        if (std::isnan(values[i])) missing[first + i] = 1;
                      }
                    }
                  });
  std::vector<int> rows;
  for (Index i = 0; i < x.rows(); ++i) {
    if (missing[i] != 0) rows.push_back(static_cast<int>(i + 1));
  }
  return rows;
}

}  // namespace conjugate
