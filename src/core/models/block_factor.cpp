#include "models/block_factor.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {

BlockDesign::BlockDesign(const Runtime& runtime, const Matrix& z, const Indices& membership,
                         Index block_count, Vector observed, double unexplained)
    : size(z.cols()), blocks(block_count), response(std::move(observed)), residual(unexplained) {
  std::vector<Indices> members(blocks);
  for (Index j = 0; j < size; ++j) members[membership[j]].push_back(j);
  Indices order = all_indices(blocks);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return members[a].size() < members[b].size(); });
  const Index room = 2 * size <= 3 * z.rows() + 16 ? size : z.rows() / 4 + 4;
  for (const Index b : order) {
    if (length(positions) + length(members[b]) <= room) {
      positions.insert(positions.end(), members[b].begin(), members[b].end());
      block.resize(positions.size(), b);
      continue;
    }
    Kernel& kernel = kernels.emplace_back(Kernel{b, members[b], select_columns(z, members[b]), {}});
    kernel.gram = row_gram(runtime, kernel.columns, Vector::Ones(kernel.columns.cols()));
  }
  direct = select_columns(z, positions);
  if (kernels.empty()) direct_gram = product(runtime, direct, direct, Use::kTransposed);
}

BlockLoadings::BlockLoadings(const BlockDesign& design, Index count)
    : direct(Matrix::Zero(length(design.positions), count)),
      images(design.kernels.size(), Matrix::Zero(design.response.size(), count)),
      squares(Matrix::Zero(length(design.kernels), count)) {}

BlockLoadings::BlockLoadings(const Runtime& runtime, const BlockDesign& design, const Matrix& s)
    : direct(transposed(select_columns(s, design.positions))),
      squares(length(design.kernels), s.rows()) {
  for (const BlockDesign::Kernel& kernel : design.kernels) {
    const Matrix own = select_columns(s, kernel.positions);
    squares.row(length(images)) = row_squares(own);
    images.push_back(product(runtime, kernel.columns, own, Use::kAsIs, Use::kTransposed));
  }
}

BlockFactor::BlockFactor(const Runtime& runtime, const BlockDesign& design, Vector lambda)
    : design_(design), lambda_(std::move(lambda)), precision_(select_rows(lambda_, design.block)) {
  if (!design.kernels.empty()) factor_kernels(runtime);
  const Vector white = whiten(runtime, design.response);
  factor_direct(runtime, white);
  white_residual_ = white - product(runtime, whitened(), direct_mean_);
  terms_.log_determinant += (u_.diagonal().array().square() / precision_.array()).log().sum();
  terms_.squares =
      design.residual + white_residual_.squaredNorm() + precision_.dot(direct_mean_.cwiseAbs2());
}

// A factor that needs jitter marks its terms as impossible, but can still be solved with.
void BlockFactor::factor_kernels(const Runtime& runtime) {
  const Index rows = design_.response.size();
  for (int attempt = 0; attempt < 8; ++attempt) {
    r_ = Matrix::Identity(rows, rows);
    for (const BlockDesign::Kernel& kernel : design_.kernels)
      r_ += kernel.gram / lambda_(kernel.block);
    if (attempt > 0) r_.diagonal() *= 1 + std::pow(100.0, attempt - 7);
    if (extend_cholesky(runtime, r_, 0)) break;
    terms_.log_determinant = std::numeric_limits<double>::infinity();
  }
  terms_.log_determinant += 2 * r_.diagonal().array().log().sum();
  w_ = whiten(runtime, design_.direct);
}

// By Cholesky while that keeps seven digits in every pivot, and otherwise by QR.
void BlockFactor::factor_direct(const Runtime& runtime, const Vector& white) {
  const Routines& routines = *runtime.routines;
  const Matrix& w = whitened();
  const Index count = w.cols();
  u_ = design_.kernels.empty() ? design_.direct_gram : product(runtime, w, w, Use::kTransposed);
  u_.diagonal() += precision_;
  const Array diagonal = u_.diagonal();
  if (extend_cholesky(runtime, u_, 0) && (u_.diagonal().array().square() > 1e-9 * diagonal).all()) {
    direct_mean_ = product(runtime, w, white, Use::kTransposed);
    solve_upper_vector(routines, u_, Use::kTransposed, direct_mean_);
  } else {
    Matrix stack = Matrix::Zero(w.rows() + count + 1, count + 1);
    stack.topRows(w.rows()) << w, white;
    stack.block(w.rows(), 0, count, count).diagonal() = precision_.cwiseSqrt();
    routines.triangularise(view(stack));
    const Vector signs = stack.diagonal().head(count).cwiseSign();
    u_ = (signs.asDiagonal() * stack.topLeftCorner(count, count)).triangularView<Eigen::Upper>();
    direct_mean_ = signs.cwiseProduct(stack.col(count).head(count));
  }
  solve_upper_vector(routines, u_, Use::kAsIs, direct_mean_);
}

Matrix BlockFactor::whiten(const Runtime& runtime, Matrix x) const {
  if (!design_.kernels.empty()) forward_solve(runtime, r_, x);
  return x;
}

Vector BlockFactor::unwhiten(const Runtime& runtime, Vector x) const {
  if (!design_.kernels.empty()) solve_upper_vector(*runtime.routines, r_, Use::kAsIs, x);
  return x;
}

