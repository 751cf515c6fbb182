#include "data/summary.h"

#include <atomic>
#include <cmath>
#include <cstring>

#include "data/sparse_summary.h"
#include "data/tall_reader.h"
#include "linalg/elimination.h"

namespace conjugate {
namespace {

std::uint64_t combined_checksum(const Scans& scans) {
  std::uint64_t sum = 0;
  for (Index j = 0; j < length(scans); ++j) sum += scans[j].checksum * (2 * j + 1);
  return sum;
}

std::uint64_t checksum(const Runtime& runtime, const Columns& x, const SparseRows& sparse) {
  constexpr Index kRun = 16 * kBlockRows;
  std::atomic<std::uint64_t> sum{0};
  parallel_ranges(runtime, x.rows(), kRun, 10.0 * static_cast<double>(sparse.dense().size() + 10),
                  [&](Index first, Index count, const Runtime&) {
                    Scans scans(x.cols());
                    Vector scratch(count);
                    for (const Index j : sparse.dense())
                      stage_column(*runtime.routines, x, j, first, count, 0, nullptr,
                                   scratch.data(), scans[j]);
                    SparseRows::Block block;
                    if (sparse.any()) sparse.read(first, count, block);
                    for (Index i = 0; i + 1 < length(block.start); ++i) {
                      for (Index k = block.start[i]; k < block.start[i + 1]; ++k) {
                        std::uint64_t bits = 0;
                        std::memcpy(&bits, &block.entries[k].value, sizeof bits);
                        scans[block.entries[k].column].checksum +=
                            (bits ^ (bits >> 32U)) * (2 * (first + i) + 1);
                      }
                    }
                    sum += combined_checksum(scans);
                  });
  return sum;
}

Scans summarise_tall(const Runtime& runtime, TallReader reader, MatrixRef factor,
                     Reading& reading) {
  const Matrix r = reader.factor(runtime);
  reading.mean = reader.shift() + r.row(0).tail(factor.cols()).transpose() / r(0, 0);
  factor = r.bottomRightCorner(factor.cols(), factor.cols());
  reading.spread = factor.colwise().norm();
  return reader.scans();
}

Scans summarise_wide(const Runtime& runtime, const Columns& x, const double* weights,
                     MatrixRef factor, Reading& reading) {
  const Index n = x.rows();

  Vector root(n);
  fill_root_weights(weights, 0, root);
  reading.mean = x.block(0, 1).transpose();
  reading.spread.resize(x.cols());
  Scans scans(x.cols());
  const Routines& routines = *runtime.routines;
  parallel_ranges(
      runtime, x.cols(), 256, 20.0 * static_cast<double>(n),
      [&](Index first, Index count, const Runtime&) {
        Vector values(n);
        for (Index j = first; j < first + count; ++j) {
          stage_column(routines, x, j, 0, n, reading.mean(j), root.data(), values.data(), scans[j]);
          const double excess = routines.dot(root.data(), values.data(), n) / reading.weight;

          reading.mean(j) += excess;
          drop_mean_row(values, excess, root, reading.weight, factor.col(j));
          reading.spread(j) =
              std::sqrt(routines.dot(factor.col(j).data(), factor.col(j).data(), n - 1));
        }
      });
  return scans;
}

Vector mean_difference(const Summary& a, const Summary& b) {
  return std::sqrt(a.weight * b.weight / (a.weight + b.weight)) * (a.mean - b.mean);
}

}  // namespace

Reading summarise(const Runtime& runtime, const Columns& x, const double* weights,
                  MatrixRef factor) {
  Reading reading;
  reading.weight = total_weight(weights, x.rows());
  const SparseRows sparse(x);
  const Scans scans = x.rows() > x.cols()
                          ? summarise_tall(runtime, {x, sparse, weights}, factor, reading)
                          : summarise_wide(runtime, x, weights, factor, reading);
  reading.lowest.resize(x.cols());
  reading.highest.resize(x.cols());
  reading.nonzero.resize(x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    reading.lowest(j) = scans[j].lowest;
    reading.highest(j) = scans[j].highest;
    reading.nonzero(j) = static_cast<double>(scans[j].nonzero);
    if (is_constant(scans[j]) && std::isfinite(reading.mean(j))) {
      reading.mean(j) = scans[j].lowest;
      reading.spread(j) = 0;
      factor.col(j).setZero();
    }
  }
  if (!sparse.any()) reading.checksum = combined_checksum(scans);
  return reading;
}

std::uint64_t checksum(const Runtime& runtime, const Columns& x) {
  return checksum(runtime, x, SparseRows(x));
}

Matrix correlation(const Runtime& runtime, const Summary& data) {
  const Index size = data.spread.size() - 1;
  const Array spread = data.spread.tail(size);
  const Matrix scaled =
      data.factor.rightCols(size) * (spread > 0).select(spread.inverse(), 0).matrix().asDiagonal();
  return product(runtime, scaled, scaled, Use::kTransposed);
}

Matrix merged_factor(const Runtime& runtime, const Summary& a, const Summary& b, bool intercept) {
  Matrix stack(factor_height(a) + factor_height(b) + 1, a.mean.size());
  fill_factor(a, stack.topRows(factor_height(a)));
  fill_factor(b, stack.middleRows(factor_height(a), factor_height(b)));
  stack.bottomRows(1) = mean_difference(a, b).transpose();
  const Index varying = stack.cols() - (intercept ? 1 : 0);
  if (stack.rows() < varying) return stack;
  // Elimination skips the zeros of a triangle, so a few rows are added in quadratic time.
  Elimination work(runtime, std::move(stack), {});
  for (Index j = 0; j < a.mean.size(); ++j) {
    if (work.has_remainder(j)) work.eliminate(j);
  }
  return work.rows().topRows(varying);
}

Vector merged_spread(const Summary& a, const Summary& b) {
  return (a.spread.cwiseAbs2() + b.spread.cwiseAbs2() + mean_difference(a, b).cwiseAbs2())
      .cwiseSqrt();
}

}  // namespace conjugate
