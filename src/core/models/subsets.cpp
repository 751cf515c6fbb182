// Enumeration. The walk is depth first, and each depth keeps the Schur complement of the columns
// still to be decided. Most models are near the leaves, where that is tiny, so each costs a few
// operations.
#include "models/subsets.h"

#include <algorithm>
#include <limits>

namespace conjugate {
namespace {

using Mask = std::uint64_t;

struct Candidate {
  double key;
  double weight;
  Mask terms;
};

// The candidates with the largest keys.
class Largest {
 public:
  explicit Largest(Index size) : size_(size) {}

  void offer(const Candidate& candidate) {
    if (candidate.key <= threshold_) return;
    kept_.push_back(candidate);
    if (length(kept_) > 2 * size_) prune();
  }

  void absorb(const Largest& other) {
    threshold_ = std::max(threshold_, other.threshold_);
    for (const Candidate& candidate : other.kept_) offer(candidate);
  }

  const std::vector<Candidate>& sorted() {
    prune();
    std::sort(kept_.begin(), kept_.end(), is_ahead);
    return kept_;
  }

  // The largest key that was left out.
  double threshold() const { return threshold_; }

 private:
  static bool is_ahead(const Candidate& a, const Candidate& b) {
    return a.key > b.key || (a.key == b.key && a.terms < b.terms);
  }

  void prune() {
    if (length(kept_) <= size_) return;
    std::nth_element(kept_.begin(), kept_.begin() + size_, kept_.end(), is_ahead);
    threshold_ = std::max(threshold_, kept_[size_].key);
    kept_.resize(size_);
  }

  Index size_;
  double threshold_ = 0;
  std::vector<Candidate> kept_;
};

// A fixed number in (0, 1) for each model, by the SplitMix64 hash.
double scatter(Mask x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return (static_cast<double>(static_cast<std::int64_t>((x ^ (x >> 31U)) >> 12U)) + 0.5) * 0x1p-52;
}

// The models whose first `depth` terms are as in `prefix`. Weights are relative to exp(reference).
class Walk {
 public:
  Walk(const ModelSpace& space, Index depth, Mask prefix, double reference, Index best_count,
       Index sample_size)
      : inclusion(Vector::Zero(length(space.terms))),
        best(best_count),
        sample(sample_size),
        space_(space),
        depth_(depth),
        prefix_(prefix),
        reference_(reference),
        prior_(space.log_prior.array().exp()) {
    for (const Term& term : space.terms) {
      needs_.push_back(0);
      for (const Index other : term.needs) needs_.back() |= Mask{1} << static_cast<Mask>(other);
    }
  }

  void run(const Runtime& runtime) {
    runtime_ = &runtime;
    complements_.assign(space_.terms.size(), space_.correlation);
    inverses_.resize(space_.columns());
    sums_ = Matrix::Zero(space_.columns(), length(space_.terms) + 1);
    weight = visit(0, space_.correlation, {0, 0, 0, 0}, sums_.col(0).data())(0);
    slopes = sums_.col(0);
    complements_.clear();
  }

  double weight = 0;
  double prior_mass = 0;
  double count = 0;
  double top = -std::numeric_limits<double>::infinity();
  Vector inclusion;
  Vector slopes;
  Largest best;
  // Priority sampling: the largest of weight / uniform are a sample in which likely models are
  // certain.
  Largest sample;

 private:
  struct State {
    Mask terms;
    Index chosen;
    Index rank;
    Index width;
  };

  // The weight of some models, and the same with each multiplied by its shrinkage.
  using Weights = Eigen::Array2d;

  // Returns those of the models below, and adds their weighted posterior means to `sums`.
  Weights visit(Index t, const Matrix& complement, const State& state, double* sums) {
    const Index last = space_.columns();
    return t == length(space_.terms) ? record(state, complement(last, last))
                                     : branch(t, complement, state, sums);
  }

  Weights branch(Index t, const Matrix& complement, const State& state, double* sums) {
    const Index last = space_.columns();
    if (length(space_.terms) - t == 16) runtime_->poll();
    const Term& term = space_.terms[t];
    const Mask bit = Mask{1} << static_cast<Mask>(t);
    const bool free = t >= depth_;
    Weights total = !term.forced && (free || (prefix_ & bit) == 0)
                        ? visit(t + 1, complement, state, sums)
                        : Weights(0, 0);
    if (!(free || (prefix_ & bit) != 0) || (needs_[t] & ~state.terms) != 0 ||
        !space_.allows(state.width + term.width))
      return total;

    // Only lower triangles are kept. A pivot's column stays as it was when it was eliminated.
    Matrix& next = complements_[t];
    const Index end = term.first + term.width;
    State with{state.terms | bit, state.chosen + (term.forced ? 0 : 1), state.rank,
               state.width + term.width};
    // Half of all branches are on the last column, whose complement is a single number.
    if (term.first + 1 == last && complement(term.first, term.first) > kRedundant) {
      const double coefficient = complement(last, term.first) / complement(term.first, term.first);
      ++with.rank;
      const Weights included =
          record(with, complement(last, last) - coefficient * complement(last, term.first));
      sums[term.first] += included(1) * coefficient;
      inclusion(t) += included(0);
      return total + included;
    }
    for (Index j = term.first; j < end; ++j) {
      const Matrix& from = j == term.first ? complement : next;
      const double inverse = from(j, j) > kRedundant ? 1 / from(j, j) : 0;
      inverses_(j) = inverse;
      with.rank += inverse > 0 ? 1 : 0;
      for (Index k = j + 1; k <= last; ++k) {
        const double ratio = from(k, j) * inverse;
        for (Index i = k; i <= last; ++i) next(i, k) = from(i, k) - ratio * from(i, j);
      }
    }
    double* below = sums_.col(t + 1).data();
    std::fill(below + term.first, below + last, 0.0);
    const Weights included = visit(t + 1, next, with, below);

    // Back substitution is linear, so it applies to the weighted sums of all those models at once.
    for (Index j = end - 1; j >= term.first; --j) {
      const Matrix& from = j == term.first ? complement : next;
      double rest = included(1) * from(last, j);
      for (Index i = j + 1; i < last; ++i) rest -= from(i, j) * below[i];
      below[j] = rest * inverses_(j);
    }
    for (Index i = term.first; i < last; ++i) sums[i] += below[i];
    inclusion(t) += included(0);
    total += included;
    return total;
  }

