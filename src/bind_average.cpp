// Bindings for model averaging. An averaged posterior lives behind an external pointer.
#include "convert.h"
#include "integration/diagnostics.h"
#include "models/averaged.h"

using namespace conjugate;
using Rcpp::as;
using Rcpp::Named;

namespace {

std::vector<Term> as_terms(const Rcpp::List& list) {
  std::vector<Term> terms;
  for (SEXP element : list) {
    const Rcpp::List term(element);
    terms.push_back({as<int>(term["first"]) - 1, as<int>(term["width"]), as<bool>(term["forced"]),
                     as_indices(term["needs"])});
  }
  return terms;
}

ModelSpace as_space(const Runtime& runtime, const Rcpp::List& space, const Summary& data) {
  const auto n = as<double>(space["n"]);
  return {correlation(runtime, data), as_terms(space["terms"]), as_vector(space["log_prior"]), n,
          std::make_shared<GPrior>(n, as_hyperparameter(space["g"]), data.mean.size())};
}

Rcpp::List to_models(const std::vector<WeightedModel>& models) {
  Rcpp::List terms(length(models));
  Rcpp::NumericVector weight(length(models));
  for (Index m = 0; m < length(models); ++m) {
    terms[m] = to_positions(models[m].terms);
    weight[m] = models[m].weight;
  }
  return Rcpp::List::create(Named("terms") = terms, Named("weight") = weight);
}

const Averaged& as_averaged(SEXP pointer) { return *Rcpp::XPtr<Averaged>(pointer); }

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_log_model_counts(const Rcpp::List& terms, const Rcpp::List& runtime) {
  return to_vector(log_model_counts(as_runtime(runtime), as_terms(terms)).matrix());
}

// With no `control`, the models are enumerated.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_average(const Rcpp::List& space, const Rcpp::List& summary,
                       const Rcpp::List& control, const Rcpp::List& runtime) {
  constexpr Index kBest = 100;
  constexpr Index kSample = 4096;
  const Runtime host = as_runtime(runtime);
  const ModelSpace models = as_space(host, space, as_summary(summary));
  const bool sampled = control.size() > 0;
  const Average out = sampled ? sample_models(host, models, kBest, as<int>(control["chains"]),
                                              as<int>(control["warmup"]), as<int>(control["each"]),
                                              as<int>(control["thin"]), as_seed(control["seed"]))
                              : enumerate_models(host, models, kBest, kSample);
  return Rcpp::List::create(
      Named("inclusion") = to_vector(out.inclusion), Named("slopes") = to_vector(out.slopes),
      Named("best") = to_models(out.best), Named("sample") = to_models(out.sample),
      Named("count") = out.count, Named("log_bayes_factor") = out.log_bayes_factor,
      Named("diagnostics") = to_matrix(
          sampled ? diagnose(host, out.traces, as<int>(control["chains"])) : Matrix(0, 3)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_averaged(const Rcpp::List& space, const Rcpp::List& summary,
                        const Rcpp::List& models, const Rcpp::List& runtime) {
  const Runtime host = as_runtime(runtime);
  const Summary data = as_summary(summary);
  const Rcpp::List each = models["terms"];
  const Vector weight = as_vector(models["weight"]);
  std::vector<WeightedModel> terms;
  for (SEXP model : each)
    terms.push_back({as_indices(model), weight(length(terms)) / weight.sum()});
  const Rcpp::XPtr<Averaged> pointer(new Averaged(host, as_space(host, space, data), data, terms));
  return Rcpp::List::create(Named("pointer") = pointer,
                            Named("variance") = to_vector(pointer->nodes().variance.matrix()),
                            Named("weight") = to_vector(pointer->nodes().weight.matrix()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_averaged_components(SEXP averaged, const Rcpp::List& columns,
                                   const Rcpp::List& runtime) {
  const Columns x = as_columns(columns);
  return components(x.rows(), as_averaged(averaged).nodes().weight.size(),
                    [&](const Components& out) {
                      as_averaged(averaged).components(as_runtime(runtime), x, out);
                    });
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_averaged_within(SEXP averaged, const Rcpp::List& runtime) {
  return to_matrix(as_averaged(averaged).within(as_runtime(runtime)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_averaged_draws(SEXP averaged, const Rcpp::IntegerVector& which, int columns,
                                       const Rcpp::NumericVector& seed, const Rcpp::List& runtime) {
  Output out(which.size(), columns);
  as_averaged(averaged).draw(as_runtime(runtime), as_indices(which), as_seed(seed), out.map);
  return out.value;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_averaged_g_density(SEXP averaged, const Rcpp::NumericVector& t,
                                           const Rcpp::List& runtime) {
  return to_vector(as_averaged(averaged).g_log_density(as_runtime(runtime), as_vector(t)).matrix());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_averaged_g_panels(SEXP averaged, const Rcpp::List& runtime) {
  const std::optional<Panels> panels = as_averaged(averaged).g_panels(as_runtime(runtime));
  if (!panels) Rcpp::stop("The prior of `g` is too vague to integrate.");
  return to_panels(*panels);
}
