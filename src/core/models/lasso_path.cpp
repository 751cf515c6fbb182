// An active-set method. With the signs of the nonzero coordinates fixed, the objective is
// quadratic, so one Newton step solves it; coordinates leave when they reach zero, and enter when
// their correlation with the residual exceeds lambda.
#include "models/lasso_path.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <stdexcept>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The optimality conditions hold to this share of lambda, or to the rounding of a correlation.
constexpr double kTolerance = 1e-9;
constexpr double kRoundingError = 1e-14;
// Added to the Hessian's diagonal, so that it can be factored when active columns are dependent.
// Steps start from the true gradient, so this slows them without biasing where they end.
constexpr double kDamping = 1e-13;
constexpr Index kMaxEntering = 64;

// The Cholesky factor of the active columns' cross-product.
class ActiveFactor {
 public:
  ActiveFactor(const Runtime& runtime, const Shrunk& design) : runtime_(runtime), design_(design) {}

  const Indices& columns() const { return columns_; }

  void append(const Indices& entering) {
    const Index old = length(columns_);
    columns_.insert(columns_.end(), entering.begin(), entering.end());
    const Index size = length(columns_);
    if (size > r_.cols()) r_.conservativeResize(size + size / 2 + 8, size + size / 2 + 8);
    parallel_ranges(runtime_, size, 32, 8.0 * static_cast<double>(design_.rows() * (size - old)),
                    [&](Index first, Index count, const Runtime&) {
                      for (Index i = first; i < first + count; ++i) {
                        for (Index k = std::max(i, old); k < size; ++k)
                          r_(i, k) = design_.dot(*runtime_.routines, columns_[i], columns_[k]);
                      }
                    });
    const Routines& routines = *runtime_.routines;
    for (Index i = 0; i < size; ++i) {
      if (i >= old) {
        const double floor = kDamping * r_(i, i);
        r_(i, i) =
            std::sqrt(std::max(r_(i, i) - routines.dot(&r_(0, i), &r_(0, i), i), 0.0) + floor);
      }
      for (Index k = std::max(i + 1, old); k < size; ++k) {
        r_(i, k) = (r_(i, k) - routines.dot(&r_(0, i), &r_(0, k), i)) / r_(i, i);
      }
    }
  }

  // Shifts the later columns left, and restores the triangle by Givens rotations.
  void remove(Index position) {
    columns_.erase(columns_.begin() + position);
    const Index size = length(columns_);
    Vector cosine(size);
    Vector sine(size);
    for (Index k = position; k < size; ++k) {
      r_.col(k).head(position) = r_.col(k + 1).head(position);
      double upper = r_(position, k + 1);
      for (Index i = position; i < k; ++i) {
        const double lower = r_(i + 1, k + 1);
        r_(i, k) = cosine(i) * upper + sine(i) * lower;
        upper = cosine(i) * lower - sine(i) * upper;
      }
      r_(k, k) = std::hypot(upper, r_(k + 1, k + 1));
      cosine(k) = upper / r_(k, k);
      sine(k) = r_(k + 1, k + 1) / r_(k, k);
    }
  }

  Vector solve(Vector x) const {
    solve_upper_vector(*runtime_.routines, r_, Use::kTransposed, x);
    solve_upper_vector(*runtime_.routines, r_, Use::kAsIs, x);
    return x;
  }

 private:
  const Runtime& runtime_;
  const Shrunk& design_;
  Indices columns_;
  Matrix r_;
};

class Lasso {
 public:
  Lasso(const Runtime& runtime, const Reduction& reduction)
      : runtime_(runtime),
        design_(*reduction.z),
        factor_(runtime, design_),
        response_(reduction.response),
        residual_(response_),
        z_(Vector::Zero(design_.cols())),
        sign_(z_),
        gradient_(z_),
        norm_(z_),
        all_(all_indices(design_.cols())) {
    parallel_ranges(runtime, design_.cols(), 256, 16.0 * static_cast<double>(design_.rows()),
                    [&](Index first, Index count, const Runtime&) {
                      for (Index j = first; j < first + count; ++j)
                        norm_(j) = std::sqrt(std::max(design_.dot(*runtime.routines, j, j), 0.0));
                    });
    correlate_all();
  }

  const Vector& solve(double lambda) {
    Indices watched;
    for (const Index j : all_) {
      if (sign_(j) != 0 || std::abs(gradient_(j)) > 0.9 * lambda) watched.push_back(j);
    }
    // Rounding ends the refinement of an ill-conditioned active set.
    int refinements = 0;
    for (Index round = 0; round < 1000 + 10 * design_.rows(); ++round) {
      runtime_.poll();
      descend(lambda);
      design_.correlate(runtime_, watched, residual_, gradient_);
      Indices entering = violators(watched, lambda);
      if (entering.empty()) {
        if (!is_stationary(lambda) && ++refinements < 50) continue;
        entering = violators(correlate_doubtful(lambda), lambda);
        if (entering.empty()) return z_;
        watched.insert(watched.end(), entering.begin(), entering.end());
        std::sort(watched.begin(), watched.end());
        watched.erase(std::unique(watched.begin(), watched.end()), watched.end());
      }
      for (const Index j : entering) sign_(j) = std::copysign(1.0, gradient_(j));
      factor_.append(entering);
    }
    throw std::runtime_error(
        "The lasso did not converge, because its columns are too nearly collinear. Use a larger "
        "lambda.");
  }

