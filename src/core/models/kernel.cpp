#include "models/kernel.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace conjugate {
namespace {

constexpr double kPi = 3.14159265358979323846;

Strip decay(const Routines& routines, Strip x) {
  routines.decay(x.data(), x.size());
  return x;
}

// With r^2 = 2 nu q, each derivative in q is -nu times the next function of this sequence. Those
// that are singular at r = 0 are only ever multiplied by higher powers of r.
Strip matern(const Routines& routines, const Strip& q, double nu, int n) {
  const Strip r = (2 * nu * q).sqrt();
  Strip tail = std::pow(-nu, n) / (nu > 2 ? 3 : 1) * decay(routines, r);
  switch (static_cast<int>(nu) - n) {
    case 2:
      return (3 + r * (3 + r)) * tail;
    case 1:
      return (1 + r) * tail;
    case 0:
      return tail;
    case -1:
      return (r > 1e-50).select(tail / r, 0);
    default:
      return (r > 1e-50).select((1 + r) * tail / r.cube(), 0);
  }
}

// The nth derivative of x^power.
Strip power_derivative(const Strip& x, double power, int n) {
  double factor = 1;
  for (int i = 0; i < n; ++i) factor *= power - i;
  if (factor == 0) return Strip::Zero(x.size());
  if (power - n == 1) return factor * x;
  return factor * x.pow(power - n);
}

// The nth derivative of sin(x).
Strip sine(const Strip& x, int n) { return n == 1 ? Strip(x.cos()) : Strip((1 - n) * x.sin()); }

// One site against a run of sites of one kind.
struct Pairs {
  const Sites& a;
  Index first;
  Index count;
  const Sites& b;
  Index column;
  bool diagonal = false;

  bool has_derivative() const {
    return a.is_derivative[first] != 0 || b.is_derivative[column] != 0;
  }
};

// The formulas, for Value = Strip between values and Value = Jet where a site is a derivative.
template <typename Value>
class Evaluator {
 public:
  Evaluator(const Routines& routines, const Kernel& kernel, const Pairs& pairs)
      : routines_(routines), kernel_(kernel), pairs_(pairs) {}

  Strip covariance() const {
    Value sum = constant(0);
    for (const Indices& term : kernel_.terms) {
      Value product = value(kernel_.leaves[term[0]]);
      for (Index k = 1; k < length(term); ++k) product = product * value(kernel_.leaves[term[k]]);
      sum += product;
    }
    return entry(sum);
  }

  void derivatives(const std::function<void(Index, Index, const Strip&)>& visit) const {
    for (Index own = 0; own < length(kernel_.leaves); ++own) {
      const Leaf& leaf = kernel_.leaves[own];
      const Value others = cofactor(own);
      const auto report = [&](Index offset, const Value& x) {
        visit(leaf.first_parameter + offset, pairs_.first, entry(x));
      };
      if (leaf.shape == Shape::kTable) {
        report(0, others * value(leaf));
        continue;
      }
      const Value q = argument(leaf);
      const Value whole = others * profile(leaf, q, 0);
      const Value slope = others * profile(leaf, q, 1);
      report(0, whole);
      if (leaf.shape == Shape::kPolynomial) {
        report(1, parameter(leaf, 1) * slope);
        continue;
      }
      const Index inputs = length(leaf.inputs);
      for (Index i = 0; i < inputs; ++i) {
        report(1 + i, -2.0 * (slope * distance(leaf, i)));
        if (leaf.shape != Shape::kPeriodic) continue;
        const Value angle = phase(leaf, i);
        const Value turn = angle * compose(Value(2.0 * angle), sine);
        report(1 + inputs + i, -4 / std::pow(parameter(leaf, 1 + i), 2) * (slope * turn));
      }
      if (leaf.shape == Shape::kRationalQuadratic)
        report(1 + inputs, whole * alpha_factor(q, parameter(leaf, 1 + inputs)));
    }
  }

