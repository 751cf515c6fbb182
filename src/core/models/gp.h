// A Gaussian process plus a linear trend H beta, whose coefficients have a flat prior.
#pragma once

#include "models/kernel.h"

namespace conjugate {

// Completes the Cholesky factor of the kernel matrix plus diag(noise), whose leading `known`
// columns are in `factor` already. Each new site has the jitter `least`, as a share of its
// variance. If that fails, they get the least further share that succeeds. Returns that share, or
// infinity if no small one will do.
double factor_covariance(const Runtime& runtime, const Kernel& kernel, const Sites& sites,
                         const Vector& noise, const Array& least, Index known, MatrixRef factor);

// What the observations say, given R with R'R their covariance C.
struct Conditioned {
  Vector trend_mean;
  Matrix trend_root;           // upper triangular; times its transpose, the covariance of beta
  Matrix basis;                // R^-T H trend_root, which has orthonormal columns
  Vector weights;              // C^-1 (y - H trend_mean)
  double squares = 0;          // (y - H trend_mean)' weights
  double log_determinant = 0;  // of C and of H' C^-1 H
};

Conditioned condition(const Runtime& runtime, const ConstMatrixRef& factor,
                      const ConstMatrixRef& trend, const Vector& y);

struct Process {
  Kernel kernel;
  Sites sites;
  ConstMatrixMap factor;
  Conditioned state;
};

// For new sites in columns, with `known` = R^-T k: their posterior covariance is the prior's, less
// known'known, plus the cross-product of this result.
Matrix trend_loadings(const Runtime& runtime, const Conditioned& state, const ConstMatrixRef& known,
                      const ConstMatrixRef& trend);

// The posterior mean at new sites, whose rows of the trend are given; and their variances if
// wanted.
void predict(const Runtime& runtime, const Process& process, const Sites& at,
             const ConstMatrixRef& trend, MatrixRef mean, MatrixRef variance);

// The diagonal of the observations' precision, with the trend integrated out. Given all the others,
// an observation has the reciprocal as its variance, and misses its mean by its weight times that.
Vector conditional_precisions(const Runtime& runtime, const Process& process);

// A row for each site, whose inner products are the kernel as seen through the centres. `factor` is
// that of the centres' kernel matrix.
void nystroem_features(const Runtime& runtime, const Kernel& kernel, const Sites& centres,
                       const ConstMatrixRef& factor, const Sites& sites, MatrixRef out);

}  // namespace conjugate
