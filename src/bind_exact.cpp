// Bindings for the exact engine. A solver lives behind an external pointer, which no fit holds.
#include "convert.h"
#include "linalg/elimination.h"
#include "models/leave_one_out.h"
#include "models/ridge_model.h"

using namespace conjugate;
using Rcpp::Named;

namespace {

RidgeModel& as_solver(SEXP pointer) { return *Rcpp::XPtr<RidgeModel>(pointer); }

Rcpp::List to_terms(const RidgeCurve::Terms& terms) {
  return Rcpp::List::create(Named("log_determinant") = to_vector(terms.log_determinant.matrix()),
                            Named("squares") = to_vector(terms.squares.matrix()));
}

Nodes as_nodes(const Rcpp::List& nodes) {
  return {as_vector(nodes["lambda"]), as_vector(nodes["variance"]), as_vector(nodes["weight"]),
          Rcpp::as<double>(nodes["df"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_solver(const Rcpp::List& summary, const Rcpp::List& prior, SEXP only_lambda,
                const Rcpp::List& runtime) {
  std::optional<double> lambda;
  if (Rf_isNull(only_lambda) == FALSE) lambda = Rcpp::as<double>(only_lambda);
  // The pointer keeps the summary alive, since the solver may read its factor in place.
  return Rcpp::XPtr<RidgeModel>(
      new RidgeModel(as_runtime(runtime), as_summary(summary), as_prior(prior), lambda), true,
      R_NilValue, summary);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solver_curve(SEXP solver) {
  const RidgeModel& model = as_solver(solver);
  const RidgeCurve& curve = model.curve();
  return Rcpp::List::create(
      Named("diagonal") = to_vector(curve.diagonal),
      Named("subdiagonal") = to_vector(curve.subdiagonal),
      Named("response") = to_vector(curve.response), Named("residual") = curve.residual,
      Named("smallest") = model.smallest(), Named("largest") = curve.largest(),
      Named("log_determinant") = model.reduction().log_determinant,
      Named("flat") = static_cast<int>(model.reduction().flat_count),
      Named("aliased") = to_positions(model.reduction().aliased),
      Named("terms") =
          model.point() ? Rcpp::RObject(to_terms(model.point()->terms)) : Rcpp::RObject());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_curve_terms(const Rcpp::List& curve, const Rcpp::NumericVector& lambda) {
  const RidgeCurve ridge{as_vector(curve["diagonal"]), as_vector(curve["subdiagonal"]),
                         as_vector(curve["response"]), Rcpp::as<double>(curve["residual"])};
  return to_terms(ridge.terms(as_vector(lambda)));
}

// The values decrease, as those of R's eigen() do.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_symmetric_eigen(SEXP x, const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const Eigensystem system = TridiagonalBasis(host, as_matrix(x)).eigen(host);
  return Rcpp::List::create(Named("values") = to_vector(system.values.reverse()),
                            Named("vectors") = to_matrix(system.vectors.rowwise().reverse()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_least_squares(SEXP x, SEXP y, const Rcpp::List& runtime) {
  return to_matrix(least_squares(as_runtime(runtime), as_matrix(x), as_matrix(y)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_whitening_transform(SEXP solver, bool intercept,
                                            const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  return to_matrix(whitening_transform(host, as_solver(solver).whole_reduction(host), intercept));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_solver_mean(SEXP solver, const Rcpp::List& nodes,
                                    const Rcpp::List& runtime) {
  return to_vector(as_solver(solver).mean(as_runtime(runtime), as_nodes(nodes)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_solver_path(SEXP solver, const Rcpp::NumericVector& lambda,
                                    const Rcpp::List& runtime) {
  return to_matrix(as_solver(solver).path(as_runtime(runtime), as_vector(lambda)));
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
  RidgeModel& model = as_solver(solver);
  Output out(model.size(), model.size());
  model.covariance(as_runtime(runtime), as_nodes(nodes), out.map);
  return out.value;
}

// `extra` holds further columns to go after sigma^2.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_solver_draws(SEXP solver, const Rcpp::List& nodes, SEXP extra,
                                     const Rcpp::NumericVector& seed, bool as_factored,
                                     const Rcpp::List& runtime) {
  RidgeModel& model = as_solver(solver);
  const ConstMatrixMap rest = as_matrix(extra);
  Output out(rest.rows(), model.size() + 1 + rest.cols());
  model.draw(as_runtime(runtime), as_nodes(nodes), as_seed(seed), as_factored, out.map);
  out.map.rightCols(rest.cols()) = rest;
  return out.value;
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
