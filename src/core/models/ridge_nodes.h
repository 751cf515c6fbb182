// The components of a ridge model's posterior: as few nodes as stand in for its whole grid.
#pragma once

#include "integration/grid.h"
#include "models/scale_posterior.h"

namespace conjugate {

struct GridNodes {
  Nodes nodes;
  bool reaches_tails;  // whether they are the grid's own, which show a variance that diverges
};

// `grid` integrates the posterior, which has one scale and one block.
GridNodes ridge_nodes(const Runtime& runtime, const ScalePosterior& posterior, const Rule& grid);

}  // namespace conjugate
