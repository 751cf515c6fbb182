// The posterior of a linear model's scales. Its coordinates t are the logarithms of each block's
// theta that has a law, then of sigma^2 if that is neither known nor conjugate.
#pragma once

#include <map>
#include <mutex>

#include "integration/integrator.h"
#include "models/block_scale.h"
#include "models/linear_model.h"

namespace conjugate {

struct NoisePrior {
  Hyperparameter variance;
  std::optional<InverseChiSquared> conjugate;  // in place of its law
};

// At some points t.
struct Conditionals {
  Nodes nodes;         // without weights
  Array log_evidence;  // log p(y | t)
  Array log_density;   // log p(y, t)
};

class ScalePosterior final : public LogDensity {
 public:
  // `df` counts the rows less the flat coefficients, and `log_weight` sums the logs of the weights.
  ScalePosterior(LinearModel& model, std::vector<BlockScale> blocks, NoisePrior noise, double df,
                 double log_weight);

  Index dimension() const override { return length(laws_); }
  double flops() const override { return model_.flops(); }
  Evaluation evaluate(const Runtime& runtime, const Vector& t) const override;
  Array values(const Runtime& runtime, const Matrix& points) const override {
    return given(runtime, points).log_density;
  }

  Conditionals given(const Runtime& runtime, const Matrix& points) const;
  // Without weights.
  Nodes nodes(const Runtime& runtime, const Integral& integral) const;
  Index block_count() const { return length(blocks_); }
  LinearModel& model() const { return model_; }

  // The values of coordinate k at which a lambda that moves with it meets the least and the
  // greatest eigenvalue.
  std::vector<double> spectrum_span(Index k) const;
  // Holds the priors' modes and the data's own scales. Beyond it the density has no further bends.
  Box span() const;

 private:
  bool integrates_noise() const { return noise_.variance.law && !noise_.conjugate; }
  double log_variance(const Vector& t) const;
  double log_theta(Index block, const Vector& t) const;
  Vector lambda(const Vector& t) const;
  double variance(const Vector& t, double squares) const;
  double log_evidence(const Vector& t, const GaussianTerms& terms) const;
  double log_prior(const Vector& t) const;
  std::vector<GaussianTerms> terms(const Runtime& runtime, const Matrix& lambda) const;
  std::vector<double> noise_span() const;

  LinearModel& model_;
  std::vector<BlockScale> blocks_;
  NoisePrior noise_;
  Evidence evidence_;
  double log_constant_;  // of the weights and the unshrunk coordinates
  Indices coordinate_;   // of each block's theta, or -1
  std::vector<ScaleLaw> laws_;
  double log_prior_constant_ = 0;
  // The integrator's points are asked about again for sigma^2, so costly terms are remembered.
  mutable std::map<std::vector<double>, GaussianTerms> remembered_;
  mutable std::mutex mutex_;
};

}  // namespace conjugate
