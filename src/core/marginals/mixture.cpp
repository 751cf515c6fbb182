#include "marginals/mixture.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "linalg/linalg.h"
#include "marginals/student_t.h"

namespace conjugate {
namespace {

constexpr int kMaxSteps = 200;
constexpr int kScanSteps = 16;
// Components whose weight is below this share of the tail in question are left out.
constexpr double kNegligible = 1e-10;

using Interval = Eigen::Vector2d;

// A tail's probability, and the quantile of the standard distribution that has it below.
struct Tail {
  double mass;
  double standard;
};

// One row at a time, in memory that the next row reuses.
class Mixture {
 public:
  Mixture(const Array& weight, const StudentT& standard) : weight_(weight), standard_(standard) {
    weight_.maxCoeff(&heaviest_);
  }

  void set(const Eigen::Ref<const Vector>& location, const Eigen::Ref<const Vector>& scale) {
    location_ = location;
    scale_ = scale;
    // A point mass, as of a coefficient that a model leaves out, becomes a very narrow component.
    spike_ = 1e-13 * scale_.maxCoeff();
    has_points_ = scale_.minCoeff() == 0;
    if (has_points_) scale_ = (scale_ == 0).select(spike_, scale_);
    precision_ = scale_.inverse();
    sharpest_ = precision_.maxCoeff();
    mean_ = centre() + (weight_ * (location_ - centre())).sum();
    spread_ = std::sqrt((weight_ * (scale_.square() + (location_ - mean_).square())).sum());
  }

  bool is_missing() const { return location_.hasNaN() || scale_.hasNaN(); }
  bool is_point() const { return scale_(heaviest_) == 0; }
  double centre() const { return location_(heaviest_); }

  // The mass below x (side 1) or above it (side -1), the density, and the density's slope in x.
  StudentT::Value at(double x, double side) const {
    StudentT::Value sum{0, 0, 0};
    for (Index k = 0; k < weight_.size(); ++k) {
      const StudentT::Value value = standard_.at(side * (x - location_(k)) * precision_(k));
      const double height = weight_(k) * precision_(k);
      sum.cdf += weight_(k) * value.cdf;
      sum.density += height * value.density;
      sum.slope += height * precision_(k) * value.slope;
    }
    return {sum.cdf, sum.density, side * sum.slope};
  }

  // The point with a tail beyond it on one side. Halley's method, kept between the components' own
  // quantiles; its error is about the cube of its last step.
  double quantile(const Tail& tail, double side) const {
    const auto own = location_ + side * tail.standard * scale_;
    const double origin = own(heaviest_);
    const double unit = scale_(heaviest_);
    double low = own.minCoeff();
    double high = own.maxCoeff();
    const double matched = mean_ + side * tail.standard * spread_;
    double x = std::abs(matched - origin) < 4 * unit ? std::clamp(matched, low, high) : origin;
    for (int step = 0; step < kMaxSteps && low < high; ++step) {
      const StudentT::Value value = at(x, side);
      const double excess = side * (value.cdf - tail.mass);
      (excess > 0 ? high : low) = x;
      const double newton = excess / value.density;
      const double next =
          x - newton / std::clamp(1 - newton * value.slope / (2 * value.density), 0.5, 2.0);
      const bool close = std::abs(excess) <= 1e-7 * tail.mass ||
                         std::abs(newton) * sharpest_ * (1 - tail.standard) <= 1e-3;
      if (close && value.density > 0) return snapped(next);
      // The scales can span many orders of magnitude, so the bracket is halved on a log-like scale.
      x = next > low && next < high
              ? next
              : origin + unit * std::sinh((std::asinh((low - origin) / unit) +
                                           std::asinh((high - origin) / unit)) /
                                          2);
    }
    return snapped(x);
  }

  // The shortest interval has equal densities at its ends. `equal` is either of two equal tails.
  Interval shortest(double level, const Tail& equal) const {
    const Interval central(quantile(equal, 1), quantile(equal, -1));
    // Components that lie within their own widths of the centre leave one mode, and little skew.
    const bool overlapping =
        !has_points_ && (weight_ * ((location_ - centre()) * precision_).square()).sum() < 1;
    // So do any that lie too far inside for an end to reach, since beyond them the density only
    // falls.
    const auto is_inside = [&](double x, double side) { return at(x, side).cdf > 1 - level; };
    const bool single = overlapping || (!has_points_ && is_inside(location_.minCoeff(), 1) &&
                                        is_inside(location_.maxCoeff(), -1));
    const std::optional<Interval> found = single ? balance(central, level) : std::nullopt;
    return found ? *found : scan(central, level);
  }

 private:
  // Newton's method on both ends at once, for the level and for equal log densities.
  std::optional<Interval> balance(Interval ends, double level) const {
    for (int step = 0; step < 12; ++step) {
      const StudentT::Value low = at(ends(0), 1);
      const StudentT::Value high = at(ends(1), -1);
      const double rise = low.slope / low.density;
      const double fall = -high.slope / high.density;
      if (!(rise > 0 && fall > 0)) break;
      const double spare = 1 - level - low.cdf - high.cdf;
      const double gap = std::log(high.density / low.density);
      const Interval move =
          Interval(fall * spare + high.density * gap, low.density * gap - rise * spare) /
          (fall * low.density + rise * high.density);
      const double size = move.cwiseAbs().maxCoeff() / (ends(1) - ends(0));
      ends += std::min(1.0, 0.2 / size) * move;
      if (size < 1e-6) return ends;
    }
    return std::nullopt;
  }

