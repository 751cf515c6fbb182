#include "summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "linalg.h"

namespace conjugate {
namespace {

// Cholesky of the cross-product loses about log10 of the largest variance inflation factor in
// digits. Beyond this the rows are read again, into a QR decomposition, which loses half as many.
constexpr double kMaxInflation = 1e5;
// Up to this many operations the QR decomposition is quick enough to use from the start.
constexpr double kSmallJob = 2e6;

using Scans = std::vector<Scan>;

void absorb(Scan& into, const Scan& part, std::uint64_t multiplier) {
  into.lowest = std::min(into.lowest, part.lowest);
  into.highest = std::max(into.highest, part.highest);
  into.checksum += part.checksum * multiplier;
}

// A column that varies only in its last bits, as 0.1 + 0.2 differs from 0.3, is constant.
bool is_constant(const Scan& scan) {
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::abs(scan.highest);
  return scan.highest - scan.lowest <= rounding;
}

std::uint64_t combined_checksum(const Scans& scans) {
  std::uint64_t sum = 0;
  for (Index j = 0; j < length(scans); ++j) sum += scans[j].checksum * (2 * j + 1);
  return sum;
}

// Writes (x - shift) * root for rows of one column, starting at a multiple of kBlockRows.
void stage_column(const Routines& routines, const Columns& x, Index column, Index first,
                  Index count, double shift, const double* root, double* out, Scan& scan) {
  for (Index done = 0; done < count; done += kBlockRows) {
    const Index size = std::min(kBlockRows, count - done);
    const double* values = x.read(column, first + done, size, out + done);
    const double* scale = root == nullptr ? nullptr : root + done;
    absorb(scan, routines.stage(values, size, shift, scale, out + done), 2 * (first + done) + 1);
  }
}

void fill_root_weights(const double* weights, Index first, Eigen::Ref<Vector> out) {
  if (weights == nullptr) {
    out.setOnes();
  } else {
    out = Eigen::Map<const Vector>(weights + first, out.size()).cwiseSqrt();
  }
}

// Reads tall data as blocks of sqrt(w) [1, x - shift]. The column of ones makes the centring exact
// whatever the shift; the shift keeps the centring from cancelling digits.
class TallReader {
 public:
  TallReader(const Columns& x, const double* weights)
      : x_(x), weights_(weights), width_(x.cols() + 1), shift_(Vector::Zero(x.cols())) {
    const Index samples = std::min(x.rows(), Index{32});
    const Vector origin = x.block(0, 1).transpose();
    for (Index i = 1; i < samples; ++i) {
      shift_ += x.block(i * x.rows() / samples, 1).transpose() - origin;
    }
    shift_ = origin + shift_ / static_cast<double>(samples);
  }

  // The upper triangular R of these rows by Cholesky, or nothing if that would be inaccurate.
  bool cholesky_factor(const Runtime& runtime, Matrix& r) {
    const Index stripes = stripe_count();
    const Index step = stripes == 1 ? 2 * kBlockRows : kBlockRows;
    std::vector<Matrix> grams(stripes);
    read_stripes(runtime, stripes, [&](Index stripe, Index first, Index end, const Runtime& inner) {
      grams[stripe].setZero(width_, width_);
      Matrix buffer = block_buffer(step, width_);
      for (; first < end; first += step) {
        const Index count = std::min(step, end - first);
        stage(inner, stripe, first, buffer.topRows(count));
        add_crossproduct(inner, buffer, count, grams[stripe]);
      }
    });
    r = std::move(grams[0]);
    for (Index stripe = 1; stripe < stripes; ++stripe) r += grams[stripe];
    if (!r.allFinite()) return true;  // no second reading would help
    shift_mean_ = r.row(0).tail(width_ - 1).transpose() / r(0, 0);

    const Indices constant = constant_columns();
    for (const Index j : constant) {
      r.row(j).setZero();
      r.col(j).setZero();
      r(j, j) = 1;
    }
    const Array squares = r.diagonal();
    if (!runtime.routines->cholesky(view(r))) return false;
    r.triangularView<Eigen::StrictlyLower>().setZero();
    return (row_squares(invert_upper(runtime, r)).array() * squares <= kMaxInflation).all();
  }

