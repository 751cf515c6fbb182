// Bindings for integrals over one scale.
#include "convert.h"
#include "integration/gauss_rule.h"

using namespace conjugate;
using Rcpp::Named;

namespace {

Rcpp::List to_rule(const Rule& rule) {
  return Rcpp::List::create(Named("node") = to_vector(rule.node.matrix()),
                            Named("weight") = to_vector(rule.weight.matrix()));
}

}  // namespace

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
  return to_rule(quadrature_rule({as_vector(lower), as_vector(upper)}));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gauss_rule(const Rcpp::NumericVector& node, const Rcpp::NumericVector& weight,
                          int size) {
  return to_rule(gauss_rule({as_vector(node), as_vector(weight)}, size));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_recurrence(const Rcpp::NumericVector& node, const Rcpp::NumericVector& weight,
                          int size) {
  const Recurrence found = recurrence({as_vector(node), as_vector(weight)}, size);
  return Rcpp::List::create(Named("centre") = to_vector(found.centre),
                            Named("link") = to_vector(found.link));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_law_log_density(const Rcpp::List& law, const Rcpp::NumericVector& t) {
  const ScaleLaw scale = as_law(law);
  const double constant = scale.log_constant();
  return to_vector(
      as_vector(t).unaryExpr([&](double x) { return scale.log_kernel(x) + constant; }));
}
