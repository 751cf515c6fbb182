#include "integration/lattice.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace conjugate {
namespace {

// A point's whole numbers of steps from the first, packed in 15 bits for each axis.
using Key = std::int64_t;
constexpr Key kRange = Key{1} << 15U;

Key stride(Index axis) { return Key{1} << (15U * static_cast<unsigned>(axis)); }
Key offset(Key key, Index axis) { return key / stride(axis) % kRange - kRange / 2; }

Key key_of(const Vector& gap, const Vector& step) {
  Key key = 0;
  for (Index k = 0; k < gap.size(); ++k) {
    const double steps = std::clamp(gap(k) / step(k), -0.49 * kRange, 0.49 * kRange);
    key += (std::llround(steps) + kRange / 2) * stride(k);
  }
  return key;
}

std::optional<Lattice> flood(const Runtime& runtime, const LogDensity& density,
                             const Approximation& modes, const Vector& step, Index most) {
  const Index d = step.size();
  const double depth = density.is_costly() ? 12 : 20;
  const Vector& origin = modes.lobes[0].centre;
  const auto points_of = [&](const std::vector<Key>& keys) {
    Matrix points(length(keys), d);
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index k = 0; k < d; ++k)
        points(i, k) = origin(k) + step(k) * static_cast<double>(offset(keys[i], k));
    }
    return points;
  };
  std::unordered_set<Key> seen;
  std::vector<Key> front;
  const auto reach = [&](Key key) {
    if (seen.insert(key).second) front.push_back(key);
  };
  for (const Lobe& lobe : modes.lobes) reach(key_of(lobe.centre - origin, step));

  std::vector<Key> keys;
  std::vector<double> values;
  double top = -std::numeric_limits<double>::infinity();
  while (!front.empty()) {
    if (length(seen) > most) return std::nullopt;
    runtime.poll();
    const std::vector<Key> wave = std::exchange(front, {});
    const Array found = density.values(runtime, points_of(wave));
    top = std::max(top, found.maxCoeff());
    for (Index i = 0; i < found.size(); ++i) {
      if (!std::isfinite(found(i))) continue;
      keys.push_back(wave[i]);
      values.push_back(found(i));
      for (Index k = 0; found(i) > top - depth && k < d; ++k) {
        if (std::abs(offset(wave[i], k)) > kRange / 2 - 3) return std::nullopt;
        reach(wave[i] - stride(k));
        reach(wave[i] + stride(k));
      }
    }
  }
  return Lattice{points_of(keys), step, Eigen::Map<const Array>(values.data(), length(values))};
}

std::vector<Key> keys_of(const Lattice& lattice) {
  std::vector<Key> keys;
  for (Index i = 0; i < lattice.points.rows(); ++i)
    keys.push_back(key_of(lattice.points.row(i) - lattice.points.row(0), lattice.step));
  return keys;
}

Array weights_of(const Lattice& lattice) {
  return (lattice.log_density - log_sum_exp(lattice.log_density)).exp();
}

// Each point's neighbours along each axis, or itself where it has none.
class Cells {
 public:
  explicit Cells(const Lattice& lattice)
      : weight_(weights_of(lattice)), dimension_(lattice.step.size()) {
    const std::vector<Key> keys = keys_of(lattice);
    std::unordered_map<Key, Index> position;
    for (Index i = 0; i < length(keys); ++i) position[keys[i]] = i;
    for (Index i = 0; i < length(keys); ++i) {
      for (Index k = 0; k < dimension_; ++k) {
        for (const Key key : {keys[i] - stride(k), keys[i] + stride(k)}) {
          const auto found = position.find(key);
          neighbours_.push_back(found == position.end() ? i : found->second);
        }
      }
    }
  }

  // How much some values rise across the cell of point i.
  double rise(const Array& values, Index i, Index axis) const {
    return (values(neighbour(i, axis, 1)) - values(neighbour(i, axis, 0))) / 2;
  }