  // The same by Householder QR, each block stacked under the R of the blocks before it.
  Matrix qr_factor(const Runtime& runtime) {
    if (shift_mean_.size() > 0) shift_ += shift_mean_;
    const Index step = std::min(x_.rows(), ceil_div(4 * width_, kBlockRows) * kBlockRows);
    const Index stripes = stripe_count();
    std::vector<Matrix> factors(stripes);
    read_stripes(runtime, stripes, [&](Index stripe, Index first, Index end, const Runtime& inner) {
      Matrix stack(width_ + step, width_);
      Index held = 0;
      for (; first < end; first += step) {
        const Index count = std::min(step, end - first);
        stage(inner, stripe, first, stack.middleRows(held, count));
        inner.routines->triangularise(view(stack.topRows(held + count)));
        held = std::min(held + count, width_);
        inner.poll();
      }
      factors[stripe] = stack.topRows(held);
    });
    Matrix r = factors[0];
    for (Index stripe = 1; stripe < stripes; ++stripe) {
      Matrix stack(width_ + factors[stripe].rows(), width_);
      stack << r, factors[stripe];
      runtime.routines->triangularise(view(stack));
      r = stack.topRows(width_);
    }
    return r;
  }

  const Vector& shift() const { return shift_; }
  const Scans& scans() const { return scans_[0]; }

 private:
  // Stripes of rows are summed apart, then in order. Each holds a square matrix, so there are only
  // as many as are small beside the data. With too few to share out, one shares out its columns
  // instead.
  Index stripe_count() const {
    const Index affordable = x_.rows() / std::max(8 * width_, 2 * kBlockRows);
    return affordable < 4 ? 1 : std::clamp(affordable / 16 * 2, Index{4}, Index{32});
  }

  template <typename Work>
  void read_stripes(const Runtime& runtime, Index stripes, Work work) {
    scans_.assign(stripes, Scans(x_.cols()));
    const Index blocks = ceil_div(x_.rows(), kBlockRows);
    const double flops =
        static_cast<double>(x_.rows()) * static_cast<double>(width_ * (width_ + 20));
    parallel_for(runtime, stripes, flops, [&](Index stripe, const Runtime& inner) {
      const Index end = std::min(blocks * (stripe + 1) / stripes * kBlockRows, x_.rows());
      work(stripe, blocks * stripe / stripes * kBlockRows, end, inner);
    });
    for (Index stripe = 1; stripe < stripes; ++stripe) {
      for (Index j = 0; j < x_.cols(); ++j) absorb(scans_[0][j], scans_[stripe][j], 1);
    }
  }

  void stage(const Runtime& runtime, Index stripe, Index first, MatrixRef out) {
    fill_root_weights(weights_, first, out.col(0));
    const double* root = weights_ == nullptr ? nullptr : out.data();
    parallel_ranges(runtime, x_.cols(), 64, 20.0 * static_cast<double>(out.rows()),
                    [&](Index start, Index count, const Runtime&) {
                      for (Index j = start; j < start + count; ++j) {
                        stage_column(*runtime.routines, x_, j, first, out.rows(), shift_(j), root,
                                     out.col(j + 1).data(), scans_[stripe][j]);
                      }
                    });
  }

  Indices constant_columns() const {
    Indices found;
    for (Index j = 0; j < x_.cols(); ++j) {
      if (is_constant(scans()[j])) found.push_back(j + 1);
    }
    return found;
  }