 private:
  static constexpr bool kJet = std::is_same_v<Value, Jet>;

  Strip filled(double x) const { return Strip::Constant(pairs_.count, x); }

  Value lift(const Strip& x) const {
    if constexpr (kJet) {
      return {x, filled(0), filled(0), filled(0)};
    } else {
      return x;
    }
  }

  Value constant(double x) const { return lift(filled(x)); }

  Strip entry(const Value& x) const {
    if constexpr (kJet) {
      if (pairs_.a.is_derivative[pairs_.first] == 0) return x.second;
      return pairs_.b.is_derivative[pairs_.column] == 0 ? x.first : x.both;
    } else {
      return x;
    }
  }

  // weight * (the first point's input) + other * (the second point's).
  Value combination(Index input, double weight, double other) const {
    Value out = lift(weight * pairs_.a.x.col(input).segment(pairs_.first, pairs_.count).array() +
                     other * pairs_.b.x(pairs_.column, input));
    if constexpr (kJet) {
      if (pairs_.a.is_derivative[pairs_.first] != 0)
        out.first = weight * pairs_.a.direction.col(input).segment(pairs_.first, pairs_.count);
      if (pairs_.b.is_derivative[pairs_.column] != 0)
        out.second = filled(other * pairs_.b.direction(pairs_.column, input));
    }
    return out;
  }

  double parameter(const Leaf& leaf, Index offset) const {
    return kernel_.parameters(leaf.first_parameter + offset);
  }

  Value phase(const Leaf& leaf, Index i) const {
    return kPi / parameter(leaf, 1 + length(leaf.inputs) + i) * combination(leaf.inputs[i], 1, -1);
  }

  // An input's squared distance in length scales; around the circle, if it is periodic.
  Value distance(const Leaf& leaf, Index i) const {
    const bool periodic = leaf.shape == Shape::kPeriodic;
    const Value gap = periodic ? compose(phase(leaf, i), sine) : combination(leaf.inputs[i], 1, -1);
    return (periodic ? 4 : 1) / (parameter(leaf, 1 + i) * parameter(leaf, 1 + i)) * (gap * gap);
  }

  // Most of a kernel's time goes here, so plain values take one pass, without temporaries.
  void add_distance(const Leaf& leaf, Index i, Value& q) const {
    if constexpr (!kJet) {
      if (leaf.shape != Shape::kPeriodic) {
        const auto own = pairs_.a.x.col(leaf.inputs[i]).segment(pairs_.first, pairs_.count).array();
        q += 1 / (parameter(leaf, 1 + i) * parameter(leaf, 1 + i)) *
             (own - pairs_.b.x(pairs_.column, leaf.inputs[i])).square();
        return;
      }
    }
    q += distance(leaf, i);
  }

  Value argument(const Leaf& leaf) const {
    const bool dot = leaf.shape == Shape::kPolynomial;
    Value q = constant(dot ? parameter(leaf, 1) : 0);
    for (Index i = 0; i < length(leaf.inputs); ++i) {
      if (dot) {
        q += combination(leaf.inputs[i], 1, 0) * combination(leaf.inputs[i], 0, 1);
      } else {
        add_distance(leaf, i, q);
      }
    }
    return q;
  }

  // The leaf's variance times a derivative of its profile.
  Value profile(const Leaf& leaf, const Value& q, int order) const {
    return parameter(leaf, 0) * compose(q, [&](const Strip& x, int more) -> Strip {
             const int n = order + more;
             if (leaf.shape == Shape::kMatern) return matern(routines_, x, leaf.order, n);
             if (leaf.shape == Shape::kPolynomial) return power_derivative(x, leaf.order, n);
             if (leaf.shape != Shape::kRationalQuadratic)
               return std::pow(-0.5, n) * decay(routines_, x / 2);
             const double alpha = parameter(leaf, 1 + length(leaf.inputs));
             double factor = 1;
             for (int i = 0; i < n; ++i) factor *= -(alpha + i) / (2 * alpha);
             return factor * decay(routines_, (alpha + n) * (x / (2 * alpha)).log1p());
           });
  }

