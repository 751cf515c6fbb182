#include "student_t.h"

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

constexpr int kSteps = 256;

}  // namespace

StudentT::StudentT(double df) : df_(df), step_(std::min(1.0, std::sqrt(df)) / 32), table_(kSteps) {
  // The lower tail and its first two derivatives, per step away from zero.
  const auto jet = [&](int i) {
    const double t = step_ * i;
    const Value value = exact(-t);
    const double decay = std::isfinite(df_) ? (df_ + 1) * t / (df_ + t * t) : t;
    return std::array<double, 3>{value.cdf, -value.density * step_,
                                 value.density * decay * step_ * step_};
  };
  std::array<double, 3> left = jet(0);
  for (int i = 0; i < kSteps; ++i) {
    const std::array<double, 3> right = jet(i + 1);
    const double a = right[0] - left[0] - left[1] - left[2] / 2;
    const double b = right[1] - left[1] - left[2];
    const double c = right[2] - left[2];
    table_[i] = {left[0],
                 left[1],
                 left[2] / 2,
                 10 * a - 4 * b + c / 2,
                 -15 * a + 7 * b - c,
                 6 * a - 3 * b + c / 2};
    left = right;
  }
}

StudentT::Value StudentT::exact(double t) const {
  t = std::clamp(t, -1e150, 1e150);
  if (!std::isfinite(df_)) return {cdf(Normal(), t), pdf(Normal(), t)};
  return {cdf(Student(df_), t), pdf(Student(df_), t)};
}

StudentT::Value StudentT::at(double t) const {
  const double steps = std::abs(t) / step_;
  if (!(steps < kSteps)) return exact(t);
  const auto index = static_cast<std::size_t>(steps);
  const double u = steps - static_cast<double>(index);
  const std::array<double, 6>& c = table_[index];
  const double tail = c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * (c[4] + u * c[5]))));
  const double slope = c[1] + u * (2 * c[2] + u * (3 * c[3] + u * (4 * c[4] + u * 5 * c[5])));
  return {t < 0 ? tail : 1 - tail, -slope / step_};
}

double StudentT::quantile(double probability) const {
  return std::isfinite(df_) ? boost::math::quantile(Student(df_), probability)
                            : boost::math::quantile(Normal(), probability);
}

}  // namespace conjugate
