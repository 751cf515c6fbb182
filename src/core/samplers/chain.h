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
  double theta(Index block) const { return std::exp(log_theta_(block)); }

 private:
  // A line through the log thetas and log sigma^2, named after what it leaves unchanged. Holding
  // the noise moves one block's theta. The others move sigma^2, and every theta that is free to
  // follow.
  enum class Holding { kNoise, kScale, kRatio };

  static constexpr double kLargestLocal = 1e40;
  // Whether every s^2, and sigma^2, are far from the ends of a double's range.
  bool is_in_range(const Vector& log_theta, double log_variance) const;

  double log_scale(Index block) const {
    return model_.prior.blocks[block].log_scale(log_theta_(block), log_variance_);
  }
  void set_log_scale(Index block, double value);
  // Sets s^2 / sigma^2 for each block.
  void find_ratios();
  // For each block, the sum of z^2 / (2 local); or for the lasso's, if `integrated`, of |z|.
  Array spreads(bool integrated) const;
  // The log density of a block's coordinates as a function of its log scale, given such a sum.
  double log_prior(Index block, double spread, bool integrated, double log_scale) const;
  // For a move to `log_variance` and to these log scales: sets `log_theta`, and returns the gain in
  // the log priors of theta and sigma^2. A block whose theta is fixed must have followed sigma.
  double hyperprior_gain(double log_variance, const Vector& log_scales, Vector& log_theta) const;
  // The blocks' log scales once sigma^2 is there, if those that are free stay as they are.
  void follow_noise(double log_variance, Vector& log_scales) const;
  // Slice samples along a line. `log_likelihood` reads the chain's own scales.
  template <typename Likelihood>
  void slide(Holding holding, Index block, Likelihood log_likelihood);

  void sweep(const Routines& routines);
  void update_horseshoe_local(Index j, double information, double signal);
  void update_lasso_locals(Index block);
  void update_scales();
  void rescale(const Routines& routines, Index block);
  void refresh_residual(const Routines& routines);
  void add_column(const Routines& routines, double alpha, Index j, Vector& to) const;

  // Block moves, in chain_blocks.cpp.
  Indices informed_coordinates();
  void draw_informed_block(const Runtime& runtime);
  void draw_through_kernel(const Runtime& runtime, Index block);

  // Moves between modes, in chain_leaps.cpp and chain_sets.cpp. `norms` holds |z|_1 for each block,
  // or |z|^2 for a normal one, and is kept so.
  void leap_along_directions(const Routines& routines);
  void leap(const Routines& routines, const Direction& direction, bool moves_scale, Array& norms);
  void rescale_set(const Runtime& runtime, const Direction& direction);

  const LocalScaleModel& model_;
  Random random_;
  Vector z_;
  Vector local_;
  Vector residual_;  // response - Z z
  Vector log_theta_;
  double log_variance_;
  Array ratio_;
  // Of a slide.
  Vector theta_start_;
  Vector theta_step_;
  Index steps_ = 0;
  Index next_direction_ = 0;
  Index next_set_ = 0;
  double amplification_ = 1;  // how far rescaling may have grown the residual's rounding error

  // Fixed after the warm-up.
  Array typical_log_ratio_;  // of s^2 to sigma^2
  double typical_block_ = 0;
};

template <typename Likelihood>
void Chain::slide(Holding holding, Index block, Likelihood log_likelihood) {
  constexpr int kMaxShrinks = 100;
  const LocalScalePrior& prior = model_.prior;
  // With the only theta fixed, s follows sigma and there is one line only.
  const bool moves_noise = holding != Holding::kNoise || !prior.blocks[block].theta.law;
  if (moves_noise &&
      (!prior.variance.law || (holding == Holding::kNoise && model_.block_count() > 1)))
    return;
  for (Index b = 0; b < model_.block_count(); ++b) {
    const BlockScale& scale = prior.blocks[b];
    const double following =
        ((holding == Holding::kRatio ? 1 : 0) - scale.noise_power) / (2 * scale.theta_power);
    theta_step_(b) = !scale.theta.law ? 0
                     : moves_noise    ? following
                                      : static_cast<double>(b == block);
  }
  theta_start_ = log_theta_;
  const double variance = log_variance_;
  const auto move_to = [&](double x) {
    log_variance_ = moves_noise ? variance + x : variance;
    double sum = moves_noise ? prior.variance.law->log_kernel(log_variance_) : 0;
    for (Index b = 0; b < model_.block_count(); ++b) {
      if (theta_step_(b) == 0) continue;
      log_theta_(b) = theta_start_(b) + x * theta_step_(b);
      sum += prior.blocks[b].theta.law->log_kernel(log_theta_(b));
    }
    return sum + log_likelihood();
  };
  const double level = move_to(0) + std::log(random_.uniform());
  const double width = random_.uniform() < 0.25 ? 12 : 2;
  double low = -width * random_.uniform();
  double high = low + width;
  for (int shrink = 0; shrink < kMaxShrinks; ++shrink) {
    const double x = low + (high - low) * random_.uniform();
    if (move_to(x) > level && is_in_range(log_theta_, log_variance_)) return;
    (x < 0 ? low : high) = x;
  }
  log_theta_ = theta_start_;
  log_variance_ = variance;
}

}  // namespace conjugate
