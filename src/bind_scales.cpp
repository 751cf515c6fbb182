// Bindings for the integral over a linear model's scales. `posterior` is R's exact posterior.
#include "convert.h"
#include "models/ridge_nodes.h"

using namespace conjugate;
using Rcpp::as;
using Rcpp::Named;

namespace {

ScalePosterior as_scale_posterior(SEXP model, const Rcpp::List& posterior) {
  const Rcpp::List prior = posterior["prior"];
  const Rcpp::List given = posterior["noise"];
  NoisePrior noise{as_hyperparameter(given), std::nullopt};
  if (given.containsElementNamed("df"))
    noise.conjugate = InverseChiSquared{as<double>(given["df"]), as<double>(given["squares"])};
  return {as_model(model), as_blocks(prior["blocks"]), noise, as<double>(posterior["df"]),
          as<double>(posterior["log_weight"])};
}

LogDensity1d along(const Runtime& runtime, const LogDensity& density) {
  return [&](const Array& t) { return density.values(runtime, t.matrix()); };
}

Rcpp::List to_nodes(const Nodes& nodes, bool reaches_tails) {
  return Rcpp::List::create(Named("lambda") = to_matrix(nodes.lambda),
                            Named("variance") = to_vector(nodes.variance.matrix()),
                            Named("weight") = to_vector(nodes.weight.matrix()),
                            Named("df") = nodes.df, Named("reaches_tails") = reaches_tails);
}

}  // namespace

// NULL if a tail is too heavy to integrate.
// [[Rcpp::export(rng = false)]]
SEXP cpp_integrate_scales(SEXP model, const Rcpp::List& posterior, const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const ScalePosterior density = as_scale_posterior(model, posterior);
  if (density.dimension() == 0) {
    Conditionals only = density.given(host, Matrix(1, 0));
    only.nodes.weight = Array::Ones(1);
    return Rcpp::List::create(Named("nodes") = to_nodes(only.nodes, false),
                              Named("log_evidence") = only.log_evidence(0));
  }
  const Box span = density.span();
  const std::optional<Panels> panels =
      find_mass(along(host, density), span.lower(0), span.upper(0));
  if (!panels) return R_NilValue;
  const Quadrature grid = integrate_panels(along(host, density), *panels);
  const GridNodes found = ridge_nodes(host, density, grid.rule);
  return Rcpp::List::create(Named("nodes") = to_nodes(found.nodes, found.reaches_tails),
                            Named("log_evidence") = grid.log_total,
                            Named("integral") = Rcpp::List::create(
                                Named("method") = "grid", Named("panels") = to_panels(*panels)));
}

// The nodes at the point in each row, with their log evidence and log density.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_given_scales(SEXP model, const Rcpp::List& posterior, SEXP points,
                            const Rcpp::List& runtime) {
  const Conditionals at =
      as_scale_posterior(model, posterior).given(as_runtime(runtime), as_matrix(points));
  return Rcpp::List::create(Named("lambda") = to_matrix(at.nodes.lambda),
                            Named("variance") = to_vector(at.nodes.variance.matrix()),
                            Named("weight") = 1.0, Named("df") = at.nodes.df,
                            Named("log_evidence") = to_vector(at.log_evidence.matrix()),
                            Named("log_density") = to_vector(at.log_density.matrix()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_draw_scales(SEXP model, const Rcpp::List& posterior,
                                    const Rcpp::NumericVector& uniforms,
                                    const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const ScalePosterior density = as_scale_posterior(model, posterior);
  const Rcpp::List integral = posterior["integral"];
  return to_matrix(
      draw_from_panels(along(host, density), as_panels(integral["panels"]), as_vector(uniforms))
          .matrix());
}
