// Selection and averaging over the terms of a linear model, under Zellner's g prior.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/runtime.h"
#include "base/types.h"
#include "models/g_prior.h"

namespace conjugate {

// A column that earlier ones explain to within this share of its variance adds nothing to a model.
constexpr double kRedundant = 1e-11;

struct Term {
  Index first;  // its columns are consecutive
  Index width;
  bool forced;
  Indices needs;  // the earlier terms without which it cannot enter
};

struct ModelSpace {
  Matrix correlation;  // of the columns, then the response
  std::vector<Term> terms;
  Vector log_prior;  // of one model, by its count of terms that are not forced
  double n;
  std::shared_ptr<const GPrior> g;

  Index columns() const { return correlation.rows() - 1; }
  // Larger models would leave nothing to estimate the noise.
  bool allows(Index width) const { return static_cast<double>(width) <= n - 2; }

  double log_posterior(Index chosen, Index rank, double unexplained) const {
    return log_prior(chosen) + g->score(rank, unexplained).log_bayes_factor;
  }
};

struct WeightedModel {
  Indices terms;
  double weight;
};

struct Average {
  Vector inclusion;
  Vector slopes;                    // their posterior means, for standardised columns
  std::vector<WeightedModel> best;  // with their probabilities, the likeliest first
  std::vector<WeightedModel>
      sample;                   // stands in for all the models, with weights that sum to about 1
  double count = 0;             // of the models enumerated or visited
  double log_bayes_factor = 0;  // of the whole average, if it was enumerated
  Matrix traces;                // if it was sampled: each draw's log posterior and size
};

// The log of the number of models with each count of terms that are not forced. Throws if the terms
// need each other in too many different ways.
Array log_model_counts(const Runtime& runtime, const std::vector<Term>& terms);

// Visits every model, for at most 63 terms, in memory that does not grow with their number.
Average enumerate_models(const Runtime& runtime, const ModelSpace& space, Index best_count,
                         Index sample_size);

// Gibbs sampling, with swaps. `draws` is for each chain.
Average sample_models(const Runtime& runtime, const ModelSpace& space, Index best_count,
                      Index chains, Index warmup, Index draws, Index thin, std::uint64_t seed);

// The least-squares fit of one model, which further terms can extend.
class SubsetFit {
 public:
  SubsetFit(const ModelSpace& space, const Routines& routines)
      : space_(&space), routines_(&routines) {}
  SubsetFit(const ModelSpace& space, const Routines& routines, const Indices& terms);

  void add(Index term);
  // Goes back to when the fit had this many columns.
  void truncate(Index rank) { columns_.resize(rank); }

  const Indices& columns() const { return columns_; }  // without the redundant ones
  Index rank() const { return length(columns_); }
  double unexplained() const { return 1 - projection_.head(rank()).squaredNorm(); }
  Vector coefficients() const;
  auto factor() const { return r_.topLeftCorner(rank(), rank()); }  // its upper triangle

 private:
  const ModelSpace* space_;
  const Routines* routines_;
  Indices columns_;
  Matrix r_;
  Vector projection_;
};

}  // namespace conjugate
