#include "integration/diagnostics.h"

#include <algorithm>
#include <boost/sort/insert_sort/insert_sort.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "marginals/student_t.h"

namespace conjugate {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

struct Draw {
  double value;
  Index position;
};

// Half-chains in columns, each centred, with the two estimates of their variance.
class Halves {
 public:
  Halves(const Routines& routines, Index rows, Index count)
      : routines_(routines), values_(rows, count) {}

  double& operator[](Index position) { return values_(position); }

  double rhat() {
    centre();
    return std::sqrt(pooled_ / within_);
  }

  // Geyer's initial monotone sequence. Call rhat() or centre() first.
  double ess() const {
    if (!(within_ > 0)) return kUndefined;
    const auto correlation = [&](Index lag) {
      return lag == 0 ? 1 : 1 - (within_ - covariance(lag)) / pooled_;
    };
    double time = -1;
    double even = 1;
    double pair = even + correlation(1);
    double least = pair;
    for (Index lag = 2; lag < values_.rows() - 3 && pair > 0; lag += 2) {
      least = std::min(least, pair);
      time += 2 * least;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    if (even > 0 || pair >= 0) time += even;
    const auto total = static_cast<double>(values_.size());
    return total / std::max(time, 1 / std::log10(total));
  }

  void centre() {
    const auto n = static_cast<double>(values_.rows());
    const Vector means = values_.colwise().mean();
    for (Index k = 0; k < values_.cols(); ++k) values_.col(k).array() -= means(k);
    within_ = covariance(0) * n / (n - 1);
    pooled_ = within_ * (n - 1) / n +
              (means.array() - means.mean()).square().sum() / static_cast<double>(means.size() - 1);
  }

 private:
  double covariance(Index lag) const {
    double sum = 0;
    for (Index k = 0; k < values_.cols(); ++k) {
      sum += routines_.dot(&values_(0, k), &values_(lag, k), values_.rows() - lag);
    }
    return sum / static_cast<double>(values_.size());
  }

  const Routines& routines_;
  Matrix values_;
  double within_ = 0;
  double pooled_ = 0;
};

// Draws have a smooth density, so dealing them into even buckets leaves little to compare.
void sort_draws(const Eigen::Ref<const Vector>& values, std::vector<Draw>& sorted) {
  const Index total = values.size();
  const double lowest = values.minCoeff();
  const double rate = static_cast<double>(2 * total - 1) / (values.maxCoeff() - lowest);
  const bool spread = std::isfinite(rate) && rate > 0;
  const auto bucket = [&](Index i) {
    return spread ? static_cast<Index>((values(i) - lowest) * rate) : 0;
  };
  std::vector<int> start(2 * total + 1, 0);
  for (Index i = 0; i < total; ++i) ++start[bucket(i)];
  const int fullest = *std::max_element(start.begin(), start.end());
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (Index i = 0; i < total; ++i) sorted[--start[bucket(i)]] = {values(i), i};
  const auto is_less = [](const Draw& a, const Draw& b) { return a.value < b.value; };
  if (fullest > 40) {
    boost::sort::pdqsort_branchless(sorted.begin(), sorted.end(), is_less);
  } else {
    boost::sort::insert_sort(sorted.begin(), sorted.end(), is_less);
  }
}

// `scores` holds the normal score of each whole and half rank; ties share their average rank.
void fill_scores(const std::vector<Draw>& sorted, const Vector& scores, Halves& halves) {
  for (Index first = 0, end = 0; first < length(sorted); first = end) {
    while (end < length(sorted) && sorted[end].value == sorted[first].value) ++end;
    for (Index i = first; i < end; ++i) halves[sorted[i].position] = scores(first + end - 1);
  }
}

// Distances from the median, in order: the two sides of `sorted`, merged outwards.
void fold(const std::vector<Draw>& sorted, std::vector<Draw>& folded) {
  Index above = length(sorted) / 2;
  Index below = above - 1;
  const double median = (sorted[below].value + sorted[above].value) / 2;
  for (Draw& out : folded) {
    const bool down = above == length(sorted) ||
                      (below >= 0 && median - sorted[below].value < sorted[above].value - median);
    const Draw& draw = sorted[down ? below-- : above++];
    out = {std::abs(draw.value - median), draw.position};
  }
}

double tail_ess(const std::vector<Draw>& sorted, double probability, Halves& halves) {
  const double cut =
      sorted[static_cast<Index>(probability * static_cast<double>(length(sorted) - 1))].value;
  for (const Draw& draw : sorted) halves[draw.position] = draw.value <= cut ? 1 : 0;
  halves.centre();
  return halves.ess();
}

}  // namespace

Matrix diagnose(const Runtime& runtime, const ConstMatrixRef& draws, Index chains) {
  const Index total = draws.rows();
  const StudentT normal(std::numeric_limits<double>::infinity());
  Vector scores(2 * total - 1);
  for (Index i = 0; i < total; ++i) {
    scores(i) =
        normal.quantile((static_cast<double>(i) / 2 + 0.625) / (static_cast<double>(total) + 0.25));
    scores(scores.size() - 1 - i) = -scores(i);
  }
  Matrix out = Matrix::Constant(draws.cols(), 3, kUndefined);
  parallel_ranges(runtime, draws.cols(), 4, 500.0 * static_cast<double>(total),
                  [&](Index first, Index count, const Runtime&) {
                    std::vector<Draw> sorted(total);
                    std::vector<Draw> folded(total);
                    Halves halves(*runtime.routines, total / (2 * chains), 2 * chains);
                    for (Index j = first; j < first + count; ++j) {
                      if (draws.col(j).hasNaN()) continue;
                      sort_draws(draws.col(j), sorted);
                      if (sorted.front().value == sorted.back().value) continue;
                      fill_scores(sorted, scores, halves);
                      const double bulk = halves.rhat();
                      out(j, 1) = halves.ess();
                      fold(sorted, folded);
                      fill_scores(folded, scores, halves);
                      out(j, 0) = std::max(bulk, halves.rhat());
                      out(j, 2) =
                          std::min(tail_ess(sorted, 0.05, halves), tail_ess(sorted, 0.95, halves));
                    }
                  });
  return out;
}

}  // namespace conjugate
