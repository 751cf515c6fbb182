// The summary of a wide sparse matrix, which is no larger than that matrix.
#pragma once

#include "data/summary.h"

namespace conjugate {

// As summarise(), but fills in `out`. With `intercept`, its rows gain a leading column for one.
Reading summarise_sparse(const Runtime& runtime, const Columns& x, const double* weights,
                         bool intercept, Uncentred& out);

// The rows of F, and F itself, for a summary of either kind.
Index factor_height(const Summary& data);
void fill_factor(const Summary& data, MatrixRef out);

// The rows of two summaries of either kind, if one of them is sparse and together they are wide.
std::optional<Uncentred> merged_rows(const Summary& a, const Summary& b);

}  // namespace conjugate
