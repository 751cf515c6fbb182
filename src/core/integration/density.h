// All that the integrator knows of a model: the log density of its scales t, up to a constant.
#pragma once

#include <functional>

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

struct Slopes {
  Vector gradient;
  Matrix information;  // positive semi-definite and near minus the Hessian; empty if unknown
  Vector curvature{};  // failing that, a guess at its diagonal, or empty
};

// The slopes reuse the work of the value, and may be asked for once.
struct Evaluation {
  double value;  // minus infinity where the model cannot be evaluated
  std::function<Slopes(const Runtime&)> slopes;
};

struct Box {
  Vector lower;
  Vector upper;
};

// Several threads may evaluate one at the same time.
class LogDensity {
 public:
  virtual ~LogDensity() = default;

  virtual Index dimension() const = 0;
  // The rough cost of one value.
  virtual double flops() const = 0;
  // Whether thousands of values would keep a user waiting.
  bool is_costly() const { return flops() > 1e7; }
  virtual Evaluation evaluate(const Runtime& runtime, const Vector& t) const = 0;

  // At the point in each row.
  virtual Array values(const Runtime& runtime, const Matrix& points) const {
    Array out(points.rows());
    parallel_for(runtime, out.size(), flops() * static_cast<double>(out.size()),
                 [&](Index i, const Runtime& inner) {
                   out(i) = evaluate(inner, points.row(i).transpose()).value;
                 });
    return out;
  }
};

}  // namespace conjugate
