#include "integration/grid.h"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/legendre.hpp>
#include <cmath>
#include <limits>

namespace conjugate {
namespace {

constexpr Index kOrder = 15;
using Values = Eigen::Array<double, kOrder, 1>;

// Narrow enough to integrate shrinkage factors d / (d + exp(t)) to rounding.
constexpr double kWidth = 4;
// The fall in log density beyond which mass is dropped. It is generous so that the grid still holds
// the moments, whose integrands decay more slowly.
constexpr double kDepth = 70;
constexpr double kFarthest = 1e7;
constexpr int kMaxRounds = 100;
// Only a density's rounding error could ask for more, and no splitting would resolve that.
constexpr Index kMaxPanels = 300;

struct Legendre {
  Values node;
  Values weight;
  Values last;  // the weights that give the two highest Legendre coefficients
  Values second_last;

  Legendre() {
    using Gauss = boost::math::quadrature::gauss<double, kOrder>;
    for (Index i = 0; i < kOrder; ++i) {
      const Index offset = i - kOrder / 2;
      node(i) = std::copysign(Gauss::abscissa()[std::abs(offset)], static_cast<double>(offset));
      weight(i) = Gauss::weights()[std::abs(offset)];
      last(i) = kOrder * weight(i) * boost::math::legendre_p(kOrder - 1, node(i));
      second_last(i) = kOrder * weight(i) * boost::math::legendre_p(kOrder - 2, node(i));
    }
  }
};

const Legendre& legendre() {
  static const Legendre rule;
  return rule;
}

struct Panel {
  double lower;
  double upper;
  Values values = Values::Zero();
  bool evaluated = false;

  double width() const { return upper - lower; }
  double log_mass() const {
    const double top = values.maxCoeff();
    return top + std::log(((values - top).exp() * legendre().weight).sum() * width() / 2);
  }

  // A smooth log density cannot rise between nodes by more than it changes from one to the next.
  double log_mass_bound() const {
    Index at = 0;
    const double top = values.maxCoeff(&at);
    const double beside =
        std::min(values(std::max(at - 1, Index{0})), values(std::min(at + 1, kOrder - 1)));
    return top + (top - beside) + std::log(width());
  }