std::vector<GaussianTerms> BlockFactor::slopes(const Runtime& runtime) const {
  std::vector<GaussianTerms> out(design_.blocks, {0, 0});
  const Matrix inverse = invert_upper(runtime, u_);
  const Vector variances = row_squares(inverse);
  for (Index j = 0; j < variances.size(); ++j) {
    out[design_.block[j]].log_determinant += precision_(j) * variances(j) - 1;
    out[design_.block[j]].squares += precision_(j) * direct_mean_(j) * direct_mean_(j);
  }
  if (design_.kernels.empty()) return out;

  Matrix precision = r_;  // becomes C^-1
  Matrix lower;
  invert_cholesky(runtime, precision, lower);
  mirror_upper(precision);
  const Matrix absorbed = product(runtime, lower, product(runtime, w_, inverse), Use::kTransposed);
  add_product(runtime, -1, absorbed, Use::kAsIs, absorbed, Use::kTransposed, precision);
  const Vector dual = unwhiten(runtime, white_residual_);
  for (const BlockDesign::Kernel& kernel : design_.kernels) {
    const double lambda = lambda_(kernel.block);
    out[kernel.block] = {-precision.cwiseProduct(kernel.gram).sum() / lambda,
                         dual.dot(Vector(product(runtime, kernel.gram, dual))) / lambda};
  }
  return out;
}

void BlockFactor::add_kernel_means(const Runtime& runtime, const Vector& dual, Vector& z) const {
  for (const BlockDesign::Kernel& kernel : design_.kernels) {
    const Vector own = product(runtime, kernel.columns, dual, Use::kTransposed);
    for (Index j = 0; j < own.size(); ++j) z(kernel.positions[j]) += own(j) / lambda_(kernel.block);
  }
}

Vector BlockFactor::mean(const Runtime& runtime) const {
  Vector z = Vector::Zero(design_.size);
  for (Index j = 0; j < direct_mean_.size(); ++j) z(design_.positions[j]) = direct_mean_(j);
  add_kernel_means(runtime, unwhiten(runtime, white_residual_), z);
  return z;
}

Vector BlockFactor::means(const Runtime& runtime, const BlockLoadings& rows) const {
  Vector out = product(runtime, rows.direct, direct_mean_, Use::kTransposed);
  const Vector dual = unwhiten(runtime, white_residual_);
  for (Index k = 0; k < length(rows.images); ++k)
    out += product(runtime, rows.images[k], dual, Use::kTransposed) /
           lambda_(design_.kernels[k].block);
  return out;
}

BlockFactor::Roots BlockFactor::roots(const Runtime& runtime, const BlockLoadings& rows) const {
  Roots out{Matrix::Zero(r_.rows(), rows.direct.cols()), rows.direct};
  for (Index k = 0; k < length(rows.images); ++k)
    out.explained += rows.images[k] / lambda_(design_.kernels[k].block);
  out.explained = whiten(runtime, std::move(out.explained));
  add_product(runtime, -1, w_, Use::kTransposed, out.explained, Use::kAsIs, out.direct);
  forward_solve(runtime, u_, out.direct);
  return out;
}

Vector BlockFactor::variances(const Runtime& runtime, const BlockLoadings& rows) const {
  const Roots parts = roots(runtime, rows);
  Vector left = -parts.explained.colwise().squaredNorm();
  for (Index k = 0; k < rows.squares.rows(); ++k)
    left += rows.squares.row(k).transpose() / lambda_(design_.kernels[k].block);
  return left.cwiseMax(0) + parts.direct.colwise().squaredNorm().transpose();
}

// Each q is regressed as the response was. Sums over residuals and penalties do not cancel.
Matrix BlockFactor::inverse_forms(const Runtime& runtime, Matrix q) const {
  q = whiten(runtime, std::move(q));
  Matrix fitted = product(runtime, whitened(), q, Use::kTransposed);
  forward_solve(runtime, u_, fitted);
  if (fitted.size() > 0) runtime.routines->solve_upper(const_view(u_), Use::kAsIs, view(fitted));
  add_product(runtime, -1, whitened(), Use::kAsIs, fitted, Use::kAsIs, q);
  Matrix out(q.cols(), 2);
  out << product(runtime, q, white_residual_, Use::kTransposed) +
             product(runtime, fitted, precision_.cwiseProduct(direct_mean_), Use::kTransposed),
      q.colwise().squaredNorm().transpose() +
          product(runtime, fitted.cwiseAbs2(), precision_, Use::kTransposed);
  return out;
}

// The direct coordinates first. Then the kernels', as a draw from their prior, corrected by a ridge
// fit to the data that it fails to explain.
Vector BlockFactor::draw(const Runtime& runtime, double sigma, const Vector& noise,
                         Random& random) const {
  Vector direct = sigma * random.normals(direct_mean_.size(), 1);
  solve_upper_vector(*runtime.routines, u_, Use::kAsIs, direct);
  direct += direct_mean_;
  Vector z(design_.size);
  for (Index j = 0; j < direct.size(); ++j) z(design_.positions[j]) = direct(j);
  if (design_.kernels.empty()) return z;

  Vector unexplained = design_.response - sigma * noise - product(runtime, design_.direct, direct);
  for (const BlockDesign::Kernel& kernel : design_.kernels) {
    const Vector own =
        sigma / std::sqrt(lambda_(kernel.block)) * random.normals(length(kernel.positions), 1);
    for (Index j = 0; j < own.size(); ++j) z(kernel.positions[j]) = own(j);
    unexplained -= product(runtime, kernel.columns, own);
  }
  add_kernel_means(runtime, unwhiten(runtime, whiten(runtime, unexplained)), z);
  return z;
}

}  // namespace conjugate
