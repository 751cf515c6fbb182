#include "samplers/local_scales.h"

#include <algorithm>

#include "linalg/elimination.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// The variance inflation factor from which a block move pays for itself.
constexpr double kCollinear = 8;

// Z, with zeros for its columns that are only rounding error.
Matrix clean_columns(const Runtime& runtime, const Reduction& reduction) {
  Matrix z = reduction.z->dense(runtime);
  for (Index j = 0; j < z.cols(); ++j) {
    if (z.col(j).norm() <= reduction.rounding(j)) z.col(j).setZero();
  }
  return z;
}

}  // namespace

LocalScaleModel::LocalScaleModel(const Runtime& runtime, const Reduction& reduction, double dof,
                                 const LocalScalePrior& local_prior)
    : prior(local_prior),
      z(clean_columns(runtime, reduction)),
      height(column_heights(z)),
      squares(z.colwise().squaredNorm()),
      response(reduction.response),
      residual(reduction.residual),
      df(dof),
      wide(z.rows() > 0 && dof <= static_cast<double>(z.cols())) {
  members.resize(prior.blocks.size());
  for (Index j = 0; j < size(); ++j) {
    block.push_back(prior.membership.empty() ? 0 : prior.membership[reduction.shrunk[j]]);
    members[block[j]].push_back(j);
  }
  last_group = Matrix::Zero(z.rows(), kColumnGroup);
  last_group.leftCols(size() % kColumnGroup) = z.rightCols(size() % kColumnGroup);
  overlaps.resize(kColumnGroup, size());
  for (Index j = 0; j < size(); ++j)
    runtime.routines->dot_group(group(j - j % kColumnGroup), z.col(j).data(), &overlaps(0, j));
  if (z.size() == 0) return;
  if (!wide) {
    least_squares = conjugate::least_squares(runtime, z, response);
    collinear =
        z.rows() < z.cols() ||
        !(row_squares(invert_upper(runtime, z)).array() * squares.array() < kCollinear).all();
  }
  if (collinear) gram = product(runtime, z, z, Use::kTransposed);
  if (collinear || wide) directions = weak_directions(runtime, z, gram, dof);
  for (Index k = 0; k < length(directions); ++k) {
    const Indices& columns = directions[k].columns;
    const Index b = block[columns.back()];
    const bool within =
        family(b) != Family::kNormal &&
        std::all_of(columns.begin(), columns.end(), [&](Index j) { return block[j] == b; });
    if (within && length(columns) > 2 && length(columns) <= 8 &&
        directions[k].squares < 1e-3 * squares(columns.back()))
      tangled.push_back(k);
  }
}

bool LocalScaleModel::has(Family wanted) const {
  return std::any_of(prior.blocks.begin(), prior.blocks.end(),
                     [&](const BlockScale& scale) { return scale.family == wanted; });
}

ConstView LocalScaleModel::group(Index first) const {
  if (first + kColumnGroup > size()) return const_view(last_group);
  const Index rows =
      *std::max_element(height.begin() + first, height.begin() + first + kColumnGroup);
  return const_view(z).block(0, first, std::min(ceil_div(rows, kRowGroup) * kRowGroup, z.rows()),
                             kColumnGroup);
}

}  // namespace conjugate
