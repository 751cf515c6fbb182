#include "integration/interpolation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

constexpr double kKernelVariance = 1 + 1e-2 + 1e-4;

// One side of an axis: the distance from the mode, as a function of z, where the log density has
// fallen by z^2 / 2. It is a monotone cubic through the points found, and then a line.
class Profile {
 public:
  explicit Profile(double deviation) : slope_{deviation} {}

  bool is_complete() const { return z_.back() > 3.3; }

  double next_distance() const {
    const std::size_t last = z_.size() - 1;
    if (last == 0) return std::min(1.6 * slope_[0], 1.5);
    return distance_[last] + std::min(2.1 * secant(last - 1), 1 + 1.5 * distance_[last]);
  }

  // False if the density has not fallen.
  bool add(double distance, double fall) {
    if (!(fall > z_.back() * z_.back() / 2 && std::isfinite(fall) && z_.size() < 10)) return false;
    z_.push_back(std::sqrt(2 * fall));
    distance_.push_back(distance);
    const std::size_t last = z_.size() - 1;
    const double chord = secant(last - 1);
    if (last > 1) slope_[last - 1] = 2 / (1 / secant(last - 2) + 1 / chord);
    slope_[last - 1] = std::min(slope_[last - 1], 2.5 * chord);
    slope_.push_back(std::clamp(2 * chord - slope_[last - 1], chord / 2, 2 * chord));
    return true;
  }

  // The distance and its derivative.
  std::array<double, 2> at(double z) const {
    if (z >= z_.back()) return {distance_.back() + slope_.back() * (z - z_.back()), slope_.back()};
    const std::size_t k = std::upper_bound(z_.begin(), z_.end(), z) - z_.begin() - 1;
    const double u = (z - z_[k]) / (z_[k + 1] - z_[k]);
    const double quadratic = 3 * secant(k) - 2 * slope_[k] - slope_[k + 1];
    const double cubic = slope_[k] + slope_[k + 1] - 2 * secant(k);
    return {distance_[k] + (z - z_[k]) * (slope_[k] + u * (quadratic + u * cubic)),
            slope_[k] + u * (2 * quadratic + 3 * u * cubic)};
  }

 private:
  double secant(std::size_t k) const {
    return (distance_[k + 1] - distance_[k]) / (z_[k + 1] - z_[k]);
  }

  std::vector<double> z_{0};
  std::vector<double> distance_{0};
  std::vector<double> slope_;
};

// Points in three forms, in rows: standard normal deviates w, z = root^-1 w, and their warp t.
struct Placed {
  Matrix standard;
  Matrix points;
  Array log_jacobian;
};

class Warp {
 public:
  explicit Warp(const Lobe& mode) : centre_(mode.centre) {
    const Vector deviation = mode.root.colwise().norm().cwiseInverse();
    normal_ = {Vector::Zero(centre_.size()), mode.root * deviation.asDiagonal(), 0};
    for (Index side = 0; side < 2 * centre_.size(); ++side)
      sides_.emplace_back(deviation(side / 2));
  }

  bool trace(const Runtime& runtime, const LogDensity& density, double top) {
    for (;;) {
      Indices open;
      for (Index side = 0; side < length(sides_); ++side) {
        if (!sides_[side].is_complete()) open.push_back(side);
      }
      if (open.empty()) return true;
      Matrix points = centre_.transpose().replicate(length(open), 1);
      for (Index i = 0; i < points.rows(); ++i)
        points(i, open[i] / 2) += sign(open[i]) * sides_[open[i]].next_distance();
      const Array values = density.values(runtime, points);
      for (Index i = 0; i < points.rows(); ++i) {
        if (!sides_[open[i]].add(sides_[open[i]].next_distance(), top - values(i))) return false;
      }
    }
  }

  Placed place(const Runtime& runtime, const Matrix& standard) const {
    Placed out{standard, normal_.place(runtime, standard),
               Array::Constant(standard.rows(), normal_.log_volume())};
    for (Index i = 0; i < standard.rows(); ++i) {
      double jacobian = 1;
      for (Index k = 0; k < standard.cols(); ++k) {
        const Index side = 2 * k + (out.points(i, k) > 0 ? 1 : 0);
        const auto [distance, slope] = sides_[side].at(std::abs(out.points(i, k)));
        out.points(i, k) = centre_(k) + sign(side) * distance;
        jacobian *= slope;
      }
      out.log_jacobian(i) += std::log(jacobian);
    }
    return out;
  }

 private:
  static double sign(Index side) { return side % 2 == 0 ? -1 : 1; }

  Vector centre_;
  Lobe normal_;
  std::vector<Profile> sides_;
};

// Squared exponentials of length 4, 2 and 1, between the rows of a and of b.
Matrix kernel(const Runtime& runtime, const Matrix& a, const Matrix& b) {
  Matrix out(a.rows(), b.rows());
  const Vector own = row_squares(a) / 32;
  parallel_ranges(runtime, b.rows(), 256, 200.0 * static_cast<double>(a.rows()),
                  [&](Index first, Index count, const Runtime& inner) {
                    auto part = out.middleCols(first, count);
                    for (Index j = 0; j < count; ++j)
                      part.col(j) = own.array() + b.row(first + j).squaredNorm() / 32;
                    add_product(inner, -1.0 / 16, a, Use::kAsIs, b.middleRows(first, count),
                                Use::kTransposed, part);
                    inner.routines->decay(part.data(), part.size());
                    part.array() += part.array().square().square() *
                                    (1e-2 + 1e-4 * part.array().square().square().cube());
                  });
  return out;
}

