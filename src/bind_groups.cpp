// Bindings for groups: their summary, their prior and their model.
#include <algorithm>
#include <string>

#include "convert.h"
#include "linalg/cholesky.h"
#include "models/leave_group_out.h"

using namespace conjugate;
using Rcpp::as;
using Rcpp::Named;

namespace {

// From the `groupings` and `crossings` of R's summary.
GroupSummary as_groups(const Rcpp::List& summary) {
  GroupSummary out;
  if (!summary.containsElementNamed("groupings")) return out;
  for (SEXP element : Rcpp::List(summary["groupings"])) {
    const Rcpp::List x(element);
    out.groupings.push_back({as_vector(x["shift"]), as_matrix(x["own"]), as_matrix(x["cross"])});
  }
  for (SEXP element : Rcpp::List(summary["crossings"])) {
    const Rcpp::List x(element);
    out.crossings.push_back({as<int>(x["a"]), as<int>(x["b"]), as<std::vector<int>>(x["first"]),
                             as<std::vector<int>>(x["second"]), as_matrix(x["moments"])});
  }
  return out;
}

Rcpp::List to_groups(const GroupSummary& groups) {
  Rcpp::List groupings;
  for (const Grouping& x : groups.groupings) {
    groupings.push_back(Rcpp::List::create(Named("shift") = to_vector(x.shift),
                                           Named("own") = to_matrix(x.own),
                                           Named("cross") = to_matrix(x.cross)));
  }
  Rcpp::List crossings;
  for (const Crossing& x : groups.crossings) {
    crossings.push_back(Rcpp::List::create(Named("a") = static_cast<int>(x.a),
                                           Named("b") = static_cast<int>(x.b),
                                           Named("first") = x.first, Named("second") = x.second,
                                           Named("moments") = to_matrix(x.moments)));
  }
  return Rcpp::List::create(Named("groupings") = groupings, Named("crossings") = crossings);
}

// From R's resolved_group().
GroupPrior as_group_prior(const Rcpp::List& prior) {
  GroupPrior out{
      as_matrix(prior["map"]), as_indices(prior["blocks"]), {}, as<int>(prior["baseline"]) - 1};
  const Indices partials = as_indices(prior["partials"]);
  for (Index k = 0; k < length(partials); k += 3)
    out.correlations.push_back({partials[k], partials[k + 1], partials[k + 2]});
  return out;
}

const GroupModel& as_group_model(SEXP model) {
  return dynamic_cast<const GroupModel&>(as_model(model));
}

}  // namespace

// Each of `groups` has the `level` of each row, the `count` of levels, and the `covariates`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_summarise_groups(const Rcpp::List& columns, SEXP weights, const Rcpp::List& summary,
                                const Rcpp::List& groups, const Rcpp::List& runtime) {
  std::vector<GroupRows> rows;
  for (SEXP element : groups) {
    const Rcpp::List group(element);
    const Columns covariates = as_columns(group["covariates"]);
    rows.push_back({INTEGER_RO(group["level"]), as<int>(group["count"]),
                    covariates.block(0, covariates.rows())});
  }
  return to_groups(summarise_groups(as_runtime(runtime), as_columns(columns),
                                    Rf_isNull(weights) == TRUE ? nullptr : REAL_RO(weights),
                                    as_summary(summary), std::move(rows)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_merge_groups(const Rcpp::List& a, const Rcpp::List& b,
                            const Rcpp::NumericVector& mean, const Rcpp::List& places) {
  std::vector<Indices> positions;
  for (SEXP place : places) positions.push_back(as_indices(place));
  return to_groups(merge_groups(as_groups(a), as_groups(b), as_vector(a["mean"]),
                                as_vector(b["mean"]), as_vector(mean), positions));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_widen(const Rcpp::List& summary, int grouping, SEXP map, const Rcpp::List& runtime) {
  GroupSummary groups = as_groups(summary);
  const Widened found =
      widen(as_runtime(runtime), as_summary(summary), groups, grouping - 1, as_matrix(map));
  Rcpp::List out = to_groups(groups);
  out["mean"] = to_vector(found.mean);
  out["factor"] = to_matrix(found.factor);
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_low_rank_root(SEXP x, const Rcpp::List& runtime) {
  return to_matrix(
      low_rank_root(as_runtime(runtime), as_matrix(x), 1e-10 * as_matrix(x).diagonal()));
}

// For each row of lambdas, a row with the entries of `left` times the root of the effects'
// covariance.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_group_roots(const Rcpp::List& prior, SEXP left, SEXP lambda) {
  const GroupPrior group = as_group_prior(prior);
  const ConstMatrixMap all = as_matrix(lambda);
  const ConstMatrixMap map = as_matrix(left);
  Output out(all.rows(), map.size());
  Vector own;
  Matrix root;
  for (Index i = 0; i < all.rows(); ++i) {
    root = map.lazyProduct(group.root(own = all.row(i)));
    out.map.row(i) = Eigen::Map<const Vector>(root.data(), root.size());
  }
  return out.value;
}

// A column of normals for each label, which depends on nothing but that label and the seed.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_labelled_normals(const std::vector<std::string>& labels, int count,
                                         const Rcpp::NumericVector& seed) {
  Output out(count, length(labels));
  for (Index j = 0; j < length(labels); ++j) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (const char letter : labels[j])
      hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    out.map.col(j) = Random(as_seed(seed) ^ hash, 0).normals(count, 1);
  }
  return out.value;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_group_model(const Rcpp::List& summary, const Rcpp::List& prior,
                     const Rcpp::List& runtime) {
  std::vector<GroupPrior> priors;
  for (SEXP element : Rcpp::List(prior["groupings"])) priors.push_back(as_group_prior(element));
  return Rcpp::XPtr<LinearModel>(
      new GroupModel(as_runtime(runtime), as_summary(summary), as_groups(summary), as_prior(prior),
                     std::move(priors), Rf_length(prior["blocks"])),
      true, R_NilValue, summary);
}

// A row for each node: the combinations in the rows of `columns`, then sigma^2.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_group_draws(SEXP model, const Rcpp::List& columns, const Rcpp::List& nodes,
                                    const Rcpp::NumericVector& seed, const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  const Nodes each = as_nodes(nodes);
  Output out(each.lambda.rows(), x.rows() + 1);
  as_group_model(model).draw_rows(as_runtime(runtime), x, each, as_seed(seed), out.map);
  return out.value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_leave_group_out(SEXP model, const Rcpp::List& columns,
                                        const Rcpp::List& sets, const Rcpp::List& nodes,
                                        const Rcpp::List& runtime) {
  const Nodes grid = as_nodes(nodes);
  const Rcpp::IntegerVector ends = sets["ends"];
  Output out(ends.size(), grid.lambda.rows());
  leave_group_out(as_runtime(runtime), as_group_model(model), as_columns(columns),
                  as_vector(sets["y"]), as_vector(sets["weights"]),
                  Indices(ends.begin(), ends.end()), grid, out.map);
  return out.value;
}
