#include "marginals/student_t.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace conjugate {
namespace {

namespace policies = boost::math::policies;
using Policy = policies::policy<policies::promote_double<false>,
                                policies::overflow_error<policies::ignore_error>>;
using Student = boost::math::students_t_distribution<double, Policy>;
using Normal = boost::math::normal_distribution<double, Policy>;

constexpr double kNegligible = 1e-24;

}  // namespace

// jet(i) is the tail at step i and its first two derivatives, per step.
template <typename Jet>
StudentT::Table StudentT::tabulate(int steps, Jet jet) {
  Table table;
  std::array<double, 3> left = jet(0);
  for (int i = 0; i < steps && left[0] > kNegligible; ++i) {
    const std::array<double, 3> right = jet(i + 1);
    const double a = right[0] - left[0] - left[1] - left[2] / 2;
    const double b = right[1] - left[1] - left[2];
    const double c = right[2] - left[2];
    table.push_back({left[0], left[1], left[2] / 2, 10 * a - 4 * b + c / 2, -15 * a + 7 * b - c,
                     6 * a - 3 * b + c / 2});
    left = right;
  }
  return table;
}

StudentT::StudentT(double df) : df_(df), per_step_(32 / std::min(1.0, std::sqrt(df))) {
  near_ = tabulate(kNearSteps, [&](int i) {
    const Value value = exact(-i / per_step_);
    return std::array<double, 3>{value.cdf, -value.density / per_step_,
                                 value.slope / (per_step_ * per_step_)};
  });
  // A power of 1 / t is no polynomial near zero, so the last steps are left to exact().
  far_ = tabulate(kFarSteps - 8, [&](int i) {
    const double left = kFarSteps - i;
    const double t = kNearSteps / per_step_ * kFarSteps / left;
    const Value value = exact(-t);
    return std::array<double, 3>{value.cdf, -value.density * t / left,
                                 (value.slope * t - 2 * value.density) * t / (left * left)};
  });
}

StudentT::Value StudentT::exact(double t) const {
  t = std::clamp(t, -1e150, 1e150);
  const bool normal = !std::isfinite(df_);
  const double density = normal ? pdf(Normal(), t) : pdf(Student(df_), t);
  return {normal ? cdf(Normal(), t) : cdf(Student(df_), t), density,
          -density * (normal ? t : (df_ + 1) * t / (df_ + t * t))};
}

StudentT::Value StudentT::far_tail(double steps) const {
  const double inverse = 1 / steps;
  const double left = kFarSteps * kNearSteps * inverse;
  if (kFarSteps - left < static_cast<double>(far_.size())) {
    Value value = interpolate(far_, std::max(kFarSteps - left, 0.0), left * inverse * per_step_);
    value.slope += 2 * value.density * inverse * per_step_;
    return value;
  }
  return far_.size() < kFarSteps - 8 ? Value{0, 0, 0} : exact(-steps / per_step_);
}

double StudentT::quantile(double probability) const {
  return std::isfinite(df_) ? boost::math::quantile(Student(df_), probability)
                            : boost::math::quantile(Normal(), probability);
}

}  // namespace conjugate
