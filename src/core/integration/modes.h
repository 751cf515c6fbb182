// The search for all the modes of a density that hold any of its mass.
#pragma once

#include "integration/approximation.h"
#include "integration/density.h"

namespace conjugate {

// The density must have no bends beyond `span`. Each lobe is Laplace's approximation at one mode,
// the highest first. There are none if the density is nowhere finite.
Approximation find_modes(const Runtime& runtime, const LogDensity& density, const Box& span);

}  // namespace conjugate
