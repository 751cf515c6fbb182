#include "integration/hamiltonian.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

constexpr int kMaxDepth = 9;
constexpr double kTargetAcceptance = 0.9;

}  // namespace

HamiltonianChain::HamiltonianChain(const Runtime& runtime, const LogDensity& density,
                                   const Approximation& approximation, const Vector& start,
                                   Random random)
    : density_(density), approximation_(approximation), random_(random) {
  Index heaviest = 0;
  approximation.shares().maxCoeff(&heaviest);
  metric_ = invert_upper(runtime, approximation.lobes[heaviest].root);
  now_ = state_at(runtime, start);
}

HamiltonianChain::State HamiltonianChain::state_at(const Runtime& runtime,
                                                   const Vector& point) const {
  const Evaluation at = density_.evaluate(runtime, point);
  State out{point, Vector::Zero(point.size()), Vector::Zero(point.size()), at.value};
  if (std::isfinite(at.value))
    out.gradient = metric_.transpose().lazyProduct(at.slopes(runtime).gradient);
  return out;
}

HamiltonianChain::Path HamiltonianChain::grow(const Runtime& runtime, const State& from,
                                              double step, int depth) {
  if (depth > 0) {
    Path path = grow(runtime, from, step, depth - 1);
    if (path.usable) join(path, grow(runtime, path.far, step, depth - 1), false);
    return path;
  }
  const Vector halfway = from.momentum + step / 2 * from.gradient;
  State to = state_at(runtime, from.point + step * metric_.lazyProduct(halfway));
  to.momentum = halfway + step / 2 * to.gradient;
  const double gain = to.log_joint() - start_log_joint_;
  const bool diverged = !(gain > -1000);
  divergences_ += diverged ? 1 : 0;
  acceptance_ += diverged ? 0 : std::exp(std::min(gain, 0.0));
  leapfrogs_ += 1;
  return {to, to, to, to.momentum, gain, !diverged};
}

// A path is spent once either end heads back, on the whole or across the join.
void HamiltonianChain::join(Path& path, const Path& further, bool favour_further) {
  path.usable = further.usable;
  if (!further.usable) return;
  const double log_weight = log_sum_exp(Eigen::Array2d(path.log_weight, further.log_weight));
  if (std::log(random_.uniform()) <
      further.log_weight - (favour_further ? path.log_weight : log_weight))
    path.chosen = further.chosen;
  const auto goes_on = [](const State& a, const State& b, const Vector& sum) {
    return a.momentum.dot(sum) > 0 && b.momentum.dot(sum) > 0;
  };
  path.usable = goes_on(path.near, further.far, path.momentum_sum + further.momentum_sum) &&
                goes_on(path.near, further.near, path.momentum_sum + further.near.momentum) &&
                goes_on(path.far, further.far, path.far.momentum + further.momentum_sum);
  path.far = further.far;
  path.momentum_sum += further.momentum_sum;
  path.log_weight = log_weight;
}

void HamiltonianChain::jump(const Runtime& runtime) {
  const Array share = approximation_.shares();
  Index k = 0;
  for (double left = random_.uniform(); k + 1 < share.size() && (left -= share(k)) > 0;) ++k;
  const double df = approximation_.df;
  const double radius = std::sqrt(df / 2 / random_.gamma(df / 2));
  Matrix pair(2, now_.point.size());
  pair << now_.point.transpose(),
      approximation_.lobes[k].place(runtime, radius * random_.normals(1, pair.cols()));
  const Array proposed = approximation_.log_density(runtime, pair);
  State offered = state_at(runtime, pair.row(1).transpose());
  if (std::log(random_.uniform()) < offered.value - now_.value + proposed(0) - proposed(1))
    now_ = std::move(offered);
}

double HamiltonianChain::advance(const Runtime& runtime) {
  runtime.poll();
  jump(runtime);
  now_.momentum = random_.normals(now_.point.size(), 1);
  start_log_joint_ = now_.log_joint();
  acceptance_ = leapfrogs_ = 0;
  Path path{now_, now_, now_, now_.momentum, 0, true};
  double step = step_;
  for (int depth = 0; path.usable && depth < kMaxDepth; ++depth) {
    if (random_.uniform() < 0.5) {
      std::swap(path.near, path.far);
      step = -step;
    }
    join(path, grow(runtime, path.far, step, depth), true);
  }
  now_ = path.chosen;
  return acceptance_ / leapfrogs_;
}

void HamiltonianChain::warm_up(const Runtime& runtime, Index count) {
  double shortfall = 0;
  double settled = std::log(step_);
  for (Index i = 1; i <= count; ++i) {
    const auto n = static_cast<double>(i);
    shortfall += (kTargetAcceptance - advance(runtime) - shortfall) / (n + 10);
    const double log_step = 1 - std::sqrt(n) / 0.05 * shortfall;
    settled += (log_step - settled) * std::pow(n, -0.75);
    step_ = std::exp(i == count ? settled : log_step);
  }
  divergences_ = 0;
}

void HamiltonianChain::sample(const Runtime& runtime, Index thin, MatrixRef out) {
  for (Index i = 0; i < out.rows(); ++i) {
    for (Index k = 0; k < thin; ++k) advance(runtime);
    out.row(i) << now_.point.transpose(), now_.value;
  }
}

}  // namespace conjugate
