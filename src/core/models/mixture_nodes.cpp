#include "models/mixture_nodes.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "integration/gauss_rule.h"
#include "integration/recombination.h"
#include "models/ridge_model.h"

namespace conjugate {
namespace {

// The nodes that matter to the mass, or to either part of the coefficients' variance.
Indices weighty_nodes(const Nodes& nodes) {
  const Array informed = nodes.weight * nodes.variance;
  const Array uninformed = informed / nodes.lambda.col(0).array();
  const Array shares = nodes.weight + informed / informed.sum() + uninformed / uninformed.sum();
  Indices kept;
  for (Index k = 0; k < shares.size(); ++k) {
    if (shares(k) > 1e-15) kept.push_back(k);
  }
  return kept;
}

// The combinations of coefficients that respond most to lambda. Each lies along an eigenvalue d,
// with as much signal as the data allow there; d = 0 stands for any direction that they leave to
// the prior.
class Probe {
 public:
  Probe(const RidgeModel& model, const Nodes& nodes) {
    RidgeCurve curve = model.curve();
    curve.residual = 0;
    Index heaviest = 0;
    nodes.weight.maxCoeff(&heaviest);
    typical_ = nodes.lambda(heaviest, 0);
    const double squares = curve.terms(Array::Constant(1, typical_)).squares(0);
    const double width = curve.largest() > 0 ? std::log(curve.largest() / model.smallest()) : 0;
    const Index count = curve.largest() > 0 ? 2 + static_cast<Index>(width / 2) : 0;
    for (Index i = 0; i < count; ++i) {
      const double d = model.smallest() *
                       std::exp(width * static_cast<double>(i) / static_cast<double>(count - 1));
      directions_.push_back(
          {d, std::sqrt(std::min(curve.response.squaredNorm(), squares * (1 + d / typical_)))});
    }
    if (curve.diagonal.size() < length(model.reduction().shrunk)) directions_.push_back({0, 0});
    directions_.push_back({std::numeric_limits<double>::infinity(), 0});
    for (Direction& direction : directions_) {
      const Array shift = shifts(direction, nodes);
      direction.mean = (nodes.weight * shift).sum();
      direction.variance =
          (nodes.weight * (variances(direction, nodes) + (shift - direction.mean).square())).sum();
    }
  }

  // Their variances, and their tails near and far, under these nodes.
  Array answers(const Nodes& nodes) const {
    const auto normal_cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
    Array out(7 * length(directions_));
    Index next = 0;
    for (const Direction& direction : directions_) {
      const Array sd = variances(direction, nodes).sqrt();
      const Array gap = (shifts(direction, nodes) - direction.mean) / sd;
      const Array unit = std::sqrt(direction.variance) / sd;
      out(next++) = (nodes.weight * (1 + gap.square()) / unit.square()).sum();
      for (const double z : {1.0, 2.5, 7.0}) {
        for (const double side : {1.0, -1.0})
          out(next++) = (nodes.weight * (side * gap - z * unit).unaryExpr(normal_cdf)).sum();
      }
    }
    return out;
  }

 private:
  struct Direction {
    double d;
    double signal;
    double mean = 0;
    double variance = 0;
  };

  Array shifts(const Direction& at, const Nodes& nodes) const {
    return at.signal *
           (1 / (1 + at.d / typical_) - (1 + at.d / nodes.lambda.col(0).array()).inverse());
  }
  Array variances(const Direction& at, const Nodes& nodes) const {
    const Array lambda = nodes.lambda.col(0);
    return nodes.variance * (at.d == 0 ? Array(typical_ / lambda) : (1 + lambda / at.d).inverse());
  }

  double typical_;
  std::vector<Direction> directions_;
};

// A marginal depends on lambda through the shrinkage factors d / (d + lambda), which are smooth in
// the factor at a middling eigenvalue d. So a small Gauss rule in that factor can often do the
// grid's work.
MixtureNodes ridge_nodes(const Runtime& runtime, const ScalePosterior& posterior, const Rule& grid,
                         const Nodes& all) {
  const auto nodes_at = [&](const Array& t, const Array& weight) {
    Nodes nodes = posterior.given(runtime, t.matrix()).nodes;
    nodes.weight = weight;
    return nodes;
  };
  const Indices kept = weighty_nodes(all);
  const Array t = select_rows(grid.node.matrix(), kept);
  const Array weight = select_rows(grid.weight.matrix(), kept);
  const Nodes whole{select_rows(all.lambda, kept), select_rows(all.variance.matrix(), kept),
                    weight / weight.sum(), all.df};

  const double centre = (whole.weight * t).sum();
  const std::vector<double> span = posterior.spectrum_span(0);
  const double mid_spectrum = std::accumulate(span.begin(), span.end(), 0.0) / 2;
  const double middle = !span.empty() && std::isfinite(mid_spectrum) ? mid_spectrum : centre;
  const double side = centre <= middle ? 1 : -1;
  const Array factor = (1 + (side * (middle - t)).exp()).inverse();
  // A posterior that reaches past both ends of the spectrum is too wide for any such rule.
  if (factor.maxCoeff() > 0.9999) return {whole, true, all};

  const Probe probe(posterior.model().pooled(), whole);
  const Array wanted = probe.answers(whole);
  for (const Index size : {3, 6, 12, 20, 32}) {
    const Rule rule = gauss_rule({factor, whole.weight}, size);
    if (rule.node.size() == factor.size() || !(rule.node > 0 && rule.node < 1).all()) break;
    const Nodes few = nodes_at(middle + side * (rule.node / (1 - rule.node)).log(), rule.weight);
    if (((probe.answers(few) - wanted).abs() <= (1e-4 * wanted).min(1e-10)).all())
      return {few, false, all};
  }
  return {whole, true, all};
}

}  // namespace

MixtureNodes mixture_nodes(const Runtime& runtime, const ScalePosterior& posterior,
                           const Integral& integral) {
  Nodes all = posterior.nodes(runtime, integral);
  all.weight = integral.weight;
  if (integral.panels && &posterior.model() == &posterior.model().pooled())
    return ridge_nodes(runtime, posterior, {integral.points.col(0), integral.weight}, all);
  // Where the data say little, a variance follows the prior's.
  Matrix matched(all.variance.size(), 2 + all.lambda.cols());
  matched << all.variance, all.variance.log(),
      all.variance.matrix().asDiagonal() * all.lambda.cwiseInverse();
  const bool is_grid = integral.method == Method::kGrid;
  const Index budget = posterior.is_costly() ? 6 * posterior.dimension() : is_grid ? 128 : 40;
  const Selection few = recombine(integral.points, integral.weight, matched, budget);
  return {{select_rows(all.lambda, few.rows), select_rows(all.variance.matrix(), few.rows),
           few.weight, all.df},
          false,
          all};
}

}  // namespace conjugate
