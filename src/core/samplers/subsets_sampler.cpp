// Sampling of a model space that is too large to enumerate.
#include <algorithm>
#include <map>

#include "base/random.h"
#include "models/subsets.h"

namespace conjugate {
namespace {

class ModelChain {
 public:
  ModelChain(const ModelSpace& space, const Routines& routines, Random random)
      : space_(space),
        routines_(routines),
        random_(random),
        fit_(space, routines),
        held_(space.terms.size(), false),
        dependants_(space.terms.size(), 0) {
    for (Index t = 0; t < length(space.terms); ++t) {
      // Chains start apart, each from a few terms at random.
      const bool wanted =
          random_.uniform() * static_cast<double>(space.terms.size()) < 8 && can_add(t);
      if (!space.terms[t].forced && !wanted) continue;
      fit_.add(t);
      mark(t, true);
    }
  }

  void sweep() {
    const Index count = length(space_.terms);
    for (Index t = 0; t < count; ++t) {
      if (!held_[t]) {
        if (can_add(t)) try_adding(t);
      } else if (can_drop(t)) {
        try_dropping(t, -1);
      }
    }
    // Swapping a term for another lets a chain pass between near copies.
    for (int i = 0; i < 4 && !terms_.empty(); ++i) {
      const Index out = terms_[pick(length(terms_))];
      const Index in = pick(count);
      if (!held_[in] && can_drop(out)) try_dropping(out, in);
    }
  }

  Indices terms() const {
    Indices sorted = terms_;
    std::sort(sorted.begin(), sorted.end());
    return sorted;
  }

  double log_posterior() const {
    return space_.log_posterior(chosen_, fit_.rank(), fit_.unexplained());
  }

 private:
  Index pick(Index count) {
    return static_cast<Index>(random_.uniform() * static_cast<double>(count));
  }

  bool can_add(Index t) const {
    const Term& term = space_.terms[t];
    return space_.allows(width_ + term.width) &&
           std::all_of(term.needs.begin(), term.needs.end(),
                       [&](Index other) { return held_[other]; });
  }

  bool can_drop(Index t) const { return !space_.terms[t].forced && dependants_[t] == 0; }

  void mark(Index t, bool held) {
    const Term& term = space_.terms[t];
    const Index change = held ? 1 : -1;
    held_[t] = held;
    width_ += change * term.width;
    chosen_ += term.forced ? 0 : change;
    for (const Index other : term.needs) dependants_[other] += change;
    if (held) {
      terms_.push_back(t);
    } else {
      terms_.erase(std::find(terms_.begin(), terms_.end(), t));
    }
  }

  bool accepts(double proposed, double now) {
    return random_.uniform() * (1 + std::exp(now - proposed)) < 1;
  }

  void try_adding(Index t) {
    const double now = log_posterior();
    const Index rank = fit_.rank();
    fit_.add(t);
    if (accepts(space_.log_posterior(chosen_ + 1, fit_.rank(), fit_.unexplained()), now)) {
      mark(t, true);
    } else {
      fit_.truncate(rank);
    }
  }

  // Proposes the model without `out`, and with `in` unless that is negative.
  void try_dropping(Index out, Index in) {
    const double now = log_posterior();
    mark(out, false);
    if (in < 0 || can_add(in)) {
      SubsetFit other(space_, routines_, terms_);
      if (in >= 0) other.add(in);
      if (accepts(
              space_.log_posterior(chosen_ + (in < 0 ? 0 : 1), other.rank(), other.unexplained()),
              now)) {
        fit_ = std::move(other);
        if (in >= 0) mark(in, true);
        return;
      }
    }
    mark(out, true);
  }

  const ModelSpace& space_;
  const Routines& routines_;
  Random random_;
  SubsetFit fit_;
  Indices terms_;
  std::vector<bool> held_;
  Indices dependants_;
  Index width_ = 0;
  Index chosen_ = 0;
};

}  // namespace

Average sample_models(const Runtime& runtime, const ModelSpace& space, Index best_count,
                      Index chains, Index warmup, Index draws, Index thin, std::uint64_t seed) {
  Average out{Vector::Zero(length(space.terms)), Vector::Zero(space.columns()), {}, {}, 0, 0,
              Matrix(chains * draws, 2)};
  std::vector<Indices> visited(chains * draws);
  parallel_for(runtime, chains, 1e9, [&](Index k, const Runtime& inner) {
    ModelChain chain(space, *inner.routines, Random(seed, k));
    for (Index i = -warmup; i < draws * thin; ++i) {
      inner.poll();
      chain.sweep();
      if (i < 0 || i % thin != 0) continue;
      const Index row = k * draws + i / thin;
      visited[row] = chain.terms();
      out.traces.row(row) << chain.log_posterior(), static_cast<double>(visited[row].size());
    }
  });

  std::map<Indices, double> shares;
  for (const Indices& terms : visited) shares[terms] += 1 / static_cast<double>(visited.size());
  for (const auto& [terms, share] : shares) {
    const SubsetFit fit(space, *runtime.routines, terms);
    const Vector coefficients =
        space.g->score(fit.rank(), fit.unexplained()).shrinkage * fit.coefficients();
    for (Index k = 0; k < fit.rank(); ++k) out.slopes(fit.columns()[k]) += share * coefficients(k);
    for (const Index t : terms) out.inclusion(t) += share;
    out.sample.push_back({terms, share});
  }
  std::stable_sort(
      out.sample.begin(), out.sample.end(),
      [](const WeightedModel& a, const WeightedModel& b) { return a.weight > b.weight; });
  out.best.assign(out.sample.begin(),
                  out.sample.begin() + std::min(best_count, length(out.sample)));
  out.count = static_cast<double>(shares.size());
  return out;
}

}  // namespace conjugate
