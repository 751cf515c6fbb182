#include "integration/variational.h"

#include <cmath>

#include "integration/quasi_random.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// In opposite pairs, and with exactly unit covariance, so that a normal density is fitted exactly.
Matrix balanced_normals(const Runtime& runtime, Index count, Index dimension,
                        const Random& random) {
  const Matrix half = normal_quantiles(sobol_points(count / 2, dimension, random));
  const Matrix covariance =
      product(runtime, half, half, Use::kTransposed) / static_cast<double>(half.rows());
  const Matrix white = product(
      runtime, half, invert_upper(runtime, positive_root(*runtime.routines, covariance, 1e-6)));
  Matrix out(2 * half.rows(), dimension);
  out << white, -white;
  return out;
}

// Sets the lobe's log mass, and returns the gradient at each point in the lobe's standard
// coordinates.
Matrix survey(const Runtime& runtime, const LogDensity& density, const Matrix& standard,
              Lobe& lobe) {
  const Matrix points = lobe.place(runtime, standard);
  Matrix gradients = Matrix::Zero(points.rows(), points.cols());
  Array values(points.rows());
  parallel_for(runtime, points.rows(), 3 * density.flops() * static_cast<double>(points.rows()),
               [&](Index i, const Runtime& inner) {
                 const Evaluation at = density.evaluate(inner, points.row(i).transpose());
                 values(i) = at.value;
                 if (std::isfinite(at.value)) gradients.row(i) = at.slopes(inner).gradient;
               });
  lobe.log_mass = values.mean() + lobe.log_volume();
  return product(runtime, gradients, invert_upper(runtime, lobe.root));
}

}  // namespace

// By Stein's identity, minus the mean of gradient times deviate is the mean of minus the Hessian.
// At the optimum that is the identity, and the mean gradient is zero.
Lobe fit_normal(const Runtime& runtime, const LogDensity& density, Lobe start, Index count,
                const Random& random) {
  const Index d = start.centre.size();
  const Matrix standard = balanced_normals(runtime, count, d, random);
  Lobe best = start;
  Matrix gradients = survey(runtime, density, standard, best);
  if (!std::isfinite(best.log_mass)) return start;
  double rate = 0.7;
  for (int round = 0; round < 30 && rate > 0.02; ++round) {
    const Matrix moment = product(runtime, gradients, standard, Use::kTransposed);
    const Matrix precision =
        (1 - rate) * Matrix::Identity(d, d) -
        rate * (moment + moment.transpose()) / (2 * static_cast<double>(standard.rows()));
    const Matrix change = positive_root(*runtime.routines, precision, 0.2);
    Vector step = rate * gradients.colwise().mean();
    solve_upper_vector(*runtime.routines, change, Use::kTransposed, step);
    Lobe next{best.centre, product(runtime, change, best.root), 0};
    solve_upper_vector(*runtime.routines, next.root, Use::kAsIs, step);
    next.centre += step;
    Matrix found = survey(runtime, density, standard, next);
    const double gain = next.log_mass - best.log_mass;
    if (gain > 0) {
      best = std::move(next);
      gradients = std::move(found);
    } else {
      rate /= 2;
    }
    if (std::abs(gain) < 0.1 / static_cast<double>(count)) break;
  }
  return best;
}

}  // namespace conjugate
