// The components of a linear model's posterior: as few nodes as stand in for its whole integral.
#pragma once

#include "integration/integrator.h"
#include "models/scale_posterior.h"

namespace conjugate {

struct MixtureNodes {
  Nodes nodes;
  bool reaches_tails;  // whether they are a grid's own, whose ends show a variance that diverges
  Nodes all;           // at each point of the integral
};

MixtureNodes mixture_nodes(const Runtime& runtime, const ScalePosterior& posterior,
                           const Integral& integral);

}  // namespace conjugate