  // The derivative of the rational quadratic's logarithm in log alpha.
  static Value alpha_factor(const Value& q, double alpha) {
    return compose(q, [&](const Strip& x, int n) -> Strip {
      const Strip sum = 2 * alpha + x;
      if (n == 0) return alpha * (x / sum - (x / (2 * alpha)).log1p());
      return n == 1 ? Strip(-alpha * x / sum.square())
                    : Strip(alpha * (x - 2 * alpha) / sum.cube());
    });
  }

  Value value(const Leaf& leaf) const {
    if (leaf.shape != Shape::kTable) return profile(leaf, argument(leaf), 0);
    const ConstMatrixMap& table = pairs_.diagonal ? *leaf.table_diagonal : *leaf.table;
    const Index column = pairs_.diagonal ? 0 : pairs_.column - (pairs_.b.size() - table.cols());
    return lift(parameter(leaf, 0) * table.col(column).segment(pairs_.first, pairs_.count).array());
  }

  // What a leaf is multiplied by, over all the terms that hold it.
  Value cofactor(Index own) const {
    Value sum = constant(0);
    for (const Indices& term : kernel_.terms) {
      if (std::find(term.begin(), term.end(), own) == term.end()) continue;
      Value product = constant(1);
      for (const Index other : term) {
        if (other != own) product = product * value(kernel_.leaves[other]);
      }
      sum += product;
    }
    return sum;
  }

  const Routines& routines_;
  const Kernel& kernel_;
  const Pairs& pairs_;
};

Strip evaluate(const Routines& routines, const Kernel& kernel, const Pairs& pairs) {
  return pairs.has_derivative() ? Evaluator<Jet>(routines, kernel, pairs).covariance()
                                : Evaluator<Strip>(routines, kernel, pairs).covariance();
}

template <typename Visit>
void for_each_strip(const Sites& a, Index rows, const Sites& b, Index column, Visit visit) {
  for (Index first = 0; first < rows;) {
    Index count = std::min(rows - first, Index{kStrip});
    if (a.direction.size() > 0) {
      const int* kinds = a.is_derivative + first;
      count =
          std::find_if(kinds, kinds + count, [&](int kind) { return kind != kinds[0]; }) - kinds;
    }
    visit(Pairs{a, first, count, b, column});
    first += count;
  }
}

}  // namespace

void covariance(const Runtime& runtime, const Kernel& kernel, const Sites& a, const Sites& b,
                Index first, bool upper, MatrixRef out) {
  parallel_ranges(runtime, out.cols(), 16, 200.0 * static_cast<double>(a.size()),
                  [&](Index start, Index count, const Runtime&) {
                    for (Index k = start; k < start + count; ++k) {
                      for_each_strip(a, upper ? first + k + 1 : a.size(), b, first + k,
                                     [&](const Pairs& pairs) {
                                       out.col(k).segment(pairs.first, pairs.count) =
                                           evaluate(*runtime.routines, kernel, pairs);
                                     });
                    }
                  });
}

Vector variances(const Runtime& runtime, const Kernel& kernel, const Sites& sites) {
  Vector out(sites.size());
  for (Index i = 0; i < sites.size(); ++i)
    out(i) = evaluate(*runtime.routines, kernel, {sites, i, 1, sites, i, true})(0);
  return out;
}

void for_each_derivative(const Routines& routines, const Kernel& kernel, const Sites& sites,
                         Index column,
                         const std::function<void(Index, Index, const Strip&)>& visit) {
  for_each_strip(sites, column + 1, sites, column, [&](const Pairs& pairs) {
    if (pairs.has_derivative()) {
      Evaluator<Jet>(routines, kernel, pairs).derivatives(visit);
    } else {
      Evaluator<Strip>(routines, kernel, pairs).derivatives(visit);
    }
  });
}

}  // namespace conjugate
