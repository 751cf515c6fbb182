// Adaptive quadrature of a density on the real line, by panels of Gauss-Legendre nodes.
#pragma once

#include <functional>
#include <optional>

#include "base/types.h"

namespace conjugate {

using LogDensity1d = std::function<Array(const Array&)>;

struct Panels {
  Array lower;
  Array upper;
};

// The nodes of each panel in turn, and their quadrature weights.
struct Rule {
  Array node;
  Array weight;
};

Rule quadrature_rule(const Panels& panels);

// Panels, in order, that hold the mass of exp(log_density) and integrate it to about ten digits.
// The log density must vary on a scale of about 1, however large its values, and have at most one
// mode on either side of [lower, upper]. Returns nothing if a tail does not fall away.
std::optional<Panels> find_mass(const LogDensity1d& log_density, double lower, double upper);

// The nodes of the panels, with weights that sum to 1, and the log of the integral.
struct Quadrature {
  Rule rule;
  double log_total;
};
Quadrature integrate_panels(const LogDensity1d& log_density, const Panels& panels);

// Continuous draws by inversion, one for each uniform.
Array draw_from_panels(const LogDensity1d& log_density, const Panels& panels,
                       const Array& uniforms);

// Of the density on (0, 1) whose logarithm is a line that rises by `rise`.
double tilted_quantile(double probability, double rise);

}  // namespace conjugate
