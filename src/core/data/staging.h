// Reading columns into working memory, and what that finds out about them on the way.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/columns.h"
#include "linalg/linalg.h"

namespace conjugate {

using Scans = std::vector<Scan>;

inline void absorb(Scan& into, const Scan& part, std::uint64_t multiplier) {
  into.lowest = std::min(into.lowest, part.lowest);
  into.highest = std::max(into.highest, part.highest);
  into.checksum += part.checksum * multiplier;
  into.nonzero += part.nonzero;
}

// For one value of a column that is read by its entries, and has its checksum taken apart.
inline void absorb(Scan& into, double value) {
  absorb(into, {value, value, 0, value != 0 ? 1 : 0}, 0);
}

// A column that varies only in its last bits, as 0.1 + 0.2 differs from 0.3, is constant.
inline bool is_constant(const Scan& scan) {
  return scan.highest - scan.lowest <=
         4 * std::numeric_limits<double>::epsilon() * std::abs(scan.highest);
}

// Writes (x - shift) * root for rows of one column, starting at a multiple of kBlockRows.
inline void stage_column(const Routines& routines, const Columns& x, Index column, Index first,
                         Index count, double shift, const double* root, double* out, Scan& scan) {
  for (Index done = 0; done < count; done += kBlockRows) {
    const Index size = std::min(kBlockRows, count - done);
    const double* values = x.read(column, first + done, size, out + done);
    const double* scale = root == nullptr ? nullptr : root + done;
    absorb(scan, routines.stage(values, size, shift, scale, out + done), 2 * (first + done) + 1);
  }
}

inline double total_weight(const double* weights, Index rows) {
  long double sum = weights == nullptr ? static_cast<long double>(rows) : 0;
  for (Index i = 0; weights != nullptr && i < rows; ++i) sum += weights[i];
  return static_cast<double>(sum);
}

// Centres a column of weighted values. Reflecting u = root / |root| onto the first axis then
// empties the first row of the centred column c, and leaves c[i] - u[i] c[0] / (1 + u[0]) in the
// others.
inline void drop_mean_row(const Vector& values, double mean, const Vector& root, double weight,
                          Eigen::Ref<Vector> out) {
  const double reflected = (values(0) - mean * root(0)) / (std::sqrt(weight) + root(0));
  out = values.tail(out.size()) - (mean + reflected) * root.tail(out.size());
}

inline void fill_root_weights(const double* weights, Index first, Eigen::Ref<Vector> out) {
  if (weights == nullptr) {
    out.setOnes();
  } else {
    out = Eigen::Map<const Vector>(weights + first, out.size()).cwiseSqrt();
  }
}

}  // namespace conjugate
