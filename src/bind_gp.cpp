// Bindings for kernels and Gaussian processes.
#include "convert.h"
#include "integration/mode.h"
#include "models/gp_density.h"
#include "models/gp_draws.h"

using namespace conjugate;
using Rcpp::as;
using Rcpp::Named;

namespace {

Sites as_sites(const Rcpp::List& sites) {
  return {as_matrix(sites["x"]), as_matrix(sites["direction"]), LOGICAL_RO(sites["derivative"])};
}

std::optional<ConstMatrixMap> as_optional_matrix(SEXP x) {
  if (Rf_isNull(x) == TRUE) return std::nullopt;
  return as_matrix(x);
}

Kernel as_kernel(const Rcpp::List& kernel) {
  Kernel out{{}, {}, as_vector(kernel["values"])};
  for (SEXP element : Rcpp::List(kernel["leaves"])) {
    const Rcpp::List leaf(element);
    out.leaves.push_back({static_cast<Shape>(as<int>(leaf["shape"])), as<double>(leaf["order"]),
                          as_indices(leaf["columns"]), as<int>(leaf["first"]) - 1,
                          as_optional_matrix(leaf["table"]), as_optional_matrix(leaf["diagonal"])});
  }
  for (SEXP term : Rcpp::List(kernel["terms"])) out.terms.push_back(as_indices(term));
  return out;
}

Process as_process(const Rcpp::List& kernel, const Rcpp::List& posterior) {
  const Rcpp::List state = posterior["state"];
  return {as_kernel(kernel),
          as_sites(posterior["sites"]),
          as_matrix(posterior["factor"]),
          {as_vector(state["trend_mean"]), as_matrix(state["trend_root"]),
           as_matrix(state["basis"]), as_vector(state["weights"]), 0, 0}};
}

// From R's search_objective().
ProcessDensity as_density(const Rcpp::List& objective) {
  const Rcpp::List sites = objective["sites"];
  HyperparameterSpace space{as_vector(objective["values"]),
                            as_indices(objective["position"]),
                            {},
                            as<bool>(objective["profiled"])};
  for (SEXP law : Rcpp::List(objective["laws"]))
    space.laws.push_back(Rf_isNull(law) == TRUE ? ScaleLaw{} : as_law(law));
  return {as_kernel(objective["kernel"]),
          {as_sites(sites), as_matrix(sites["trend"]), as_vector(sites["y"]),
           as_indices(sites["group"]), as_vector(sites["share"]), as<double>(objective["floor"])},
          std::move(space)};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_kernel_matrix(const Rcpp::List& kernel, const Rcpp::List& a,
                                      const Rcpp::List& b, const Rcpp::List& runtime) {
  Output out(as_sites(a).size(), as_sites(b).size());
  covariance(as_runtime(runtime), as_kernel(kernel), as_sites(a), as_sites(b), 0, false, out.map);
  return out.value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_kernel_variances(const Rcpp::List& kernel, const Rcpp::List& sites,
                                         const Rcpp::List& runtime) {
  return to_vector(variances(as_runtime(runtime), as_kernel(kernel), as_sites(sites)));
}

// `known` is the factor for the leading sites, and `least` the jitter of each of the others.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gp_factor(const Rcpp::List& kernel, const Rcpp::List& sites,
                         const Rcpp::NumericVector& noise, SEXP known,
                         const Rcpp::NumericVector& least, const Rcpp::List& runtime) {
  const ConstMatrixMap leading = as_matrix(known);
  Output out(noise.size(), noise.size());
  out.map.topLeftCorner(leading.rows(), leading.cols()) = leading;
  const double jitter =
      factor_covariance(as_runtime(runtime), as_kernel(kernel), as_sites(sites), as_vector(noise),
                        as_vector(least), leading.cols(), out.map);
  return Rcpp::List::create(Named("factor") = out.value, Named("jitter") = jitter);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gp_condition(SEXP factor, SEXP trend, const Rcpp::NumericVector& y,
                            const Rcpp::List& runtime) {
  const Conditioned state =
      condition(as_runtime(runtime), as_matrix(factor), as_matrix(trend), as_vector(y));
  return Rcpp::List::create(
      Named("trend_mean") = to_vector(state.trend_mean),
      Named("trend_root") = to_matrix(state.trend_root), Named("basis") = to_matrix(state.basis),
      Named("weights") = to_vector(state.weights),
      Named("log_evidence") = Evidence(static_cast<double>(y.size() - state.trend_mean.size()))
                                  .given({state.log_determinant, state.squares}, 1));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gp_predict(const Rcpp::List& kernel, const Rcpp::List& posterior,
                          const Rcpp::List& sites, bool with_variance, const Rcpp::List& runtime) {
  const Sites at = as_sites(sites);
  Output mean(at.size(), 1);
  Output variance(with_variance ? at.size() : 0, 1);
  predict(as_runtime(runtime), as_process(kernel, posterior), at, as_matrix(sites["trend"]),
          mean.map, variance.map);
  return Rcpp::List::create(Named("mean") = mean.value, Named("variance") = variance.value);
}

// `anchored` is the posterior with anchors in its sites and factor, and `noise` is for the others.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_gp_deviations(const Rcpp::List& kernel, const Rcpp::List& own,
                                      const Rcpp::List& anchored, const Rcpp::NumericVector& noise,
                                      const Rcpp::List& sites, int count,
                                      const Rcpp::NumericVector& seed, const Rcpp::List& runtime) {
  const Process process = as_process(kernel, anchored);
  const Sites at = as_sites(sites);
  Output out(at.size(), count);
  draw_deviations(as_runtime(runtime),
                  {process.kernel, process.sites, process.factor, as_vector(noise), process.state},
                  as_kernel(own), at, as_matrix(sites["trend"]), as_seed(seed), out.map);
  return out.value;
}

// The Nystroem features of `sites`, in rows, given the factor of the kernel matrix of `centres`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_nystroem(const Rcpp::List& kernel, const Rcpp::List& centres, SEXP factor,
                                 const Rcpp::List& sites, const Rcpp::List& runtime) {
  Output out(as_sites(sites).size(), as_sites(centres).size());
  nystroem_features(as_runtime(runtime), as_kernel(kernel), as_sites(centres), as_matrix(factor),
                    as_sites(sites), out.map);
  return out.value;
}

// At the point in each row.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_gp_log_density(const Rcpp::List& objective, SEXP points,
                                       const Rcpp::List& runtime) {
  return to_vector(as_density(objective).values(as_runtime(runtime), as_matrix(points)).matrix());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gp_mode(const Rcpp::List& objective, const Rcpp::NumericVector& start,
                       double tolerance, const Rcpp::Function& report, const Rcpp::List& runtime) {
  const Mode mode = find_mode(
      with_reports(as_runtime(runtime), [&] { report(); }), as_density(objective), as_vector(start),
      {as_vector(objective["lower"]), as_vector(objective["upper"])}, tolerance);
  return Rcpp::List::create(Named("point") = to_vector(mode.point), Named("value") = mode.value,
                            Named("gradient") = to_vector(mode.slopes.gradient));
}

// [[Rcpp::export(rng = false)]]
double cpp_gp_common_factor(const Rcpp::List& objective, const Rcpp::NumericVector& point,
                            const Rcpp::List& runtime) {
  return as_density(objective).common_factor(as_runtime(runtime), as_vector(point));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_gp_precisions(const Rcpp::List& posterior, const Rcpp::List& runtime) {
  return to_vector(
      conditional_precisions(as_runtime(runtime), as_process(posterior["kernel"], posterior)));
}
