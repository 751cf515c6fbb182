// Conversions between R's objects and the core's. Maps and parts point into R's memory.
#pragma once

#include <Rcpp/Lightest>
#include <cstdint>

#include "core/summary.h"

namespace conjugate {

// From R's runtime().
Runtime as_runtime(const Rcpp::List& runtime);
// From R's design_columns().
Columns as_columns(const Rcpp::List& columns);
Summary as_summary(const Rcpp::List& summary);
// From R's new_seed().
std::uint64_t as_seed(const Rcpp::NumericVector& seed);
// From 1-based positions, and to them.
Indices as_indices(const Rcpp::IntegerVector& positions);
Rcpp::IntegerVector to_positions(const Indices& indices);

Vector as_vector(const Rcpp::NumericVector& x);
// `x` must be a double matrix already, since a coerced copy would not outlive the call.
ConstMatrixMap as_matrix(SEXP x);
Rcpp::NumericVector to_vector(const Eigen::Ref<const Vector>& x);
Rcpp::NumericMatrix to_matrix(const ConstMatrixRef& x);

// An R matrix for the core to fill.
struct Output {
  Output(Index rows, Index cols);
  Rcpp::NumericMatrix value;
  Eigen::Map<Matrix> map;
};

}  // namespace conjugate
