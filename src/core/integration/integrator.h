// The integral over a model's scales, as weighted points. It knows nothing of regression.
#pragma once

#include <cstdint>
#include <optional>

#include "integration/interpolation.h"
#include "integration/lattice.h"

namespace conjugate {

// The rungs. kAuto takes the first of grid, importance and Hamiltonian that passes its check.
enum class Method { kAuto, kGrid, kMode, kVariational, kImportance, kHamiltonian };

struct IntegratorControl {
  Method method;
  std::uint64_t seed;
  double min_ess;
  double max_rhat;
  Index draws;  // zero for as many as the checks need
  Index chains;
  Index warmup;
  Index thin;
  Index max_sweeps;
};

struct Integral {
  Method method;
  Matrix points;
  Array weight;
  std::optional<double> log_total;  // from the rungs that are not approximations

  std::optional<Panels> panels;  // of a grid in one dimension
  std::optional<Lattice> lattice;
  std::optional<Interpolation> interpolation;  // if the density was not evaluated at the points

  bool passed = true;
  Index modes = 0;  // found by the search, where there was one
  std::optional<double> ess;
  std::optional<double> pareto_k;
  std::optional<double> rhat;
  std::optional<double> divergences;
};

// The density must have no bends beyond `span`. Nothing if it cannot be integrated by the method.
std::optional<Integral> integrate(const Runtime& runtime, const LogDensity& density,
                                  const Box& span, const IntegratorControl& control);

inline LogDensity1d along(const Runtime& runtime, const LogDensity& density) {
  return [&](const Array& t) { return density.values(runtime, t.matrix()); };
}

}  // namespace conjugate
