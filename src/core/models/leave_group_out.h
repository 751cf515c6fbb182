// The density of each set of rows given all the others, for rows that a model has learnt from.
#pragma once

#include "models/group_model.h"

namespace conjugate {

// Set s is the rows from ends[s - 1] to ends[s] - 1. `out` gets a row for each set and a column for
// each node: the log density there, or NaN if the others leave it improper.
void leave_group_out(const Runtime& runtime, const GroupModel& model, const Columns& x,
                     const Vector& y, const Vector& weights, const Indices& ends,
                     const Nodes& nodes, MatrixRef out);

}  // namespace conjugate
