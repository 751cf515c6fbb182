#include "models/block_model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The mean squared norm of each block's columns, so that in the pooled model no block is lost in
// the rounding of another.
Vector block_units(const Runtime& runtime, const Summary& data, const GaussianPrior& prior,
                   Index blocks) {
  const Index p = prior.mean.size();
  const Vector own =
      (data.spread.head(p).array() > 0)
          .select(data.spread.head(p), std::sqrt(data.weight) * data.mean.head(p).cwiseAbs());
  const Matrix norms = prior.transform.absolute().combinations(runtime, own.transpose());
  Array sums = Array::Zero(blocks);
  Array counts = Array::Zero(blocks);
  for (Index j = 0; j < prior.penalty.size(); ++j) {
    if (prior.penalty(j) == 0) continue;
    sums(prior.membership[j]) += norms(j) * norms(j) / prior.penalty(j);
    counts(prior.membership[j]) += 1;
  }
  return (sums > 0).select(sums / counts, 1);
}

GaussianPrior in_units(GaussianPrior prior, const Vector& unit) {
  prior.penalty.array() *= select_rows(unit, prior.membership).array();
  return prior;
}

BlockDesign spectral_design(const Runtime& runtime, RidgeModel& pooled, Index blocks) {
  const Indices& shrunk = pooled.reduction().shrunk;
  const Spectrum& spectrum = pooled.spectrum(runtime);
  runtime.check_dense(3 * spectrum.values().size(), length(shrunk));
  Indices membership;
  for (const Index j : shrunk) membership.push_back(pooled.prior().membership[j]);
  Matrix z = transposed(spectrum.rows(runtime, all_indices(length(shrunk))));
  z.array().colwise() *= spectrum.values().array().sqrt();
  return {runtime, z, membership, blocks, spectrum.response(), spectrum.residual()};
}

}  // namespace

BlockModel::BlockModel(const Runtime& runtime, const Summary& data, const GaussianPrior& prior,
                       Index blocks)
    : unit_(block_units(runtime, data, prior, blocks)),
      pooled_(runtime, data, in_units(prior, unit_), std::nullopt),
      design_(spectral_design(runtime, pooled_, blocks)) {}

double BlockModel::flops() const {
  const auto direct = static_cast<double>(design_.direct.cols());
  const double rows = design_.kernels.empty() ? 0 : static_cast<double>(design_.response.size());
  return 2e4 + std::pow(direct + rows, 2) * ((direct + rows) / 3 + 30);
}

BlockFactor BlockModel::factor(const Runtime& runtime, const Matrix& lambda, Index row) const {
  return {runtime, design_, lambda.row(row).transpose().cwiseQuotient(unit_)};
}

void BlockModel::for_each_node(
    const Runtime& runtime, const Matrix& lambda, Index rows,
    const std::function<void(Index, const BlockFactor&, const Runtime&)>& task) const {
  const double each =
      flops() + static_cast<double>(rows) * (100 + std::pow(design_.response.size(), 2));
  parallel_for(runtime, lambda.rows(), each * static_cast<double>(lambda.rows()),
               [&](Index k, const Runtime& inner) { task(k, factor(inner, lambda, k), inner); });
}

std::vector<GaussianTerms> BlockModel::terms(const Runtime& runtime, const Matrix& lambda) const {
  std::vector<GaussianTerms> out(lambda.rows());
  for_each_node(runtime, lambda, 0,
                [&](Index k, const BlockFactor& at, const Runtime&) { out[k] = at.terms(); });
  return out;
}

Expansion BlockModel::expand(const Runtime& runtime, const Vector& lambda) const {
  const auto at = std::make_shared<BlockFactor>(factor(runtime, lambda.transpose(), 0));
  return {at->terms(), [at](const Runtime& later) { return at->slopes(later); }};
}

Vector BlockModel::mean(const Runtime& runtime, const Nodes& nodes) const {
  Matrix each(design_.size, nodes.weight.size());
  for_each_node(
      runtime, nodes.lambda, 1,
      [&](Index k, const BlockFactor& at, const Runtime& inner) { each.col(k) = at.mean(inner); });
  return pooled_
      .coefficients(runtime, Matrix::Zero(1, length(pooled_.reduction().free)),
                    product(runtime, each, nodes.weight.matrix()).transpose())
      .transpose();
}

