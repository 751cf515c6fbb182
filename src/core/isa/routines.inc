// The body of each instruction-set build. routines.h states the contracts.
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "isa/routines_streaming.inc"

namespace conjugate {
namespace {

using Strided = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using ConstStrided = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using InPlace = Eigen::Ref<Eigen::MatrixXd>;

Strided map(View x) { return {x.data, x.rows, x.cols, Eigen::OuterStride<>(x.stride)}; }
ConstStrided map(ConstView x) { return {x.data, x.rows, x.cols, Eigen::OuterStride<>(x.stride)}; }

void add_product(double alpha, ConstView a, Use use_a, ConstView b, Use use_b, View out) {
  // Eigen 3.3 would round a product with one column by the addresses of its factors.
  if (out.cols == 1 && use_b == Use::kAsIs) {
    for (Index j = 0; j < a.cols; ++j) {
      if (use_a == Use::kAsIs) {
        add_scaled(alpha * b.data[j], a.col(j), out.data, a.rows);
      } else {
        out.data[j] += alpha * dot(a.col(j), b.data, a.rows);
      }
    }
  } else if (use_a == Use::kAsIs && use_b == Use::kAsIs) {
    map(out).noalias() += alpha * map(a) * map(b);
  } else if (use_a == Use::kAsIs) {
    map(out).noalias() += alpha * map(a) * map(b).transpose();
  } else if (use_b == Use::kAsIs) {
    map(out).noalias() += alpha * map(a).transpose() * map(b);
  } else {
    map(out).noalias() += alpha * map(a).transpose() * map(b).transpose();
  }
}

// In groups of a fixed size, since Eigen would treat the ends of a longer array by their address.
void decay(double* x, Index n) {
  using Group = Eigen::Array<double, kRowGroup, 1>;
  Index i = 0;
  for (; i + kRowGroup <= n; i += kRowGroup) {
    Eigen::Map<Group> group(x + i);
    group = (-group.min(230)).exp();
  }
  Group rest = Group::Zero();
  std::copy(x + i, x + n, rest.data());
  rest = (-rest.min(230)).exp();
  std::copy_n(rest.data(), n - i, x + i);
}

// On an aligned copy, since Eigen 3.3 would round by the address of memory that R allocated.
bool cholesky(View a) {
  Eigen::MatrixXd copy = map(a).triangularView<Eigen::Upper>();
  InPlace matrix = copy;
  const bool positive = Eigen::LLT<InPlace, Eigen::Upper>(matrix).info() == Eigen::Success;
  map(a).triangularView<Eigen::Upper>() = copy;
  return positive;
}

void solve_upper(ConstView r, Use use, View b) {
  if (use == Use::kAsIs) {
    map(r).triangularView<Eigen::Upper>().solveInPlace(map(b));
  } else {
    map(r).transpose().triangularView<Eigen::Lower>().solveInPlace(map(b));
  }
}

void triangularise(View a) {
  InPlace matrix = map(a);
  const Eigen::HouseholderQR<InPlace> in_place(matrix);
  matrix.triangularView<Eigen::StrictlyLower>().setZero();
}

void tridiagonalise(View a, double* tau) {
  const Eigen::Tridiagonalization<Eigen::MatrixXd> reduced(map(a));
  map(a) = reduced.packedMatrix();
  Eigen::Map<Eigen::VectorXd>(tau, a.rows - 1) = reduced.householderCoefficients();
}

}  // namespace

const Routines CONJUGATE_BUILD = {
    CONJUGATE_BUILD_NAME, stage,         crossproduct,  add_product, dot,
    add_scaled,           dot_group,     add_group,     decay,       cholesky,
    solve_upper,          triangularise, tridiagonalise};

}  // namespace conjugate
