// Bindings that read rows.
#include <string>

#include "convert.h"
#include "data/distinct_rows.h"
#include "data/sparse_rows.h"
#include "data/sparse_summary.h"

using namespace conjugate;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_builds() {
  Rcpp::CharacterVector names;
  for (const Routines* build : available_routines()) names.push_back(build->name);
  return names;
}

// Which elements of a list are numbers with no class and no dimensions.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector cpp_is_plain(SEXP values) {
  Rcpp::LogicalVector out(Rf_length(values));
  for (Index i = 0; i < out.size(); ++i) {
    SEXP x = VECTOR_ELT(values, i);
    out[i] = static_cast<int>((TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP) &&
                              Rf_isObject(x) == FALSE && Rf_isArray(x) == FALSE);
  }
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_incomplete_rows(const Rcpp::List& columns, const Rcpp::List& runtime) {
  return Rcpp::wrap(incomplete_rows(as_runtime(runtime), as_columns(columns)));
}

// The summary gets a leading column for an intercept, which `columns` leaves out.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_summarise(const Rcpp::List& columns, SEXP weights, bool intercept, bool sparse,
                         const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const Columns x = as_columns(columns);
  const Index lead = intercept ? 1 : 0;
  Output factor(sparse ? 0 : factor_rows(x.rows(), x.cols()), lead + x.cols());
  factor.map.leftCols(lead).setZero();
  const double* w = Rf_isNull(weights) == TRUE ? nullptr : REAL_RO(weights);
  std::optional<Uncentred> rows;
  const Reading reading = sparse ? summarise_sparse(host, x, w, intercept, rows.emplace())
                                 : summarise(host, x, w, factor.map.rightCols(x.cols()));
  const auto with_lead = [&](double first, const Vector& rest) {
    Vector out(lead + rest.size());
    out.head(lead).setConstant(first);
    out.tail(rest.size()) = rest;
    return to_vector(out);
  };
  const Rcpp::RObject checksum =
      reading.checksum ? Rcpp::wrap(std::to_string(*reading.checksum)) : R_NilValue;
  return Rcpp::List::create(
      Named("weight") = reading.weight, Named("mean") = with_lead(1, reading.mean),
      Named("spread") = with_lead(0, reading.spread),
      Named("lowest") = with_lead(1, reading.lowest),
      Named("highest") = with_lead(1, reading.highest),
      Named("nonzero") = with_lead(static_cast<double>(x.rows()), reading.nonzero),
      Named("factor") = factor.value, Named("sparse") = to_uncentred(rows),
      Named("checksum") = checksum);
}

// [[Rcpp::export(rng = false)]]
std::string cpp_checksum(const Rcpp::List& columns, const Rcpp::List& runtime) {
  return std::to_string(checksum(as_runtime(runtime), as_columns(columns)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_merge(const Rcpp::List& a, const Rcpp::List& b, bool intercept,
                     const Rcpp::List& runtime) {
  const Summary first = as_summary(a);
  const Summary second = as_summary(b);
  if (first.mean.size() != second.mean.size()) Rcpp::stop("The summaries differ in their columns.");
  const std::optional<Uncentred> rows = merged_rows(first, second);
  return Rcpp::List::create(
      Named("spread") = to_vector(merged_spread(first, second)),
      Named("factor") =
          to_matrix(rows ? Matrix(0, first.mean.size())
                         : merged_factor(as_runtime(runtime), first, second, intercept)),
      Named("sparse") = to_uncentred(rows));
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

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_distinct_rows(const Rcpp::List& columns, SEXP counts, int most, int zeros,
                             const Rcpp::List& runtime) {
  const DistinctRows found = distinct_rows(as_runtime(runtime), as_columns(columns),
                                           Rf_isNull(counts) == TRUE ? nullptr : REAL_RO(counts),
                                           most, static_cast<unsigned>(zeros));
  return Rcpp::List::create(Named("values") = to_matrix(found.values),
                            Named("count") = to_vector(found.count),
                            Named("zeros") = static_cast<int>(found.zeros));
}
