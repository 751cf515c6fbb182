#include "columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "linalg.h"

namespace conjugate {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr int kMissingInteger = std::numeric_limits<int>::min();

template <typename Row>
void multiply_by(const Part& part, Row row, Index count, double* out) {
  if (part.real != nullptr) {
    for (Index i = 0; i < count; ++i) out[i] *= part.real[row(i)];
  } else if (part.table != nullptr) {
    for (Index i = 0; i < count; ++i) {
      const int code = part.integer[row(i)];
      out[i] *= code >= 1 && code <= part.levels ? part.table[code - 1] : kMissing;
    }
  } else {
    for (Index i = 0; i < count; ++i) {
      const int value = part.integer[row(i)];
      out[i] *= value == kMissingInteger ? kMissing : value;
    }
  }
}

}  // namespace

void Columns::add_term(const std::vector<std::vector<Part>>& variables) {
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
  if (index_ == nullptr && parts.size() == 1 && parts[0].real != nullptr) {
    return parts[0].real + first;
  }
  std::fill_n(scratch, count, 1.0);
  for (const Part& part : parts) {
    if (index_ == nullptr) {
      multiply_by(
          part, [&](Index i) { return first + i; }, count, scratch);
    } else {
      multiply_by(
          part, [&](Index i) { return index_[first + i] - 1; }, count, scratch);
    }
  }
  return scratch;
}

Matrix Columns::block(Index first, Index count) const {
  Matrix out(count, cols());
  for (Index j = 0; j < cols(); ++j) {
    double* target = out.col(j).data();
    const double* values = read(j, first, count, target);
    if (values != target) std::copy_n(values, count, target);
  }
  return out;
}

void multiply(const Runtime& runtime, const Columns& x, const ConstMatrixRef& b, MatrixRef out) {
  const double flops_each = 20.0 * static_cast<double>(x.cols()) + static_cast<double>(b.size());
  parallel_ranges(runtime, x.rows(), kBlockRows, flops_each,
                  [&](Index first, Index count, const Runtime& inner) {
                    out.middleRows(first, count).setZero();
                    if (b.cols() != 1) {
                      add_product(inner, 1.0, x.block(first, count), Use::kAsIs, b, Use::kAsIs,
                                  out.middleRows(first, count));
                      return;
                    }
                    std::array<double, kBlockRows> scratch;
                    for (Index j = 0; j < x.cols(); ++j) {
                      inner.routines->add_scaled(b(j, 0), x.read(j, first, count, scratch.data()),
                                                 &out(first, 0), count);
                    }
                  });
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
