// The model that the sampler draws from, on a reduction's shrunk coordinates:
//
//   response = Z z + sigma e,    z[j] ~ N(0, s^2 local[j]),
//
// where s is the scale of j's block, and the local variances of a normal block are 1.
#pragma once

#include <optional>

#include "models/block_scale.h"
#include "models/evidence.h"
#include "models/reduction.h"
#include "samplers/directions.h"

namespace conjugate {

struct LocalScalePrior {
  std::vector<BlockScale> blocks;
  Indices membership;       // of each of the prior's coordinates; empty if there is one block
  Hyperparameter variance;  // sigma^2
};

// What the chains share.
struct LocalScaleModel {
  LocalScaleModel(const Runtime& runtime, const Reduction& reduction, double dof,
                  const LocalScalePrior& local_prior);

  Index size() const { return z.cols(); }
  Index block_count() const { return length(members); }
  Family family(Index b) const { return prior.blocks[b].family; }
  bool has(Family wanted) const;
  // The columns of a group, from its first, down to the last row in which any is not zero.
  ConstView group(Index first) const;

  LocalScalePrior prior;
  Indices block;                 // of each column
  std::vector<Indices> members;  // of each block
  Matrix z;
  Indices height;     // the rows of each column down to its last that is not zero
  Vector squares;     // the squared norm of each column
  Matrix last_group;  // the columns that do not fill a group, padded with zeros
  Matrix overlaps;    // column j: its inner products with the columns of its group
  Vector response;
  double residual;
  double df;  // rows, less flat coefficients
  Evidence evidence{df};

  // One coordinate at a time mixes slowly on wide or collinear columns, so these get block moves.
  bool wide;
  bool collinear = false;
  Matrix gram;  // Z'Z, for collinear columns that are not wide
  std::vector<Direction> directions;
  Indices tangled;       // the very weak directions that join three to eight columns of one block
  Vector least_squares;  // empty for wide data
};

}  // namespace conjugate
