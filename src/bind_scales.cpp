// Bindings for the integral over a linear model's scales. `posterior` is R's exact posterior.
#include <array>
#include <string>

#include "convert.h"
#include "integration/integrator.h"
#include "models/mixture_nodes.h"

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

// In the order of Method.
const std::array<std::string, 6> kMethods{"auto",        "grid",       "mode",
                                          "variational", "importance", "hmc"};

IntegratorControl as_control(const Rcpp::List& control) {
  const auto method =
      std::find(kMethods.begin(), kMethods.end(), as<std::string>(control["method"]));
  return {static_cast<Method>(method - kMethods.begin()),
          as_seed(control["seed"]),
          as<double>(control["ess"]),
          as<double>(control["rhat"]),
          as<int>(control["draws"]),
          as<int>(control["chains"]),
          as<int>(control["warmup"]),
          as<int>(control["thin"]),
          as<int>(control["max_sweeps"])};
}

Lattice as_lattice(const Rcpp::List& integral) {
  return {as_matrix(integral["points"]), as_vector(integral["step"]),
          as_vector(integral["log_density"])};
}

// Panels can give their points again, so only they are kept.
Rcpp::List to_integral(const Integral& integral, const Nodes& nodes) {
  Rcpp::List out =
      Rcpp::List::create(Named("method") = kMethods.at(static_cast<std::size_t>(integral.method)));
  if (integral.panels) {
    out["panels"] = to_panels(*integral.panels);
    return out;
  }
  out["points"] = to_matrix(integral.points);
  out["weight"] = to_vector(integral.weight.matrix());
  out["variance"] = to_vector(nodes.variance.matrix());
  out["passed"] = integral.passed;
  out["modes"] = static_cast<double>(integral.modes);
  if (integral.lattice) {
    out["step"] = to_vector(integral.lattice->step);
    out["log_density"] = to_vector(integral.lattice->log_density.matrix());
  }
  if (integral.interpolation)
    out["anchors"] = static_cast<double>(integral.interpolation->anchors.rows());
  if (integral.ess) out["ess"] = *integral.ess;
  if (integral.pareto_k) out["pareto_k"] = *integral.pareto_k;
  if (integral.rhat) out["rhat"] = *integral.rhat;
  if (integral.divergences) out["divergences"] = *integral.divergences;
  return out;
}

Rcpp::List to_nodes(const Nodes& nodes, bool reaches_tails) {
  return Rcpp::List::create(Named("lambda") = to_matrix(nodes.lambda),
                            Named("variance") = to_vector(nodes.variance.matrix()),
                            Named("weight") = to_vector(nodes.weight.matrix()),
                            Named("df") = nodes.df, Named("reaches_tails") = reaches_tails);
}

}  // namespace

// NULL if the method cannot integrate it.
// [[Rcpp::export(rng = false)]]
SEXP cpp_integrate_scales(SEXP model, const Rcpp::List& posterior, const Rcpp::List& control,
                          const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const ScalePosterior density = as_scale_posterior(model, posterior);
  if (density.dimension() == 0) {
    Conditionals only = density.given(host, Matrix(1, 0));
    only.nodes.weight = Array::Ones(1);
    return Rcpp::List::create(Named("nodes") = to_nodes(only.nodes, false),
                              Named("log_evidence") = only.log_evidence(0));
  }
  const std::optional<Integral> integral =
      integrate(host, density, density.span(), as_control(control));
  if (!integral) return R_NilValue;
  const MixtureNodes found = mixture_nodes(host, density, *integral);
  return Rcpp::List::create(Named("nodes") = to_nodes(found.nodes, found.reaches_tails),
                            Named("log_evidence") = integral->log_total.value_or(NA_REAL),
                            Named("integral") = to_integral(*integral, found.all));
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

// Continuous draws from a grid, given a row of uniforms for each, with one more than there are
// scales.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_draw_from_grid(SEXP model, const Rcpp::List& posterior, SEXP uniforms,
                                       const Rcpp::List& runtime) {
  const Rcpp::List integral = posterior["integral"];
  if (integral.containsElementNamed("step"))
    return to_matrix(draw_from_lattice(as_lattice(integral), as_matrix(uniforms)));
  const Runtime host = as_runtime(runtime);
  const ScalePosterior density = as_scale_posterior(model, posterior);
  return to_matrix(draw_from_panels(along(host, density), as_panels(integral["panels"]),
                                    as_matrix(uniforms).col(0))
                       .matrix());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_spread_over_cells(const Rcpp::List& integral, const Rcpp::NumericVector& values,
                                 double resolution) {
  const Rule rule = spread_over_cells(as_lattice(integral), as_vector(values), resolution);
  return Rcpp::List::create(Named("node") = to_vector(rule.node.matrix()),
                            Named("weight") = to_vector(rule.weight.matrix()));
}
