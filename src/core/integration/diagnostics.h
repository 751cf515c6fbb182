// Rank-normalised split R-hat and effective sample sizes, as defined by Vehtari, Gelman, Simpson,
// Carpenter and Buerkner (2021).
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// `draws` has a column for each parameter, and `chains` chains of one even length in turn. Returns
// a row for each parameter: R-hat, bulk ESS and tail ESS, or NaN if it is constant.
Matrix diagnose(const Runtime& runtime, const ConstMatrixRef& draws, Index chains);

}  // namespace conjugate
