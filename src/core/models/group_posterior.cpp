// The means, variances and draws of a GroupModel.
#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/linalg.h"
#include "models/group_model.h"

namespace conjugate {
namespace {

std::vector<double> key_of(const Matrix& lambda, Index row) {
  const Vector own = lambda.row(row);
  return {own.data(), own.data() + own.size()};
}

// The rows' values at these coordinates.
Vector combine(const Runtime& runtime, const GroupModel::Rows& rows, const Vector& coordinates) {
  Vector out = rows.centre + product(runtime, rows.border, coordinates.tail(rows.border.rows()),
                                     Use::kTransposed);
  for (Index i = 0; !rows.effects.entries.empty() && i < out.size(); ++i) {
    for (Index k = rows.effects.start[i]; k < rows.effects.start[i + 1]; ++k)
      out(i) += rows.effects.entries[k].value * coordinates(rows.effects.entries[k].column);
  }
  return out;
}

// The covariance of rows i and j over sigma^2, less the part that lies within the border.
double effects_covariance(const BorderedInverse& inverse, const GroupModel::Rows& rows, Index i,
                          Index j) {
  const SparseRows::Block& effects = rows.effects;
  const auto with_border = [&](const SparseRows::Entry& entry, Index row) {
    const double* edge = inverse.edge(entry.column);
    return entry.value *
           std::inner_product(edge, edge + rows.border.rows(), rows.border.col(row).data(), 0.0);
  };
  double sum = 0;
  for (Index b = effects.start[j]; b < effects.start[j + 1]; ++b)
    sum += with_border(effects.entries[b], i);
  for (Index a = effects.start[i]; a < effects.start[i + 1]; ++a) {
    const SparseRows::Entry& left = effects.entries[a];
    sum += with_border(left, j);
    for (Index b = effects.start[j]; b < effects.start[j + 1]; ++b)
      sum +=
          left.value * effects.entries[b].value * inverse(left.column, effects.entries[b].column);
  }
  return sum;
}

}  // namespace

Vector GroupModel::Solution::values(const Runtime& runtime, const Rows& rows) const {
  return combine(runtime, rows, mean(runtime));
}

Matrix GroupModel::Rows::covariance(const Runtime& runtime, const BorderedInverse& inverse) const {
  Matrix out =
      product(runtime, border, product(runtime, inverse.corner(), border), Use::kTransposed);
  for (Index j = 0; j < out.cols(); ++j) {
    if (j % 64 == 63) runtime.poll();
    for (Index i = 0; i <= j; ++i) out(i, j) += effects_covariance(inverse, *this, i, j);
  }
  mirror_upper(out);
  return out;
}

Vector GroupModel::to_coefficients(const Runtime& runtime, const Vector& coordinates) const {
  const Matrix& border = system_->border;
  Vector out(border.rows() + layout_->effects());
  out.head(border.rows()) = product(runtime, border, coordinates.tail(border.cols()));
  for (Index j = 0; j < layout_->effects(); ++j)
    out(border.rows() + j) = coordinates(layout_->position[j]);
  return out;
}

GroupModel::Corner GroupModel::corner_of(const Solution& at, const Vector& mean) const {
  const Index m = system_->border.cols();
  return {mean.tail(m), at.factor.entries().tail.bottomRightCorner(m, m)};
}

Vector GroupModel::mean(const Runtime& runtime, const Nodes& nodes) const {
  Matrix each(system_->response.size(), nodes.weight.size());
  std::vector<Corner> corners(nodes.weight.size());
  for_each_node(runtime, nodes.lambda, 0, [&](Index k, const Solution& at, const Runtime& inner) {
    each.col(k) = at.mean(inner);
    if (system_->border.cols() <= 200) corners[k] = corner_of(at, each.col(k));
  });
  corners_.clear();
  for (Index k = 0; k < length(corners); ++k) {
    if (corners[k].mean.size() > 0) corners_[key_of(nodes.lambda, k)] = std::move(corners[k]);
  }
  Vector out = to_coefficients(runtime, product(runtime, each, nodes.weight.matrix()));
  out.head(dense_->size()) += dense_->centre();
  return out;
}

GroupModel::Rows GroupModel::rows_of(const Runtime& runtime, const Columns& x, Index first,
                                     Index count) const {
  const Index p = dense_->size();
  const Matrix dense = x.block(first, count, all_indices(p));
  Rows out{product(runtime, dense, dense_->centre()),
           product(runtime, system_->border, dense, Use::kTransposed, Use::kTransposed),
           {},
           {}};
  SparseRows(x, p).read(first, count, out.effects);
  if (!facts_.aliased.empty()) {
    Vector change = product(runtime, dense, unseen_.head(p));
    const Vector size = product(runtime, dense.cwiseAbs(), unseen_.head(p).cwiseAbs());
    for (Index i = 0; i < count; ++i) {
      for (Index k = out.effects.start[i]; k < out.effects.start[i + 1]; ++k) {
        const SparseRows::Entry& entry = out.effects.entries[k];
        if (entry.column < size_) change(i) += entry.value * unseen_(entry.column);
      }
      if (std::abs(change(i)) > 1e-7 + 1e-10 * size(i)) out.unidentified.push_back(i);
    }
  }
  for (SparseRows::Entry& entry : out.effects.entries)
    entry.column = layout_->position.at(entry.column - p);
  return out;
}

GroupModel::Rows GroupModel::unit_rows(const Indices& coefficients) const {
  const Index p = dense_->size();
  Rows out{Vector::Zero(length(coefficients)),
           Matrix::Zero(system_->border.cols(), length(coefficients)),
           {{}, {0}},
           {}};
  for (Index i = 0; i < length(coefficients); ++i) {
    const Index j = coefficients[i];
    if (j < p) {
      out.centre(i) = dense_->centre()(j);
      out.border.col(i) = system_->border.row(j);
    } else {
      out.effects.entries.push_back({layout_->position.at(j - p), 1});
    }
    out.effects.start.push_back(length(out.effects.entries));
  }
  return out;
}

void GroupModel::fill(const Runtime& runtime, const Rows& rows, const Nodes& nodes, Index first,
                      Components& out) const {
  const Index count = rows.centre.size();
  const Index m = rows.border.rows();
  const auto from_corner = [&](Index k, const Corner& corner, const Runtime& inner) {
    Matrix white = rows.border;
    forward_solve(inner, corner.root, white);
    out.unscaled.col(k).segment(first, count) = white.colwise().squaredNorm();
    out.location.col(k).segment(first, count) =
        rows.centre + product(inner, rows.border, corner.mean, Use::kTransposed);
  };
  const auto work = static_cast<double>(count * (m * m + 200));
  bool known = rows.effects.entries.empty();
  for (Index k = 0; known && k < nodes.lambda.rows(); ++k)
    known = corners_.count(key_of(nodes.lambda, k)) > 0;
  if (known) {
    parallel_for(runtime, nodes.lambda.rows(), work * static_cast<double>(nodes.lambda.rows()),
                 [&](Index k, const Runtime& inner) {
                   from_corner(k, corners_.at(key_of(nodes.lambda, k)), inner);
                 });
  } else {
    for_each_node(runtime, nodes.lambda, work,
                  [&](Index k, const Solution& at, const Runtime& inner) {
                    const Vector mean = at.mean(inner);
                    from_corner(k, corner_of(at, mean), inner);
                    if (rows.effects.entries.empty()) return;
                    out.location.col(k).segment(first, count) = combine(inner, rows, mean);
                    const BorderedInverse inverse(inner, at.factor);
                    for (Index i = 0; i < count; ++i) {
                      if (i % 4096 == 4095) inner.poll();
                      double& variance = out.unscaled(first + i, k);
                      variance = std::max(variance + effects_covariance(inverse, rows, i, i), 0.0);
                    }
                  });
  }
  for (const Index i : rows.unidentified)
    out.unscaled.row(first + i).setConstant(std::numeric_limits<double>::quiet_NaN());
}

void GroupModel::row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                                Components out) {
  const Index height = (Index{1} << 24U) / (dense_->size() + 8);
  for (Index first = 0; first < x.rows(); first += height)
    fill(runtime, rows_of(runtime, x, first, std::min(height, x.rows() - first)), nodes, first,
         out);
}