  Weights record(const State& state, double unexplained) {
    const SubsetScore score = space_.g->score(state.rank, unexplained);
    const double log_posterior = space_.log_prior(state.chosen) + score.log_bayes_factor;
    const double relative = std::exp(std::clamp(log_posterior - reference_, -700.0, 600.0));
    top = std::max(top, log_posterior);
    prior_mass += prior_(state.chosen);
    count += 1;
    best.offer({relative, relative, state.terms});
    const double uniform = scatter(state.terms);
    if (relative > sample.threshold() * uniform)
      sample.offer({relative / uniform, relative, state.terms});
    return {relative, relative * score.shrinkage};
  }

  const ModelSpace& space_;
  const Runtime* runtime_ = nullptr;
  Index depth_;
  Mask prefix_;
  double reference_;
  Array prior_;
  std::vector<Mask> needs_;
  std::vector<Matrix> complements_;
  Matrix sums_;
  Vector inverses_;  // of the pivots on the present path
};

std::vector<WeightedModel> listed(const std::vector<Candidate>& candidates, double floor,
                                  double total) {
  std::vector<WeightedModel> models;
  for (const Candidate& candidate : candidates) {
    WeightedModel& model =
        models.emplace_back(WeightedModel{{}, std::max(candidate.weight, floor) / total});
    for (Mask t = 0; candidate.terms >> t != 0; ++t) {
      if ((candidate.terms >> t & 1U) != 0) model.terms.push_back(static_cast<Index>(t));
    }
  }
  return models;
}

Average enumerate_from(const Runtime& runtime, const ModelSpace& space, double reference,
                       Index best_count, Index sample_size) {
  // The tasks are the choices for the first few terms that are not forced.
  const Index free = space.log_prior.size() - 1;
  std::vector<Mask> prefixes{0};
  Index depth = 0;
  for (Index split = std::clamp(free - 18, Index{free > 12 ? 1 : 0}, Index{6}); split > 0;
       ++depth) {
    const Index count = length(prefixes);
    const bool forced = space.terms[depth].forced;
    for (Index i = 0; i < count; ++i) {
      if (!forced) prefixes.push_back(prefixes[i]);
      prefixes[i] |= Mask{1} << static_cast<Mask>(depth);
    }
    split -= forced ? 0 : 1;
  }
  std::vector<Walk> walks;
  walks.reserve(prefixes.size());
  for (const Mask prefix : prefixes)
    walks.emplace_back(space, depth, prefix, reference, best_count, sample_size);
  parallel_for(runtime, length(walks), std::ldexp(1e3, static_cast<int>(free)),
               [&](Index i, const Runtime& inner) { walks[i].run(inner); });

  Walk& all = walks[0];
  for (Index i = 1; i < length(walks); ++i) {
    all.weight += walks[i].weight;
    all.prior_mass += walks[i].prior_mass;
    all.count += walks[i].count;
    all.top = std::max(all.top, walks[i].top);
    all.inclusion += walks[i].inclusion;
    all.slopes += walks[i].slopes;
    all.best.absorb(walks[i].best);
    all.sample.absorb(walks[i].sample);
  }
  if (std::abs(all.top - reference) > 500)
    return enumerate_from(runtime, space, all.top, best_count, sample_size);
  const std::vector<Candidate>& sample = all.sample.sorted();
  return {all.inclusion / all.weight,
          all.slopes / all.weight,
          listed(all.best.sorted(), 0, all.weight),
          listed(sample, all.sample.threshold(), all.weight),
          all.count,
          reference + std::log(all.weight / all.prior_mass),
          {}};
}

}  // namespace

Average enumerate_models(const Runtime& runtime, const ModelSpace& space, Index best_count,
                         Index sample_size) {
  // The better of the empty and the full model is usually close enough to the best to scale weights
  // by.
  SubsetFit full(space, *runtime.routines);
  for (Index t = 0; t < length(space.terms); ++t) full.add(t);
  const double reference =
      std::max(space.log_posterior(0, 0, 1),
               space.log_posterior(space.log_prior.size() - 1, full.rank(), full.unexplained()));
  return enumerate_from(runtime, space, reference, best_count, sample_size);
}

}  // namespace conjugate
