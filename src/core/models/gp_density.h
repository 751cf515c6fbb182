// The posterior of a Gaussian process's free hyperparameters, on the log scale.
#pragma once

#include "integration/density.h"
#include "integration/scale_law.h"
#include "models/evidence.h"
#include "models/gp_likelihood.h"

namespace conjugate {

struct HyperparameterSpace {
  Vector values;     // of the kernel's parameters, then of the noise variances
  Indices position;  // of each among the coordinates, or negative if it keeps its value
  std::vector<ScaleLaw> laws;
  bool has_common_factor;  // of all the variances, which is then integrated out as sigma^2 is
};

class ProcessDensity final : public LogDensity {
 public:
  ProcessDensity(Kernel kernel, Observations data, HyperparameterSpace space);

  Index dimension() const override { return length(space_.laws); }
  double flops() const override;
  // The information is the average of the observed and the expected.
  Evaluation evaluate(const Runtime& runtime, const Vector& t) const override;
  // The estimate of the common factor, or 1 if there is none.
  double common_factor(const Runtime& runtime, const Vector& t) const;

 private:
  Vector parameters(const Vector& t) const;
  double common_factor(double squares) const;
  Slopes slopes(const Runtime& runtime, Likelihood& likelihood, const Vector& t) const;

  Kernel kernel_;
  Observations data_;
  HyperparameterSpace space_;
  Evidence evidence_;
};

}  // namespace conjugate
