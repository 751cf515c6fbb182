// Random features psi of a kernel, whose inner products psi(a)'psi(b) estimate cov(a, b). A
// stationary leaf gives a frequency, drawn from its spectral density; a polynomial leaf, a product
// of random linear forms.
#pragma once

#include "base/random.h"
#include "models/kernel.h"

namespace conjugate {

class RandomFeatures {
 public:
  // The kernel must have no table, and must outlive the result.
  RandomFeatures(const Kernel& kernel, Random random);

  Index size() const { return 2 * each_ * length(waves_); }
  // A column for each of some sites.
  Matrix at(const Runtime& runtime, const Sites& sites, Index first, Index count) const;

 private:
  // The features of one product of leaves: its amplitude, times its forms, times the cosine or the
  // sine of the sum of its phases. Each matrix has a row for each feature, and applies to the
  // leaf's own coordinates.
  struct Wave {
    Array amplitude;
    std::vector<std::pair<const Leaf*, Matrix>> phases;
    std::vector<std::pair<const Leaf*, Matrix>> forms;
  };

  const Kernel& kernel_;
  Index each_;
  std::vector<Wave> waves_;
};

}  // namespace conjugate
