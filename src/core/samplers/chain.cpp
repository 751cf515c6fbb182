#include "samplers/chain.h"

#include <algorithm>
#include <cmath>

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
      log_theta_(model.block_count()),
      log_variance_(std::log(model.prior.variance.value)),
      ratio_(model.block_count()),
      theta_step_(model.block_count()) {
  const LocalScalePrior& prior = model.prior;
  const double explained = model.response.squaredNorm();
  const bool unshrunk = start == Start::kUnshrunk;
  const bool from_least_squares = unshrunk && !model.least_squares.isZero(0);
  if (prior.variance.law && explained > 0) {
    log_variance_ = std::log((explained + model.residual) / model.df) - 2 * random_.uniform() -
                    (unshrunk ? 2 : 0);
  }
  if (from_least_squares) {
    z_ = model.least_squares;
    residual_ -= model.z.lazyProduct(z_);
    if (prior.variance.law && model.residual > 0)
      log_variance_ = std::log((model.residual + residual_.squaredNorm()) / model.df);
  }
  for (Index b = 0; b < model.block_count(); ++b) {
    log_theta_(b) = std::log(prior.blocks[b].theta.value);
    const double squares = select_rows(model.squares, model.members[b]).sum();
    const double norm = select_rows(z_, model.members[b]).lpNorm<1>();
    if (norm > 0) {
      set_log_scale(b, std::log(norm / static_cast<double>(model.members[b].size())));
    } else if (explained > 0 && squares > 0) {
      set_log_scale(b, std::log(explained / squares) / 2 - (unshrunk ? 0 : 2 * random_.uniform()));
    }
    for (const Index j : model.family(b) == Family::kNormal ? Indices() : model.members[b])
      local_(j) = std::clamp(std::pow(z_(j) * std::exp(-log_scale(b)), 2), 1.0, kLargestLocal);
  }
  find_ratios();
  typical_log_ratio_ = ratio_.log();
}

void Chain::warm_up(const Runtime& runtime) {
  step(runtime);
  find_ratios();
  typical_log_ratio_ += (ratio_.log() - typical_log_ratio_) / 25;
  if (model_.collinear || model_.wide) {
    typical_block_ += (static_cast<double>(informed_coordinates().size()) - typical_block_) / 10;
  }
}

void Chain::step(const Runtime& runtime) {
  const Routines& routines = *runtime.routines;
  const bool horseshoe = model_.has(Family::kHorseshoe);
  const auto rows = static_cast<double>(model_.z.rows());
  const double block_cost =
      typical_block_ * typical_block_ * (typical_block_ + (model_.wide ? 2 * rows : 0));
  const bool block_due =
      (model_.collinear || (model_.wide && (horseshoe || model_.block_count() > 1))) &&
      steps_ % interval(model_, block_cost, model_.wide ? 0.3 : 3) == 0;
  const double kernel_cost = rows * rows * (static_cast<double>(model_.size()) + 5 * rows);

  sweep(routines);
  if (block_due) draw_informed_block(runtime);
  for (Index b = 0; model_.wide && b < model_.block_count(); ++b) {
    const double share = model_.family(b) == Family::kHorseshoe ? 0.15 : 4;
    if (4 * length(model_.members[b]) >= model_.z.rows() &&
        steps_ % interval(model_, kernel_cost, share) == 0)
      draw_through_kernel(runtime, b);
  }
  if (!model_.tangled.empty() &&
      steps_ % ceil_div(16, std::max(Index{1}, 160 / model_.size())) == 0)
    rescale_set(runtime, model_.directions[model_.tangled[next_set_++ % length(model_.tangled)]]);
  if (!model_.directions.empty()) leap_along_directions(routines);
  // On wide data the horseshoe's scales mix worst, and these moves cost little beside a sweep.
  for (int round = 0; round < (model_.wide && horseshoe ? 2 : 1); ++round) {
    update_scales();
    for (Index b = 0; b < model_.block_count(); ++b) {
      if (model_.family(b) == Family::kLasso) update_lasso_locals(b);
    }
    for (Index b = 0; b < model_.block_count(); ++b) {
      if (model_.family(b) != Family::kLasso || steps_ % 2 == 0) rescale(routines, b);
    }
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
  const double inverse_sigma = 1 / sigma;
  find_ratios();
  // Adler's overrelaxation leaves a normal conditional invariant, and cancels most of the
  // correlation between sweeps. It cannot follow a step that integrated the coordinate out.
  constexpr double kOvershoot = 0.3;
  const double relaxed_sd = sigma * std::sqrt(1 - kOvershoot * kOvershoot);
  // The residual is read and updated once for each group; within it, the overlaps stand in.
  using Group = Eigen::Matrix<double, kColumnGroup, 1>;
  for (Index first = 0; first < model_.size(); first += kColumnGroup) {
    const ConstView columns = model_.group(first);
    Group gradient;
    Group change = Group::Zero();
    routines.dot_group(columns, residual_.data(), gradient.data());
    for (Index j = first; j < std::min(first + kColumnGroup, model_.size()); ++j) {
      const double ratio = ratio_(model_.block[j]);
      const bool horseshoe = model_.family(model_.block[j]) == Family::kHorseshoe;
      const double overshoot = horseshoe ? 0 : kOvershoot;
      const double deviation = (horseshoe ? sigma : relaxed_sd) * random_.normal();
      const double squares = model_.squares(j);
      const double pull = gradient(j - first) + squares * z_(j);
      if (horseshoe) {
        const double standard = pull * inverse_sigma;
        update_horseshoe_local(j, ratio * squares, ratio * standard * standard);
      }
      const double unscaled = ratio * local_(j) / (1 + ratio * local_(j) * squares);
      const double mean = unscaled * pull;
      const double next = mean + overshoot * (mean - z_(j)) + std::sqrt(unscaled) * deviation;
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
void Chain::update_lasso_locals(Index block) {
  const double inverse_scale = std::exp(-log_scale(block));
  for (const Index j : model_.members[block]) {
    const double size = std::abs(z_(j)) * inverse_scale;
    const double half = std::pow(random_.normal(), 2) / 2;
    const double root = size + half + std::sqrt(half * (half + 2 * size));
    const double local = random_.uniform() * (root + size) <= root ? root : size * size / root;
    local_(j) = std::max(local, 1 / kLargestLocal);
  }
}

}  // namespace conjugate
