// Counting the models of each size, where terms need others. Terms that others need are decided in
// turn, and choices that leave the same problem behind are counted together.
#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>

#include "models/subsets.h"

namespace conjugate {
namespace {

constexpr Index kMaxEntries = 2e7;
constexpr double kNone = -std::numeric_limits<double>::infinity();

// The terms that may still enter, in order. Each is the undecided terms that it needs, and its own
// position, or -1 if no term needs it.
using Pending = std::vector<std::pair<Indices, Index>>;

double log_sum(double a, double b) {
  return a == kNone || b == kNone ? std::max(a, b)
                                  : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Counts every term that is free to enter or not, and adds the result to what `states` holds.
void settle(const Pending& pending, Array counts, std::map<Pending, Array>& states) {
  Pending rest;
  for (const auto& term : pending) {
    if (!term.first.empty() || term.second >= 0) {
      rest.push_back(term);
      continue;
    }
    for (Index k = counts.size() - 1; k > 0; --k) counts(k) = log_sum(counts(k), counts(k - 1));
  }
  std::sort(rest.begin(), rest.end());
  const auto [at, is_new] = states.try_emplace(std::move(rest), counts);
  if (!is_new) at->second = at->second.binaryExpr(counts, &log_sum);
}

void decide(Index t, const Pending& pending, const Array& counts,
            std::map<Pending, Array>& states) {
  Pending with;
  Pending without;
  for (auto term : pending) {
    if (term.second == t) continue;
    const auto need = std::find(term.first.begin(), term.first.end(), t);
    if (need == term.first.end()) {
      without.push_back(term);
    } else {
      term.first.erase(need);
    }
    with.push_back(std::move(term));
  }
  settle(without, counts, states);
  if (with.size() == pending.size()) return;
  Array larger(counts.size());
  larger << kNone, counts.head(counts.size() - 1);
  settle(with, larger, states);
}

}  // namespace

Array log_model_counts(const Runtime& runtime, const std::vector<Term>& terms) {
  std::vector<bool> needed(terms.size(), false);
  for (const Term& term : terms) {
    for (const Index other : term.needs) needed[other] = !terms[other].forced;
  }
  Pending all;
  for (Index t = 0; t < length(terms); ++t) {
    if (terms[t].forced) continue;
    all.emplace_back(Indices(), needed[t] ? t : -1);
    std::copy_if(terms[t].needs.begin(), terms[t].needs.end(), std::back_inserter(all.back().first),
                 [&](Index other) { return needed[other]; });
  }
  Array counts = Array::Constant(length(all) + 1, kNone);
  counts(0) = 0;
  std::map<Pending, Array> states;
  settle(all, counts, states);
  Index entries = 0;
  for (Index t = 0; t < length(terms); ++t) {
    if (!needed[t]) continue;
    std::map<Pending, Array> next;
    for (const auto& [pending, so_far] : states) {
      runtime.poll();
      if ((entries += length(pending)) > kMaxEntries) {
        throw std::length_error(
            "These interactions allow too many models to count by size. Use model_prior = "
            "\"uniform\", or force the main effects.");
      }
      decide(t, pending, so_far, next);
    }
    states = std::move(next);
  }
  return states.begin()->second;
}

}  // namespace conjugate
