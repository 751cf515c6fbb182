// Bindings for the lasso and the horseshoe.
#include "convert.h"
#include "integration/diagnostics.h"
#include "models/lasso_path.h"
#include "models/ridge_model.h"
#include "samplers/sampler.h"

using namespace conjugate;
using Rcpp::as;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sample(SEXP model, const Rcpp::List& description, const Rcpp::List& control,
                      const Rcpp::Function& report, const Rcpp::List& runtime) {
  Progress progress;
  const Runtime host = with_reports(as_runtime(runtime), [&] {
    report(static_cast<double>(progress.done), static_cast<double>(progress.planned));
  });
  const LocalScalePrior prior{as_blocks(description["blocks"]),
                              as_model(model).pooled().prior().membership,
                              as_hyperparameter(description["variance"])};
  const SamplerControl settings{as<int>(control["chains"]),     as<int>(control["each"]),
                                as<int>(control["warmup"]),     as<int>(control["thin"]),
                                as<int>(control["max_sweeps"]), as<double>(control["rhat"]),
                                as<double>(control["ess"]),     as<double>(control["min_variance"]),
                                as_seed(control["seed"])};
  const Reduction& reduction = as_model(model).pooled().whole_reduction(host);
  const Sample out = sample(host, reduction, as_model(model).pooled().prior(),
                            LocalScaleModel(host, reduction, as<double>(description["df"]), prior),
                            settings, progress);
  return Rcpp::List::create(
      Named("draws") = to_matrix(out.draws), Named("diagnostics") = to_matrix(out.diagnostics),
      Named("means") = to_vector(out.means), Named("sweeps") = static_cast<double>(out.sweeps),
      Named("thin") = static_cast<double>(out.thin), Named("collapsed") = out.collapsed);
}

// With `relative`, lambda is in units of the least value that zeroes every shrunk coefficient.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_lasso_path(const Rcpp::List& summary, const Rcpp::List& prior,
                          const Rcpp::NumericVector& lambda, bool relative,
                          const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const GaussianPrior gaussian = as_prior(prior);
  const Reduction reduction = reduce(host, as_summary(summary), gaussian);
  const Vector values = as_vector(lambda) * (relative ? lasso_limit(host, reduction) : 1);
  Matrix coordinates = lasso_path(host, reduction, values);
  Vector df = Vector::Zero(values.size());
  for (Index j = 0; j < coordinates.cols(); ++j)
    df += (coordinates.col(j).array() != 0).cast<double>().matrix();
  return Rcpp::List::create(
      Named("lambda") = to_vector(values), Named("df") = to_vector(df),
      Named("coefficients") = to_matrix(gaussian.transform.apply(host, std::move(coordinates))),
      Named("aliased") = to_positions(reduction.aliased));
}
