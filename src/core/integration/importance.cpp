#include "integration/importance.h"

#include <algorithm>
#include <cmath>

namespace conjugate {

double WeightedPoints::log_total() const {
  return log_sum_exp(log_ratio) - std::log(static_cast<double>(log_ratio.size()));
}

// Zhang and Stephens's estimate, with the usual weak prior at 0.5.
double WeightedPoints::pareto_k() const {
  const auto n = static_cast<double>(log_ratio.size());
  const auto size = static_cast<Index>(std::ceil(std::min(n / 5, 3 * std::sqrt(n))));
  Array sorted = (log_ratio - log_ratio.maxCoeff()).exp();
  std::sort(sorted.data(), sorted.data() + sorted.size());
  const Array excess = sorted.tail(size) - sorted(sorted.size() - size - 1);
  const auto count = static_cast<double>(size);
  const double quartile = excess(std::max(std::lround(count / 4) - 1, 0L));
  if (!(quartile > 0)) return excess(size - 1) > 0 ? std::numeric_limits<double>::infinity() : 0;
  const Index steps = 30 + static_cast<Index>(std::sqrt(count));
  const auto last = static_cast<double>(steps);
  const Array theta =
      1 / excess(size - 1) +
      (1 - (last / (Array::LinSpaced(steps, 1, last) - 0.5)).sqrt()) / (3 * quartile);
  const auto shape = [&](double at) { return (-at * excess).log1p().mean(); };
  const Array profile = theta.unaryExpr([&](double at) {
    const double k = shape(at);
    return count * (std::log(-at / k) - k - 1);
  });
  return (count * shape((theta * (profile - log_sum_exp(profile)).exp()).sum()) + 5) / (count + 10);
}

void extend_sample(const Runtime& runtime, const LogDensity& density, const Approximation& proposal,
                   Index count, const Random& random, WeightedPoints& sample) {
  const Index added = count - sample.log_ratio.size();
  sample.points = proposal.points(runtime, count, random);
  const Matrix fresh = sample.points.bottomRows(added);
  sample.log_ratio.conservativeResize(count);
  sample.log_ratio.tail(added) =
      density.values(runtime, fresh) - proposal.log_density(runtime, fresh);
}

Approximation adapted_proposal(const Runtime& runtime, const LogDensity& density,
                               Approximation normal, std::uint64_t seed) {
  // In many dimensions, few degrees of freedom would waste most points on the wrong radius.
  normal.df = std::max(4.0, static_cast<double>(normal.dimension()));
  const Array share = normal.shares();
  for (Index k = 0; k < share.size(); ++k)
    normal.lobes[k].log_mass = std::log(share(k) + 0.3 / static_cast<double>(share.size()));
  for (Index round = 0; round < 3; ++round) {
    const Index count = Index{density.is_costly() ? 256 : 512} << round;
    WeightedPoints pilot;
    extend_sample(runtime, density, normal, count, Random(seed, 10 + round), pilot);
    if (!std::isfinite(pilot.log_total())) break;
    normal.refit(runtime, pilot.points, pilot.weight());
    if (pilot.effective_size() > 0.4 * static_cast<double>(count)) break;
  }
  return normal;
}

double bridge_log_total(const Array& of_draws, const Array& of_proposal) {
  double estimate = of_draws.mean();
  for (int round = 0; round < 50; ++round) {
    estimate += std::log((1 + (estimate - of_proposal).exp()).inverse().mean() /
                         (1 + (of_draws - estimate).exp()).inverse().mean());
  }
  return estimate;
}

}  // namespace conjugate
