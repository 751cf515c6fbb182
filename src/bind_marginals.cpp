// Bindings that summarise mixtures and draws.
#include "base/random.h"
#include "convert.h"
#include "marginals/draws.h"
#include "marginals/mixture.h"

using namespace conjugate;

namespace {

Mixtures as_mixtures(const Rcpp::List& x) {
  return {as_matrix(x["location"]), as_matrix(x["scale"]), as_vector(x["weight"]),
          Rcpp::as<double>(x["df"])};
}

}  // namespace

// `noise` has one value, or one for each row.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_mixture_scales(SEXP unscaled, const Rcpp::NumericVector& noise,
                                       const Rcpp::NumericVector& variance) {
  const ConstMatrixMap own = as_matrix(unscaled);
  const Array added =
      noise.size() == 1 ? Vector(Vector::Constant(own.rows(), noise[0])) : as_vector(noise);
  Output out(own.rows(), own.cols());
  for (Index k = 0; k < own.cols(); ++k)
    out.map.col(k) = ((own.col(k).array() + added) * variance[k]).sqrt();
  return out.value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_mixture_quantiles(const Rcpp::List& mixtures,
                                          const Rcpp::NumericVector& probabilities,
                                          const Rcpp::List& runtime) {
  return to_matrix(quantiles(as_runtime(runtime), as_mixtures(mixtures), as_vector(probabilities)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_mixture_shortest(const Rcpp::List& mixtures, double level,
                                         const Rcpp::List& runtime) {
  return to_matrix(shortest_intervals(as_runtime(runtime), as_mixtures(mixtures), level));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_mixture_tails(const Rcpp::List& mixtures, double x, bool lower,
                                      const Rcpp::List& runtime) {
  return to_vector(tail_masses(as_runtime(runtime), as_mixtures(mixtures), x, lower));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_quantiles(SEXP draws, const Rcpp::NumericVector& probabilities,
                                         const Rcpp::List& runtime) {
  return to_matrix(
      sample_quantiles(as_runtime(runtime), as_matrix(draws), as_vector(probabilities)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_shortest(SEXP draws, double level, const Rcpp::List& runtime) {
  return to_matrix(sample_shortest(as_runtime(runtime), as_matrix(draws), level));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_sample_density(const Rcpp::NumericVector& draws, double width,
                                       const Rcpp::NumericVector& at, const Rcpp::List& runtime) {
  return to_vector(sample_density(as_runtime(runtime), as_vector(draws), width, as_vector(at)));
}

// Of the first `count` columns.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_covariance(SEXP draws, int count, const Rcpp::List& runtime) {
  return to_matrix(sample_covariance(as_runtime(runtime), as_matrix(draws).leftCols(count)));
}

// The coefficients are the first columns of `draws`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_combine_draws(const Rcpp::List& columns, SEXP draws,
                                      const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const ConstMatrixMap all = as_matrix(draws);
  if (all.cols() < x.cols()) Rcpp::stop("The columns outnumber the coefficients.");
  Output out(x.rows(), all.rows());
  combine_draws(as_runtime(runtime), x, all.leftCols(x.cols()), out.map);
  return out.value;
}

// From a stream of the seed that no other job uses.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_uniforms(int count, const Rcpp::NumericVector& seed) {
  Random random(as_seed(seed), -1);
  Rcpp::NumericVector out(count);
  for (double& value : out) value = random.uniform();
  return out;
}
