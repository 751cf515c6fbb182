#include "convert.h"

#include <chrono>
#include <string>
#include <utility>

namespace conjugate {
namespace {

// A valid dgCMatrix.
Variable sparse_variable(const Rcpp::S4& matrix, Index rows_needed) {
  const int* size = INTEGER_RO(matrix.slot("Dim"));
  if (size[0] < rows_needed) Rcpp::stop("A column is shorter than the data.");
  return {{REAL_RO(matrix.slot("x")), INTEGER_RO(matrix.slot("i")), nullptr, size[0]},
          size[1],
          0,
          INTEGER_RO(matrix.slot("p"))};
}

// A numeric vector or matrix; or factor codes and R's coding_table(); or numbers and R's
// natural_spline().
Variable as_variable(SEXP values, SEXP table, Index rows_needed) {
  if (Rf_isS4(values) != FALSE) return sparse_variable(values, rows_needed);
  const Index rows = Rf_nrows(values);
  if (rows < rows_needed) Rcpp::stop("A column is shorter than the data.");
  Variable out{{}, Rf_ncols(values), rows};
  if (TYPEOF(values) == REALSXP) {
    out.first.real = REAL_RO(values);
  } else {
    out.first.integer = INTEGER_RO(values);
  }
  if (TYPEOF(table) == VECSXP) {
    const ConstMatrixMap knots = as_matrix(VECTOR_ELT(table, 0));
    out.first.spline = {knots.data(), knots.size(), as_matrix(VECTOR_ELT(table, 1)).data()};
    out.first.function = 0;
    out.width = knots.size() - 1;
  } else if (Rf_isNull(table) == FALSE) {
    const bool indicators = Rf_isMatrix(table) == FALSE;
    out.first.table = as_matrix(table).data();
    out.first.levels = out.stride = Rf_nrows(table);
    out.first.indicator = indicators ? 1 : 0;
    out.width =
        indicators ? Rf_asInteger(Rf_getAttrib(table, Rf_install("width"))) : Rf_ncols(table);
  }
  return out;
}

}  // namespace

Runtime as_runtime(const Rcpp::List& runtime) {
  return {&routines_named(Rcpp::as<std::string>(runtime["build"])),
          Rcpp::as<int>(runtime["threads"]), Rcpp::checkUserInterrupt,
          Rcpp::as<double>(runtime["memory"]) * 1e9 / sizeof(double)};
}

Runtime with_reports(Runtime runtime, std::function<void()> report) {
  using Clock = std::chrono::steady_clock;
  runtime.poll = [poll = std::move(runtime.poll), report = std::move(report),
                  last = Clock::now()]() mutable {
    poll();
    if (Clock::now() - last < std::chrono::milliseconds(200)) return;
    last = Clock::now();
    report();
  };
  return runtime;
}

GaussianPrior as_prior(const Rcpp::List& prior) {
  GaussianPrior out{as_vector(prior["mean"]),
                    as_vector(prior["precision"]),
                    as_vector(prior["penalty"]),
                    {},
                    {},
                    {},
                    {}};
  if (prior.containsElementNamed("shares")) out.shares = as_matrix(prior["shares"]);
  if (prior.containsElementNamed("membership")) out.membership = as_indices(prior["membership"]);
  out.transform = {out.penalty.size(), {}, Matrix(out.mean.size(), 0)};
  if (Rf_isNull(prior["transform"]) == FALSE) {
    const Rcpp::List transform = prior["transform"];
    out.transform.changed = as_indices(transform["changed"]);
    out.transform.columns = as_matrix(transform["columns"]);
  }
  return out;
}

ScaleLaw as_law(const Rcpp::List& law) {
  return {Rcpp::as<double>(law["shape"]), Rcpp::as<double>(law["power"]),
          Rcpp::as<double>(law["location"])};
}

Hyperparameter as_hyperparameter(const Rcpp::List& x) {
  Hyperparameter out{Rcpp::as<double>(x["value"]), std::nullopt};
  SEXP law = x["law"];
  if (Rf_isNull(law) == FALSE) out.law = as_law(law);
  return out;
}

std::vector<BlockScale> as_blocks(const Rcpp::List& blocks) {
  std::vector<BlockScale> out;
  for (SEXP element : blocks) {
    const Rcpp::List block(element);
    const auto family = Rcpp::as<std::string>(block["family"]);
    out.push_back({family == "normal"  ? Family::kNormal
                   : family == "lasso" ? Family::kLasso
                                       : Family::kHorseshoe,
                   Rcpp::as<double>(block["noise_power"]), Rcpp::as<double>(block["theta_power"]),
                   as_hyperparameter(block["theta"])});
  }
  return out;
}

Panels as_panels(const Rcpp::List& panels) {
  return {as_vector(panels["lower"]), as_vector(panels["upper"])};
}

Rcpp::List to_panels(const Panels& panels) {
  return Rcpp::List::create(Rcpp::Named("lower") = to_vector(panels.lower.matrix()),
                            Rcpp::Named("upper") = to_vector(panels.upper.matrix()));
}

Nodes as_nodes(const Rcpp::List& nodes) {
  return {as_matrix(nodes["lambda"]), as_vector(nodes["variance"]), as_vector(nodes["weight"]),
          Rcpp::as<double>(nodes["df"])};
}

LinearModel& as_model(SEXP pointer) { return *Rcpp::XPtr<LinearModel>(pointer); }

Columns as_columns(const Rcpp::List& columns) {
  SEXP rows = columns["rows"];
  const auto size = Rcpp::as<int>(columns["size"]);
  Columns out =
      Rf_isNull(rows) == TRUE ? Columns(size, nullptr) : Columns(Rf_length(rows), INTEGER_RO(rows));
  for (SEXP term : Rcpp::List(columns["terms"])) {
    Variables variables;
    if (TYPEOF(term) != VECSXP) variables.push_back(as_variable(term, R_NilValue, size));
    for (Index k = 0; TYPEOF(term) == VECSXP && k < Rf_length(term); ++k) {
      SEXP variable = VECTOR_ELT(term, k);
      variables.push_back(as_variable(VECTOR_ELT(variable, 0), VECTOR_ELT(variable, 1), size));
    }
    out.add_term(std::move(variables));
  }
  return out;
}

Summary as_summary(const Rcpp::List& summary) {
  Summary out{Rcpp::as<double>(summary["weight"]), as_vector(summary["mean"]),
              as_vector(summary["spread"]), as_matrix(summary["factor"]), std::nullopt};
  if (summary.containsElementNamed("sparse") && Rf_isNull(summary["sparse"]) == FALSE) {
    const Rcpp::List sparse = summary["sparse"];
    const Rcpp::NumericVector start = sparse["start"];
    const Vector root = as_vector(sparse["root"]);
    out.sparse = {
        {root.size(), Indices(start.begin(), start.end()),
         Rcpp::as<std::vector<int>>(sparse["row"]), Rcpp::as<std::vector<double>>(sparse["value"])},
        root};
  }
  return out;
}

Rcpp::RObject to_uncentred(const std::optional<Uncentred>& x) {
  if (!x) return R_NilValue;
  return Rcpp::List::create(
      Rcpp::Named("start") = Rcpp::NumericVector(x->rows.start.begin(), x->rows.start.end()),
      Rcpp::Named("row") = x->rows.row, Rcpp::Named("value") = x->rows.value,
      Rcpp::Named("root") = to_vector(x->root));
}

std::uint64_t as_seed(const Rcpp::NumericVector& seed) {
  return static_cast<std::uint64_t>(seed[0]) << 32U | static_cast<std::uint64_t>(seed[1]);
}

Indices as_indices(const Rcpp::IntegerVector& positions) {
  Indices out;
  for (const int position : positions) out.push_back(position - 1);
  return out;
}

Rcpp::IntegerVector to_positions(const Indices& indices) {
  Rcpp::IntegerVector out(length(indices));
  for (Index i = 0; i < length(indices); ++i) out[i] = static_cast<int>(indices[i] + 1);
  return out;
}

Vector as_vector(const Rcpp::NumericVector& x) {
  return Eigen::Map<const Vector>(x.begin(), x.size());
}

ConstMatrixMap as_matrix(SEXP x) {
  if (TYPEOF(x) != REALSXP) Rcpp::stop("Expected a matrix of doubles.");
  return {REAL_RO(x), Rf_nrows(x), Rf_ncols(x)};
}

Rcpp::NumericVector to_vector(const Eigen::Ref<const Vector>& x) {
  return {x.data(), x.data() + x.size()};
}

Rcpp::NumericMatrix to_matrix(const ConstMatrixRef& x) {
  Output out(x.rows(), x.cols());
  out.map = x;
  return out.value;
}

Output::Output(Index rows, Index cols)
    : value(Rcpp::no_init(static_cast<int>(rows), static_cast<int>(cols))),
      map(value.begin(), rows, cols) {}

}  // namespace conjugate
