// Climbs start from the best of some scattered points, and then from any other peak on the axes
// through each mode that they find.
#include "integration/modes.h"

#include <algorithm>
#include <cmath>

#include "integration/mode.h"
#include "integration/quasi_random.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// How far beyond the span a mode may lie, and how far below the best it may still matter.
constexpr double kMargin = 30;
constexpr double kDepth = 15;
constexpr Index kMaxModes = 16;

Indices descending(const Array& values) {
  Indices order = all_indices(values.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return values(a) > values(b); });
  return order;
}

class Search {
 public:
  Search(const Runtime& runtime, const LogDensity& density, const Box& span)
      : runtime_(runtime),
        density_(density),
        span_{span.lower.array() - 1, span.upper.array() + 1},
        bounds_{span.lower.array() - kMargin, span.upper.array() + kMargin} {}

  Approximation run() {
    climb_from(scattered_starts());
    for (Index k = 0; !is_slow() && k < std::min(length(found_.lobes), kMaxModes); ++k)
      climb_from(axis_peaks(found_.lobes[k].centre));
    Approximation out;
    const Array heights = Eigen::Map<const Array>(heights_.data(), length(heights_));
    for (const Index k : descending(heights)) {
      const Lobe& lobe = found_.lobes[k];
      if (out.lobes.empty() || lobe.log_mass > out.lobes[0].log_mass - kDepth)
        out.lobes.push_back(lobe);
    }
    return out;
  }

 private:
  // A density so costly rests on so much data that the scattered points show any rival mode.
  bool is_slow() const { return density_.flops() > 3e8; }

  // Those that are higher than their nearest neighbours.
  std::vector<Vector> scattered_starts() const {
    const Index d = density_.dimension();
    const Matrix unit = sobol_points(is_slow()              ? 3 + d
                                     : density_.is_costly() ? 4 + 2 * d
                                                            : std::min(16 * d, Index{128}),
                                     d, Random(0, 0));
    const Matrix points =
        (unit * (span_.upper - span_.lower).asDiagonal()).rowwise() + span_.lower.transpose();
    const Array values = density_.values(runtime_, points);
    // Two fewer for each tenfold cost, from eight for cheap densities to one.
    const auto climbs =
        static_cast<Index>(std::clamp(std::ceil(15 - 2 * std::log10(density_.flops())), 1.0, 8.0));
    std::vector<Vector> starts;
    for (const Index i : descending(values)) {
      const Indices nearest = descending(-row_squares(unit.rowwise() - unit.row(i)).array());
      if (std::all_of(nearest.begin(), nearest.begin() + 4,
                      [&](Index j) { return values(j) <= values(i); }))
        starts.emplace_back(points.row(i));
      if (length(starts) == climbs) break;
    }
    return starts;
  }

  std::vector<Vector> axis_peaks(const Vector& centre) const {
    const double step = density_.is_costly() ? 2.5 : 1.5;
    std::vector<Vector> peaks;
    for (Index k = 0; k < centre.size(); ++k) {
      const auto steps = [&](double gap) {
        return std::max(static_cast<Index>(gap / step), Index{0}) + (density_.is_costly() ? 1 : 2);
      };
      const Index below = steps(centre(k) - span_.lower(k));
      Matrix line = centre.transpose().replicate(below + 1 + steps(span_.upper(k) - centre(k)), 1);
      for (Index i = 0; i < line.rows(); ++i) line(i, k) += step * static_cast<double>(i - below);
      const Array values = density_.values(runtime_, line);
      for (Index i = 1; i + 1 < line.rows(); ++i) {
        if (i != below && values(i) > std::max(values(i - 1), values(i + 1)) + 1e-6)
          peaks.emplace_back(line.row(i));
      }
    }
    return peaks;
  }

  void climb_from(const std::vector<Vector>& starts) {
    std::vector<Mode> ends(starts.size());
    parallel_for(runtime_, length(starts),
                 50 * density_.flops() * static_cast<double>(starts.size()),
                 [&](Index i, const Runtime& inner) {
                   ends[i] = find_mode(inner, density_, starts[i], bounds_,
                                       is_slow()              ? 0.02
                                       : density_.is_costly() ? 1e-3
                                                              : 1e-5);
                 });
    for (const Mode& end : ends) {
      const bool known =
          std::any_of(found_.lobes.begin(), found_.lobes.end(), [&](const Lobe& lobe) {
            return lobe.root.lazyProduct(end.point - lobe.centre).norm() < 0.5;
          });
      if (known || !std::isfinite(end.value)) continue;
      Lobe lobe{end.point, positive_root(*runtime_.routines, curvature(end.point), 0.01),
                end.value};
      lobe.log_mass += lobe.log_volume();
      found_.lobes.push_back(std::move(lobe));
      heights_.push_back(end.value);
    }
  }

  // Minus the Hessian, by differences of the gradient.
  Matrix curvature(const Vector& point) const {
    constexpr double kStep = 1e-3;
    const Index d = point.size();
    Matrix gradients = Matrix::Zero(d, d + 1);
    parallel_for(runtime_, d + 1, 3 * density_.flops() * static_cast<double>(d),
                 [&](Index k, const Runtime& inner) {
                   Vector near = point;
                   if (k < d) near(k) += kStep;
                   const Evaluation at = density_.evaluate(inner, near);
                   if (std::isfinite(at.value)) gradients.col(k) = at.slopes(inner).gradient;
                 });
    const Matrix rise = gradients.leftCols(d).colwise() - gradients.col(d);
    return -(rise + rise.transpose()) / (2 * kStep);
  }

  const Runtime& runtime_;
  const LogDensity& density_;
  Box span_;
  Box bounds_;
  Approximation found_;
  std::vector<double> heights_;
};

}  // namespace

Approximation find_modes(const Runtime& runtime, const LogDensity& density, const Box& span) {
  return Search(runtime, density, span).run();
}

}  // namespace conjugate
