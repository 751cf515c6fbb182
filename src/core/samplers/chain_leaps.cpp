// Metropolis leaps along weak directions, which carry a chain from one mode to another.
//
// The coordinates move to z + t v, and whatever would hold them back moves with them:
//   - sigma^2 keeps its ratio to the sum of squares;
//   - the lasso's local variances are integrated out, and the horseshoe's keep each z^2 / (s^2
//     local), which makes its density along the line a product of Cauchy kernels;
//   - in some leaps, the s of the last column's block keeps its ratio to the norm of that block.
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

double norm_of(Family family, double z) { return family == Family::kNormal ? z * z : std::abs(z); }

}  // namespace

void Chain::leap_along_directions(const Routines& routines) {
  const Index count = length(model_.directions);
  // Changing s costs the horseshoe a pass over its coordinates.
  const double chance =
      model_.has(Family::kHorseshoe) ? std::min(0.5, 8 / static_cast<double>(model_.size())) : 0.5;
  Array norms(model_.block_count());
  for (Index b = 0; b < norms.size(); ++b) {
    double sum = 0;
    for (const Index j : model_.members[b]) sum += norm_of(model_.family(b), z_(j));
    norms(b) = sum;
  }
  for (Index k = 0; k < std::min(2 * count, std::max(Index{2}, model_.size() / 24)); ++k) {
    const Direction& direction = model_.directions[next_direction_++ % count];
    leap(routines, direction,
         random_.uniform() < chance && length(direction.columns) <= kMaxFollowed, norms);
  }
}

void Chain::leap(const Routines& routines, const Direction& direction, bool moves_scale,
                 Array& norms) {
  const Indices& columns = direction.columns;
  const Array& v = direction.weights;
  const Array z = select_rows(z_, columns);
  const double squares = model_.residual + residual_.squaredNorm();
  if (!(squares > 0) || (z == 0).any()) return;
  const double pull = routines.dot(direction.image.data(), residual_.data(), residual_.size());
  const Index lead = model_.block[columns.back()];
  const bool is_free = model_.prior.blocks[lead].theta.law.has_value();
  // With theta fixed, sigma^2 cannot move without s.
  const bool moves_noise = model_.prior.variance.law && (is_free || moves_scale);
  Array others = norms;
  for (Index i = 0; i < z.size(); ++i)
    others(model_.block[columns[i]]) -= norm_of(model_.family(model_.block[columns[i]]), z(i));

  double new_squares = 0;
  double log_variance = 0;
  Array new_norms(norms.size());
  Vector scales(norms.size());
  const auto move_to = [&](double t) {
    new_squares = std::max(squares + t * (t * direction.squares - 2 * pull), 1e-14 * squares);
    log_variance = log_variance_ + (moves_noise ? std::log(new_squares / squares) : 0);
    new_norms = others.max(0);
    for (Index i = 0; i < z.size(); ++i)
      new_norms(model_.block[columns[i]]) +=
          norm_of(model_.family(model_.block[columns[i]]), z(i) + t * v(i));
    follow_noise(log_variance, scales);
    if (moves_scale && is_free)
      scales(lead) += std::log(new_norms(lead) / norms(lead)) /
                      (model_.family(lead) == Family::kNormal ? 2 : 1);
  };

  CauchyMixture proposal;
  const bool scales_move = moves_scale || model_.block_count() > 1;
  for (Index i = 0; i < z.size(); ++i) {
    const Index b = model_.block[columns[i]];
    const double centre = -z(i) / v(i);
    if (scales_move) move_to(centre);
    const double scale = scales_move ? scales(b) : log_scale(b);
    const double width =
        model_.family(b) == Family::kHorseshoe
            ? std::abs(z(i)) * std::exp(scale - log_scale(b)) / std::sqrt(local_(columns[i]))
            : std::exp(scale);
    proposal.add(2 / static_cast<double>(z.size()), centre, width / std::abs(v(i)));
  }
  if (direction.squares > 1e-24 * model_.squares(columns.back())) {
    move_to(pull / direction.squares);
    proposal.add(1, pull / direction.squares,
                 std::sqrt(std::exp(log_variance) / direction.squares));
  }

  const double t = proposal.draw(random_);
  move_to(t);
  Vector log_theta;
  double gain = hyperprior_gain(log_variance, scales, log_theta) +
                std::log(proposal.density(0) / proposal.density(t)) -
                (model_.df * (log_variance - log_variance_) +
                 new_squares * std::exp(-log_variance) - squares * std::exp(-log_variance_)) /
                    2;
  Array shrink = Array::Ones(norms.size());
  LogProduct ratio;
  for (Index b = 0; b < norms.size(); ++b) {
    const Family family = model_.family(b);
    const double unit = family == Family::kLasso ? 1 : family == Family::kNormal ? 0.5 : 0;
    gain += log_prior(b, unit * new_norms(b), true, scales(b)) -
            log_prior(b, unit * norms(b), true, log_scale(b));
    if (family != Family::kHorseshoe || scales(b) == log_scale(b)) continue;
    shrink(b) = std::exp(2 * (log_scale(b) - scales(b)));
    for (const Index j : model_.members[b])
      ratio.times((1 + local_(j)) / (1 + shrink(b) * local_(j)));
  }
  Array moved = select_rows(local_, columns);
  for (Index i = 0; i < z.size(); ++i) {
    if (model_.family(model_.block[columns[i]]) != Family::kHorseshoe) continue;
    const double held = shrink(model_.block[columns[i]]) * moved(i);
    moved(i) = held * std::pow(1 + t * v(i) / z(i), 2);
    ratio.times((1 + held) / (1 + moved(i)));
    if (!(moved(i) < kLargestLocal && moved(i) > 0)) return;
  }
  if (!(gain + ratio.log() > std::log(random_.uniform())) || !is_in_range(log_theta, log_variance))
    return;

  for (Index b = 0; b < norms.size(); ++b) {
    for (Index k = 0; shrink(b) != 1 && k < length(model_.members[b]); ++k)
      local_(model_.members[b][k]) *= shrink(b);
  }
  for (Index i = 0; i < z.size(); ++i) {
    z_(columns[i]) += t * v(i);
    local_(columns[i]) = moved(i);
  }
  routines.add_scaled(-t, direction.image.data(), residual_.data(), residual_.size());
  norms = new_norms;
  log_theta_ = log_theta;
  log_variance_ = log_variance;
}

}  // namespace conjugate