// Each batch of rows factors every node again, so it is tall enough for that not to matter.
Index BlockModel::batch_height() const {
  return std::clamp((Index{1} << 24U) / pooled_.size(), Index{256},
                    std::max(Index{2048}, 4 * design_.response.size()));
}

Matrix BlockModel::shrunk_loadings(const Runtime& runtime, const Loadings& rows) {
  const Spectrum& spectrum = pooled_.spectrum(runtime);
  if (spectrum.is_deficient()) return rows.shrunk;
  Matrix out = Matrix::Zero(rows.spectral.rows(), design_.size);
  spectrum.add_expanded(runtime, 1, rows.spectral, out);
  return out;
}

void BlockModel::fill(const Runtime& runtime, const Rows& rows, const Nodes& nodes, Index first,
                      Components& out) const {
  const Index count = rows.centre.size();
  for_each_node(
      runtime, nodes.lambda, count, [&](Index k, const BlockFactor& at, const Runtime& inner) {
        out.location.col(k).segment(first, count) = rows.centre + at.means(inner, rows.shrunk);
        out.unscaled.col(k).segment(first, count) =
            rows.free_variance + at.variances(inner, rows.shrunk);
      });
}

void BlockModel::row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                                Components out) {
  const Loader loader = pooled_.new_loader(runtime);
  for (Index first = 0; first < x.rows(); first += batch_height()) {
    const Loadings rows =
        loader.of_rows(runtime, x.block(first, std::min(batch_height(), x.rows() - first)));
    fill(runtime,
         {rows.centre, row_squares(rows.free), {runtime, design_, shrunk_loadings(runtime, rows)}},
         nodes, first, out);
    for (const Index i : rows.unidentified)
      out.unscaled.row(first + i).setConstant(std::numeric_limits<double>::quiet_NaN());
  }
}

// A coefficient that is one coordinate of a kernel has that column of Z as its image, which keeps
// the work linear in their number. The others are read as rows would be.
BlockModel::Rows BlockModel::coefficient_rows(const Runtime& runtime, const Indices& coefficients) {
  const Reduction& reduction = pooled_.reduction();
  const Index count = length(coefficients);
  Rows out{select_rows(pooled_.centre(), coefficients), Vector::Zero(count), {design_, count}};
  Indices general;
  for (Index i = 0; i < count; ++i) {
    const auto position = [](const Indices& among, Index x) {
      const auto found = std::lower_bound(among.begin(), among.end(), x);
      return found != among.end() && *found == x ? found - among.begin() : -1;
    };
    const Index j = pooled_.prior().transform.keeps(coefficients[i])
                        ? position(reduction.shrunk, coefficients[i])
                        : -1;
    general.push_back(i);
    for (Index k = 0; k < length(design_.kernels); ++k) {
      const Index column = position(design_.kernels[k].positions, j);
      if (column < 0) continue;
      out.shrunk.images[k].col(i) = reduction.scale(j) * design_.kernels[k].columns.col(column);
      out.shrunk.squares(k, i) = reduction.scale(j) * reduction.scale(j);
      general.pop_back();
    }
  }
  if (general.empty()) return out;
  Matrix units = Matrix::Zero(length(general), pooled_.size());
  for (Index i = 0; i < units.rows(); ++i) units(i, coefficients[general[i]]) = 1;
  const Loadings rows = pooled_.new_loader(runtime).of_rows(runtime, units);
  const BlockLoadings found(runtime, design_, shrunk_loadings(runtime, rows));
  for (Index i = 0; i < units.rows(); ++i) {
    out.free_variance(general[i]) = rows.free.row(i).squaredNorm();
    out.shrunk.direct.col(general[i]) = found.direct.col(i);
    out.shrunk.squares.col(general[i]) = found.squares.col(i);
    for (Index k = 0; k < length(found.images); ++k)
      out.shrunk.images[k].col(general[i]) = found.images[k].col(i);
  }
  return out;
}

void BlockModel::coefficient_components(const Runtime& runtime, const Indices& coefficients,
                                        const Nodes& nodes, Components out) {
  for (Index first = 0; first < length(coefficients); first += batch_height()) {
    const auto from = coefficients.begin() + first;
    const Indices batch(from, from + std::min(batch_height(), length(coefficients) - first));
    fill(runtime, coefficient_rows(runtime, batch), nodes, first, out);
  }
}

