#include "integration/integrator.h"

#include <algorithm>
#include <cmath>

#include "integration/diagnostics.h"
#include "integration/hamiltonian.h"
#include "integration/importance.h"
#include "integration/modes.h"
#include "integration/variational.h"

namespace conjugate {
namespace {

constexpr Index kFirstCount = 2048;
constexpr Index kMaxCount = 32768;

Integral weighted(Method method, Matrix points, const Array& weight) {
  Integral out;
  out.method = method;
  out.points = std::move(points);
  out.weight = weight / weight.sum();
  return out;
}

std::optional<Integral> by_panels(const Runtime& runtime, const LogDensity& density,
                                  const Box& span) {
  const std::optional<Panels> panels =
      find_mass(along(runtime, density), span.lower(0), span.upper(0));
  if (!panels) return std::nullopt;
  const Quadrature found = integrate_panels(along(runtime, density), *panels);
  Integral out = weighted(Method::kGrid, found.rule.node.matrix(), found.rule.weight);
  out.log_total = found.log_total;
  out.panels = panels;
  return out;
}

std::optional<Integral> by_lattice(const Runtime& runtime, const LogDensity& density,
                                   const Approximation& modes, Index most) {
  std::optional<Lattice> lattice = fill_lattice(runtime, density, modes, most);
  if (!lattice) return std::nullopt;
  const double log_sum = log_sum_exp(lattice->log_density);
  Integral out = weighted(Method::kGrid, lattice->points, (lattice->log_density - log_sum).exp());
  out.log_total = log_sum + lattice->step.array().log().sum();
  out.lattice = std::move(lattice);
  return out;
}

Integral by_variational(const Runtime& runtime, const LogDensity& density,
                        const Approximation& normal, const IntegratorControl& control) {
  WeightedPoints sample;
  extend_sample(runtime, density, normal, control.draws > 0 ? control.draws : kFirstCount,
                Random(control.seed, 1), sample);
  Integral out =
      weighted(Method::kVariational, sample.points, sample.log_ratio.isFinite().cast<double>());
  out.pareto_k = sample.pareto_k();
  out.passed = out.pareto_k < kMaxParetoK;
  return out;
}

Integral importance_integral(const WeightedPoints& sample, const IntegratorControl& control) {
  Integral out = weighted(Method::kImportance, sample.points, sample.weight());
  out.log_total = sample.log_total();
  out.ess = sample.effective_size();
  out.pareto_k = sample.pareto_k();
  out.passed = out.ess >= control.min_ess && sample.has_light_tail();
  return out;
}

// The weights are uneven just where intervals end, so cheap densities aim for twice the size asked.
Integral by_importance(const Runtime& runtime, const LogDensity& density,
                       const Approximation& proposal, const IntegratorControl& control) {
  const double wanted = control.min_ess * (density.is_costly() ? 1 : 2);
  const Index most = std::max(kMaxCount, static_cast<Index>(16 * wanted));
  WeightedPoints sample;
  for (Index count = control.draws > 0 ? control.draws : kFirstCount;; count *= 2) {
    extend_sample(runtime, density, proposal, count, Random(control.seed, 1), sample);
    const double ess = sample.effective_size();
    const bool hopeless =
        ess * static_cast<double>(most) < control.min_ess * static_cast<double>(count);
    if (control.draws > 0 || 2 * count > most || hopeless ||
        (ess >= wanted && sample.has_light_tail()))
      break;
  }
  return importance_integral(sample, control);
}

// A grid is better while it is quick, and in many dimensions a warp of each axis gains little.
bool is_worth_warping(const LogDensity& density) {
  const Index d = density.dimension();
  return d <= 8 && (d > 2 || density.flops() > 4e6);
}

// Its tails are lighter than the t proposal's, so its ratios must pass a stricter check.
std::optional<Integral> by_warping(const Runtime& runtime, const LogDensity& density,
                                   const Lobe& mode, const IntegratorControl& control) {
  std::optional<WarpedSample> found =
      warped_sample(runtime, density, mode, control.min_ess, control.seed);
  if (!found) return std::nullopt;
  Integral out = importance_integral(found->sample, control);
  out.interpolation = std::move(found->interpolation);
  if (!out.passed || out.weight.maxCoeff() * control.min_ess > 4) return std::nullopt;
  return out;
}

Integral by_hamiltonian(const Runtime& runtime, const LogDensity& density,
                        const Approximation& modes, Approximation proposal,
                        const IntegratorControl& control) {
  const Index d = density.dimension();
  std::vector<HamiltonianChain> chains;
  for (Index k = 0; k < control.chains; ++k) {
    chains.emplace_back(runtime, density, proposal, modes.lobes[k % length(modes.lobes)].centre,
                        Random(control.seed, 100 + k));
  }
  Integral out;
  Matrix draws(0, d + 1);
  for (Index each = 2 * ceil_div(control.draws > 0 ? control.draws : 4000, 2 * control.chains);;
       each *= 2) {
    const Index held = draws.rows() / control.chains;
    Matrix more(each * control.chains, d + 1);
    parallel_for(runtime, control.chains, 30 * density.flops() * static_cast<double>(more.rows()),
                 [&](Index k, const Runtime& inner) {
                   if (held == 0) chains[k].warm_up(inner, control.warmup);
                   more.middleRows(k * each, held) = draws.middleRows(k * held, held);
                   chains[k].sample(inner, control.thin,
                                    more.middleRows(k * each + held, each - held));
                 });
    draws = std::move(more);
    const Matrix found = diagnose(runtime, draws.leftCols(d), control.chains);
    out = weighted(Method::kHamiltonian, draws.leftCols(d), Array::Ones(draws.rows()));
    out.rhat = found.col(0).maxCoeff();
    out.ess = found.rightCols(2).minCoeff();
    out.passed = found.allFinite() && out.rhat < control.max_rhat && out.ess >= control.min_ess;
    if (out.passed || control.draws > 0 || 2 * each * control.thin > control.max_sweeps ||
        draws.rows() >= std::max(kMaxCount, static_cast<Index>(32 * control.min_ess)))
      break;
  }
  double divergences = 0;
  for (const HamiltonianChain& chain : chains)
    divergences += static_cast<double>(chain.divergences());
  out.divergences = divergences;
  out.passed = out.passed && divergences <= 1e-3 * static_cast<double>(draws.rows() * control.thin);

  proposal.refit(runtime, out.points, out.weight);
  WeightedPoints offered;
  extend_sample(runtime, density, proposal, draws.rows(), Random(control.seed, 2), offered);
  out.log_total = bridge_log_total(draws.col(d).array() - proposal.log_density(runtime, out.points),
                                   offered.log_ratio);
  return out;
}

std::optional<Integral> from_modes(const Runtime& runtime, const LogDensity& density,
                                   const Box& span, const Approximation& modes,
                                   const IntegratorControl& control) {
  const Method method = control.method;
  const Index d = density.dimension();
  if (method == Method::kMode)
    return weighted(method, modes.lobes[0].centre.transpose(), Array::Ones(1));
  if (method == Method::kGrid)
    return d <= kMaxLatticeDimension ? by_lattice(runtime, density, modes, 2000000) : std::nullopt;
  if (method == Method::kAuto && control.draws == 0 && length(modes.lobes) == 1 &&
      is_worth_warping(density)) {
    std::optional<Integral> warped = by_warping(runtime, density, modes.lobes[0], control);
    if (warped) return warped;
  }
  if (method == Method::kAuto && d == 1) return by_panels(runtime, density, span);
  if (method == Method::kAuto && d == 2) {
    std::optional<Integral> grid =
        by_lattice(runtime, density, modes, density.is_costly() ? 3000 : 30000);
    if (grid) return grid;
  }

  Approximation normal = modes;
  const Index count = std::max(method == Method::kVariational ? Index{256} : Index{16}, 4 * d);
  for (Lobe& lobe : normal.lobes)
    lobe = fit_normal(runtime, density, lobe, count, Random(control.seed, 0));
  if (method == Method::kVariational) return by_variational(runtime, density, normal, control);

  const Approximation proposal = adapted_proposal(runtime, density, normal, control.seed);
  if (method != Method::kHamiltonian) {
    Integral sample = by_importance(runtime, density, proposal, control);
    if (sample.passed || method == Method::kImportance) return sample;
  }
  return by_hamiltonian(runtime, density, modes, proposal, control);
}

}  // namespace

std::optional<Integral> integrate(const Runtime& runtime, const LogDensity& density,
                                  const Box& span, const IntegratorControl& control) {
  if (density.dimension() == 1 && (control.method == Method::kGrid ||
                                   (control.method == Method::kAuto && !is_worth_warping(density))))
    return by_panels(runtime, density, span);
  const Approximation modes = find_modes(runtime, density, span);
  if (modes.lobes.empty()) return std::nullopt;
  std::optional<Integral> out = from_modes(runtime, density, span, modes, control);
  if (out) out->modes = length(modes.lobes);
  return out;
}

}  // namespace conjugate
