// The regression response = Z z + sigma e, where block b of z is N(0, sigma^2 / lambda_b), at one
// set of lambdas. Blocks with many more columns than Z has rows enter through their kernels:
//
//   R'R = I + sum of Z_b Z_b' / lambda_b.
//
// The columns A of the other blocks are solved for directly, with W = R^-T A:
//
//   U'U = W'W + Lambda.
//
// So tall data need only U, and wide data little more than R.
#pragma once

#include "base/random.h"
#include "base/runtime.h"
#include "models/evidence.h"

namespace conjugate {

struct BlockDesign {
  BlockDesign(const Runtime& runtime, const Matrix& z, const Indices& membership, Index block_count,
              Vector observed, double unexplained);

  struct Kernel {
    Index block;
    Indices positions;  // in z
    Matrix columns;
    Matrix gram;
  };

  Index size;
  Index blocks;
  Vector response;
  double residual;
  std::vector<Kernel> kernels;
  Indices positions;  // of the direct columns in z
  Indices block;      // of each of those
  Matrix direct;
  Matrix direct_gram;  // if there are no kernels
};

// Linear combinations s'z, one in each column.
struct BlockLoadings {
  BlockLoadings(const BlockDesign& design, Index count);
  // From s, in rows.
  BlockLoadings(const Runtime& runtime, const BlockDesign& design, const Matrix& s);

  Matrix direct;
  std::vector<Matrix> images;  // Z_b s_b, for each kernel
  Matrix squares;              // |s_b|^2, in a row for each kernel
};

class BlockFactor {
 public:
  // The design must outlive it.
  BlockFactor(const Runtime& runtime, const BlockDesign& design, Vector lambda);

  // Infinite if the kernels are singular to working precision.
  const GaussianTerms& terms() const { return terms_; }
  // In each log lambda.
  std::vector<GaussianTerms> slopes(const Runtime& runtime) const;
  Vector mean(const Runtime& runtime) const;
  Vector means(const Runtime& runtime, const BlockLoadings& rows) const;

  // The covariance of combinations, over sigma^2, is their kernels' prior covariance, less
  // explained'explained, plus direct'direct.
  struct Roots {
    Matrix explained;
    Matrix direct;
  };
  Roots roots(const Runtime& runtime, const BlockLoadings& rows) const;
  Vector variances(const Runtime& runtime, const BlockLoadings& rows) const;

  // With C the response's covariance over sigma^2: for each column q, q'C^-1 response and q'C^-1 q.
  Matrix inverse_forms(const Runtime& runtime, Matrix q) const;

  // A draw of z, given standard normals for the response's noise.
  Vector draw(const Runtime& runtime, double sigma, const Vector& noise, Random& random) const;

 private:
  void factor_kernels(const Runtime& runtime);
  void factor_direct(const Runtime& runtime, const Vector& white);
  const Matrix& whitened() const { return design_.kernels.empty() ? design_.direct : w_; }
  // R^-T x and R^-1 x
  Matrix whiten(const Runtime& runtime, Matrix x) const;
  Vector unwhiten(const Runtime& runtime, Vector x) const;
  void add_kernel_means(const Runtime& runtime, const Vector& dual, Vector& z) const;

  const BlockDesign& design_;
  Vector lambda_;
  Vector precision_;  // Lambda's diagonal
  Matrix r_;
  Matrix w_;
  Matrix u_;
  Vector direct_mean_;
  Vector white_residual_;  // R^-T (response - A direct_mean)
  GaussianTerms terms_{0, 0};
};

}  // namespace conjugate
