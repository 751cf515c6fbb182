// Adaptive quadrature of a density on the real line, by panels of Gauss-Legendre nodes.
#pragma once

#include <functional>
#include <optional>

#include "base/types.h"

namespace conjugate {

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
std::optional<Panels> find_mass(const std::function<Array(const Array&)>& log_density, double lower,
                                double upper);

}  // namespace conjugate