 private:
  double slack(Index j, double lambda) const {
    return kTolerance * lambda + kRoundingError * norm_(j) * fit_size_;
  }

  bool is_stationary(double lambda) const {
    return std::all_of(factor_.columns().begin(), factor_.columns().end(), [&](Index j) {
      return std::abs(gradient_(j) - lambda * sign_(j)) <= slack(j, lambda);
    });
  }

  // The inactive columns that should enter, the worst first.
  Indices violators(const Indices& among, double lambda) const {
    Indices found;
    std::copy_if(among.begin(), among.end(), std::back_inserter(found), [&](Index j) {
      return sign_(j) == 0 && std::abs(gradient_(j)) > lambda + 2 * slack(j, lambda);
    });
    std::stable_sort(found.begin(), found.end(), [&](Index a, Index b) {
      return std::abs(gradient_(a)) > std::abs(gradient_(b));
    });
    const Index room =
        std::clamp(design_.rows() - length(factor_.columns()), Index{1}, kMaxEntering);
    found.resize(std::min(length(found), room));
    return found;
  }

  // Minimises over the active set, dropping each coordinate that reaches zero on the way.
  void descend(double lambda) {
    Vector pull = gradient_ - lambda * sign_;
    for (;;) {
      const Indices& active = factor_.columns();
      const Vector step = factor_.solve(select_rows(pull, active));
      double share = 1;
      Index blocking = -1;
      for (Index k = 0; k < step.size(); ++k) {
        const Index j = active[k];
        if (step(k) * sign_(j) < 0 && std::max(-z_(j) / step(k), 0.0) <= share) {
          share = std::max(-z_(j) / step(k), 0.0);
          blocking = k;
        }
      }
      for (Index k = 0; k < step.size(); ++k) {
        z_(active[k]) += share * step(k);
        pull(active[k]) *= 1 - share;
      }
      if (blocking < 0) break;
      z_(active[blocking]) = sign_(active[blocking]) = 0;
      factor_.remove(blocking);
    }
    residual_ = response_;
    fit_size_ = response_.norm();
    for (const Index j : factor_.columns()) {
      design_.add(*runtime_.routines, -z_(j), j, residual_.data());
      fit_size_ += std::abs(z_(j)) * norm_(j);
    }
  }

  void correlate_all() {
    design_.correlate(runtime_, all_, residual_, gradient_);
    known_.push_front({residual_, gradient_});
    if (known_.size() > 4) known_.pop_back();
  }

  // The residual is close to a combination of earlier ones, whose correlations are all known. Only
  // a column that this leaves in doubt is read again. Returns those columns.
  Indices correlate_doubtful(double lambda) {
    Vector rest = residual_;
    Vector estimate = Vector::Zero(design_.cols());
    std::vector<Known> basis;
    for (Known next : known_) {
      const double size = next.residual.norm();
      for (const Known& earlier : basis) {
        const double along = earlier.residual.dot(next.residual);
        next.residual -= along * earlier.residual;
        next.gradient -= along * earlier.gradient;
      }
      const double left = next.residual.norm();
      if (!(left > 1e-4 * size)) continue;
      basis.push_back({next.residual / left, next.gradient / left});
      const double along = basis.back().residual.dot(rest);
      rest -= along * basis.back().residual;
      estimate += along * basis.back().gradient;
    }
    const double error = rest.norm() + 1e-10 * residual_.norm();
    Indices doubtful;
    for (const Index j : all_) {
      if (sign_(j) != 0) continue;
      gradient_(j) = estimate(j);
      if (std::abs(estimate(j)) + norm_(j) * error > lambda) doubtful.push_back(j);
    }
    if (2 * length(doubtful) > design_.cols()) {
      correlate_all();
    } else {
      design_.correlate(runtime_, doubtful, residual_, gradient_);
    }
    return doubtful;
  }

  struct Known {
    Vector residual;
    Vector gradient;
  };

  const Runtime& runtime_;
  const Shrunk& design_;
  ActiveFactor factor_;
  const Vector& response_;
  Vector residual_;
  Vector z_;
  Vector sign_;      // zero for an inactive coordinate
  Vector gradient_;  // Z'residual, exact for the active and watched columns
  Vector norm_;
  Indices all_;
  double fit_size_ = 0;
  std::deque<Known> known_;
};

}  // namespace

double lasso_limit(const Runtime& runtime, const Reduction& reduction) {
  if (reduction.response.size() == 0) return 0;
  Vector gradient(reduction.z->cols());
  reduction.z->correlate(runtime, all_indices(gradient.size()), reduction.response, gradient);
  return gradient.cwiseAbs().maxCoeff();
}

Matrix lasso_path(const Runtime& runtime, const Reduction& reduction, const Array& lambda) {
  Matrix z = Matrix::Zero(lambda.size(), reduction.scale.size());
  if (reduction.response.size() > 0) {
    Lasso lasso(runtime, reduction);
    for (Index k = 0; k < lambda.size(); ++k) {
      const Vector& solution = lasso.solve(lambda(k));
      for (Index j = 0; j < solution.size(); ++j) {
        if (solution(j) != 0) z(k, j) = solution(j);
      }
    }
  }
  return to_coordinates(runtime, reduction,
                        reduction.free_solution.transpose().replicate(lambda.size(), 1), z);
}

}  // namespace conjugate