// A Gaussian process through the log density's excess over the normal's at some anchors.
class Interpolator {
 public:
  // Where the density is far below the normal, its exact value does not matter.
  Interpolator(const Runtime& runtime, const Matrix& anchors, const Array& excess,
               const Matrix& points)
      : root_(kernel(runtime, anchors, anchors)), white_(kernel(runtime, anchors, points)) {
    root_.diagonal().array() += 1e-8 + 1e-4 * (excess + 2).min(0).square();
    extend_cholesky(runtime, root_, 0);
    forward_solve(runtime, root_, white_);
  }

  Array at_points(const Runtime& runtime, const Array& values) const {
    Vector white = values - values.mean();
    solve_upper_vector(*runtime.routines, root_, Use::kTransposed, white);
    return values.mean() + product(runtime, white_, white, Use::kTransposed).array();
  }
  // Its standard deviations there, up to a factor.
  Array doubt() const {
    return (kKernelVariance - white_.colwise().squaredNorm().array()).max(1e-9).sqrt();
  }

 private:
  Matrix root_;
  Matrix white_;  // root^-T times the kernel between the anchors and the points
};

// Points of the proposal, and what turns the excess at them into log ratios.
struct Candidates {
  Placed placed;
  Array normal;  // the log density, if it were the normal's
  Array log_proposal;

  WeightedPoints sample(const Array& excess) const {
    return {placed.points, normal + excess - log_proposal};
  }
};

// A wider lobe guards the tails.
Candidates candidates(const Runtime& runtime, const Warp& warp, const Lobe& mode, Index count,
                      std::uint64_t seed) {
  const Index d = mode.centre.size();
  const Matrix identity = Matrix::Identity(d, d);
  const Approximation proposal{{{Vector::Zero(d), identity / 1.1, std::log(0.8)},
                                {Vector::Zero(d), identity / 1.8, std::log(0.2)}}};
  const Placed placed = warp.place(runtime, proposal.points(runtime, count, Random(seed, 1)));
  return {placed, mode.log_mass - mode.log_volume() - row_squares(placed.standard).array() / 2,
          proposal.log_density(runtime, placed.standard) - placed.log_jacobian};
}

// Positions picked in proportion to some chances, at even steps.
Indices systematic_picks(const Array& chance, Index count) {
  Indices out;
  double below = 0;
  const double step = chance.sum() / static_cast<double>(count);
  for (Index i = 0; i < chance.size(); ++i) {
    below += chance(i);
    while (length(out) < count && below > step * (static_cast<double>(out.size()) + 0.5))
      out.push_back(i);
  }
  return out;
}

// Each round evaluates the points where weight and doubt are greatest. They estimate how much
// weight was misplaced, and then become anchors themselves.
std::optional<WarpedSample> interpolated(const Runtime& runtime, const LogDensity& density,
                                         const Candidates& all, double min_size, Index most) {
  const Index d = density.dimension();
  Indices anchors;
  Array excess;
  const auto evaluate = [&](const Indices& picks) {
    Indices fresh;
    for (const Index i : picks) {
      if (std::find(anchors.begin(), anchors.end(), i) != anchors.end()) continue;
      anchors.push_back(i);
      fresh.push_back(i);
    }
    excess.conservativeResize(length(anchors));
    excess.tail(length(fresh)) = (density.values(runtime, select_rows(all.placed.points, fresh)) -
                                  select_rows(all.normal.matrix(), fresh).array())
                                     .max(-8);
  };
  // Each round has a cost of its own, so cheap densities start further on.
  evaluate(all_indices(density.is_costly() ? 2 * d + 2 : density.flops() > 1e5 ? 6 * d : 18 * d));
  for (bool passed = false; passed || length(anchors) <= most;) {
    const auto through = std::make_shared<const Interpolator>(
        runtime, select_rows(all.placed.standard, anchors), excess, all.placed.standard);
    const Array guess = through->at_points(runtime, excess);
    if (passed) {
      return WarpedSample{all.sample(guess), Interpolation{select_rows(all.placed.points, anchors),
                                                           [runtime, through](const Array& known) {
                                                             return through->at_points(runtime,
                                                                                       known);
                                                           }}};
    }
    const Array weight = all.sample(guess).weight();
    // A point that is given too little weight must have its chance too.
    const Array chance = through->doubt() * (weight + 0.2 / static_cast<double>(weight.size()));
    const Indices picks = systematic_picks(chance, std::max(2 * d + 4, length(anchors) / 2));
    evaluate(picks);
    double misplaced = 0;
    for (const Index i : picks) {
      const double truth = excess(std::find(anchors.begin(), anchors.end(), i) - anchors.begin());
      misplaced += weight(i) * std::abs(std::expm1(truth - guess(i))) * chance.sum() / chance(i);
    }
    // Independent draws misplace about 1 / sqrt(size) of the weight between the two halves of a
    // density.
    passed = misplaced / static_cast<double>(picks.size()) < 1 / std::sqrt(min_size);
  }
  return std::nullopt;
}

}  // namespace

std::optional<WarpedSample> warped_sample(const Runtime& runtime, const LogDensity& density,
                                          const Lobe& mode, double min_size, std::uint64_t seed) {
  Warp warp(mode);
  if (!warp.trace(runtime, density, mode.log_mass - mode.log_volume())) return std::nullopt;
  const auto count = static_cast<Index>(std::exp2(std::ceil(std::log2(2 * min_size))));
  const Candidates all =
      candidates(runtime, warp, mode, density.flops() > 2e6 ? 2 * count : count, seed);
  // With cheap values, it is soon quicker to find them all.
  const bool is_cheap = density.flops() < 1e6;
  std::optional<WarpedSample> found =
      interpolated(runtime, density, all, min_size, is_cheap ? 170 : 512);
  if (found || !is_cheap) return found;
  return WarpedSample{all.sample(density.values(runtime, all.placed.points) - all.normal),
                      std::nullopt};
}

}  // namespace conjugate
