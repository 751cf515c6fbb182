// Exact leave-one-out predictions, for a posterior that is a mixture over nodes.
#pragma once

#include "models/linear_model.h"

namespace conjugate {

// For rows that the fit has learnt from, in rows of `out`: the mean of each response given the
// others; the log of its density; and the Kullback-Leibler divergence of the nodes' weights without
// the row from those with it. They are NaN for a row without which the posterior is improper.
//
// At one node, leaving a row out divides its residual by 1 - leverage, and takes one degree of
// freedom and the row's share from the sum of squares. Over nodes, 1 / density has the posterior's
// weights.
void leave_one_out(const Runtime& runtime, LinearModel& model, const Columns& x, const Vector& y,
                   const Vector& weights, const Nodes& nodes, MatrixRef out);

}  // namespace conjugate
