#include "integration/interpolation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

constexpr Index kMaxAnchors = 512;
// The proposal's width, in standard deviations.
constexpr double kWidth = 1.25;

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

// A Gaussian process through the anchors, each with its own variance of error.
class Interpolator {
 public:
  Interpolator(const Runtime& runtime, const Matrix& anchors, const Array& variance)
      : inverse_(kernel(runtime, anchors, anchors)) {
    inverse_.diagonal() += variance.matrix();
    extend_cholesky(runtime, inverse_, 0);
    Matrix work;
    invert_cholesky(runtime, inverse_, work);
    mirror_upper(inverse_);
  }

  Vector loadings(const Array& values) const { return inverse_.lazyProduct(values.matrix()); }
  // Of predicting each anchor from the others.
  Array errors(const Array& values) const {
    return loadings(values).array() / inverse_.diagonal().array();
  }

 private:
  Matrix inverse_;
};

}  // namespace

std::optional<InterpolatedPoints> interpolate(const Runtime& runtime, const LogDensity& density,
                                              const Lobe& mode, double min_size,
                                              std::uint64_t seed) {
  const Index d = density.dimension();
  const double top = mode.log_mass - mode.log_volume();
  Warp warp(mode);
  if (!warp.trace(runtime, density, top)) return std::nullopt;
  const Approximation proposal{{{Vector::Zero(d), Matrix::Identity(d, d) / kWidth, 0}}};
  const auto log_ratio = [&](const Placed& at, const Array& excess) {
    return Array(top + excess - row_squares(at.standard).array() / 2 + at.log_jacobian -
                 proposal.log_density(runtime, at.standard));
  };
  Array values;
  for (Index size = d == 1 ? 8 : 8 * d; size <= kMaxAnchors; size += size / 2 / 4 * 4) {
    const Placed anchors = warp.place(runtime, proposal.points(runtime, size, Random(seed, 3)));
    const Index added = size - values.size();
    values.conservativeResize(size);
    values.tail(added) = density.values(runtime, anchors.points.bottomRows(added));
    // Where the density is far below the normal, its exact value does not matter.
    const Array excess = (values - top + row_squares(anchors.standard).array() / 2).max(-8);
    const Interpolator through(runtime, anchors.standard,
                               1e-8 + 1e-4 * (excess + 2).min(0).square());
    const Array errors = through.errors(excess);
    // An anchor counts by the larger of its true and its predicted weight.
    const Array weight = WeightedPoints{{}, log_ratio(anchors, excess - errors.min(0))}.weight();
    const double variance = (weight * errors.square()).sum();
    const double equivalent = 1 / (variance * weight.square().sum());
    if (!(variance < 0.04 && equivalent > 4 * min_size)) continue;

    for (Index count = 2048;; count *= 2) {
      const Placed placed = warp.place(runtime, proposal.points(runtime, count, Random(seed, 1)));
      const auto across =
          std::make_shared<const Matrix>(kernel(runtime, anchors.standard, placed.standard));
      const auto at_points = [runtime, through, across](const Array& known) {
        const Vector loadings = through.loadings(known - known.mean());
        return Array(known.mean() + product(runtime, *across, loadings, Use::kTransposed).array());
      };
      const WeightedPoints sample{placed.points, log_ratio(placed, at_points(excess))};
      if (sample.effective_size() > 1.5 * min_size || static_cast<double>(count) > 8 * min_size)
        return InterpolatedPoints{sample, {anchors.points, at_points}, equivalent};
    }
  }
  return std::nullopt;
}

}  // namespace conjugate
