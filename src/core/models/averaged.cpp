#include "models/averaged.h"

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "integration/approximation.h"
#include "linalg/linalg.h"

namespace conjugate {

Averaged::Averaged(const Runtime& runtime, const ModelSpace& space, const Summary& data,
                   const std::vector<WeightedModel>& models)
    : g_(space.g),
      models_(models.size()),
      centre_(data.mean.tail(space.columns() + 1)),
      weight_(data.weight),
      squares_(std::pow(data.spread(data.spread.size() - 1), 2)) {
  const Vector spread = data.spread.tail(space.columns() + 1);
  parallel_ranges(
      runtime, length(models), 64, 1e4, [&](Index first, Index count, const Runtime& inner) {
        for (Index m = first; m < first + count; ++m) {
          const SubsetFit fit(space, *inner.routines, models[m].terms);
          const Vector unit = select_rows(spread, fit.columns()).cwiseInverse();
          const double weight = models[m].weight;
          const double unexplained =
              std::max(fit.unexplained(), g_->is_fixed() ? 0 : GPrior::kLeastUnexplained);
          // Given the model, g has little say, so only likely models need more than two nodes.
          models_[m] = {weight,
                        fit.columns(),
                        std::sqrt(squares_) * unit.cwiseProduct(fit.coefficients()),
                        unit.asDiagonal() * invert_upper(inner, fit.factor()),
                        unexplained,
                        g_->rule(fit.rank(), unexplained, weight > 1e-3 ? 10 : 2),
                        0};
        }
      });
  Index count = 0;
  for (Model& model : models_) model.first = std::exchange(count, count + model.kept.node.size());
  nodes_ = {Matrix(), Array(count), Array(count), space.n - 1};
  for (const Model& model : models_) {
    for (Index k = 0; k < model.kept.node.size(); ++k) {
      nodes_.variance(model.first + k) = sigma2_n(model, model.kept.node(k));
      nodes_.weight(model.first + k) = model.weight * model.kept.weight(k);
    }
  }
}

void Averaged::components(const Runtime& runtime, const Columns& x, Components out) const {
  const Index p = centre_.size() - 1;
  const Matrix rows = x.block(0, x.rows());
  const Matrix centred = rows.rightCols(p) - rows.col(0).lazyProduct(centre_.head(p).transpose());
  parallel_ranges(runtime, length(models_), 16, 500.0 * static_cast<double>(x.rows()),
                  [&](Index first, Index count, const Runtime& inner) {
                    for (Index m = first; m < first + count; ++m) {
                      const Model& model = models_[m];
                      const Matrix used = select_columns(centred, model.columns);
                      const Vector fitted = product(inner, used, model.least_squares);
                      const Vector leverage = row_squares(times_upper(inner, used, model.root));
                      for (Index k = 0; k < model.kept.node.size(); ++k) {
                        const double shrinkage = 1 - model.kept.node(k);
                        out.location.col(model.first + k) =
                            centre_(p) * rows.col(0) + shrinkage * fitted;
                        out.unscaled.col(model.first + k) =
                            rows.col(0).cwiseAbs2() / weight_ + shrinkage * leverage;
                      }
                    }
                  });
}

Matrix Averaged::within(const Runtime& runtime) const {
  const Index p = centre_.size() - 1;
  const Array weighted = nodes_.weight * nodes_.variance;
  Matrix out = Matrix::Zero(p + 1, p + 1);
  for (const Model& model : models_) {
    const double factor =
        (weighted.segment(model.first, model.kept.node.size()) * (1 - model.kept.node)).sum();
    const Matrix own = product(runtime, model.root, model.root, Use::kAsIs, Use::kTransposed);
    for (Index j = 0; j < own.cols(); ++j) {
      for (Index i = 0; i < own.rows(); ++i)
        out(1 + model.columns[i], 1 + model.columns[j]) += factor * own(i, j);
    }
  }
  const Vector with_intercept = -product(runtime, out.bottomRightCorner(p, p), centre_.head(p));
  out.col(0).tail(p) = with_intercept;
  out.row(0).tail(p) = with_intercept;
  out(0, 0) = weighted.sum() / weight_ - with_intercept.dot(centre_.head(p));
  return out;
}

Array Averaged::draw_g(const Runtime& runtime, const Indices& which, std::uint64_t seed) const {
  Array g = Array::Constant(length(which), g_->fixed_value());
  if (g_->is_fixed()) return g;
  Random random(seed, 1);
  Vector uniforms(g.size());
  std::vector<Indices> rows(models_.size());
  for (Index i = 0; i < g.size(); ++i) {
    uniforms(i) = random.uniform();
    rows[which[i]].push_back(i);
  }
  parallel_for(runtime, length(models_), 1e5 * static_cast<double>(g.size()),
               [&](Index m, const Runtime&) {
                 if (rows[m].empty()) return;
                 const Index rank = length(models_[m].columns);
                 const Array t = draw_from_panels(g_->log_density(rank, models_[m].unexplained),
                                                  g_->panels(rank, models_[m].unexplained),
                                                  select_rows(uniforms, rows[m]));
                 for (Index k = 0; k < t.size(); ++k) g(rows[m][k]) = std::exp(t(k));
               });
  return g;
}

void Averaged::draw(const Runtime& runtime, const Indices& which, std::uint64_t seed,
                    MatrixRef out) const {
  const Index p = centre_.size() - 1;
  const Array g = draw_g(runtime, which, seed);
  Random random(seed, 0);
  out.setZero();
  for (Index i = 0; i < length(which); ++i) {
    const Model& model = models_[which[i]];
    const double shrinkage = 1 / (1 + 1 / g(i));
    const double variance =
        sigma2_n(model, 1 / (1 + g(i))) * nodes_.df / (2 * random.gamma(nodes_.df / 2));
    const Vector slopes = shrinkage * model.least_squares +
                          std::sqrt(variance * shrinkage) *
                              model.root.lazyProduct(random.normals(model.root.cols(), 1));
    out(i, 0) = centre_(p) + std::sqrt(variance / weight_) * random.normal();
    for (Index k = 0; k < slopes.size(); ++k) {
      out(i, 1 + model.columns[k]) = slopes(k);
      out(i, 0) -= slopes(k) * centre_(model.columns[k]);
    }
    out(i, p + 1) = variance;
  }
  if (!g_->is_fixed()) out.col(p + 2) = g;
}

Array Averaged::g_log_density(const Runtime& runtime, const Array& t) const {
  Matrix each(length(models_), t.size());
  parallel_ranges(runtime, each.rows(), 64, 200.0 * static_cast<double>(t.size()),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index m = first; m < first + count; ++m) {
                      const Model& model = models_[m];
                      const Index rank = length(model.columns);
                      each.row(m) = g_->log_density(rank, model.unexplained)(t) +
                                    std::log(model.weight) -
                                    g_->score(rank, model.unexplained).log_bayes_factor;
                    }
                  });
  Array out(t.size());
  for (Index k = 0; k < t.size(); ++k) out(k) = log_sum_exp(each.col(k));
  return out;
}

std::optional<Panels> Averaged::g_panels(const Runtime& runtime) const {
  double lower = std::log(g_->fixed_value());
  double upper = lower;
  for (const Model& model : models_) {
    const std::array<double, 2> span = g_->span(length(model.columns), model.unexplained);
    lower = std::min(lower, span[0]);
    upper = std::max(upper, span[1]);
  }
  return find_mass([&](const Array& t) { return g_log_density(runtime, t); }, lower, upper);
}

}  // namespace conjugate
