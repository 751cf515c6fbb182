#include "samplers/chain.h"

#include <algorithm>
#include <cmath>

#include "base/log_product.h"

namespace conjugate {
namespace {

// Every how many sweeps a move of `cost` operations runs, to take about `share` of their time.
Index interval(const LocalScaleModel& model, double cost, double share) {
  const double sweep =
      static_cast<double>(model.size()) * (1500 + 6 * static_cast<double>(model.z.rows()));
  return static_cast<Index>(std::clamp(cost / (share * sweep), 1.0, 150.0));
}

}  // namespace

// A shrunk chain starts from zero, with scales scattered below those at which either the noise or
// the coefficients alone would explain the response. An unshrunk one starts from least squares;
// on wide data, which any noise would fit, from little noise and large coefficients.
Chain::Chain(const LocalScaleModel& model, std::uint64_t seed, Index stream, Start start)
    : model_(model),
      random_(seed, stream),
      z_(Vector::Zero(model.size())),
      local_(Vector::Ones(model.size())),
      residual_(model.response),
      log_theta_(std::log(model.prior.theta.value)),
      log_variance_(std::log(model.prior.variance.value)) {
  const LocalScalePrior& prior = model.prior;
  const double explained = model.response.squaredNorm();
  const bool unshrunk = start == Start::kUnshrunk;
  if (prior.variance.law && explained > 0) {
    log_variance_ = std::log((explained + model.residual) / model.df) - 2 * random_.uniform() -
                    (unshrunk ? 2 : 0);
  }
  if (explained > 0 && model.squares.sum() > 0) {
    set_log_scale(std::log(explained / model.squares.sum()) / 2 -
                  (unshrunk ? 0 : 2 * random_.uniform()));
  }
  if (unshrunk && !model.least_squares.isZero(0)) {
    z_ = model.least_squares;
    residual_ -= model.z.lazyProduct(z_);
    if (prior.variance.law && model.residual > 0)
      log_variance_ = std::log((model.residual + residual_.squaredNorm()) / model.df);
    set_log_scale(std::log(z_.cwiseAbs().mean()));
    local_ = (z_ * std::exp(-log_scale())).cwiseAbs2().cwiseMax(1.0).cwiseMin(kLargestLocal);
  }
  typical_log_ratio_ = 2 * log_scale() - log_variance_;
}

double Chain::log_scale() const {
  return model_.prior.noise_power * log_variance_ / 2 + model_.prior.theta_power * log_theta_;
}

// Through theta, and so only if that has a law.
void Chain::set_log_scale(double value) {
  if (model_.prior.theta.law) log_theta_ += (value - log_scale()) / model_.prior.theta_power;
}

void Chain::warm_up(const Runtime& runtime) {
  step(runtime);
  typical_log_ratio_ += (2 * log_scale() - log_variance_ - typical_log_ratio_) / 25;
  if (model_.collinear || model_.wide) {
    typical_block_ += (static_cast<double>(informed_coordinates().size()) - typical_block_) / 10;
  }
}

void Chain::step(const Runtime& runtime) {
  const Routines& routines = *runtime.routines;
  const bool lasso = model_.prior.family == Family::kLasso;
  const auto rows = static_cast<double>(model_.z.rows());
  const double block_cost =
      typical_block_ * typical_block_ * (typical_block_ + (model_.wide ? 2 * rows : 0));
  const bool block_due = (model_.collinear || (model_.wide && !lasso)) &&
                         steps_ % interval(model_, block_cost, model_.wide ? 0.3 : 3) == 0;
  const double kernel_cost = rows * rows * (static_cast<double>(model_.size()) + 5 * rows);

  sweep(routines);
  if (block_due) draw_informed_block(runtime);
  if (model_.wide && steps_ % interval(model_, kernel_cost, lasso ? 4 : 0.15) == 0)
    draw_all_through_kernel(runtime);
  if (!model_.tangled.empty() &&
      steps_ % ceil_div(16, std::max(Index{1}, 160 / model_.size())) == 0)
    rescale_set(runtime, model_.directions[model_.tangled[next_set_++ % length(model_.tangled)]]);
  if (!model_.directions.empty()) leap_along_directions(routines);
  update_scales();
  if (lasso) update_lasso_locals();
  if (!lasso || steps_ % 2 == 0) rescale(routines);
  // On wide data the horseshoe's scales mix worst, and these moves cost little beside a sweep.
  if (model_.wide && !lasso) {
    update_scales();
    rescale(routines);
  }
  if (++steps_ % 64 == 0 || amplification_ > 1e3) refresh_residual(routines);
}

void Chain::add_column(const Routines& routines, double alpha, Index j, Vector& to) const {
  routines.add_scaled(alpha, model_.z.col(j).data(), to.data(), model_.height[j]);
}

void Chain::refresh_residual(const Routines& routines) {
  residual_ = model_.response;
  for (Index j = 0; j < model_.size(); ++j) add_column(routines, -z_(j), j, residual_);
  amplification_ = 1;
}

void Chain::sweep(const Routines& routines) {
  const double sigma = std::exp(log_variance_ / 2);
  const double ratio = std::exp(2 * log_scale() - log_variance_);
  const double inverse_sigma = 1 / sigma;
  const bool horseshoe = model_.prior.family == Family::kHorseshoe;
  // Adler's overrelaxation leaves a normal conditional invariant, and cancels most of the
  // correlation between sweeps. It cannot follow a step that integrated the coordinate out.
  const double overshoot = horseshoe ? 0 : 0.3;
  const double noise_sd = sigma * std::sqrt(1 - overshoot * overshoot);
  // The residual is read and updated once for each group; within it, the overlaps stand in.
  using Group = Eigen::Matrix<double, kColumnGroup, 1>;
  for (Index first = 0; first < model_.size(); first += kColumnGroup) {
    const ConstView columns = model_.group(first);
    Group gradient;
    Group change = Group::Zero();
    routines.dot_group(columns, residual_.data(), gradient.data());
    for (Index j = first; j < std::min(first + kColumnGroup, model_.size()); ++j) {
      const double noise = noise_sd * random_.normal();
      const double squares = model_.squares(j);
      const double pull = gradient(j - first) + squares * z_(j);
      if (horseshoe) {
        const double standard = pull * inverse_sigma;
        update_horseshoe_local(j, ratio * squares, ratio * standard * standard);
      }
      const double unscaled = ratio * local_(j) / (1 + ratio * local_(j) * squares);
      const double mean = unscaled * pull;
      const double next = mean + overshoot * (mean - z_(j)) + std::sqrt(unscaled) * noise;
      change(j - first) = z_(j) - next;
      gradient += change(j - first) * model_.overlaps.col(j).head<kColumnGroup>();
      z_(j) = next;
    }
    routines.add_group(columns, change.data(), residual_.data());
  }
}

// Metropolis steps with the coordinate integrated out. The squared likelihood of a local variance x
// is exp(signal x / (1 + information x)) / (1 + information x). A draw from the prior renews a
// small value at once, and a multiplicative walk, which never leaves the large values, explores
// those.
void Chain::update_horseshoe_local(Index j, double information, double signal) {
  double& now = local_(j);
  const auto propose = [&](double next, double squared_odds) {
    const double before = 1 + information * now;
    const double after = 1 + information * next;
    const double gain = signal * (next - now) / (before * after);
    const double needed = std::pow(random_.uniform(), 2) * after;
    const double odds = squared_odds * before;
    const bool accepted = needed < odds * (1 + gain) || needed < odds * std::exp(gain);
    if (accepted && next < kLargestLocal) now = next;
  };
  propose(std::pow(random_.half_cauchy(), 2), 1);
  if (information * now <= 1) return;
  const double u = 2 * random_.uniform() - 1;
  const double factor = std::pow(1 + 5 * std::abs(u), 2);
  const double next = u > 0 ? now * factor : now / factor;
  if (information * next > 1) propose(next, next / now * std::pow((1 + now) / (1 + next), 2));
}

// 1 / local is inverse Gaussian with mean s / |z| and shape 1. This is Michael, Schucany and Haas's
// method, written for the reciprocal so that it holds at z = 0.
void Chain::update_lasso_locals() {
  const double inverse_scale = std::exp(-log_scale());
  for (Index j = 0; j < model_.size(); ++j) {
    const double size = std::abs(z_(j)) * inverse_scale;
    const double half = std::pow(random_.normal(), 2) / 2;
    const double root = size + half + std::sqrt(half * (half + 2 * size));
    const double local = random_.uniform() * (root + size) <= root ? root : size * size / root;
    local_(j) = std::max(local, 1 / kLargestLocal);
  }
}

// The scales given the coordinates, with the lasso's local variances integrated out.
void Chain::update_scales() {
  const bool lasso = model_.prior.family == Family::kLasso;
  const double spread = lasso ? z_.lpNorm<1>() : (z_.array().square() / local_.array()).sum() / 2;
  const double squares = model_.residual + residual_.squaredNorm();
  const auto log_likelihood = [&](double scale, double variance) {
    return -static_cast<double>(model_.size()) * scale -
           spread * std::exp(lasso ? -scale : -2 * scale) -
           (model_.df * variance + squares * std::exp(-variance)) / 2;
  };
  slide(Holding::kNoise, log_likelihood);
  slide(Holding::kScale, log_likelihood);
}

// The many coordinates that the data barely inform pin s down, so s moves together with them. Each
// coordinate is marked large with probability local / (local + threshold); the large ones keep
// their value and their prior variance.
void Chain::rescale(const Routines& routines) {
  if (!model_.prior.theta.law && !model_.prior.variance.law) return;
  const double reach = std::exp(typical_log_ratio_ + 2 * random_.uniform() - 1.3);
  Indices large;
  Vector small_fit = model_.response - residual_;
  for (Index j = 0; j < model_.size(); ++j) {
    const double odds = reach * model_.squares(j) * local_(j);
    if (random_.uniform() * (1 + odds) < odds) large.push_back(j);
  }
  if (length(large) == model_.size()) {
    small_fit.setZero();
  } else {
    for (const Index j : large) add_column(routines, -z_(j), j, small_fit);
  }

  const bool lasso = model_.prior.family == Family::kLasso;
  const double start = log_scale();
  const double squares = model_.residual + residual_.squaredNorm();
  const double overlap = residual_.dot(small_fit);
  const double small_squares = small_fit.squaredNorm();
  slide(Holding::kNoise, [&](double scale, double variance) {
    const double growth = std::expm1(scale - start);
    const double shrink = 1 / ((1 + growth) * (1 + growth));
    // The density of each large log local variance, times the chance of its mark.
    LogProduct divisor;
    double total = 0;
    for (const Index j : large) {
      const double local = local_(j) * shrink;
      divisor.times((1 + reach * model_.squares(j) * local) * (lasso ? 1 : 1 + local));
      total += local;
    }
    const double locals = (start - scale) * static_cast<double>(large.size()) * (lasso ? 4 : 3) -
                          divisor.log() - (lasso ? total / 2 : 0);
    const double moved = squares + growth * (growth * small_squares - 2 * overlap);
    return locals - (model_.df * variance + moved * std::exp(-variance)) / 2;
  });

  const double factor = std::exp(log_scale() - start);
  const Matrix held = select_rows(z_, large);
  z_ *= factor;
  for (Index k = 0; k < length(large); ++k) {
    z_(large[k]) = held(k);
    local_(large[k]) /= factor * factor;
  }
  residual_ += (1 - factor) * small_fit;
  amplification_ = std::max(amplification_ * factor, 1.0);
}

}  // namespace conjugate
