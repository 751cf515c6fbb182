// The marginal likelihood of a Gaussian process, and its derivatives in the logarithms of the
// kernel's parameters and then of the noise variances. It holds two square matrices, and no others.
#pragma once

#include "models/gp.h"

namespace conjugate {

// Site i has noise variance noise[group[i]] * share[i], plus `floor` times its own variance, which
// keeps the search where double precision can tell one value from another.
struct Observations {
  Sites sites;
  ConstMatrixMap trend;
  Vector y;
  Indices group;
  Vector share;
  double floor;
};

class Likelihood {
 public:
  Likelihood(Kernel kernel, Observations data)
      : kernel_(std::move(kernel)), data_(std::move(data)) {}

  // Minus twice the log likelihood is log_determinant + squares and a constant. False if the
  // covariance cannot be factored.
  bool evaluate(const Runtime& runtime, const Vector& parameters);
  const Conditioned& state() const { return state_; }

  // With C_i the covariance's derivative, a the weights and P the inverse covariance with the trend
  // projected out.
  struct Derivatives {
    Vector trace;        // tr(P C_i)
    Vector quadratic;    // a' C_i a
    Matrix information;  // a' C_i P C_j a: twice the average information
  };
  // At the last values evaluated. It uses up their factor, so call it once for each.
  Derivatives derivatives(const Runtime& runtime);

 private:
  Kernel kernel_;
  Observations data_;
  Vector noise_;
  Matrix factor_;
  Matrix lower_;
  Conditioned state_;
};

}  // namespace conjugate
