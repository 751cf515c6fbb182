#include "marginals/draws.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// solve(values, row) fills a row of the result, and may reorder the values.
template <typename Solve>
Matrix for_each_sample(const Runtime& runtime, const ConstMatrixRef& draws, Index cols,
                       Solve solve) {
  Matrix out = Matrix::Constant(draws.rows(), cols, std::numeric_limits<double>::quiet_NaN());
  parallel_ranges(runtime, draws.rows(), 8, 200.0 * static_cast<double>(draws.cols()),
                  [&](Index first, Index count, const Runtime&) {
                    Matrix block = transposed(draws.middleRows(first, count));
                    for (Index i = 0; i < count; ++i) {
                      if (!block.col(i).hasNaN()) solve(block.col(i).data(), out.row(first + i));
                    }
                  });
  return out;
}

// Puts the `count` least values in order at the front, and as many of the greatest at the back.
void sort_ends(double* values, Index size, Index count) {
  if (4 * count > size) {
    std::sort(values, values + size);
    return;
  }
  std::partial_sort(values, values + count, values + size);
  const std::reverse_iterator<double*> back(values + size);
  std::partial_sort(back, back + count, back + (size - count), std::greater<>());
}

}  // namespace

Matrix sample_quantiles(const Runtime& runtime, const ConstMatrixRef& draws,
                        const Array& probabilities) {
  const Index size = draws.cols();
  const Array positions = probabilities * static_cast<double>(size - 1);
  const auto depth =
      static_cast<Index>(positions.min(static_cast<double>(size - 1) - positions).maxCoeff());
  return for_each_sample(runtime, draws, positions.size(), [&](double* values, Matrix::RowXpr out) {
    sort_ends(values, size, depth + 2);
    for (Index j = 0; j < positions.size(); ++j) {
      const auto below = static_cast<Index>(positions(j));
      const double gap = values[std::min(below + 1, size - 1)] - values[below];
      out(j) = values[below] + (positions(j) - static_cast<double>(below)) * gap;
    }
  });
}

Matrix sample_shortest(const Runtime& runtime, const ConstMatrixRef& draws, double level) {
  const Index size = draws.cols();
  const auto span = std::min(
      std::max(static_cast<Index>(std::nearbyint(level * static_cast<double>(size))), Index{1}),
      size - 1);
  return for_each_sample(runtime, draws, 2, [&](double* values, Matrix::RowXpr out) {
    sort_ends(values, size, size - span);
    Index best = 0;
    for (Index i = 1; i + span < size; ++i) {
      if (values[i + span] - values[i] < values[best + span] - values[best]) best = i;
    }
    out << values[best], values[best + span];
  });
}

Vector sample_density(const Runtime& runtime, const Array& draws, double width, const Array& at) {
  constexpr double kRootTwoPi = 2.50662827463100050242;
  Vector out(at.size());
  Array heights;
  for (Index i = 0; i < at.size(); ++i) {
    heights = ((draws - at(i)) * (1 / width)).square() / 2;
    runtime.routines->decay(heights.data(), heights.size());
    out(i) = heights.mean() / (kRootTwoPi * width);
  }
  return out;
}

Matrix sample_covariance(const Runtime& runtime, const ConstMatrixRef& draws) {
  const Eigen::RowVectorXd mean = draws.colwise().mean();
  Matrix out = Matrix::Zero(draws.cols(), draws.cols());
  Matrix buffer = block_buffer(kBlockRows, draws.cols());
  for (Index first = 0; first < draws.rows(); first += kBlockRows) {
    const Index count = std::min(kBlockRows, draws.rows() - first);
    for (Index j = 0; j < draws.cols(); ++j)
      buffer.col(j).head(count) = draws.col(j).segment(first, count).array() - mean(j);
    add_crossproduct(runtime, buffer, count, out);
  }
  mirror_upper(out);
  out /= static_cast<double>(draws.rows() - 1);
  return out;
}

void combine_draws(const Runtime& runtime, const Columns& x, const ConstMatrixRef& draws,
                   MatrixRef out) {
  parallel_ranges(runtime, x.rows(), 128, 4.0 * static_cast<double>(draws.size()),
                  [&](Index first, Index count, const Runtime& inner) {
                    out.middleRows(first, count).setZero();
                    add_product(inner, 1, x.block(first, count), Use::kAsIs, draws,
                                Use::kTransposed, out.middleRows(first, count));
                  });
}

}  // namespace conjugate
