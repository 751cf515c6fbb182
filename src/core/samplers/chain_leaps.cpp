// Metropolis leaps along weak directions, which carry a chain from one mode to another.
//
// The coordinates move to z + t v, and whatever would hold them back moves with them:
//   - sigma^2 keeps its ratio to the sum of squares;
//   - the lasso's local variances are integrated out, and the horseshoe's keep each z^2 / (s^2
//     local), which makes its density along the line a product of Cauchy kernels;
//   - in some leaps, s keeps its ratio to |z|_1.
// Each is a shear in logarithms, so the Jacobian is 1. The proposal for t is a mixture of Cauchy
// distributions, at each point where a coordinate vanishes and at the least-squares point. It
// depends on the line and not on the chain's place along it.
#include <algorithm>
#include <cmath>

#include "base/log_product.h"
#include "samplers/chain.h"

namespace conjugate {
namespace {

constexpr Index kMaxFollowed = 16;

class CauchyMixture {
 public:
  void add(double weight, double centre, double width) {
    parts_.push_back({weight, centre, width});
    total_ += weight;
  }

  double draw(Random& random) const {
    double target = total_ * random.uniform();
    auto part = parts_.begin();
    while (part + 1 != parts_.end() && (target -= part->weight) > 0) ++part;
    return part->centre + (random.uniform() < 0.5 ? -1 : 1) * part->width * random.half_cauchy();
  }

  // Up to a constant.
  double density(double t) const {
    double sum = 0;
    for (const Part& part : parts_) {
      const double distance = (t - part.centre) / part.width;
      sum += part.weight / (part.width * (1 + distance * distance));
    }
    return sum;
  }

 private:
  struct Part {
    double weight;
    double centre;
    double width;
  };
  std::vector<Part> parts_;
  double total_ = 0;
};

}  // namespace

void Chain::leap_along_directions(const Routines& routines) {
  const Index count = length(model_.directions);
  const bool lasso = model_.prior.family == Family::kLasso;
  // Changing s costs the horseshoe a pass over its coordinates.
  const double chance = lasso ? 0.5 : std::min(0.5, 8 / static_cast<double>(model_.size()));
  double norm = z_.lpNorm<1>();
  for (Index k = 0; k < std::min(2 * count, std::max(Index{2}, model_.size() / 24)); ++k) {
    const Direction& direction = model_.directions[next_direction_++ % count];
    leap(routines, direction,
         random_.uniform() < chance && length(direction.columns) <= kMaxFollowed, norm);
  }
}

void Chain::leap(const Routines& routines, const Direction& direction, bool moves_scale,
                 double& norm) {
  const LocalScalePrior& prior = model_.prior;
  const bool lasso = prior.family == Family::kLasso;
  const Array& v = direction.weights;
  const Array z = select_rows(z_, direction.columns);
  const Array locals = select_rows(local_, direction.columns);
  const double squares = model_.residual + residual_.squaredNorm();
  if (!(squares > 0) || (z == 0).any()) return;
  const double pull = routines.dot(direction.image.data(), residual_.data(), residual_.size());
  const double others = std::max(norm - z.abs().sum(), 0.0);
  const double start = log_scale();
  // With theta fixed, sigma^2 cannot move without s.
  const bool moves_noise = prior.variance.law && (prior.theta.law || moves_scale);

  struct Point {
    double squares;
    double norm;
    double log_variance;
    double log_scale;
  };
  const auto point = [&](double t) {
    Point at{std::max(squares + t * (t * direction.squares - 2 * pull), 1e-14 * squares),
             others + (z + t * v).abs().sum(), log_variance_, start};
    if (moves_noise) at.log_variance += std::log(at.squares / squares);
    if (moves_scale) {
      at.log_scale += prior.theta.law ? std::log(at.norm / norm)
                                      : prior.noise_power * (at.log_variance - log_variance_) / 2;
    }
    return at;
  };

  CauchyMixture proposal;
  for (Index i = 0; i < z.size(); ++i) {
    const double centre = -z(i) / v(i);
    const double standard = lasso ? 1 : std::abs(z(i)) * std::exp(-start) / std::sqrt(locals(i));
    const double scale = std::exp(moves_scale ? point(centre).log_scale : start);
    proposal.add(2 / static_cast<double>(z.size()), centre, scale * standard / std::abs(v(i)));
  }
  if (direction.squares > 1e-24 * model_.squares(direction.columns.back())) {
    const double centre = pull / direction.squares;
    proposal.add(1, centre, std::sqrt(std::exp(point(centre).log_variance) / direction.squares));
  }

  const double t = proposal.draw(random_);
  const Point to = point(t);
  const double log_theta =
      prior.theta.law ? (to.log_scale - prior.noise_power * to.log_variance / 2) / prior.theta_power
                      : log_theta_;
  double gain = -(model_.df * (to.log_variance - log_variance_) +
                  to.squares * std::exp(-to.log_variance) - squares * std::exp(-log_variance_)) /
                    2 -
                static_cast<double>(model_.size()) * (to.log_scale - start) +
                std::log(proposal.density(0) / proposal.density(t));
  if (prior.theta.law)
    gain += prior.theta.law->log_kernel(log_theta) - prior.theta.law->log_kernel(log_theta_);
  if (moves_noise) {
    gain += prior.variance.law->log_kernel(to.log_variance) -
            prior.variance.law->log_kernel(log_variance_);
  }
  const double shrink = std::exp(2 * (start - to.log_scale));
  const Array moved = shrink * locals * (1 + t * v / z).square();
  if (lasso) {
    gain += norm * std::exp(-start) - to.norm * std::exp(-to.log_scale);
  } else {
    if (!(moved.maxCoeff() < kLargestLocal && moved.minCoeff() > 0)) return;
    LogProduct ratio;
    for (Index j = 0; shrink != 1 && j < model_.size(); ++j)
      ratio.times((1 + local_(j)) / (1 + shrink * local_(j)));
    for (Index i = 0; i < z.size(); ++i) ratio.times((1 + shrink * locals(i)) / (1 + moved(i)));
    gain += ratio.log();
  }
  if (!(gain > std::log(random_.uniform())) || !is_in_range(to.log_scale, to.log_variance)) return;

  if (!lasso && shrink != 1) local_ *= shrink;
  for (Index i = 0; i < z.size(); ++i) {
    z_(direction.columns[i]) += t * v(i);
    if (!lasso) local_(direction.columns[i]) = moved(i);
  }
  routines.add_scaled(-t, direction.image.data(), residual_.data(), residual_.size());
  norm = to.norm;
  log_theta_ = log_theta;
  log_variance_ = to.log_variance;
}

}  // namespace conjugate