void GroupModel::coefficient_components(const Runtime& runtime, const Indices& coefficients,
                                        const Nodes& nodes, Components out) {
  fill(runtime, unit_rows(coefficients), nodes, 0, out);
}

void GroupModel::for_each_residual(const Runtime& runtime, const Columns& x, const Vector& y,
                                   const Vector& weights, const Nodes& nodes,
                                   const ResidualVisitor& visit) {
  const Index height = ceil_div(Index{1} << 23U, std::max(nodes.weight.size(), dense_->size()));
  for (Index first = 0; first < x.rows(); first += height) {
    const Index count = std::min(height, x.rows() - first);
    Matrix residual(count, nodes.weight.size());
    Matrix unexplained(count, nodes.weight.size());
    Components found{residual, unexplained};
    fill(runtime, rows_of(runtime, x, first, count), nodes, 0, found);
    unexplained = 1 - unexplained.array().colwise() * weights.segment(first, count).array();
    residual =
        (unexplained.array() > 1e-11).select((-residual).colwise() + y.segment(first, count), 0);
    unexplained = (unexplained.array() > 1e-11).select(unexplained, 0);
    parallel_ranges(runtime, count, 32, 500.0 * static_cast<double>(residual.cols()),
                    [&](Index top, Index size, const Runtime&) {
                      visit(first + top, residual.middleRows(top, size),
                            unexplained.middleRows(top, size));
                    });
  }
}

