// Bindings that read rows.
#include <string>

#include "convert.h"
#include "core/sparse_rows.h"

using namespace conjugate;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_builds() {
  Rcpp::CharacterVector names;
  for (const Routines* build : available_routines()) names.push_back(build->name);
  return names;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_incomplete_rows(const Rcpp::List& columns, const Rcpp::List& runtime) {
  return Rcpp::wrap(incomplete_rows(as_runtime(runtime), as_columns(columns)));
}

// The factor gets a leading column of zeros for an intercept, which `columns` leaves out.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_summarise(const Rcpp::List& columns, SEXP weights, bool intercept,
                         const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const Index lead = intercept ? 1 : 0;
  Output factor(factor_rows(x.rows(), x.cols()), lead + x.cols());
  factor.map.leftCols(lead).setZero();
  const double* w = Rf_isNull(weights) == TRUE ? nullptr : REAL_RO(weights);
  const Reading reading = summarise(as_runtime(runtime), x, w, factor.map.rightCols(x.cols()));
  return Rcpp::List::create(
      Named("weight") = reading.weight, Named("mean") = to_vector(reading.mean),
      Named("spread") = to_vector(reading.spread), Named("lowest") = to_vector(reading.lowest),
      Named("highest") = to_vector(reading.highest), Named("factor") = factor.value,
      Named("checksum") = std::to_string(reading.checksum));
}

// [[Rcpp::export(rng = false)]]
std::string cpp_checksum(const Rcpp::List& columns, const Rcpp::List& runtime) {
  return std::to_string(checksum(as_runtime(runtime), as_columns(columns)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_merged_factor(const Rcpp::List& a, const Rcpp::List& b, bool intercept,
                                      const Rcpp::List& runtime) {
  return to_matrix(merged_factor(as_runtime(runtime), as_summary(a), as_summary(b), intercept));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_design_matrix(const Rcpp::List& columns) {
  const Columns x = as_columns(columns);
  return to_matrix(x.block(0, x.rows()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_multiply(const Rcpp::List& columns, SEXP coefficients,
                                 const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const ConstMatrixMap b = as_matrix(coefficients);
  if (b.rows() != x.cols()) Rcpp::stop("The columns and the coefficients differ in number.");
  Output out(x.rows(), b.cols());
  multiply(as_runtime(runtime), x, b, out.map);
  return out.value;
}
