#include "sparse_model.h"

#include "linalg.h"

namespace conjugate {
namespace {

// The variance inflation factor from which a block move pays for itself.
constexpr double kCollinear = 8;

}  // namespace

SparseModel::SparseModel(const Runtime& runtime, const Reduction& reduction, double dof,
                         const SparsePrior& sparse_prior)
    : prior(sparse_prior),
      z(reduction.rows() * reduction.scale.asDiagonal()),
      height(column_heights(z)),
      squares(z.colwise().squaredNorm()),
      response(reduction.response),
      residual(reduction.residual),
      df(dof),
      wide(z.rows() > 0 && dof <= static_cast<double>(z.cols())) {
  if (wide || z.size() == 0) return;
  collinear = z.rows() < z.cols() ||
              !(row_squares(invert_upper(runtime, z)).array() * squares.array() < kCollinear).all();
  if (collinear) gram = product(runtime, z, z, Use::kTransposed);
}

}  // namespace conjugate
