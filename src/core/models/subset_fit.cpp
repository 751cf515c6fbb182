#include "linalg/linalg.h"
#include "models/subsets.h"

namespace conjugate {

SubsetFit::SubsetFit(const ModelSpace& space, const Routines& routines, const Indices& terms)
    : SubsetFit(space, routines) {
  for (const Index term : terms) add(term);
}

void SubsetFit::add(Index term) {
  const Matrix& correlation = space_->correlation;
  const Term& added = space_->terms[term];
  if (rank() + added.width > r_.cols()) {
    const Index room = 2 * (rank() + added.width) + 8;
    r_.conservativeResize(room, room);
    projection_.conservativeResize(room);
  }
  for (Index j = added.first; j < added.first + added.width; ++j) {
    const Index k = rank();
    double* column = r_.col(k).data();
    for (Index i = 0; i < k; ++i)
      column[i] =
          (correlation(columns_[i], j) - routines_->dot(r_.col(i).data(), column, i)) / r_(i, i);
    const double left = correlation(j, j) - routines_->dot(column, column, k);
    if (!(left > kRedundant)) continue;
    column[k] = std::sqrt(left);
    projection_(k) =
        (correlation(space_->columns(), j) - routines_->dot(column, projection_.data(), k)) /
        column[k];
    columns_.push_back(j);
  }
}

Vector SubsetFit::coefficients() const {
  Vector out = projection_.head(rank());
  solve_upper_vector(*routines_, r_, Use::kAsIs, out);
  return out;
}

}  // namespace conjugate
