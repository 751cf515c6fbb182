// The evidence of a Gaussian model given its scales, and the posterior of sigma^2. With the
// coefficients integrated out, y is normal with covariance sigma^2 C in the df directions that the
// flat coefficients leave. Every model states two terms, which in the lectures' symbols are
//
//   log_determinant = log |C| = log |Omega_n| - log |Omega_0|
//   squares         = y' C^-1 y = |y - X mu_n|^2 + (mu_n - mu_0)' Omega_0 (mu_n - mu_0).
//
// If sigma^2 is Inv-chi^2(nu_0, sigma_0^2), its posterior has nu_n = nu_0 + df and
// nu_n sigma_n^2 = nu_0 sigma_0^2 + squares.
#pragma once

#include <cmath>

namespace conjugate {

struct GaussianTerms {
  double log_determinant;
  double squares;
};

// nu_0 and nu_0 sigma_0^2. Zeros give the prior 1 / sigma^2.
struct InverseChiSquared {
  double df = 0;
  double squares = 0;
};

class Evidence {
 public:
  explicit Evidence(double df, InverseChiSquared prior = {})
      : df_(df),
        prior_(prior),
        constant_(std::lgamma(nu_n() / 2) - df / 2 * kLogPi +
                  (prior.df > 0 ? prior.df / 2 * std::log(prior.squares) - std::lgamma(prior.df / 2)
                                : 0)) {}

  double df() const { return df_; }
  double nu_n() const { return prior_.df + df_; }
  double sigma2_n(double squares) const { return (prior_.squares + squares) / nu_n(); }

  // log p(y), given sigma^2 or with it integrated out.
  double given(const GaussianTerms& terms, double sigma2) const {
    return -(terms.log_determinant + df_ * (kLogPi + std::log(2 * sigma2)) +
             terms.squares / sigma2) /
           2;
  }
  double integrated(const GaussianTerms& terms) const { return constant_ + kernel(terms); }
  // The second, without its constant.
  double kernel(const GaussianTerms& terms) const {
    return -(terms.log_determinant + nu_n() * std::log(prior_.squares + terms.squares)) / 2;
  }

  // The derivative of either, from those of the terms, with sigma2_n for the second's sigma^2.
  static double slope(const GaussianTerms& slopes, double sigma2) {
    return -(slopes.log_determinant + slopes.squares / sigma2) / 2;
  }

 private:
  static constexpr double kLogPi = 1.14472988584940017414;

  double df_;
  InverseChiSquared prior_;
  double constant_;
};

}  // namespace conjugate