  // The quadrature error is about the square of the interpolation error that this bounds.
  bool is_resolved(double log_total) const {
    const double top = values.maxCoeff();
    if (top - values.minCoeff() < 0.5) return true;
    const Values density = (values - top).exp();
    const double roughness = std::abs((density * legendre().last).sum()) +
                             std::abs((density * legendre().second_last).sum());
    const double share = std::exp(std::min(log_mass_bound() - log_total, 0.0));
    return roughness < 0.1 && roughness * roughness * share < 1e-11;
  }
};

Panels bounds(const std::vector<Panel>& panels) {
  Panels out{Array(length(panels)), Array(length(panels))};
  for (Index i = 0; i < length(panels); ++i) {
    out.lower(i) = panels[i].lower;
    out.upper(i) = panels[i].upper;
  }
  return out;
}

void evaluate(const LogDensity1d& log_density, std::vector<Panel>& panels) {
  std::vector<Panel> fresh;
  std::copy_if(panels.begin(), panels.end(), std::back_inserter(fresh),
               [](const Panel& panel) { return !panel.evaluated; });
  // The floor keeps differences finite where the density underflows.
  const Array values = log_density(quadrature_rule(bounds(fresh)).node).max(-1e300);
  Index next = 0;
  for (Panel& panel : panels) {
    if (panel.evaluated) continue;
    panel.values = values.segment<kOrder>(kOrder * next++);
    panel.evaluated = true;
  }
}

// Whether the density at this end of the grid is still rising outwards, or is not yet negligible.
bool is_open(double end, double inward, double log_total) {
  return end > inward || end > log_total - kDepth;
}

}  // namespace

Rule quadrature_rule(const Panels& panels) {
  Rule rule{Array(kOrder * panels.lower.size()), Array(kOrder * panels.lower.size())};
  for (Index i = 0; i < panels.lower.size(); ++i) {
    const double half = (panels.upper(i) - panels.lower(i)) / 2;
    rule.node.segment<kOrder>(kOrder * i) = panels.lower(i) + half * (1 + legendre().node);
    rule.weight.segment<kOrder>(kOrder * i) = half * legendre().weight;
  }
  return rule;
}

std::optional<Panels> find_mass(const LogDensity1d& log_density, double lower, double upper) {
  std::vector<Panel> panels;
  const auto count = static_cast<Index>((upper - lower) / kWidth) + 4;
  for (Index i = 0; i < count; ++i) {
    const double start = lower + static_cast<double>(i - 1) * kWidth - kWidth / 2;
    panels.push_back({start, start + kWidth});
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    evaluate(log_density, panels);
    double log_total = -std::numeric_limits<double>::infinity();  // to within a small factor
    for (const Panel& panel : panels) log_total = std::max(log_total, panel.log_mass());
    const auto is_negligible = [&](const Panel& panel) {
      return panel.log_mass_bound() < log_total - kDepth;
    };

    // Each step outwards is as long as the way already come.
    std::vector<Panel> next;
    const Panel& first = panels.front();
    const Panel& last = panels.back();
    if (is_open(first.values(0), first.values(1), log_total)) {
      next.push_back({2 * first.lower - lower, first.lower});
    }
    for (const Panel& panel : panels) {
      if (length(panels) > kMaxPanels || is_negligible(panel) || panel.is_resolved(log_total)) {
        next.push_back(panel);
      } else {
        const double middle = panel.lower + panel.width() / 2;
        next.push_back({panel.lower, middle});
        next.push_back({middle, panel.upper});
      }
    }
    if (is_open(last.values(kOrder - 1), last.values(kOrder - 2), log_total)) {
      next.push_back({last.upper, 2 * last.upper - upper});
    }
    if (next.size() == panels.size()) {
      panels.erase(std::remove_if(panels.begin(), panels.end(), is_negligible), panels.end());
      return bounds(panels);
    }
    if (next.back().upper - next.front().lower > kFarthest) break;
    panels = std::move(next);
  }
  return std::nullopt;
}

Quadrature integrate_panels(const LogDensity1d& log_density, const Panels& panels) {
  Rule rule = quadrature_rule(panels);
  const Array values = log_density(rule.node);
  const double top = values.maxCoeff();
  rule.weight *= (values - top).exp();
  const double total = rule.weight.sum();
  return {{rule.node, rule.weight / total}, top + std::log(total)};
}

// Narrow cells take their mass by Simpson's rule, and within one the log density is a straight
// line.
Array draw_from_panels(const LogDensity1d& log_density, const Panels& panels,
                       const Array& uniforms) {
  constexpr Index kCells = 32;
  constexpr Index kPoints = 2 * kCells + 1;
  Array at(kPoints * panels.lower.size());
  for (Index i = 0; i < panels.lower.size(); ++i)
    at.segment(kPoints * i, kPoints).setLinSpaced(panels.lower(i), panels.upper(i));
  Array values = log_density(at).max(-1e300);
  values -= values.maxCoeff();
  const Array density = values.exp();
  const auto first_point = [](Index cell) { return cell / kCells * kPoints + cell % kCells * 2; };
  std::vector<double> below{0};
  for (Index cell = 0; cell < kCells * panels.lower.size(); ++cell) {
    const Index k = first_point(cell);
    below.push_back(below.back() +
                    (at(k + 2) - at(k)) * (density(k) + 4 * density(k + 1) + density(k + 2)));
  }
  return uniforms.unaryExpr([&](double uniform) {
    const double target = uniform * below.back();
    const Index cell = std::lower_bound(below.begin(), below.end(), target) - below.begin() - 1;
    const Index k = first_point(cell);
    const double within = (target - below[cell]) / (below[cell + 1] - below[cell]);
    return at(k) + (at(k + 2) - at(k)) * tilted_quantile(within, values(k + 2) - values(k));
  });
}

double tilted_quantile(double probability, double rise) {
  rise = std::clamp(rise, -500.0, 500.0);
  return std::abs(rise) < 1e-8 ? probability : std::log1p(probability * std::expm1(rise)) / rise;
}

}  // namespace conjugate