// The mean of the conditional covariances plus the covariance of the conditional means.
void GroupModel::covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) {
  const Rows rows = unit_rows(all_indices(size_));
  Matrix means(size_, nodes.weight.size());
  out.setZero();
  for (Index k = 0; k < means.cols(); ++k) {
    runtime.poll();
    const auto known = corners_.find(key_of(nodes.lambda, k));
    const double weight = nodes.weight(k) * nodes.variance(k);
    if (rows.effects.entries.empty() && known != corners_.end()) {
      Matrix white = rows.border;
      forward_solve(runtime, known->second.root, white);
      add_product(runtime, weight, white, Use::kTransposed, white, Use::kAsIs, out);
      means.col(k) = combine(runtime, rows, known->second.mean);
    } else {
      const std::shared_ptr<const Solution> at = solve(runtime, nodes.lambda.row(k).transpose());
      out += weight * rows.covariance(runtime, BorderedInverse(runtime, at->factor));
      means.col(k) = at->values(runtime, rows);
    }
  }
  const Vector average = product(runtime, means, nodes.weight.matrix());
  const Matrix gaps = (means.colwise() - average) * nodes.weight.sqrt().matrix().asDiagonal();
  add_product(runtime, 1, gaps, Use::kAsIs, gaps, Use::kTransposed, out);
  mirror_upper(out);
}

// Each draw has its own stream, whose first normals are the border's. So the border is the same
// whether or not the effects are drawn.
void GroupModel::draw_combinations(const Runtime& runtime, const Rows& rows, const Nodes& nodes,
                                   std::uint64_t seed, MatrixRef& out) const {
  std::map<std::vector<double>, Indices> alike;
  for (Index i = 0; i < out.rows(); ++i) alike[key_of(nodes.lambda, i)].push_back(i);
  Indices firsts;
  for (const auto& [lambda, draws] : alike) firsts.push_back(draws[0]);
  const Matrix lambda = select_rows(nodes.lambda, firsts);
  const Index m = rows.border.rows();
  const Index effects = rows.effects.entries.empty() ? 0 : layout_->effects();
  const double each =
      2e4 + 200.0 * static_cast<double>(effects) + static_cast<double>(rows.border.size());
  const double extra = each * static_cast<double>(out.rows()) / static_cast<double>(lambda.rows());
  for_each_node(runtime, lambda, extra, [&](Index k, const Solution& at, const Runtime& outer) {
    const Indices& draws = alike.at(key_of(lambda, k));
    parallel_for(outer, length(draws), extra, [&](Index task, const Runtime& inner) {
      const Index i = draws[task];
      Random random(seed, i);
      const double variance = draw_variances(nodes, i, 1, random)(0);
      Vector x = at.white.tail(effects + m);
      for (Index j = x.size() - 1; j >= 0; --j) x(j) += std::sqrt(variance) * random.normal();
      if (effects > 0) {
        at.factor.backward(*inner.routines, x);
      } else {
        solve_upper_vector(*inner.routines, at.factor.entries().tail.bottomRightCorner(m, m),
                           Use::kAsIs, x);
      }
      out.row(i).head(rows.centre.size()) = combine(inner, rows, x);
      out(i, rows.centre.size()) = variance;
    });
  });
}

void GroupModel::draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed,
                      bool /*as_factored*/, MatrixRef out) {
  draw_combinations(runtime, unit_rows(all_indices(size_)), nodes, seed, out);
}

void GroupModel::draw_rows(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                           std::uint64_t seed, MatrixRef out) const {
  draw_combinations(runtime, rows_of(runtime, x, 0, x.rows()), nodes, seed, out);
}

}  // namespace conjugate
