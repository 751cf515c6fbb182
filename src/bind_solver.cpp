// Bindings for the exact engine. A solver lives behind an external pointer, which no fit holds.
#include "convert.h"
#include "core/grid.h"
#include "core/leave_one_out.h"
#include "core/mixture.h"
#include "core/random.h"
#include "core/solver.h"

using namespace conjugate;
using Rcpp::Named;

namespace {

Solver& as_solver(SEXP pointer) { return *Rcpp::XPtr<Solver>(pointer); }

Nodes as_nodes(const Rcpp::List& nodes) {
  return {as_vector(nodes["lambda"]), as_vector(nodes["variance"]), as_vector(nodes["weight"]),
          Rcpp::as<double>(nodes["df"])};
}

Mixtures as_mixtures(const Rcpp::List& x) {
  return {as_matrix(x["location"]), as_matrix(x["scale"]), as_vector(x["weight"]),
          Rcpp::as<double>(x["df"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_solver(const Rcpp::List& summary, const Rcpp::List& prior, const Rcpp::List& runtime) {
  // The pointer keeps the summary alive, since the solver may read its factor in place.
  return Rcpp::XPtr<Solver>(new Solver(as_runtime(runtime), as_summary(summary), as_prior(prior)),
                            true, R_NilValue, summary);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solver_curve(SEXP solver) {
  const Solver& model = as_solver(solver);
  const RidgeCurve& curve = model.curve();
  return Rcpp::List::create(
      Named("diagonal") = to_vector(curve.diagonal),
      Named("subdiagonal") = to_vector(curve.subdiagonal),
      Named("response") = to_vector(curve.response), Named("residual") = curve.residual,
      Named("smallest") = model.smallest(), Named("largest") = curve.largest(),
      Named("log_determinant") = model.reduction().log_determinant,
      Named("flat") = static_cast<int>(model.reduction().flat_count),
      Named("aliased") = to_positions(model.reduction().aliased));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_curve_terms(const Rcpp::List& curve, const Rcpp::NumericVector& lambda) {
  const RidgeCurve ridge{as_vector(curve["diagonal"]), as_vector(curve["subdiagonal"]),
                         as_vector(curve["response"]), Rcpp::as<double>(curve["residual"])};
  const RidgeCurve::Terms terms = ridge.terms(as_vector(lambda));
  return Rcpp::List::create(Named("log_determinant") = to_vector(terms.log_determinant.matrix()),
                            Named("squares") = to_vector(terms.squares.matrix()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_whitening_transform(SEXP solver, bool intercept,
                                            const Rcpp::List& runtime) {
  return to_matrix(
      whitening_transform(as_runtime(runtime), as_solver(solver).reduction(), intercept));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_solver_mean(SEXP solver, const Rcpp::List& nodes,
                                    const Rcpp::List& runtime) {
  return to_vector(as_solver(solver).mean(as_runtime(runtime), as_nodes(nodes)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_row_components(SEXP solver, const Rcpp::List& columns, const Rcpp::List& nodes,
                              const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const Nodes grid = as_nodes(nodes);
  if (x.cols() != as_solver(solver).size())
    Rcpp::stop("The columns and the coefficients differ in number.");
  return components(x.rows(), grid.lambda.size(), [&](const Components& out) {
    as_solver(solver).row_components(as_runtime(runtime), x, grid, out);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_coefficient_components(SEXP solver, const Rcpp::IntegerVector& coefficients,
                                      const Rcpp::List& nodes, const Rcpp::List& runtime) {
  const Nodes grid = as_nodes(nodes);
  return components(coefficients.size(), grid.lambda.size(), [&](const Components& out) {
    as_solver(solver).coefficient_components(as_runtime(runtime), as_indices(coefficients), grid,
                                             out);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_solver_covariance(SEXP solver, const Rcpp::List& nodes,
                                          const Rcpp::List& runtime) {
  Solver& model = as_solver(solver);
  Output out(model.size(), model.size());
  model.covariance(as_runtime(runtime), as_nodes(nodes), out.map);
  return out.value;
}

// `extra` holds further columns to go after sigma^2.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_solver_draws(SEXP solver, const Rcpp::List& nodes, SEXP extra,
                                     const Rcpp::NumericVector& seed, const Rcpp::List& runtime) {
  Solver& model = as_solver(solver);
  const ConstMatrixMap rest = as_matrix(extra);
  Output out(rest.rows(), model.size() + 1 + rest.cols());
  model.draw(as_runtime(runtime), as_nodes(nodes), as_seed(seed), out.map);
  out.map.rightCols(rest.cols()) = rest;
  return out.value;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_find_mass(const Rcpp::Function& log_density, double lower, double upper) {
  const std::optional<Panels> panels = find_mass(
      [&](const Array& t) -> Array { return as_vector(log_density(to_vector(t.matrix()))); }, lower,
      upper);
  if (!panels) return R_NilValue;
  return Rcpp::List::create(Named("lower") = to_vector(panels->lower.matrix()),
                            Named("upper") = to_vector(panels->upper.matrix()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_quadrature_rule(const Rcpp::NumericVector& lower, const Rcpp::NumericVector& upper) {
  const Rule rule = quadrature_rule({as_vector(lower), as_vector(upper)});
  return Rcpp::List::create(Named("node") = to_vector(rule.node.matrix()),
                            Named("weight") = to_vector(rule.weight.matrix()));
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
Rcpp::NumericVector cpp_law_log_density(const Rcpp::List& law, const Rcpp::NumericVector& t) {
  const ScaleLaw scale = as_law(law);
  const double constant = scale.log_constant();
  return to_vector(
      as_vector(t).unaryExpr([&](double x) { return scale.log_kernel(x) + constant; }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_quantiles(SEXP draws, const Rcpp::NumericVector& probabilities,
                                         const Rcpp::List& runtime) {
  return to_matrix(
      sample_quantiles(as_runtime(runtime), as_matrix(draws), as_vector(probabilities)));
}

// From a stream of the seed that no other job uses.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_uniforms(int count, const Rcpp::NumericVector& seed) {
  Random random(as_seed(seed), -1);
  Rcpp::NumericVector out(count);
  for (double& value : out) value = random.uniform();
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_leave_one_out(SEXP solver, const Rcpp::List& columns,
                                      const Rcpp::NumericVector& y,
                                      const Rcpp::NumericVector& weights, const Rcpp::List& nodes,
                                      const Rcpp::List& runtime) {
  Output out(y.size(), 2);
  leave_one_out(as_runtime(runtime), as_solver(solver), as_columns(columns), as_vector(y),
                as_vector(weights), as_nodes(nodes), out.map);
  return out.value;
}
