// Covariance functions: sums of products of leaves. Each leaf is variance * profile(q), where q
// adds one term for each of its inputs.
#pragma once

#include <functional>
#include <optional>

#include "base/runtime.h"
#include "base/types.h"
#include "models/jet.h"

namespace conjugate {

// Where a process is observed or predicted: its value at a row of x or, if that site is a
// derivative, its rate of change along the same row of `direction`.
struct Sites {
  ConstMatrixMap x;
  ConstMatrixMap direction;  // empty if no site is a derivative
  const int* is_derivative;

  Index size() const { return x.rows(); }
};

// The parameters of a leaf are its variance, then those listed.
enum class Shape {
  kSquaredExponential,  // a length scale for each input
  kMatern,              // the same; `order` is nu
  kRationalQuadratic,   // the same, then alpha
  kPeriodic,            // the same, then a period for each input
  kPolynomial,          // the offset; `order` is the degree
  kTable,               // none: the values for the sites at hand are in `table`
};

struct Leaf {
  Shape shape;
  double order;
  Indices inputs;
  Index first_parameter;
  std::optional<ConstMatrixMap> table;  // with its columns flush right against the second sites
  std::optional<ConstMatrixMap> table_diagonal;
};

struct Kernel {
  std::vector<Leaf> leaves;
  std::vector<Indices> terms;  // the leaves of each product
  Vector parameters;
};

// out(i, k) = cov(a[i], b[first + k]). With `upper`, a and b are the same and only i <= first + k
// is set.
void covariance(const Runtime& runtime, const Kernel& kernel, const Sites& a, const Sites& b,
                Index first, bool upper, MatrixRef out);

// The variance at each site.
Vector variances(const Runtime& runtime, const Kernel& kernel, const Sites& sites);

// Calls visit(parameter, first, values) with the derivative of cov(sites[first + i], sites[column])
// in the logarithm of each parameter, a strip at a time down to the diagonal. Nothing is stored.
void for_each_derivative(const Routines& routines, const Kernel& kernel, const Sites& sites,
                         Index column,
                         const std::function<void(Index, Index, const Strip&)>& visit);

}  // namespace conjugate
