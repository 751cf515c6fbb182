#include "models/ridge_curve.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {

// The LDL' recurrence, for all values of lambda side by side. It carries each pivot less lambda, so
// that the log determinant stays accurate as lambda grows.
RidgeCurve::Terms RidgeCurve::terms(const Array& lambda) const {
  const Index count = lambda.size();
  const Array reciprocal = lambda.inverse();
  Terms out{Array::Zero(count), Array::Zero(count)};
  Array inverse_pivot = Array::Zero(count);
  Array solved = Array::Zero(count);
  Array running = Array::Ones(count);  // factors of the determinant whose log is yet to be taken
  Array ratio(count);
  Array excess(count);
  for (Index i = 0; i < diagonal.size(); ++i) {
    const double link = i == 0 ? 0 : subdiagonal(i - 1);
    ratio = link * inverse_pivot;
    excess = diagonal(i) - link * ratio;
    inverse_pivot = (excess + lambda).inverse();
    solved = response(i) - ratio * solved;
    out.squares += solved.square() * (lambda * inverse_pivot);
    for (Index k = 0; k < count; ++k) {
      const double next = running(k) * (1 + excess(k) * reciprocal(k));
      if (next < 1e200) {
        running(k) = next;
      } else {
        out.log_determinant(k) +=
            std::log(running(k)) + std::log(excess(k) + lambda(k)) - std::log(lambda(k));
        running(k) = 1;
      }
    }
  }
  for (Index k = 0; k < count; ++k) out.log_determinant(k) += std::log(running(k));
  out.squares += residual;
  return out;
}

Vector RidgeCurve::solve(double lambda) const {
  const Index m = diagonal.size();
  Vector x = response;
  Vector pivot = diagonal.array() + lambda;
  for (Index i = 1; i < m; ++i) {
    const double ratio = subdiagonal(i - 1) / pivot(i - 1);
    pivot(i) -= ratio * subdiagonal(i - 1);
    x(i) -= ratio * x(i - 1);
  }
  for (Index i = m - 1; i >= 0; --i) {
    x(i) = (x(i) - (i + 1 < m ? subdiagonal(i) * x(i + 1) : 0)) / pivot(i);
  }
  return x;
}

double RidgeCurve::largest() const {
  if (diagonal.size() == 0) return 0;
  Vector bound = diagonal;
  bound.head(subdiagonal.size()) += subdiagonal.cwiseAbs();
  bound.tail(subdiagonal.size()) += subdiagonal.cwiseAbs();
  return bound.maxCoeff();
}

bool RidgeCurve::exceeds(double floor) const {
  double pivot = 1;
  for (Index i = 0; i < diagonal.size(); ++i) {
    pivot = diagonal(i) - floor - (i == 0 ? 0 : subdiagonal(i - 1) / pivot * subdiagonal(i - 1));
    if (!(pivot > 0)) return false;
  }
  return true;
}

double RidgeCurve::smallest(double floor) const {
  double bound = diagonal.minCoeff();
  while (bound > floor && !exceeds(bound)) bound /= 2;
  return std::max(bound, floor);
}

std::optional<RidgePoint> ridge_point(const Runtime& runtime, Matrix gram, const Vector& response,
                                      double residual, double lambda) {
  if (!(kWellConditioned * gram.norm() < lambda)) return std::nullopt;
  gram.diagonal().array() += lambda;
  if (!extend_cholesky(runtime, gram, 0)) return std::nullopt;
  Vector solved = response;
  solve_upper_vector(*runtime.routines, gram, Use::kTransposed, solved);
  const GaussianTerms terms{(gram.diagonal().array().square() / lambda).log().sum(),
                            residual + lambda * solved.squaredNorm()};
  solve_upper_vector(*runtime.routines, gram, Use::kAsIs, solved);
  return RidgePoint{terms, solved};
}

}  // namespace conjugate