  const Columns& x_;
  const double* weights_;
  Index width_;
  Vector shift_;
  Vector shift_mean_;  // the mean of x - shift, once a first reading has found it
  std::vector<Scans> scans_;
};

Scans summarise_tall(const Runtime& runtime, const Columns& x, const double* weights,
                     MatrixRef factor, Reading& reading) {
  TallReader reader(x, weights);
  Matrix r;
  const bool small = static_cast<double>(x.rows()) * static_cast<double>(factor.size()) < kSmallJob;
  if (small || !reader.cholesky_factor(runtime, r)) r = reader.qr_factor(runtime);
  reading.mean = reader.shift() + r.row(0).tail(x.cols()).transpose() / r(0, 0);
  factor = r.bottomRightCorner(x.cols(), x.cols());
  reading.spread = factor.colwise().norm();
  return reader.scans();
}

// Reflecting u = sqrt(w / sum(w)) onto the first axis empties the first row of the centred data c,
// and leaves c[i] - u[i] c[0] / (1 + u[0]) in the others.
Scans summarise_wide(const Runtime& runtime, const Columns& x, const double* weights,
                     MatrixRef factor, Reading& reading) {
  const Index n = x.rows();
  const double norm = std::sqrt(reading.weight);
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
          const double reflected = (values(0) - excess * root(0)) / (norm + root(0));
          reading.mean(j) += excess;
          factor.col(j) = values.tail(n - 1) - (excess + reflected) * root.tail(n - 1);
          reading.spread(j) =
              std::sqrt(routines.dot(factor.col(j).data(), factor.col(j).data(), n - 1));
        }
      });
  return scans;
}

}  // namespace

Reading summarise(const Runtime& runtime, const Columns& x, const double* weights,
                  MatrixRef factor) {
  Reading reading;
  long double weight = weights == nullptr ? static_cast<long double>(x.rows()) : 0;
  for (Index i = 0; weights != nullptr && i < x.rows(); ++i) weight += weights[i];
  reading.weight = static_cast<double>(weight);
  const Scans scans = x.rows() > x.cols() ? summarise_tall(runtime, x, weights, factor, reading)
                                          : summarise_wide(runtime, x, weights, factor, reading);
  reading.lowest.resize(x.cols());
  reading.highest.resize(x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    reading.lowest(j) = scans[j].lowest;
    reading.highest(j) = scans[j].highest;
    if (is_constant(scans[j]) && std::isfinite(reading.mean(j))) {
      reading.mean(j) = scans[j].lowest;
      reading.spread(j) = 0;
      factor.col(j).setZero();
    }
  }
  reading.checksum = combined_checksum(scans);
  return reading;
}

std::uint64_t checksum(const Runtime& runtime, const Columns& x) {
  Scans scans(x.cols());
  parallel_for(runtime, x.cols(), 10.0 * static_cast<double>(x.rows() * x.cols()),
               [&](Index j, const Runtime&) {
                 std::array<double, kBlockRows> scratch;
                 for (Index first = 0; first < x.rows(); first += kBlockRows) {
                   stage_column(*runtime.routines, x, j, first,
                                std::min(kBlockRows, x.rows() - first), 0, nullptr, scratch.data(),
                                scans[j]);
                 }
               });
  return combined_checksum(scans);
}

Matrix correlation(const Runtime& runtime, const Summary& data) {
  const Index size = data.spread.size() - 1;
  const Array spread = data.spread.tail(size);
  const Matrix scaled =
      data.factor.rightCols(size) * (spread > 0).select(spread.inverse(), 0).matrix().asDiagonal();
  return product(runtime, scaled, scaled, Use::kTransposed);
}

Matrix merged_factor(const Runtime& runtime, const Summary& a, const Summary& b, bool intercept) {
  Matrix stack(a.factor.rows() + b.factor.rows() + 1, a.factor.cols());
  stack.topRows(a.factor.rows()) = a.factor;
  stack.middleRows(a.factor.rows(), b.factor.rows()) = b.factor;
  stack.bottomRows(1) =
      std::sqrt(a.weight * b.weight / (a.weight + b.weight)) * (a.mean - b.mean).transpose();
  const Index varying = stack.cols() - (intercept ? 1 : 0);
  if (stack.rows() < varying) return stack;
  runtime.routines->triangularise(view(stack.rightCols(varying)));
  return stack.topRows(varying);
}

}  // namespace conjugate
