#include "models/scale_posterior.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/ridge_model.h"

namespace conjugate {
namespace {

// Keeps squares and reciprocals within the range of a double.
double bounded_exp(double x) { return std::exp(std::clamp(x, -460.0, 460.0)); }

}  // namespace

ScalePosterior::ScalePosterior(LinearModel& model, std::vector<BlockScale> blocks, NoisePrior noise,
                               double df, double log_weight)
    : model_(model),
      blocks_(std::move(blocks)),
      noise_(noise),
      evidence_(df, noise.conjugate.value_or(InverseChiSquared{})),
      log_constant_(log_weight / 2 + model.pooled().reduction().log_determinant) {
  for (const BlockScale& block : blocks_) {
    coordinate_.push_back(block.theta.law ? length(laws_) : -1);
    if (block.theta.law) laws_.push_back(*block.theta.law);
  }
  if (noise_.variance.law && !noise_.conjugate) laws_.push_back(*noise_.variance.law);
  for (const ScaleLaw& law : laws_) log_prior_constant_ += law.log_constant();
}

double ScalePosterior::log_variance(const Vector& t) const {
  return integrates_noise() ? std::clamp(t(t.size() - 1), -460.0, 460.0)
                            : std::log(noise_.variance.value);
}

double ScalePosterior::log_theta(Index block, const Vector& t) const {
  return coordinate_[block] < 0 ? std::log(blocks_[block].theta.value) : t(coordinate_[block]);
}

Vector ScalePosterior::lambda(const Vector& t) const {
  Vector out(length(blocks_));
  for (Index b = 0; b < out.size(); ++b)
    out(b) = bounded_exp(blocks_[b].log_lambda(log_theta(b, t), log_variance(t)));
  return out;
}

double ScalePosterior::variance(const Vector& t, double squares) const {
  if (noise_.conjugate) return evidence_.sigma2_n(squares);
  return integrates_noise() ? std::exp(log_variance(t)) : noise_.variance.value;
}

double ScalePosterior::log_evidence(const Vector& t, const GaussianTerms& terms) const {
  const double value = noise_.conjugate ? evidence_.integrated(terms)
                                        : evidence_.given(terms, variance(t, terms.squares));
  return std::isnan(value) ? -std::numeric_limits<double>::infinity() : log_constant_ + value;
}

double ScalePosterior::log_prior(const Vector& t) const {
  double sum = log_prior_constant_;
  for (Index k = 0; k < t.size(); ++k) sum += laws_[k].log_kernel(t(k));
  return sum;
}

std::vector<GaussianTerms> ScalePosterior::terms(const Runtime& runtime,
                                                 const Matrix& lambda) const {
  if (model_.flops() < 1e5) return model_.terms(runtime, lambda);
  const auto key = [&](Index i) {
    const Vector row = lambda.row(i);
    return std::vector<double>(row.data(), row.data() + row.size());
  };
  const std::lock_guard<std::mutex> lock(mutex_);
  Indices unknown;
  for (Index i = 0; i < lambda.rows(); ++i) {
    if (remembered_.count(key(i)) == 0) unknown.push_back(i);
  }
  std::vector<GaussianTerms> out = model_.terms(runtime, select_rows(lambda, unknown));
  for (Index k = 0; k < length(unknown); ++k) remembered_[key(unknown[k])] = out[k];
  out.clear();
  for (Index i = 0; i < lambda.rows(); ++i) out.push_back(remembered_[key(i)]);
  return out;
}

Conditionals ScalePosterior::given(const Runtime& runtime, const Matrix& points) const {
  const Index count = points.rows();
  const double df = noise_.conjugate ? evidence_.nu_n() : std::numeric_limits<double>::infinity();
  Conditionals out{
      {Matrix(count, length(blocks_)), Array(count), Array(), df}, Array(count), Array(count)};
  Vector t(dimension());
  for (Index i = 0; i < count; ++i) out.nodes.lambda.row(i) = lambda(t = points.row(i));
  const std::vector<GaussianTerms> found = terms(runtime, out.nodes.lambda);
  for (Index i = 0; i < count; ++i) {
    t = points.row(i);
    out.nodes.variance(i) = variance(t, found[i].squares);
    out.log_evidence(i) = log_evidence(t, found[i]);
    out.log_density(i) = out.log_evidence(i) + log_prior(t);
  }
  return out;
}

Nodes ScalePosterior::nodes(const Runtime& runtime, const Integral& integral) const {
  if (!integral.interpolation) return given(runtime, integral.points).nodes;
  const Interpolation& known = *integral.interpolation;
  Nodes out = given(runtime, known.anchors).nodes;
  const Array variances = known.at_points(out.variance.log()).exp();
  out.lambda.resize(variances.size(), length(blocks_));
  out.variance.resize(variances.size());
  Vector t(dimension());
  for (Index i = 0; i < variances.size(); ++i) {
    out.lambda.row(i) = lambda(t = integral.points.row(i));
    out.variance(i) = noise_.conjugate ? variances(i) : variance(t, 0);
  }
  return out;
}

Evaluation ScalePosterior::evaluate(const Runtime& runtime, const Vector& t) const {
  const Expansion at = model_.expand(runtime, lambda(t));
  return {log_evidence(t, at.terms) + log_prior(t), [this, t, at](const Runtime& later) {
            const double sigma2 = variance(t, at.terms.squares);
            const std::vector<GaussianTerms> slopes = at.slopes(later);
            Vector gradient(t.size());
            Vector curvature = Vector::Ones(t.size());
            for (Index k = 0; k < t.size(); ++k) gradient(k) = laws_[k].slope(t(k));
            double in_noise = (at.terms.squares / sigma2 - evidence_.df()) / 2;
            for (Index b = 0; b < length(blocks_); ++b) {
              const double in_lambda = Evidence::slope(slopes[b], sigma2);
              const double power = blocks_[b].log_lambda(1, 0);
              if (coordinate_[b] >= 0) {
                gradient(coordinate_[b]) += power * in_lambda;
                // At a mode, both slopes are the block's effective degrees of freedom.
                curvature(coordinate_[b]) +=
                    power * power *
                    (std::abs(slopes[b].log_determinant) + std::abs(slopes[b].squares) / sigma2) /
                    6;
              }
              in_noise += blocks_[b].log_lambda(0, 1) * in_lambda;
            }
            if (integrates_noise()) {
              gradient(t.size() - 1) += in_noise;
              curvature(t.size() - 1) += evidence_.df() / 2;
            }
            return Slopes{gradient, {}, curvature};
          }};
}

// The logs of sigma^2 if the shrunk coordinates explain all that they can, and if nothing.
std::vector<double> ScalePosterior::noise_span() const {
  if (!integrates_noise()) return {std::log(noise_.variance.value)};
  const Facts facts = model_.facts();
  return {std::log(facts.residual / evidence_.df()),
          std::log((facts.residual + facts.explained) / evidence_.df())};
}

std::vector<double> ScalePosterior::spectrum_span(Index k) const {
  const bool is_noise = integrates_noise() && k == dimension() - 1;
  std::vector<double> out;
  for (const std::size_t end : {0, 1}) {
    for (Index b = 0; b < length(blocks_); ++b) {
      const BlockScale& block = blocks_[b];
      const double target = std::log(model_.lambda_range(b).at(end));
      if (is_noise && !block.theta.law && block.noise_power == 0)
        out.push_back(target - block.log_lambda(std::log(block.theta.value), 0));
      if (coordinate_[b] != k) continue;
      for (const double noise : block.noise_power == 0 ? noise_span() : std::vector<double>{0})
        out.push_back((target - block.log_lambda(0, noise)) / block.log_lambda(1, 0));
    }
  }
  return out;
}

Box ScalePosterior::span() const {
  Box out{Vector(dimension()), Vector(dimension())};
  for (Index k = 0; k < dimension(); ++k) {
    std::vector<double> anchors = spectrum_span(k);
    const Index block = std::find(coordinate_.begin(), coordinate_.end(), k) - coordinate_.begin();
    const bool is_noise = block == length(blocks_);
    for (const double noise : is_noise ? noise_span() : std::vector<double>{})
      anchors.push_back(noise);
    if (laws_[k].power != 0)
      anchors.push_back(std::log((is_noise ? noise_.variance : blocks_[block].theta).value));
    anchors.erase(
        std::remove_if(anchors.begin(), anchors.end(), [](double x) { return !std::isfinite(x); }),
        anchors.end());
    if (anchors.empty()) anchors.push_back(0);
    out.lower(k) = *std::min_element(anchors.begin(), anchors.end());
    out.upper(k) = *std::max_element(anchors.begin(), anchors.end());
  }
  return out;
}

}  // namespace conjugate
