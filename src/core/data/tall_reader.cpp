#include "data/tall_reader.h"

#include "base/random.h"
#include "linalg/cholesky.h"
#include "linalg/elimination.h"

namespace conjugate {
namespace {

// Cholesky of the cross-product loses about log10 of the largest variance inflation factor in
// digits. Beyond this the rows are read again, into a QR decomposition, which loses half as many.
constexpr double kMaxInflation = 1e5;
// Up to this many operations the QR decomposition is quick enough to use from the start.
constexpr double kSmallJob = 2e6;
// A pivot below this share of its diagonal is lost in rounding.
constexpr double kLostPivot = 1e-11;

}  // namespace

TallReader::TallReader(const Columns& x, const SparseRows& sparse, const double* weights)
    : x_(x),
      sparse_(sparse),
      weights_(weights),
      width_(x.cols() + 1),
      shift_(Vector::Zero(x.cols())) {
  const Index samples = std::min(x.rows(), Index{32});
  for (const Index j : sparse.dense()) {
    double scratch = 0;
    const double origin = *x.read(j, 0, 1, &scratch);
    for (Index i = 1; i < samples; ++i)
      shift_(j) += *x.read(j, i * x.rows() / samples, 1, &scratch) - origin;
    shift_(j) = origin + shift_(j) / static_cast<double>(samples);
  }
}

Matrix TallReader::factor(const Runtime& runtime) {
  if (static_cast<double>(x_.rows()) * static_cast<double>(x_.cols() * x_.cols()) >= kSmallJob) {
    Matrix r = crossproduct(runtime);
    const Vector excess = r.row(0).tail(x_.cols()).transpose() / r(0, 0);
    // No second reading would help with values that are not finite.
    if (!r.allFinite())
      return Matrix::Constant(width_, width_, std::numeric_limits<double>::quiet_NaN());
    if (factor_crossproduct(runtime, r)) return r;
    shift_ += excess;
  }
  return qr_factor(runtime);
}

// Stripes of rows are summed apart, then in order. Each holds a square matrix, so there are only as
// many as are small beside the data. With too few to share out, one shares out its columns instead.
Index TallReader::stripe_count() const {
  const Index per_column =
      sparse_.any() ? std::max(Index{8}, 4 * width_ / (length(sparse_.dense()) + 8)) : 8;
  const Index affordable = x_.rows() / std::max(per_column * width_, 2 * kBlockRows);
  return affordable < 4
             ? 1
             : std::clamp(affordable / 16 * 2, Index{4}, width_ > 1000 ? Index{4} : Index{32});
}

template <typename Work>
void TallReader::read_stripes(const Runtime& runtime, Work work) {
  const Index stripes = stripe_count();
  scans_.assign(stripes, Scans(x_.cols()));
  const Index blocks = ceil_div(x_.rows(), kBlockRows);
  const double flops = static_cast<double>(x_.rows()) * static_cast<double>(width_ * (width_ + 20));
  parallel_for(runtime, stripes, flops, [&](Index stripe, const Runtime& inner) {
    work(stripe, blocks * stripe / stripes * kBlockRows,
         std::min(blocks * (stripe + 1) / stripes * kBlockRows, x_.rows()), inner);
  });
  for (Index stripe = 1; stripe < stripes; ++stripe) {
    for (Index j = 0; j < x_.cols(); ++j) absorb(scans_[0][j], scans_[stripe][j], 1);
  }
}

void TallReader::stage(const Runtime& runtime, Index stripe, Index first, const Indices& columns,
                       MatrixRef out) {
  fill_root_weights(weights_, first, out.col(0));
  const double* root = weights_ == nullptr ? nullptr : out.data();
  parallel_ranges(runtime, length(columns), 64, 20.0 * static_cast<double>(out.rows()),
                  [&](Index start, Index count, const Runtime&) {
                    for (Index k = start; k < start + count; ++k) {
                      const Index j = columns[k];
                      stage_column(*runtime.routines, x_, j, first, out.rows(), shift_(j), root,
                                   out.col(k + 1).data(), scans_[stripe][j]);
                    }
                  });
}

Matrix TallReader::crossproduct(const Runtime& runtime) {
  std::vector<Matrix> grams(stripe_count());
  read_stripes(runtime, [&](Index stripe, Index first, Index end, const Runtime& inner) {
    grams[stripe] = stripe_crossproduct(inner, stripe, first, end,
                                        grams.size() == 1 ? 2 * kBlockRows : kBlockRows);
  });
  for (Index stripe = 1; stripe < length(grams); ++stripe) grams[0] += grams[stripe];
  return std::move(grams[0]);
}

// The upper triangle for some rows.
Matrix TallReader::stripe_crossproduct(const Runtime& runtime, Index stripe, Index first, Index end,
                                       Index step) {
  const Indices& dense = sparse_.dense();
  const Index size = length(dense) + 1;
  Matrix among_dense = Matrix::Zero(size, size);
  Matrix across = Matrix::Zero(size, sparse_.any() ? width_ : 0);
  Matrix gram = Matrix::Zero(across.cols(), across.cols());
  Matrix buffer = block_buffer(step, size);
  SparseRows::Block block;
  Indices zeros(x_.cols(), end - first);
  Vector row(size);
  const std::vector<LoneSpline> splines = sparse_.lone_splines();
  for (; first < end; first += step) {
    const Index count = std::min(step, end - first);
    runtime.poll();
    stage(runtime, stripe, first, dense, buffer.topRows(count));
    add_crossproduct(runtime, buffer, count, among_dense);
    if (!splines.empty())
      add_spline_products(x_, splines, first, buffer.topRows(count), gram, across);
    if (!sparse_.any() || !splines.empty()) continue;
    sparse_.read(first, count, block);
    for (Index i = 0; i < count; ++i) {
      row = buffer.row(i);
      for (Index k = block.start[i]; k < block.start[i + 1]; ++k) {
        const auto [j, value] = block.entries[k];
        absorb(scans_[stripe][j], value);
        --zeros[j];
        runtime.routines->add_scaled(row(0) * value, row.data(), &across(0, j + 1), size);
        const double weighted = row(0) * row(0) * value;
        for (Index l = block.start[i]; l <= k; ++l)
          gram(block.entries[l].column + 1, j + 1) += weighted * block.entries[l].value;
      }
    }
  }
  if (!sparse_.any()) return among_dense;
  // A B-spline lies between 0 and 1, and all that its range must tell is whether it varies.
  for (Index j = 0; !splines.empty() && j < x_.cols(); ++j) {
    if (gram(j + 1, j + 1) > 0) absorb(scans_[stripe][j], 1);
  }

  for (Index a = 0; a < size; ++a) {
    const Index i = a == 0 ? 0 : dense[a - 1] + 1;
    if (a > 0) zeros[i - 1] = 0;
    for (Index j = 0; j < width_; ++j) gram(std::min(i, j), std::max(i, j)) += across(a, j);
    for (Index b = a; b < size; ++b) gram(i, b == 0 ? 0 : dense[b - 1] + 1) += among_dense(a, b);
  }
  for (Index j = 0; j < x_.cols(); ++j) {
    if (zeros[j] > 0) absorb(scans_[stripe][j], 0);
  }
  return gram;
}

// False if the factor would be inaccurate. Columns that others explain exactly, as nested factors
// do, are confirmed on the rows and need no QR decomposition.
bool TallReader::factor_crossproduct(const Runtime& runtime, Matrix& r) const {
  for (Index j = 1; j < width_; ++j) {
    if (!is_constant(scans()[j - 1])) continue;
    r.row(j).setZero();
    r.col(j).setZero();
    r(j, j) = 1;
  }
  const Array squares = r.diagonal();
  const Array centred = squares - r.row(0).transpose().array().square() / r(0, 0);
  const Indices skipped = cholesky_skipping(runtime, r, kLostPivot * squares);
  if (!skipped.empty() && skipped.back() == width_ - 1) return false;

  // The inverse's column for a skipped one is the combination that should vanish. Its other columns
  // give the inflation factors, for which a few fixed normal mixtures of them are close enough.
  constexpr Index kProbes = 24;
  Matrix solved = Matrix::Zero(width_, kProbes + length(skipped));
  solved.leftCols(kProbes) = Random(0, 0).normals(width_, kProbes);
  for (Index k = 0; k < length(skipped); ++k) {
    solved.row(skipped[k]).setZero();
    solved(skipped[k], kProbes + k) = kSkippedPivot;
  }
  runtime.routines->solve_upper(const_view(r), Use::kAsIs, view(solved));
  const Matrix combinations = solved.rightCols(length(skipped));
  for (const Index j : skipped) r(j, j) = 0;
  if (!(row_squares(solved.leftCols(kProbes)).array() * squares <= kProbes * kMaxInflation).all())
    return false;
  return skipped.empty() ||
         are_explained(runtime, combinations,
                       kAliased * kAliased * select_rows(centred.matrix(), skipped).array());
}

bool TallReader::are_explained(const Runtime& runtime, const Matrix& combinations,
                               const Array& allowed) const {
  const Matrix slopes = combinations.bottomRows(x_.cols());
  const Vector constant =
      combinations.row(0).transpose() - product(runtime, slopes, shift_, Use::kTransposed);
  Matrix squares(slopes.cols(), ceil_div(x_.rows(), kBlockRows));
  parallel_ranges(runtime, x_.rows(), kBlockRows, 20.0 * static_cast<double>(slopes.size()),
                  [&](Index first, Index count, const Runtime& inner) {
                    Matrix values(count, slopes.cols());
                    Vector root(count);
                    fill_root_weights(weights_, first, root);
                    sparse_.multiply(inner, first, slopes, values);
                    for (Index k = 0; k < values.cols(); ++k) {
                      squares(k, first / kBlockRows) =
                          ((values.col(k).array() + constant(k)) * root.array()).square().sum();
                    }
                  });
  return (squares.rowwise().sum().array() <= allowed).all();
}

// Householder QR, with each block stacked under the R of the blocks before it.
Matrix TallReader::qr_factor(const Runtime& runtime) {
  const Indices all = all_indices(x_.cols());
  const Index step = std::min(x_.rows(), ceil_div(4 * width_, kBlockRows) * kBlockRows);
  std::vector<Matrix> factors(stripe_count());
  read_stripes(runtime, [&](Index stripe, Index first, Index end, const Runtime& inner) {
    Matrix stack(width_ + step, width_);
    Index held = 0;
    for (; first < end; first += step) {
      const Index count = std::min(step, end - first);
      stage(inner, stripe, first, all, stack.middleRows(held, count));
      inner.routines->triangularise(view(stack.topRows(held + count)));
      held = std::min(held + count, width_);
      if (first + step < end) inner.poll();
    }
    factors[stripe] = stack.topRows(held);
  });
  Matrix r = factors[0];
  for (Index stripe = 1; stripe < length(factors); ++stripe) {
    Matrix stack(width_ + factors[stripe].rows(), width_);
    stack << r, factors[stripe];
    runtime.routines->triangularise(view(stack));
    r = stack.topRows(width_);
  }
  return r;
}

}  // namespace conjugate
