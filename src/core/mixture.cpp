#include "mixture.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <limits>

#include "student_t.h"

namespace conjugate {
namespace {

constexpr int kMaxSteps = 200;

class Mixture {
 public:
  Mixture(const Mixtures& all, Index row, const StudentT& standard)
      : location_(all.location.row(row)),
        scale_(all.scale.row(row)),
        weight_(all.weight),
        standard_(standard) {
    weight_.maxCoeff(&heaviest_);
    // A point mass, as of a coefficient that a model leaves out, becomes a very narrow component.
    spike_ = 1e-13 * scale_.maxCoeff();
    has_points_ = (scale_ == 0).any();
    if (has_points_) scale_ = (scale_ == 0).select(spike_, scale_);
    precision_ = scale_.inverse();
  }

  bool is_missing() const { return location_.hasNaN() || scale_.hasNaN(); }
  bool is_point() const { return scale_(heaviest_) == 0; }
  double centre() const { return location_(heaviest_); }

  // The mass below x (side 1) or above it (side -1), and the density, without components of
  // negligible weight.
  StudentT::Value at(double x, double side, double negligible) const {
    StudentT::Value sum{0, 0};
    for (Index k = 0; k < weight_.size(); ++k) {
      if (weight_(k) < negligible) continue;
      const StudentT::Value value = standard_.at(side * (x - location_(k)) * precision_(k));
      sum.cdf += weight_(k) * value.cdf;
      sum.density += weight_(k) * value.density * precision_(k);
    }
    return sum;
  }

  // The point with `tail` beyond it on one side; `standard` is that tail's standard quantile.
  // Newton's method, kept between the components' own quantiles.
  double quantile(double tail, double standard, double side) const {
    const Array own = location_ + side * standard * scale_;
    const double origin = own(heaviest_);
    const double unit = scale_(heaviest_);
    double low = own.minCoeff();
    double high = own.maxCoeff();
    double x = origin;
    for (int step = 0; step < kMaxSteps && low < high; ++step) {
      const StudentT::Value value = at(x, side, 1e-10 * tail);
      const double excess = side * (value.cdf - tail);
      (excess > 0 ? high : low) = x;
      const double newton = x - excess / value.density;
      if (std::abs(value.cdf - tail) <= 1e-7 * tail && value.density > 0) return snapped(newton);
      // The scales can span many orders of magnitude, so the bracket is halved on a log-like scale.
      const double middle =
          (std::asinh((low - origin) / unit) + std::asinh((high - origin) / unit)) / 2;
      x = newton > low && newton < high ? newton : origin + unit * std::sinh(middle);
    }
    return snapped(x);
  }

  // The shortest interval has equal densities at its ends. A scan first picks the best of several.
  Eigen::Vector2d shortest(double level) const {
    const auto interval = [&](double share) {
      const double below = (1 - level) * share;
      const double above = (1 - level) * (1 - share);
      return Eigen::Vector2d(quantile(below, standard_.quantile(below), 1),
                             quantile(above, standard_.quantile(above), -1));
    };
    const auto imbalance = [&](double share) {
      const Eigen::Vector2d ends = interval(share);
      return at(ends(0), 1, 1e-10 * (1 - level)).density -
             at(ends(1), 1, 1e-10 * (1 - level)).density;
    };
    Eigen::Vector2d best = interval(0.5);
    const auto search = [&](std::initializer_list<double> shares) {
      bool found = false;
      double left = *shares.begin();
      double at_left = imbalance(left);
      for (const double* right = shares.begin() + 1; right != shares.end(); ++right) {
        const double at_right = imbalance(*right);
        if (at_left < 0 && at_right >= 0) {
          std::uintmax_t steps = kMaxSteps;
          const auto root = boost::math::tools::toms748_solve(
              imbalance, left, *right, at_left, at_right,
              boost::math::tools::eps_tolerance<double>(24), steps);
          const Eigen::Vector2d ends = interval((root.first + root.second) / 2);
          if (ends(1) - ends(0) < best(1) - best(0)) best = ends;
          found = true;
        }
        left = *right;
        at_left = at_right;
      }
      return found;
    };
    // Components that lie within their own widths of the centre leave one mode, and little skew.
    const bool overlapping =
        !has_points_ && (weight_ * ((location_ - centre()) * precision_).square()).sum() < 1;
    if (!overlapping || !search({0.3, 0.7}))
      search({1e-9, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1 - 1e-9});
    return best;
  }

