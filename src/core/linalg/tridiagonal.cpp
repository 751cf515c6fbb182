#include "linalg/tridiagonal.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "linalg/linalg.h"

// LAPACK's method of relatively robust representations. It is scalar code, so it runs as fast on
// the reference BLAS as on any other. The last two arguments are the lengths of Fortran's strings.
extern "C" void dstevr_(const char* job, const char* range, const int* size,
                        double* diagonal,  // NOLINT(readability-identifier-naming)
                        double* subdiagonal, const double* lowest, const double* highest,
                        const int* first, const int* last, const double* tolerance, int* found,
                        double* values, double* vectors, const int* stride, int* support,
                        double* work, const int* work_size, int* integers, const int* integer_count,
                        int* status, std::size_t job_length, std::size_t range_length);

namespace conjugate {

Eigensystem tridiagonal_eigen(Vector diagonal, const Vector& subdiagonal) {
  const auto size = static_cast<int>(diagonal.size());
  Eigensystem out{Vector(size), Matrix(size, size)};
  if (size == 0) return out;
  Vector links = Vector::Zero(size);
  links.head(size - 1) = subdiagonal;
  const int room = 20 * size;
  std::vector<double> work(room);
  std::vector<int> integers(room);
  std::vector<int> support(room);
  const double unused = 0;
  int found = 0;
  int status = diagonal.allFinite() && links.allFinite() ? 0 : -1;
  if (status == 0) {
    dstevr_("V", "A", &size, diagonal.data(), links.data(), &unused, &unused, &size, &size, &unused,
            &found, out.values.data(), out.vectors.data(), &size, support.data(), work.data(),
            &room, integers.data(), &room, &status, 1, 1);
  }
  if (status != 0 || found != size)
    throw std::runtime_error(
        "The eigenvalues of the design did not converge; rescale its columns.");
  return out;
}

TridiagonalBasis::TridiagonalBasis(const Runtime& runtime, Matrix gram)
    : packed_(std::move(gram)), tau_(std::max(packed_.rows() - 1, Index{0})) {
  if (tau_.size() > 0) runtime.routines->tridiagonalise(view(packed_), tau_.data());
}

Vector TridiagonalBasis::subdiagonal() const {
  Vector out(tau_.size());
  for (Index i = 0; i < tau_.size(); ++i) out(i) = packed_(i + 1, i);
  return out;
}

Vector TridiagonalBasis::apply(Vector x, Use use) const {
  for (Index step = 0; step < tau_.size(); ++step) {
    const Index j = use == Use::kTransposed ? step : tau_.size() - 1 - step;
    const auto reflector = packed_.col(j).tail(x.size() - j - 2);
    const double along = tau_(j) * (x(j + 1) + reflector.dot(x.tail(reflector.size())));
    x(j + 1) -= along;
    x.tail(reflector.size()) -= along * reflector;
  }
  return x;
}

// A run of reflectors V multiplies to I - V T V', where T is upper triangular, so that Q is applied
// by matrix products.
Eigensystem TridiagonalBasis::eigen(const Runtime& runtime) const {
  constexpr Index kRun = 64;
  Eigensystem out = tridiagonal_eigen(diagonal(), subdiagonal());
  for (Index end = tau_.size(); end > 0; end -= kRun) {
    const Index first = std::max(end - kRun, Index{0});
    const Index count = end - first;
    Matrix v = packed_.block(first + 1, first, tau_.size() - first, count)
                   .triangularView<Eigen::UnitLower>();
    const Matrix overlaps = product(runtime, v, v, Use::kTransposed);
    Matrix t = tau_.segment(first, count).asDiagonal();
    for (Index k = 1; k < count; ++k)
      t.col(k).head(k) =
          -t(k, k) * t.topLeftCorner(k, k).lazyProduct(overlaps.col(k).head(k)).eval();
    const Matrix vt = product(runtime, v, t);
    parallel_ranges(runtime, out.vectors.cols(), 128, 4.0 * static_cast<double>(v.size()),
                    [&](Index start, Index width, const Runtime& inner) {
                      auto part = out.vectors.block(first + 1, start, v.rows(), width);
                      add_product(inner, -1, vt, Use::kAsIs,
                                  product(inner, v, part, Use::kTransposed), Use::kAsIs, part);
                    });
  }
  return out;
}

}  // namespace conjugate
