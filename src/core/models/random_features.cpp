#include "models/random_features.h"

#include <algorithm>
#include <cmath>

namespace conjugate {
namespace {

constexpr double kTwoPi = 6.28318530717958647692;

Index dimension(const Leaf& leaf) {
  const Index inputs = length(leaf.inputs);
  if (leaf.shape == Shape::kPeriodic) return 2 * inputs;
  return leaf.shape == Shape::kPolynomial ? inputs + 1 : inputs;
}

// A site as a leaf sees it, and its rate of change along the site's direction. A stationary leaf
// sees it in length scales; a periodic one on a circle, where it is a squared exponential; and a
// polynomial one with the root of the offset appended.
Matrix coordinates(const Kernel& kernel, const Leaf& leaf, const Sites& sites, Index row) {
  const Index inputs = length(leaf.inputs);
  const auto parameter = [&](Index k) { return kernel.parameters(leaf.first_parameter + 1 + k); };
  Matrix out(dimension(leaf), 2);
  for (Index i = 0; i < inputs; ++i) {
    const double x = sites.x(row, leaf.inputs[i]);
    const double rate = sites.is_derivative[row] != 0 ? sites.direction(row, leaf.inputs[i]) : 0;
    out.row(i) << x, rate;
    if (leaf.shape == Shape::kPeriodic) {
      const double turn = kTwoPi / parameter(inputs + i);
      out.row(i) << std::cos(turn * x), -turn * rate * std::sin(turn * x);
      out.row(inputs + i) << std::sin(turn * x), turn * rate * std::cos(turn * x);
      out.row(inputs + i) /= parameter(i);
    }
    if (leaf.shape != Shape::kPolynomial) out.row(i) /= parameter(i);
  }
  if (leaf.shape == Shape::kPolynomial) out.row(inputs) << std::sqrt(parameter(0)), 0;
  return out;
}

// A frequency in each row; `weight` is multiplied by their importance weights. What the data leave
// uncertain is the fine detail, far out in the spectrum, so the log of the radius is stratified
// under its density with the upper tail raised to the power 1/4.
Matrix frequencies(const Kernel& kernel, const Leaf& leaf, Random& random, Array& weight) {
  constexpr double kStep = 0.01;
  const auto d = static_cast<double>(dimension(leaf));
  const Array t = Array::LinSpaced(2401, -12, 12) + std::log(d) / 2;
  const Array squared = (2 * t).exp();
  Array log_density =
      d * t - (leaf.shape == Shape::kMatern
                   ? Array((leaf.order + d / 2) * (squared / (2 * leaf.order)).log1p())
                   : Array(squared / 2));
  Index mode = 0;
  log_density -= log_density.maxCoeff(&mode);
  const Array log_proposal = (t > t(mode)).select(log_density / 4, log_density);
  Array cumulative = log_proposal.exp();
  std::partial_sum(cumulative.data(), cumulative.data() + t.size(), cumulative.data());

  const Index count = weight.size();
  Indices order = all_indices(count);
  for (Index k = count - 1; k > 0; --k)
    std::swap(order[k], order[static_cast<Index>(random.uniform() * static_cast<double>(k + 1))]);
  Matrix out = random.normals(count, dimension(leaf));
  Array own(count);
  for (Index k = 0; k < count; ++k) {
    const double target = (static_cast<double>(order[k]) + 0.5) / static_cast<double>(count) *
                          cumulative(t.size() - 1);
    const Index cell = std::lower_bound(cumulative.data(), cumulative.data() + t.size(), target) -
                       cumulative.data();
    const double above = (cumulative(cell) - target) / std::exp(log_proposal(cell));
    double radius = std::exp(t(cell) + kStep * (0.5 - above));
    if (leaf.shape == Shape::kRationalQuadratic) {
      const double alpha = kernel.parameters(leaf.first_parameter + 1 + length(leaf.inputs));
      radius *= std::sqrt(random.gamma(alpha) / alpha);
    }
    out.row(k) *= radius / out.row(k).norm();
    own(k) = std::exp(log_density(cell) - log_proposal(cell));
  }
  weight *= own / own.mean();
  return out;
}

}  // namespace

RandomFeatures::RandomFeatures(const Kernel& kernel, Random random)
    : kernel_(kernel), each_(std::max(Index{1024} / length(kernel.terms), Index{256})) {
  for (const Indices& term : kernel.terms) {
    Wave& wave = waves_.emplace_back();
    Array variance = Array::Constant(each_, 1 / static_cast<double>(each_));
    for (const Index k : term) {
      const Leaf& leaf = kernel.leaves[k];
      variance *= kernel.parameters(leaf.first_parameter);
      if (leaf.shape != Shape::kPolynomial)
        wave.phases.emplace_back(&leaf, frequencies(kernel, leaf, random, variance));
      for (int power = 0; leaf.shape == Shape::kPolynomial && power < leaf.order; ++power)
        wave.forms.emplace_back(&leaf, random.normals(each_, dimension(leaf)));
    }
    wave.amplitude = variance.sqrt();
  }
}

Matrix RandomFeatures::at(const Runtime& runtime, const Sites& sites, Index first,
                          Index count) const {
  Matrix out(size(), count);
  const auto fill = [&](Index row, const Wave& wave, Eigen::Ref<Vector> column) {
    // Values in the first column, and their rates of change in the second.
    Matrix phase = Matrix::Zero(each_, 2);
    for (const auto& [leaf, weights] : wave.phases)
      phase += weights.lazyProduct(coordinates(kernel_, *leaf, sites, row));
    Array amplitude = wave.amplitude;
    Array growth = Array::Zero(each_);
    for (const auto& [leaf, weights] : wave.forms) {
      const Matrix form = weights.lazyProduct(coordinates(kernel_, *leaf, sites, row));
      growth = growth * form.col(0).array() + amplitude * form.col(1).array();
      amplitude *= form.col(0).array();
    }
    const Array cosine = phase.col(0).array().cos();
    const Array sine = phase.col(0).array().sin();
    if (sites.is_derivative[row] == 0) {
      column << amplitude * cosine, amplitude * sine;
    } else {
      const Array spin = amplitude * phase.col(1).array();
      column << growth * cosine - spin * sine, growth * sine + spin * cosine;
    }
  };
  parallel_ranges(runtime, count, 16, 200.0 * static_cast<double>(size()),
                  [&](Index start, Index width, const Runtime&) {
                    for (Index k = start; k < start + width; ++k) {
                      for (Index w = 0; w < length(waves_); ++w)
                        fill(first + k, waves_[w], out.col(k).segment(2 * each_ * w, 2 * each_));
                    }
                  });
  return out;
}

}  // namespace conjugate
