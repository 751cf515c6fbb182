// One Markov chain for a LocalScaleModel. Given the local variances the model is a ridge
// regression, so the lasso and the horseshoe share every move but the update of those.
#pragma once

#include "base/random.h"
#include "samplers/local_scales.h"

namespace conjugate {

enum class Start { kShrunk, kUnshrunk };

class Chain {
 public:
  Chain(const LocalScaleModel& model, std::uint64_t seed, Index stream, Start start);

  // One sweep over the coordinates, with the scale and block moves that are due.
  void step(const Runtime& runtime);
  // A step that also tunes the moves, and so must be discarded.
  void warm_up(const Runtime& runtime);

  const Vector& coordinates() const { return z_; }
  double variance() const { return std::exp(log_variance_); }
  double theta() const { return std::exp(log_theta_); }

 private:
  // A line in the plane of log theta and log sigma^2, named after what it leaves unchanged.
  enum class Holding { kNoise, kScale, kRatio };

  static constexpr double kLargestLocal = 1e40;
  // Whether s^2 and sigma^2 are far from the ends of a double's range.
  static bool is_in_range(double log_scale, double log_variance) {
    return std::abs(log_variance) < 500 && std::abs(2 * log_scale) < 500;
  }

  double log_scale() const;
  void set_log_scale(double value);
  // Slice samples along a line. `log_likelihood` takes log s and log sigma^2.
  template <typename Likelihood>
  void slide(Holding holding, Likelihood log_likelihood);

  void sweep(const Routines& routines);
  void update_horseshoe_local(Index j, double information, double signal);
  void update_lasso_locals();
  void update_scales();
  void rescale(const Routines& routines);
  void refresh_residual(const Routines& routines);
  void add_column(const Routines& routines, double alpha, Index j, Vector& to) const;

  // Block moves, in chain_blocks.cpp.
  Indices informed_coordinates() const;
  void draw_informed_block(const Runtime& runtime);
  void draw_all_through_kernel(const Runtime& runtime);

  // Moves between modes, in chain_leaps.cpp. `norm` is |z|_1, and is kept so.
  void leap_along_directions(const Routines& routines);
  void leap(const Routines& routines, const Direction& direction, bool moves_scale, double& norm);
  void rescale_set(const Runtime& runtime, const Direction& direction);

  const LocalScaleModel& model_;
  Random random_;
  Vector z_;
  Vector local_;
  Vector residual_;  // response - Z z
  double log_theta_;
  double log_variance_;
  Index steps_ = 0;
  Index next_direction_ = 0;
  Index next_set_ = 0;
  double amplification_ = 1;  // how far rescaling may have grown the residual's rounding error

  // Fixed after the warm-up.
  double typical_log_ratio_;  // of s^2 to sigma^2
  double typical_block_ = 0;
};

template <typename Likelihood>
void Chain::slide(Holding holding, Likelihood log_likelihood) {
  constexpr int kMaxShrinks = 100;
  const LocalScalePrior& prior = model_.prior;
  // With theta fixed, s follows sigma and there is one line only.
  const double variance_step = holding == Holding::kNoise && prior.theta.law ? 0 : 1;
  if (variance_step != 0 && !prior.variance.law) return;
  double theta_step = prior.theta.law ? 1 : 0;
  if (prior.theta.law && holding != Holding::kNoise) {
    theta_step =
        ((holding == Holding::kRatio ? 1 : 0) - prior.noise_power) / (2 * prior.theta_power);
  }
  const double theta = log_theta_;
  const double variance = log_variance_;
  const auto move_to = [&](double x) {
    log_theta_ = theta + x * theta_step;
    log_variance_ = variance + x * variance_step;
    return log_likelihood(log_scale(), log_variance_) +
           (theta_step != 0 ? prior.theta.law->log_kernel(log_theta_) : 0) +
           (variance_step != 0 ? prior.variance.law->log_kernel(log_variance_) : 0);
  };
  const double level = move_to(0) + std::log(random_.uniform());
  const double width = random_.uniform() < 0.25 ? 12 : 2;
  double low = -width * random_.uniform();
  double high = low + width;
  for (int shrink = 0; shrink < kMaxShrinks; ++shrink) {
    const double x = low + (high - low) * random_.uniform();
    if (move_to(x) > level && is_in_range(log_scale(), log_variance_)) return;
    (x < 0 ? low : high) = x;
  }
  log_theta_ = theta;
  log_variance_ = variance;
}

}  // namespace conjugate
