#include "linalg/linalg.h"

#include <algorithm>

namespace conjugate {
namespace {

// Columns of a block that stay in the second-level cache together.
constexpr Index kPanel = 60;
// The side of the part of a product that one task computes.
constexpr Index kTile = 256;

}  // namespace

void add_crossproduct(const Runtime& runtime, Matrix& buffer, Index rows, Matrix& out) {
  const Index padded = ceil_div(rows, kRowGroup) * kRowGroup;
  buffer.middleRows(rows, padded - rows).setZero();
  const ConstView x = const_view(buffer);
  const auto flops_each = static_cast<double>(rows * x.cols);
  parallel_ranges(
      runtime, x.cols, kPanel, flops_each, [&](Index first, Index count, const Runtime&) {
        for (Index row = 0; row < padded; row += kBlockRows) {
          const ConstView block = x.block(row, 0, std::min(kBlockRows, padded - row), x.cols);
          runtime.routines->crossproduct(block, first, first + count, view(out));
        }
      });
}

Matrix row_gram(const Runtime& runtime, const ConstMatrixRef& x, const Vector& scale) {
  const Index step = std::min(2 * kBlockRows, x.cols());
  Matrix gram = Matrix::Zero(x.rows(), x.rows());
  Matrix buffer = block_buffer(step, x.rows());
  for (Index start = 0; start < x.cols(); start += step) {
    const Index width = std::min(step, x.cols() - start);
    parallel_ranges(runtime, width, 16 * kRowGroup, 20.0 * static_cast<double>(x.rows()),
                    [&](Index first, Index count, const Runtime&) {
                      for (Index group = first; group < first + count; group += kRowGroup) {
                        const Index end = std::min(group + kRowGroup, first + count);
                        for (Index i = 0; i < x.rows(); ++i) {
                          for (Index j = group; j < end; ++j)
                            buffer(j, i) = x(i, start + j) * scale(start + j);
                        }
                      }
                    });
    add_crossproduct(runtime, buffer, width, gram);
  }
  mirror_upper(gram);
  return gram;
}

void add_product(const Runtime& runtime, double alpha, const ConstMatrixRef& a, Use use_a,
                 const ConstMatrixRef& b, Use use_b, MatrixRef out) {
  const Index depth = use_a == Use::kAsIs ? a.cols() : a.rows();
  if (depth == 0) return;
  const Index down = ceil_div(out.rows(), 2 * kTile);
  const double flops = 2.0 * static_cast<double>(out.size()) * static_cast<double>(depth);
  parallel_for(runtime, down * ceil_div(out.cols(), kTile), flops, [&](Index task, const Runtime&) {
    const Index i = task % down * 2 * kTile;
    const Index j = task / down * kTile;
    const Index height = std::min(2 * kTile, out.rows() - i);
    const Index width = std::min(kTile, out.cols() - j);
    const ConstView left = use_a == Use::kAsIs ? const_view(a).block(i, 0, height, depth)
                                               : const_view(a).columns(i, height);
    const ConstView right = use_b == Use::kAsIs ? const_view(b).columns(j, width)
                                                : const_view(b).block(j, 0, width, depth);
    runtime.routines->add_product(alpha, left, use_a, right, use_b,
                                  view(out).block(i, j, height, width));
  });
}

Matrix product(const Runtime& runtime, const ConstMatrixRef& a, const ConstMatrixRef& b, Use use_a,
               Use use_b) {
  Matrix out = Matrix::Zero(use_a == Use::kAsIs ? a.rows() : a.cols(),
                            use_b == Use::kAsIs ? b.cols() : b.rows());
  add_product(runtime, 1.0, a, use_a, b, use_b, out);
  return out;
}

Matrix times_upper(const Runtime& runtime, const ConstMatrixRef& x, const ConstMatrixRef& r) {
  Matrix out = Matrix::Zero(x.rows(), r.cols());
  const Index step = std::max(Index{28}, r.cols() / 32 * 4);
  for (Index first = 0; first < r.cols(); first += step) {
    const Index end = std::min(first + step, r.cols());
    add_product(runtime, 1.0, x.leftCols(end), Use::kAsIs, r.block(0, first, end, end - first),
                Use::kAsIs, out.middleCols(first, end - first));
  }
  return out;
}

Matrix invert_upper(const Runtime& runtime, const ConstMatrixRef& r) {
  Matrix out = Matrix::Identity(r.cols(), r.cols());
  parallel_ranges(runtime, r.cols(), 96, static_cast<double>(out.size()) / 3,
                  [&](Index first, Index count, const Runtime&) {
                    const Index end = first + count;
                    runtime.routines->solve_upper(const_view(r).block(0, 0, end, end), Use::kAsIs,
                                                  view(out).block(0, first, end, count));
                  });
  return out;
}

void solve_upper_vector(const Routines& routines, const ConstMatrixRef& r, Use use, Vector& x) {
  if (use == Use::kTransposed) {
    for (Index i = 0; i < x.size(); ++i)
      x(i) = (x(i) - routines.dot(r.col(i).data(), x.data(), i)) / r(i, i);
    return;
  }
  for (Index i = x.size() - 1; i >= 0; --i) {
    x(i) /= r(i, i);
    routines.add_scaled(-x(i), r.col(i).data(), x.data(), i);
  }
}

Indices column_heights(const ConstMatrixRef& x) {
  Indices heights(x.cols(), x.rows());
  for (Index j = 0; j < x.cols(); ++j) {
    while (heights[j] > 0 && x(heights[j] - 1, j) == 0) --heights[j];
  }
  return heights;
}

Matrix transposed(const ConstMatrixRef& x) {
  Matrix out(x.cols(), x.rows());
  for (Index first = 0; first < x.cols(); first += kRowGroup) {
    const Index end = std::min(first + kRowGroup, x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = first; j < end; ++j) out(j, i) = x(i, j);
    }
  }
  return out;
}

void mirror_upper(MatrixRef x) {
  for (Index first = 0; first < x.cols(); first += kRowGroup) {
    for (Index i = first + 1; i < x.rows(); ++i) {
      for (Index j = first; j < std::min(first + kRowGroup, i); ++j) x(i, j) = x(j, i);
    }
  }
}

Vector row_squares(const ConstMatrixRef& x) {
  Vector out = Vector::Zero(x.rows());
  for (Index j = 0; j < x.cols(); ++j) out += x.col(j).cwiseAbs2();
  return out;
}

}  // namespace conjugate
