// Conversions between R's objects and the core's. Maps and parts point into R's memory.
#pragma once

#include <Rcpp/Lightest>
#include <cstdint>

#include "integration/grid.h"
#include "models/block_scale.h"
#include "models/linear_model.h"
#include "models/reduction.h"

namespace conjugate {

// From R's conjugate_runtime().
Runtime as_runtime(const Rcpp::List& runtime);
// The runtime, with `report` called from its polls a few times a second.
Runtime with_reports(Runtime runtime, std::function<void()> report);
// From R's resolved_prior(), hyper_law(), hyperparameter() and block_scale().
GaussianPrior as_prior(const Rcpp::List& prior);
ScaleLaw as_law(const Rcpp::List& law);
Hyperparameter as_hyperparameter(const Rcpp::List& x);
std::vector<BlockScale> as_blocks(const Rcpp::List& blocks);
Panels as_panels(const Rcpp::List& panels);
Rcpp::List to_panels(const Panels& panels);
Nodes as_nodes(const Rcpp::List& nodes);

// From R's linear_model().
LinearModel& as_model(SEXP pointer);
// From R's design_columns().
Columns as_columns(const Rcpp::List& columns);
Summary as_summary(const Rcpp::List& summary);
// Its element `sparse`, which may be NULL.
Rcpp::RObject to_uncentred(const std::optional<Uncentred>& x);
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

// The components of `rows` mixtures, as `fill` sets them.
template <typename Fill>
Rcpp::List components(Index rows, Index count, Fill fill) {
  Output location(rows, count);
  Output unscaled(rows, count);
  fill(Components{location.map, unscaled.map});
  return Rcpp::List::create(Rcpp::Named("location") = location.value,
                            Rcpp::Named("unscaled") = unscaled.value);
}

}  // namespace conjugate