  // The integral over a cell differs from its middle value by a 24th of the second differences.
  double mass(Index i) const {
    double sum = weight_(i);
    for (Index k = 0; k < dimension_; ++k)
      sum += (weight_(neighbour(i, k, 0)) + weight_(neighbour(i, k, 1)) - 2 * weight_(i)) / 24;
    return sum;
  }

 private:
  Index neighbour(Index i, Index axis, Index side) const {
    return neighbours_[2 * (i * dimension_ + axis) + side];
  }

  Array weight_;
  Index dimension_;
  Indices neighbours_;
};

}  // namespace

// The odd and the even points along an axis are two rules of twice the step. Where they agree to
// two digits, the whole has four or more.
std::optional<Lattice> fill_lattice(const Runtime& runtime, const LogDensity& density,
                                    const Approximation& modes, Index most) {
  Vector step = Vector::Constant(modes.dimension(), 0.8);
  for (const Lobe& lobe : modes.lobes)
    step = step.cwiseMin(0.8 * lobe.root.colwise().norm().cwiseInverse().transpose());
  for (;;) {
    std::optional<Lattice> lattice = flood(runtime, density, modes, step, most);
    if (!lattice) return lattice;
    const std::vector<Key> keys = keys_of(*lattice);
    const Array weight = weights_of(*lattice);
    for (Index k = 0; k < step.size(); ++k) {
      double gap = 0;
      for (Index i = 0; i < weight.size(); ++i)
        gap += offset(keys[i], k) % 2 == 0 ? weight(i) : -weight(i);
      if (std::abs(gap) > 0.01) step(k) /= 1.6;
    }
    if (step == lattice->step) return lattice;
  }
}

Matrix draw_from_lattice(const Lattice& lattice, const Matrix& uniforms) {
  const Cells cells(lattice);
  std::vector<double> below{0};
  for (Index i = 0; i < lattice.points.rows(); ++i) below.push_back(below.back() + cells.mass(i));
  Matrix out(uniforms.rows(), lattice.step.size());
  for (Index row = 0; row < out.rows(); ++row) {
    const Index i = std::lower_bound(below.begin(), below.end(), uniforms(row, 0) * below.back()) -
                    below.begin() - 1;
    for (Index k = 0; k < out.cols(); ++k) {
      const double within =
          tilted_quantile(uniforms(row, k + 1), cells.rise(lattice.log_density, i, k));
      out(row, k) = lattice.points(i, k) + lattice.step(k) * (within - 0.5);
    }
  }
  return out;
}

Rule spread_over_cells(const Lattice& lattice, const Array& values, double resolution) {
  const Cells cells(lattice);
  const Array weight = weights_of(lattice);
  std::vector<Index> steepest(weight.size(), 0);
  Array pieces(weight.size());
  for (Index i = 0; i < weight.size(); ++i) {
    for (Index k = 1; k < lattice.step.size(); ++k) {
      if (std::abs(cells.rise(values, i, k)) > std::abs(cells.rise(values, i, steepest[i])))
        steepest[i] = k;
    }
    pieces(i) =
        std::clamp(std::ceil(std::abs(cells.rise(values, i, steepest[i])) / resolution), 1.0, 32.0);
  }
  if ((weight * (pieces - 1).min(1)).sum() < 1e-3) return {values, weight};

  Rule out{Array(static_cast<Index>(pieces.sum())), Array(static_cast<Index>(pieces.sum()))};
  for (Index i = 0, next = 0; i < weight.size(); ++i) {
    const auto count = static_cast<Index>(pieces(i));
    const Array within = (Array::LinSpaced(count, 1, pieces(i)) - 0.5) / pieces(i) - 0.5;
    // Half the density's tilt keeps the variance as it was.
    const Array tilt = (within * cells.rise(lattice.log_density, i, steepest[i]) / 2).min(50).exp();
    out.node.segment(next, count) = values(i) + within * cells.rise(values, i, steepest[i]);
    out.weight.segment(next, count) = weight(i) * tilt / tilt.sum();
    next += count;
  }
  return out;
}

}  // namespace conjugate
