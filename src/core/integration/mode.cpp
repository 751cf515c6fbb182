#include "integration/mode.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

constexpr int kMaxSteps = 150;

// The step of at most about this length that gains most in the quadratic model, by More and
// Sorensen's iteration on the damping.
Vector damped_step(const Routines& routines, const Vector& gradient, const Matrix& information,
                   double radius) {
  Vector step = Vector::Zero(gradient.size());
  double damping = 0;
  for (int round = 0; round < 60 && !gradient.isZero(0); ++round) {
    Matrix r = information;
    r.diagonal().array() += damping;
    if (!routines.cholesky(view(r))) {
      damping = std::max(4 * damping, 1e-12 * (information.norm() + gradient.norm() / radius));
      continue;
    }
    step = gradient;
    solve_upper_vector(routines, r, Use::kTransposed, step);
    solve_upper_vector(routines, r, Use::kAsIs, step);
    if (step.norm() <= 1.05 * radius) break;
    Vector white = step;
    solve_upper_vector(routines, r, Use::kTransposed, white);
    damping += step.squaredNorm() / white.squaredNorm() * (step.norm() / radius - 1);
  }
  return step;
}

// The same, holding each coordinate that its gradient or its step would push through a bound.
Vector bounded_step(const Routines& routines, const Mode& at, const Box& bounds, double radius) {
  Indices moving = all_indices(at.point.size());
  Vector step = at.slopes.gradient;
  for (bool first = true;; first = false) {
    const auto held = std::remove_if(moving.begin(), moving.end(), [&](Index k) {
      return step(k) < 0 ? at.point(k) <= bounds.lower(k) : at.point(k) >= bounds.upper(k);
    });
    if (held == moving.end() && !first) return step;
    moving.erase(held, moving.end());
    const Vector part =
        damped_step(routines, select_rows(at.slopes.gradient, moving),
                    select_columns(select_rows(at.slopes.information, moving), moving), radius);
    step.setZero();
    for (Index k = 0; k < part.size(); ++k) step(moving[k]) = part(k);
  }
}

double expected_gain(const Slopes& slopes, const Vector& step) {
  return step.dot(slopes.gradient - slopes.information.lazyProduct(step) / 2);
}

// With Powell's damping, which keeps it positive definite where the density is not concave.
Matrix bfgs_update(const Matrix& information, const Vector& step, Vector fall) {
  const Vector expected = information.lazyProduct(step);
  const double curvature = step.dot(expected);
  if (step.dot(fall) < 0.2 * curvature)
    fall = expected + 0.8 * curvature / (curvature - step.dot(fall)) * (fall - expected);
  return information + fall.lazyProduct(fall.transpose()) / step.dot(fall) -
         expected.lazyProduct(expected.transpose()) / curvature;
}

}  // namespace

Mode find_mode(const Runtime& runtime, const LogDensity& density, const Vector& start,
               const Box& bounds, double tolerance) {
  const Routines& routines = *runtime.routines;
  Evaluation trial = density.evaluate(runtime, start);
  Mode at{start, trial.value, {}};
  if (start.size() == 0 || !std::isfinite(at.value)) return at;
  at.slopes = trial.slopes(runtime);
  if (at.slopes.curvature.size() == 0) at.slopes.curvature = Vector::Ones(start.size());
  if (at.slopes.information.size() == 0) at.slopes.information = at.slopes.curvature.asDiagonal();

  double radius = 1;
  for (int count = 0; count < kMaxSteps && radius > 1e-7; ++count) {
    runtime.poll();
    const bool last = !(expected_gain(at.slopes, bounded_step(routines, at, bounds,
                                                              std::max(radius, 1.0))) > tolerance);
    if (last && std::isinf(tolerance)) break;
    const Vector next = (at.point + bounded_step(routines, at, bounds, radius))
                            .cwiseMax(bounds.lower)
                            .cwiseMin(bounds.upper);
    const Vector step = next - at.point;
    trial = {};  // so that two evaluations are never in memory together
    trial = density.evaluate(runtime, next);
    const double gain = trial.value - at.value;
    const double expected = expected_gain(at.slopes, step);
    if (!(gain > 0 && gain > expected / 4)) {
      radius = std::min(radius, step.norm()) / (gain > 0 ? 2 : 4);
    } else if (gain > 0.6 * expected) {
      radius = std::max(radius, 2 * step.norm());
    }
    if (gain > 0) {
      at.point = next;
      at.value = trial.value;
    }
    if (last) break;
    if (!(gain > 0)) continue;
    Slopes slopes = trial.slopes(runtime);
    if (slopes.information.size() == 0)
      slopes.information =
          bfgs_update(at.slopes.information, step, at.slopes.gradient - slopes.gradient);
    at.slopes = std::move(slopes);
  }
  return at;
}

}  // namespace conjugate
