// Bindings for a linear model given its scales. It lives behind a pointer, which no fit holds.
#include "convert.h"
#include "linalg/elimination.h"
#include "models/block_model.h"
#include "models/leave_one_out.h"

using namespace conjugate;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
SEXP cpp_ridge_model(const Rcpp::List& summary, const Rcpp::List& prior, SEXP only_lambda,
                     const Rcpp::List& runtime) {
  std::optional<double> lambda;
  if (Rf_isNull(only_lambda) == FALSE) lambda = Rcpp::as<double>(only_lambda);
  // The pointer keeps the summary alive, since the model may read its factor in place.
  return Rcpp::XPtr<LinearModel>(
      new RidgeModel(as_runtime(runtime), as_summary(summary), as_prior(prior), lambda), true,
      R_NilValue, summary);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_block_model(const Rcpp::List& summary, const Rcpp::List& prior,
                     const Rcpp::List& runtime) {
  return Rcpp::XPtr<LinearModel>(new BlockModel(as_runtime(runtime), as_summary(summary),
                                                as_prior(prior), Rf_length(prior["blocks"])),
                                 true, R_NilValue, summary);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_model_facts(SEXP model) {
  const Facts facts = as_model(model).facts();
  return Rcpp::List::create(
      Named("rank") = static_cast<int>(facts.rank), Named("explained") = facts.explained,
      Named("residual") = facts.residual, Named("flat") = static_cast<int>(facts.flat),
      Named("aliased") = to_positions(facts.aliased), Named("flops") = as_model(model).flops());
}

// The least and the greatest eigenvalue, as bounds, and their sum.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_eigenvalue_bounds(SEXP model) {
  const RidgeModel& pooled = as_model(model).pooled();
  return {pooled.smallest(), pooled.curve().largest(), pooled.curve().diagonal.sum()};
}

// The sum of the shrinkage factors d / (d + lambda), which is minus the log determinant's slope.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_ridge_df(SEXP model, const Rcpp::NumericVector& lambda,
                                 const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  return to_vector(as_vector(lambda).unaryExpr([&](double value) {
    return -as_model(model)
                .expand(host, Vector::Constant(1, value))
                .slopes(host)[0]
                .log_determinant;
  }));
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
Rcpp::NumericMatrix cpp_whitening_transform(SEXP model, const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  return to_matrix(whitening_transform(host, as_model(model).pooled().whole_reduction(host)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_model_mean(SEXP model, const Rcpp::List& nodes, const Rcpp::List& runtime) {
  return to_vector(as_model(model).mean(as_runtime(runtime), as_nodes(nodes)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_ridge_path(SEXP model, const Rcpp::NumericVector& lambda,
                                   const Rcpp::List& runtime) {
  return to_matrix(as_model(model).pooled().path(as_runtime(runtime), as_vector(lambda)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_row_components(SEXP model, const Rcpp::List& columns, const Rcpp::List& nodes,
                              const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const Nodes grid = as_nodes(nodes);
  if (x.cols() < as_model(model).size())
    Rcpp::stop("The columns and the coefficients differ in number.");
  return components(x.rows(), grid.lambda.rows(), [&](const Components& out) {
    as_model(model).row_components(as_runtime(runtime), x, grid, out);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_coefficient_components(SEXP model, const Rcpp::IntegerVector& coefficients,
                                      const Rcpp::List& nodes, const Rcpp::List& runtime) {
  const Nodes grid = as_nodes(nodes);
  return components(coefficients.size(), grid.lambda.rows(), [&](const Components& out) {
    as_model(model).coefficient_components(as_runtime(runtime), as_indices(coefficients), grid,
                                           out);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_model_covariance(SEXP model, const Rcpp::List& nodes,
                                         const Rcpp::List& runtime) {
  LinearModel& linear = as_model(model);
  const Index size = linear.size();
  Output out(size, size);
  linear.covariance(as_runtime(runtime), as_nodes(nodes), out.map);
  return out.value;
}

// `extra` holds further columns to go after sigma^2.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_model_draws(SEXP model, const Rcpp::List& nodes, SEXP extra,
                                    const Rcpp::NumericVector& seed, bool as_factored,
                                    const Rcpp::List& runtime) {
  LinearModel& linear = as_model(model);
  const Index size = linear.size();
  const ConstMatrixMap rest = as_matrix(extra);
  Output out(rest.rows(), size + 1 + rest.cols());
  linear.draw(as_runtime(runtime), as_nodes(nodes), as_seed(seed), as_factored, out.map);
  out.map.rightCols(rest.cols()) = rest;
  return out.value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_leave_one_out(SEXP model, const Rcpp::List& columns,
                                      const Rcpp::NumericVector& y,
                                      const Rcpp::NumericVector& weights, const Rcpp::List& nodes,
                                      const Rcpp::List& runtime) {
  Output out(y.size(), 3);
  leave_one_out(as_runtime(runtime), as_model(model), as_columns(columns), as_vector(y),
                as_vector(weights), as_nodes(nodes), out.map);
  return out.value;
}
