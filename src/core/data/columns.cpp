#include "data/columns.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The commonest kinds of part get loops of their own.
template <typename Row, typename Combine>
void combine_part(const Part part, Row row, Index count, double* out, Combine combine) {
  if (part.real != nullptr && part.stored < 0 && part.function < 0) {
    for (Index i = 0; i < count; ++i) combine(out[i], part.real[row(i)]);
  } else if (part.table != nullptr) {
    for (Index i = 0; i < count; ++i) combine(out[i], part.coded(row(i)));
  } else if (part.real == nullptr && part.stored < 0) {
    for (Index i = 0; i < count; ++i) combine(out[i], Part::as_real(part.integer[row(i)]));
  } else {
    for (Index i = 0; i < count; ++i) combine(out[i], part.at(row(i)));
  }
}

template <typename Row>
void fill_product(const Variables& term, Index column, Row row, Index count, double* out) {
  if (term.empty()) std::fill_n(out, count, 1.0);
  for (const Variable& variable : term) {
    const Part part = variable[column % variable.width];
    column /= variable.width;
    if (&variable == term.data()) {
      combine_part(part, row, count, out, [](double& to, double value) { to = value; });
    } else {
      combine_part(part, row, count, out, [](double& to, double value) { to *= value; });
    }
  }
}

}  // namespace

Part Variable::operator[](Index j) const {
  Part part = first;
  if (starts != nullptr) {
    part.real += starts[j];
    part.integer += starts[j];
    part.stored = starts[j + 1] - starts[j];
  } else if (part.indicator != 0) {
    part.indicator += static_cast<double>(j);
  } else if (part.function >= 0) {
    part.function += j;
  } else if (part.table != nullptr) {
    part.table += j * stride;
  } else if (part.real != nullptr) {
    part.real += j * stride;
  } else {
    part.integer += j * stride;
  }
  return part;
}

void Columns::add_term(Variables variables) {
  Index width = 1;
  for (const Variable& variable : variables) width *= variable.width;
  starts_.push_back(starts_.back() + width);
  terms_.push_back(std::move(variables));
}

const double* Columns::read(Index column, Index first, Index count, double* scratch) const {
  const auto start = std::upper_bound(starts_.begin(), starts_.end(), column) - 1;
  const Variables& term = terms_[start - starts_.begin()];
  column -= *start;
  const Part only = term.size() == 1 ? term[0][column] : Part{};
  if (index_ != nullptr) {
    fill_product(
        term, column, [at = index_ + first](Index i) { return at[i] - 1; }, count, scratch);
  } else if (only.real == nullptr || only.function >= 0) {
    fill_product(
        term, column, [first](Index i) { return first + i; }, count, scratch);
  } else if (only.stored < 0) {
    return only.real + first;
  } else {
    const int* rows = only.integer;
    std::fill_n(scratch, count, 0.0);
    for (Index k = std::lower_bound(rows, rows + only.stored, first) - rows;
         k < only.stored && rows[k] < first + count; ++k) {
      scratch[rows[k] - first] = only.real[k];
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
