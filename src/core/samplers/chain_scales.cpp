// The blocks' scales and sigma^2: their densities, and the moves that update them.
#include <algorithm>
#include <cmath>

#include "base/log_product.h"
#include "samplers/chain.h"

namespace conjugate {

bool Chain::is_in_range(const Vector& log_theta, double log_variance) const {
  for (Index b = 0; b < model_.block_count(); ++b) {
    if (!(std::abs(model_.prior.blocks[b].log_scale(log_theta(b), log_variance)) < 250))
      return false;
  }
  return std::abs(log_variance) < 500;
}

// Through theta, and so only if that has a law.
void Chain::set_log_scale(Index block, double value) {
  const BlockScale& scale = model_.prior.blocks[block];
  if (scale.theta.law) log_theta_(block) += (value - log_scale(block)) / scale.theta_power;
}

void Chain::find_ratios() {
  for (Index b = 0; b < ratio_.size(); ++b) ratio_(b) = std::exp(2 * log_scale(b) - log_variance_);
}

Array Chain::spreads(bool integrated) const {
  Array out(model_.block_count());
  for (Index b = 0; b < out.size(); ++b) {
    const bool laplace = integrated && model_.family(b) == Family::kLasso;
    double sum = 0;
    for (const Index j : model_.members[b])
      sum += laplace ? std::abs(z_(j)) : z_(j) * z_(j) / (2 * local_(j));
    out(b) = sum;
  }
  return out;
}

double Chain::log_prior(Index block, double spread, bool integrated, double log_scale) const {
  const bool laplace = integrated && model_.family(block) == Family::kLasso;
  return -static_cast<double>(model_.members[block].size()) * log_scale -
         spread * std::exp(laplace ? -log_scale : -2 * log_scale);
}

void Chain::follow_noise(double log_variance, Vector& log_scales) const {
  for (Index b = 0; b < model_.block_count(); ++b) {
    const BlockScale& scale = model_.prior.blocks[b];
    log_scales(b) = scale.log_scale(log_theta_(b), scale.theta.law ? log_variance_ : log_variance);
  }
}

double Chain::hyperprior_gain(double log_variance, const Vector& log_scales,
                              Vector& log_theta) const {
  const std::optional<ScaleLaw>& noise = model_.prior.variance.law;
  double gain = noise ? noise->log_kernel(log_variance) - noise->log_kernel(log_variance_) : 0;
  log_theta = log_theta_;
  for (Index b = 0; b < model_.block_count(); ++b) {
    const BlockScale& scale = model_.prior.blocks[b];
    if (!scale.theta.law) continue;
    log_theta(b) = (log_scales(b) - scale.log_scale(0, log_variance)) / scale.theta_power;
    gain += scale.theta.law->log_kernel(log_theta(b)) - scale.theta.law->log_kernel(log_theta_(b));
  }
  return gain;
}

// The scales given the coordinates, with the lasso's local variances integrated out.
void Chain::update_scales() {
  const Array spread = spreads(true);
  const double squares = model_.residual + residual_.squaredNorm();
  const auto log_likelihood = [&] {
    double sum = -(model_.df * log_variance_ + squares * std::exp(-log_variance_)) / 2;
    for (Index b = 0; b < spread.size(); ++b) sum += log_prior(b, spread(b), true, log_scale(b));
    return sum;
  };
  for (Index b = 0; b < spread.size(); ++b) slide(Holding::kNoise, b, log_likelihood);
  slide(Holding::kScale, 0, log_likelihood);
}

// The many coordinates that the data barely inform pin s down, so s moves together with them. Each
// coordinate with a local variance is marked large with probability local / (local + threshold);
// the large ones keep their value and their prior variance.
void Chain::rescale(const Routines& routines, Index block) {
  if (!model_.prior.blocks[block].theta.law &&
      (!model_.prior.variance.law || model_.block_count() > 1))
    return;
  const Family family = model_.family(block);
  const Indices& members = model_.members[block];
  const double reach = family == Family::kNormal
                           ? 0
                           : std::exp(typical_log_ratio_(block) + 2 * random_.uniform() - 1.3);
  Indices large;
  Indices small;
  small.reserve(members.size());
  for (const Index j : members) {
    const double odds = reach * model_.squares(j) * local_(j);
    (random_.uniform() * (1 + odds) < odds ? large : small).push_back(j);
  }
  Vector small_fit = Vector::Zero(residual_.size());
  if (2 * length(small) <= model_.size()) {
    for (const Index j : small) add_column(routines, z_(j), j, small_fit);
  } else {
    small_fit = model_.response - residual_;
    for (const Index j : large) add_column(routines, -z_(j), j, small_fit);
    for (Index b = 0; b < model_.block_count(); ++b) {
      for (Index k = 0; b != block && k < length(model_.members[b]); ++k)
        add_column(routines, -z_(model_.members[b][k]), model_.members[b][k], small_fit);
    }
  }

  const bool lasso = family == Family::kLasso;
  const double start = log_scale(block);
  const double squares = model_.residual + residual_.squaredNorm();
  const double overlap = residual_.dot(small_fit);
  const double small_squares = small_fit.squaredNorm();
  slide(Holding::kNoise, block, [&] {
    const double rise = log_scale(block) - start;
    const double growth = std::expm1(rise);
    const double shrink = 1 / ((1 + growth) * (1 + growth));
    // The density of each large log local variance, times the chance of its mark.
    LogProduct divisor;
    double total = 0;
    for (const Index j : large) {
      const double local = local_(j) * shrink;
      divisor.times((1 + reach * model_.squares(j) * local) * (lasso ? 1 : 1 + local));
      total += local;
    }
    const double locals = -rise * static_cast<double>(large.size()) * (lasso ? 4 : 3) -
                          divisor.log() - (lasso ? total / 2 : 0);
    const double moved = squares + growth * (growth * small_squares - 2 * overlap);
    return locals - (model_.df * log_variance_ + moved * std::exp(-log_variance_)) / 2;
  });

  const double factor = std::exp(log_scale(block) - start);
  for (const Index j : small) z_(j) *= factor;
  for (const Index j : large) local_(j) /= factor * factor;
  residual_ += (1 - factor) * small_fit;
  amplification_ = std::max(amplification_ * factor, 1.0);
}

}  // namespace conjugate