 private:
  double snapped(double x) const {
    for (Index k = 0; has_points_ && k < scale_.size(); ++k) {
      if (scale_(k) == spike_ && std::abs(x - location_(k)) < 1e3 * spike_) return location_(k);
    }
    return x;
  }

  Array location_;
  Array scale_;
  Array precision_;
  const Array& weight_;
  const StudentT& standard_;
  Index heaviest_ = 0;
  double spike_ = 0;
  bool has_points_ = false;
};

template <typename Solve>
Matrix for_each_mixture(const Runtime& runtime, const Mixtures& mixtures, const StudentT& standard,
                        Index cols, Solve solve) {
  Matrix out(mixtures.location.rows(), cols);
  parallel_ranges(runtime, out.rows(), 64, 1e3 * static_cast<double>(mixtures.weight.size()),
                  [&](Index first, Index count, const Runtime&) {
                    for (Index i = first; i < first + count; ++i) {
                      const Mixture mixture(mixtures, i, standard);
                      if (mixture.is_missing()) {
                        out.row(i).setConstant(std::numeric_limits<double>::quiet_NaN());
                      } else if (mixture.is_point()) {
                        out.row(i).setConstant(mixture.centre());
                      } else {
                        out.row(i) = solve(mixture).transpose();
                      }
                    }
                  });
  return out;
}

}  // namespace

Matrix quantiles(const Runtime& runtime, const Mixtures& mixtures, const Array& probabilities) {
  const StudentT standard(mixtures.df);
  const Array tails = probabilities.min(1 - probabilities);
  const Array standard_quantiles = tails.unaryExpr([&](double p) { return standard.quantile(p); });
  return for_each_mixture(runtime, mixtures, standard, tails.size(), [&](const Mixture& mixture) {
    Vector out(tails.size());
    for (Index j = 0; j < tails.size(); ++j) {
      out(j) = mixture.quantile(tails(j), standard_quantiles(j), probabilities(j) > 0.5 ? -1 : 1);
    }
    return out;
  });
}

Matrix sample_quantiles(const Runtime& runtime, const ConstMatrixRef& draws,
                        const Array& probabilities) {
  Matrix out = Matrix::Constant(draws.rows(), probabilities.size(),
                                std::numeric_limits<double>::quiet_NaN());
  const Index size = draws.cols();
  parallel_ranges(
      runtime, draws.rows(), 8, 200.0 * static_cast<double>(size),
      [&](Index first, Index count, const Runtime&) {
        Matrix block = draws.middleRows(first, count).transpose();
        for (Index i = 0; i < count; ++i) {
          if (block.col(i).hasNaN()) continue;
          double* values = block.col(i).data();
          for (Index j = 0; j < probabilities.size(); ++j) {
            const double position = probabilities(j) * static_cast<double>(size - 1);
            const auto below = static_cast<Index>(position);
            std::nth_element(values, values + below, values + size);
            const double next = below + 1 < size
                                    ? *std::min_element(values + below + 1, values + size)
                                    : values[below];
            out(first + i, j) =
                values[below] + (position - static_cast<double>(below)) * (next - values[below]);
          }
        }
      });
  return out;
}

Matrix shortest_intervals(const Runtime& runtime, const Mixtures& mixtures, double level) {
  return for_each_mixture(runtime, mixtures, StudentT(mixtures.df), 2,
                          [&](const Mixture& mixture) { return mixture.shortest(level); });
}

}  // namespace conjugate