void BlockModel::for_each_residual(const Runtime& runtime, const Columns& x, const Vector& y,
                                   const Vector& weights, const Nodes& nodes,
                                   const ResidualVisitor& visit) {
  const Loader loader = pooled_.new_loader(runtime);
  const Index height =
      std::clamp((Index{1} << 22U) / nodes.weight.size(), Index{1}, batch_height());
  for (Index first = 0; first < x.rows(); first += height) {
    const Index count = std::min(height, x.rows() - first);
    const Vector weight = weights.segment(first, count);
    const LeastSquaresRows rows =
        loader.least_squares(runtime, x.block(first, count), y.segment(first, count), weight);
    const Matrix directions = transposed(rows.direction);
    Matrix residual(count, nodes.weight.size());
    Matrix unexplained(count, nodes.weight.size());
    for_each_node(runtime, nodes.lambda, 3 * count,
                  [&](Index k, const BlockFactor& at, const Runtime& inner) {
                    const Matrix forms = at.inverse_forms(inner, directions);
                    residual.col(k) = rows.residual + forms.col(0);
                    unexplained.col(k) = rows.unexplained + weight.cwiseProduct(forms.col(1));
                  });
    parallel_ranges(runtime, count, 32, 500.0 * static_cast<double>(residual.cols()),
                    [&](Index top, Index size, const Runtime&) {
                      visit(first + top, residual.middleRows(top, size),
                            unexplained.middleRows(top, size));
                    });
  }
}

// The mean of the conditional covariances plus the covariance of the conditional means.
void BlockModel::covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) {
  const Index p = pooled_.size();
  const Loadings rows = pooled_.new_loader(runtime).of_rows(runtime, Matrix::Identity(p, p));
  const Matrix shrunk = shrunk_loadings(runtime, rows);
  const BlockLoadings loadings(runtime, design_, shrunk);
  const Array weighted = nodes.weight * nodes.variance;
  const auto add_outer = [&](double alpha, const Matrix& x) {
    add_product(runtime, alpha, x, Use::kAsIs, x, Use::kTransposed, out);
  };
  out.setZero();
  add_outer(weighted.sum(), rows.free);
  for (const BlockDesign::Kernel& kernel : design_.kernels) {
    add_outer(unit_(kernel.block) * (weighted / nodes.lambda.col(kernel.block).array()).sum(),
              select_columns(shrunk, kernel.positions));
  }
  Matrix means(p, weighted.size());
  for (Index k = 0; k < weighted.size(); ++k) {
    runtime.poll();
    const BlockFactor at = factor(runtime, nodes.lambda, k);
    const BlockFactor::Roots roots = at.roots(runtime, loadings);
    add_outer(-weighted(k), transposed(roots.explained));
    add_outer(weighted(k), transposed(roots.direct));
    means.col(k) = at.means(runtime, loadings);
  }
  const Vector average = product(runtime, means, nodes.weight.matrix());
  add_outer(1, (means.colwise() - average) * nodes.weight.sqrt().matrix().asDiagonal());
  mirror_upper(out);
}

void BlockModel::draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed,
                      bool /*as_factored*/, MatrixRef out) {
  const Spectrum& spectrum = pooled_.spectrum(runtime);
  const Reduction& reduction = pooled_.reduction();
  parallel_ranges(
      runtime, out.rows(), 32, flops(), [&](Index first, Index count, const Runtime& inner) {
        Random random(seed, first);
        const Array variance = draw_variances(nodes, first, count, random);
        // Projected, so that they do not depend on the choice of singular vectors.
        const Matrix noise = design_.kernels.empty()
                                 ? Matrix(count, 0)
                                 : spectrum.project(inner, random.normals(count, design_.size));
        Matrix z(count, design_.size);
        for (Index i = 0; i < count; ++i) {
          inner.poll();
          z.row(i) = factor(inner, nodes.lambda, first + i)
                         .draw(inner, std::sqrt(variance(i)), noise.row(i).transpose(), random);
        }
        const Matrix free =
            variance.sqrt().matrix().asDiagonal() * random.normals(count, length(reduction.free));
        out.block(first, 0, count, pooled_.size()) =
            pooled_.coefficients(inner, reduction.free_deviations(inner, free), z);
        out.col(pooled_.size()).segment(first, count) = variance;
      });
}

}  // namespace conjugate
