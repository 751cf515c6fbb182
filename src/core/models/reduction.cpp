#include "models/reduction.h"

#include <algorithm>
#include <cmath>

#include "data/sparse_summary.h"
#include "linalg/elimination.h"
#include "linalg/linalg.h"
#include "models/sparse_reduction.h"

namespace conjugate {
namespace {

// The summary in the prior's coordinates. The mean row over the factor is a rotation of the
// weighted data, so the two stand in for them exactly.
struct Rows {
  Vector mean_row;
  Matrix transformed;  // the factor, if the prior has a transform
  Vector response;     // the mean row's entry, then the factor's, less the fit of the prior mean
  Vector spread;
  Vector size;  // uncentred norms
  double response_size = 0;
};

Rows in_prior_coordinates(const Runtime& runtime, const Summary& data, const GaussianPrior& prior) {
  const Index p = prior.mean.size();
  const Vector mean_row = std::sqrt(data.weight) * data.mean;
  const Vector size = (mean_row.cwiseAbs2() + data.spread.cwiseAbs2()).cwiseSqrt();
  Rows rows{mean_row.head(p),    {},           Vector(data.factor.rows() + 1),
            data.spread.head(p), size.head(p), size(p) + size.head(p).dot(prior.mean.cwiseAbs())};
  rows.response(0) = mean_row(p) - rows.mean_row.dot(prior.mean);
  rows.response.tail(data.factor.rows()) = data.factor.col(p);
  for (Index j = 0; j < p; ++j) {
    if (prior.mean(j) != 0)
      rows.response.tail(data.factor.rows()) -= prior.mean(j) * data.factor.col(j);
  }
  if (!prior.transform.is_identity()) {
    const Transform absolute = prior.transform.absolute();
    rows.transformed = prior.transform.combinations(runtime, data.factor.leftCols(p));
    rows.mean_row = prior.transform.combinations(runtime, rows.mean_row.transpose()).transpose();
    rows.spread = absolute.combinations(runtime, rows.spread.transpose()).transpose();
    rows.size = absolute.combinations(runtime, rows.size.transpose()).transpose();
  }
  return rows;
}

void set_free_part(const Runtime& runtime, Matrix r, Vector response, Reduction& out) {
  solve_upper_vector(*runtime.routines, r, Use::kAsIs, response);
  out.free_solution = std::move(response);
  out.log_determinant -= r.diagonal().array().abs().log().sum();
  out.pending = std::move(r);
  if (!out.shrunk.empty()) out.ensure_inverse(runtime);
}

// Wide data with a flat intercept alone need no elimination, so Z stays in the summary.
void borrow_rows(const Runtime& runtime, const Summary& data, const Rows& rows, Reduction& out) {
  out.free = {0};
  out.flat_count = 1;
  set_free_part(runtime, rows.mean_row.head(1), rows.response.head(1), out);
  out.coupling = rows.mean_row.tail(out.scale.size()).cwiseProduct(out.scale).transpose();
  out.alias_coupling.resize(1, 0);
  out.z = std::make_unique<DenseShrunk>(
      ConstMatrixMap(data.factor.col(1).data(), data.factor.rows(), out.scale.size()), out.scale);
  out.response = rows.response.tail(data.factor.rows());
}

// `order` lists the flat coordinates, then those of fixed precision, then the shrunk ones. Each
// fixed precision enters as one more observation.
Elimination stack_rows(const Runtime& runtime, const ConstMatrixRef& factor, const Rows& rows,
                       const GaussianPrior& prior, const Indices& order) {
  const Index observed = factor.rows() + 1;
  Matrix stack = Matrix::Zero(observed + (prior.precision.array() > 0).count(), length(order) + 1);
  Vector size(stack.cols());
  Index next = observed;
  for (Index k = 0; k < length(order); ++k) {
    const Index j = order[k];
    stack(0, k) = rows.mean_row(j);
    stack.col(k).segment(1, factor.rows()) = factor.col(j);
    if (prior.precision(j) > 0) stack(next++, k) = std::sqrt(prior.precision(j));
    size(k) = rows.size(j);
  }
  stack.col(length(order)).head(observed) = rows.response;
  size(length(order)) = rows.response_size;
  return {runtime, std::move(stack), std::move(size)};
}

void eliminate_rows(const Runtime& runtime, const ConstMatrixRef& factor, const Rows& rows,
                    const GaussianPrior& prior, Indices order, Reduction& out) {
  const Index start = length(order);
  const Index shrunk = length(out.shrunk);
  const Index last = start + shrunk;
  order.insert(order.end(), out.shrunk.begin(), out.shrunk.end());
  Elimination work = stack_rows(runtime, factor, rows, prior, order);

  Indices kept;
  Indices aliased;
  for (Index k = 0; k < start; ++k) {
    const Index j = order[k];
    const bool flat = prior.precision(j) == 0;
    const bool held = std::binary_search(prior.held.begin(), prior.held.end(), j);
    if (flat && (held || work.is_explained(k, kAliased * rows.spread(j)))) {
      work.drop_remainder(k);
      aliased.push_back(k);
      out.aliased.push_back(j);
      continue;
    }
    work.eliminate(k);
    kept.push_back(k);
    out.free.push_back(j);
    if (flat) {
      ++out.flat_count;
    } else {
      out.log_determinant += std::log(prior.precision(j)) / 2;
    }
  }
  if (work.is_explained(last, 0)) work.drop_remainder(last);
  const Index q = work.rank();
  const auto top = work.rows().topRows(q);
  set_free_part(runtime, select_columns(top, kept), top.col(last), out);
  out.coupling = top.middleCols(start, shrunk) * out.scale.asDiagonal();
  out.alias_coupling = select_columns(top, aliased);
  out.alias_size = select_rows(rows.size, out.aliased);

  Index height = work.rows().rows() - q;
  // Coordinates beyond the coefficients add nothing to the rank.
  const Index surplus = std::max(prior.transform.coordinates - prior.mean.size(), Index{0});
  if (height > shrunk - surplus) {
    for (Index k = start; k < last; ++k) {
      if (surplus > 0 && work.is_explained(k, kAliased * rows.spread(order[k])))
        work.drop_remainder(k);
      if (work.remainder(k) > 0) work.eliminate(k);
    }
    height = work.rank() - q;
    out.residual = work.is_explained(last, 0) ? 0 : std::pow(work.remainder(last), 2);
  }
  out.z =
      std::make_unique<DenseShrunk>(Matrix(work.rows().block(q, start, height, shrunk)), out.scale);
  out.response = work.rows().col(last).segment(q, height);
}

// Sparse rows stay sparse if all that they need is a few flat columns projected out. False if not.
bool reduce_sparse(const Runtime& runtime, const Summary& data, const GaussianPrior& prior,
                   const Indices& flat, Reduction& out) {
  const SparseMatrix& rows = data.sparse->rows;
  if (4 * length(flat) > rows.rows || rows.rows - length(flat) > length(out.shrunk)) return false;
  const Reflection reflection(rows, flat);
  if (!reflection.has_full_rank()) return false;

  Vector response = rows.column(prior.mean.size());
  for (Index j = 0; j < prior.mean.size(); ++j) rows.add(-prior.mean(j), j, response.data());
  reflection.apply(response);
  out.free = flat;
  out.flat_count = length(flat);
  set_free_part(runtime, reflection.triangle(), response.head(out.flat_count), out);
  out.alias_coupling.resize(out.flat_count, 0);
  out.response = response.tail(rows.rows - out.flat_count);
  if (out.response.norm() <= out.response_rounding) out.response.setZero();
  out.z = reflection.apply(runtime, rows, out.shrunk, out.scale, out.coupling);
  return true;
}

}  // namespace

void Reduction::ensure_inverse(const Runtime& runtime) {
  if (pending.size() > 0) inverse = invert_upper(runtime, pending);
  pending = Matrix();
}

Matrix Reduction::free_deviations(const Runtime& runtime, Matrix normals, bool as_factored) const {
  for (Index k = 0; !as_factored && k < normals.cols(); ++k) {
    if (inverse(k, k) < 0) normals.col(k) *= -1;
  }
  return product(runtime, normals, inverse, Use::kAsIs, Use::kTransposed);
}

Reduction reduce(const Runtime& runtime, const Summary& data, const GaussianPrior& prior,
                 bool may_borrow) {
  const Rows rows = in_prior_coordinates(runtime, data, prior);
  Reduction out;
  Indices unshrunk;
  Indices fixed;
  for (Index j = 0; j < prior.penalty.size(); ++j) {
    (prior.penalty(j) > 0 ? out.shrunk : prior.precision(j) > 0 ? fixed : unshrunk).push_back(j);
  }
  out.scale = select_rows(prior.penalty, out.shrunk).cwiseSqrt().cwiseInverse();
  out.rounding = select_rows(kAliased * rows.spread + kRounding * rows.size, out.shrunk)
                     .cwiseProduct(out.scale);
  out.response_rounding = kRounding * rows.response_size;

  const bool only_flat = prior.transform.is_identity() && fixed.empty() && prior.held.empty();
  if (data.sparse && only_flat && reduce_sparse(runtime, data, prior, unshrunk, out)) return out;
  if (data.sparse) {
    runtime.check_dense(2 * factor_height(data), data.mean.size());
    Matrix factor(factor_height(data), data.mean.size());
    fill_factor(data, factor);
    const Summary dense{
        data.weight, data.mean, data.spread, {factor.data(), factor.rows(), factor.cols()}, {}};
    return reduce(runtime, dense, prior, false);
  }

  const bool centred_is_enough = may_borrow && only_flat && unshrunk == Indices{0} &&
                                 rows.spread(0) == 0 && rows.mean_row(0) != 0 &&
                                 data.factor.rows() <= length(out.shrunk);
  unshrunk.insert(unshrunk.end(), fixed.begin(), fixed.end());
  if (centred_is_enough) {
    borrow_rows(runtime, data, rows, out);
  } else if (!prior.transform.is_identity()) {
    eliminate_rows(runtime, rows.transformed, rows, prior, unshrunk, out);
  } else {
    eliminate_rows(runtime, data.factor, rows, prior, unshrunk, out);
  }
  return out;
}

Matrix to_coordinates(const Runtime& runtime, const Reduction& reduction, Matrix free,
                      const Matrix& shrunk) {
  const Matrix pull = product(runtime, shrunk, reduction.coupling, Use::kAsIs, Use::kTransposed);
  if (shrunk.cols() > 0)
    add_product(runtime, -1, pull, Use::kAsIs, reduction.inverse, Use::kTransposed, free);
  Matrix out = Matrix::Zero(free.rows(), free.cols() + shrunk.cols() + length(reduction.aliased));
  for (Index k = 0; k < free.cols(); ++k) out.col(reduction.free[k]) = free.col(k);
  for (Index k = 0; k < shrunk.cols(); ++k) {
    out.col(reduction.shrunk[k]) = shrunk.col(k) * reduction.scale(k);
  }
  return out;
}

Matrix whitening_transform(const Runtime& runtime, const Reduction& flat) {
  const Index p = length(flat.free) + length(flat.aliased);
  const Matrix explained = product(runtime, flat.inverse, flat.alias_coupling);
  const Matrix root =
      flat.free_deviations(runtime, Matrix::Identity(length(flat.free), length(flat.free)));
  Matrix transform = Matrix::Identity(p, p);
  for (Index i = 0; i < length(flat.free); ++i) {
    const Index row = flat.free[i];
    for (Index k = 0; k < length(flat.free); ++k) transform(row, flat.free[k]) = root(k, i);
    for (Index k = 0; k < length(flat.aliased); ++k)
      transform(row, flat.aliased[k]) = -explained(i, k);
  }
  return transform;
}

}  // namespace conjugate
