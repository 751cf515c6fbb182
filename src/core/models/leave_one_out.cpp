#include "models/leave_one_out.h"

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>

namespace conjugate {

void leave_one_out(const Runtime& runtime, LinearModel& model, const Columns& x, const Vector& y,
                   const Vector& weights, const Nodes& nodes, MatrixRef out) {
  constexpr double kLogPi = 1.14472988584940017414;
  const bool known = !std::isfinite(nodes.df);
  const double df = nodes.df - 1;
  if (!(df > 0)) {
    out.setConstant(std::numeric_limits<double>::quiet_NaN());
    return;
  }
  const double constant =
      (known ? -std::log(2.0) / 2 : -std::log(boost::math::tgamma_delta_ratio(df / 2, 0.5))) -
      kLogPi / 2;
  const Array log_weight = nodes.weight.log();
  model.for_each_residual(
      runtime, x, y, weights, nodes,
      [&](Index first, const Matrix& residual, const Matrix& unexplained) {
        for (Index i = 0; i < residual.rows(); ++i) {
          const Array left = unexplained.row(i);
          const Array error = residual.row(i).transpose().array() / left;
          const Array precision = weights(first + i) * left;
          const Array own_squares = precision * error.square();
          const Array squares =
              known ? nodes.variance : Array((nodes.df * nodes.variance - own_squares).max(0));
          const Array log_kernel = known ? Array(own_squares / (2 * squares))
                                         : Array((df + 1) / 2 * (own_squares / squares).log1p());
          const Array log_ratio =
              log_weight - constant - (precision / squares).log() / 2 + log_kernel;
          const double top = log_ratio.maxCoeff();
          const Array relative = (log_ratio - top).exp();
          out(first + i, 0) = y(first + i) - (relative * error).sum() / relative.sum();
          out(first + i, 2) =
              (relative > 0).select(relative * (log_ratio - top - log_weight), 0).sum() /
                  relative.sum() -
              std::log(relative.sum());
          out(first + i, 1) = -top - std::log(relative.sum());
        }
      });
}

}  // namespace conjugate
