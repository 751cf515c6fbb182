// The trapezoid rule in a few dimensions, on the points of a lattice that hold any mass. For a
// smooth density its error falls exponentially as the steps shrink.
#pragma once

#include <optional>

#include "integration/approximation.h"
#include "integration/density.h"
#include "integration/grid.h"

namespace conjugate {

constexpr Index kMaxLatticeDimension = 4;

struct Lattice {
  Matrix points;  // in rows
  Vector step;
  Array log_density;
};

// Spreads from the modes. Nothing if that takes more than `most` points.
std::optional<Lattice> fill_lattice(const Runtime& runtime, const LogDensity& density,
                                    const Approximation& modes, Index most);

// Continuous draws, from a row of uniforms for each: one to pick a cell, then one for each axis.
Matrix draw_from_lattice(const Lattice& lattice, const Matrix& uniforms);

// The distribution of a smooth function of the point, given by its `values`, as weighted values
// that are about `resolution` apart or closer.
Rule spread_over_cells(const Lattice& lattice, const Array& values, double resolution);

}  // namespace conjugate
