// The lasso estimate: the least of |y - X beta|^2 / 2 + lambda |z|_1, over a reduction's
// coordinates.
#pragma once

#include "models/reduction.h"

namespace conjugate {

// The least lambda at which every shrunk coordinate is zero.
double lasso_limit(const Runtime& runtime, const Reduction& reduction);

// A row of coordinates for each lambda, with exact zeros. It is fastest if lambda falls in small
// steps.
Matrix lasso_path(const Runtime& runtime, const Reduction& reduction, const Array& lambda);

}  // namespace conjugate