  // Scans the share of the tails that lies below, and refines wherever the ends' densities cross.
  Interval scan(Interval best, double level) const {
    const auto tail = [&](double share) {
      return Tail{(1 - level) * share, standard_.quantile((1 - level) * share)};
    };
    const auto interval = [&](double share) {
      return Interval(quantile(tail(share), 1), quantile(tail(1 - share), -1));
    };
    const auto imbalance = [&](double share) {
      const Interval ends = interval(share);
      if (ends(1) - ends(0) < best(1) - best(0)) best = ends;
      return at(ends(0), 1).density - at(ends(1), 1).density;
    };
    double left = 1e-9;
    double at_left = imbalance(left);
    for (int step = 1; step <= kScanSteps; ++step) {
      const double right = std::min(static_cast<double>(step) / kScanSteps, 1 - 1e-9);
      const double at_right = imbalance(right);
      if (at_left < 0 && at_right >= 0) {
        std::uintmax_t steps = kMaxSteps;
        boost::math::tools::toms748_solve(imbalance, left, right, at_left, at_right,
                                          boost::math::tools::eps_tolerance<double>(24), steps);
      }
      left = right;
      at_left = at_right;
    }
    return best;
  }

  double snapped(double x) const {
    for (Index k = 0; has_points_ && k < scale_.size(); ++k) {
      if (scale_(k) == spike_ && std::abs(x - location_(k)) < 1e3 * spike_) return location_(k);
    }
    return x;
  }

  const Array& weight_;
  const StudentT& standard_;
  Index heaviest_ = 0;
  Array location_;
  Array scale_;
  Array precision_;
  double sharpest_ = 0;
  double mean_ = 0;
  double spread_ = 0;
  double spike_ = 0;
  bool has_points_ = false;
};

// solve(mixture, row) fills a row of the result. `tail` is the least that it asks about.
template <typename Solve>
Matrix for_each_mixture(const Runtime& runtime, const Mixtures& mixtures, const StudentT& standard,
                        double tail, Index cols, Solve solve) {
  Indices kept;
  for (Index k = 0; k < mixtures.weight.size(); ++k) {
    if (mixtures.weight(k) >= kNegligible * tail) kept.push_back(k);
  }
  const Array weight = select_rows(mixtures.weight.matrix(), kept);
  Matrix out(mixtures.location.rows(), cols);
  parallel_ranges(
      runtime, out.rows(), std::max(Index{8}, 2048 / weight.size()),
      300.0 * static_cast<double>(weight.size()), [&](Index first, Index count, const Runtime&) {
        const Matrix location =
            transposed(select_columns(mixtures.location.middleRows(first, count), kept));
        const Matrix scale =
            transposed(select_columns(mixtures.scale.middleRows(first, count), kept));
        Mixture mixture(weight, standard);
        for (Index i = 0; i < count; ++i) {
          mixture.set(location.col(i), scale.col(i));
          if (mixture.is_missing()) {
            out.row(first + i).setConstant(std::numeric_limits<double>::quiet_NaN());
          } else if (mixture.is_point()) {
            out.row(first + i).setConstant(mixture.centre());
          } else {
            solve(mixture, out.row(first + i));
          }
        }
      });
  return out;
}

}  // namespace

Matrix quantiles(const Runtime& runtime, const Mixtures& mixtures, const Array& probabilities) {
  const StudentT standard(mixtures.df);
  const Array masses = probabilities.min(1 - probabilities);
  std::vector<Tail> tails;
  for (Index j = 0; j < masses.size(); ++j)
    tails.push_back({masses(j), standard.quantile(masses(j))});
  return for_each_mixture(runtime, mixtures, standard, masses.minCoeff(), masses.size(),
                          [&](const Mixture& mixture, Matrix::RowXpr out) {
                            for (Index j = 0; j < masses.size(); ++j)
                              out(j) = mixture.quantile(tails[j], probabilities(j) > 0.5 ? -1 : 1);
                          });
}

Matrix shortest_intervals(const Runtime& runtime, const Mixtures& mixtures, double level) {
  const StudentT standard(mixtures.df);
  const Tail equal{(1 - level) / 2, standard.quantile((1 - level) / 2)};
  return for_each_mixture(runtime, mixtures, standard, equal.mass, 2,
                          [&](const Mixture& mixture, Matrix::RowXpr out) {
                            out = mixture.shortest(level, equal).transpose();
                          });
}

Vector tail_masses(const Runtime& runtime, const Mixtures& mixtures, double x, bool lower) {
  const StudentT standard(mixtures.df);
  const auto mass = [&](Index row, bool exactly) {
    double sum = 0;
    for (Index k = 0; k < mixtures.weight.size(); ++k) {
      const double gap = (lower ? 1 : -1) * (x - mixtures.location(row, k));
      const double scale = mixtures.scale(row, k);
      if (std::isnan(gap + scale)) return std::numeric_limits<double>::quiet_NaN();
      if (scale == 0 || std::isinf(gap)) {
        sum += gap > 0 ? mixtures.weight(k) : 0;
      } else {
        sum += mixtures.weight(k) *
               (exactly ? standard.exact(gap / scale) : standard.at(gap / scale)).cdf;
      }
    }
    return std::min(sum, 1.0);
  };
  Vector out(mixtures.location.rows());
  parallel_ranges(runtime, out.size(), 64, 100.0 * static_cast<double>(mixtures.weight.size()),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index i = first; i < first + count; ++i) {
                      out(i) = mass(i, false);
                      if (out(i) < 1e-6) out(i) = mass(i, true);
                    }
                  });
  return out;
}

}  // namespace conjugate
