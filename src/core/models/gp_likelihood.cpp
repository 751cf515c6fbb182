#include "models/gp_likelihood.h"

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {

bool Likelihood::evaluate(const Runtime& runtime, const Vector& parameters) {
  const Index n = data_.sites.size();
  kernel_.parameters = parameters.head(kernel_.parameters.size());
  noise_ = parameters.tail(parameters.size() - kernel_.parameters.size());
  factor_.resize(n, n);
  covariance(runtime, kernel_, data_.sites, data_.sites, 0, true, factor_);
  factor_.diagonal() = (1 + data_.floor) * factor_.diagonal() +
                       select_rows(noise_, data_.group).cwiseProduct(data_.share);
  if (!extend_cholesky(runtime, factor_, 0)) return false;
  state_ = condition(runtime, factor_, data_.trend, data_.y);
  return true;
}

Likelihood::Derivatives Likelihood::derivatives(const Runtime& runtime) {
  constexpr Index kTasks = 8;
  const Routines& routines = *runtime.routines;
  const Index n = data_.sites.size();
  const Index count = kernel_.parameters.size() + noise_.size();
  const Vector& weights = state_.weights;
  invert_cholesky(runtime, factor_, lower_);
  const Matrix trend = product(runtime, lower_, state_.basis, Use::kTransposed);

  // Each column of C_i, above the diagonal, stands for its row too. The diagonal is halved to
  // match.
  std::vector<Matrix> images(kTasks, Matrix::Zero(n, count));  // C_i a
  Matrix traces = Matrix::Zero(count, kTasks);
  parallel_for(
      runtime, kTasks, 50.0 * static_cast<double>(factor_.size() * count),
      [&](Index task, const Runtime& inner) {
        Vector trace = Vector::Zero(count);
        for (Index j = task; j < n; j += kTasks) {
          if (j % 256 == task) inner.poll();
          double* inverse = factor_.col(j).data();
          for (Index k = 0; k < trend.cols(); ++k)
            routines.add_scaled(-trend(j, k), trend.col(k).data(), inverse, j + 1);
          const auto add = [&](Index parameter, Index first, const double* values, Index size,
                               double factor) {
            trace(parameter) += 2 * factor * routines.dot(values, inverse + first, size);
            images[task](j, parameter) += factor * routines.dot(values, &weights(first), size);
            routines.add_scaled(factor * weights(j), values, &images[task](first, parameter), size);
          };
          for_each_derivative(routines, kernel_, data_.sites, j,
                              [&](Index parameter, Index first, const Strip& values) {
                                const bool on_diagonal = first + values.size() > j;
                                add(parameter, first, values.data(),
                                    values.size() - (on_diagonal ? 1 : 0), 1);
                                if (on_diagonal)
                                  add(parameter, j, &values(j - first), 1, (1 + data_.floor) / 2);
                              });
          add(kernel_.parameters.size() + data_.group[j], j, &data_.share(j), 1,
              noise_(data_.group[j]) / 2);
        }
        traces.col(task) = trace;
      });
  for (Index task = 1; task < kTasks; ++task) images[0] += images[task];

  Matrix white = product(runtime, lower_, images[0]);
  add_product(runtime, -1, state_.basis, Use::kAsIs,
              product(runtime, state_.basis, white, Use::kTransposed), Use::kAsIs, white);
  return {traces.rowwise().sum(), product(runtime, images[0], weights, Use::kTransposed),
          product(runtime, white, white, Use::kTransposed)};
}

}  // namespace conjugate
