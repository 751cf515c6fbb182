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

// Weighted points of t that stand in for its law, whose mode is given.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_law_rule(const Rcpp::List& law, double mode) {
  const ScaleLaw scale = as_law(law);
  const LogDensity1d log_density = [&](const Array& t) -> Array {
    return t.unaryExpr([&](double x) { return scale.log_kernel(x); });
  };
  const std::optional<Panels> panels = find_mass(log_density, mode, mode);
  if (!panels) Rcpp::stop("This prior is too vague to integrate.");
  return to_rule(integrate_panels(log_density, *panels).rule);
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
