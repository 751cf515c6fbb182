// A no-U-turn chain (Hoffman and Gelman, 2014), with multinomial choice along each path.
#pragma once

#include "integration/approximation.h"
#include "integration/density.h"

namespace conjugate {

// Its metric is that of the approximation's heaviest lobe. Before each path it is offered a point
// of the approximation, which is how it crosses between modes. Both must outlive it.
class HamiltonianChain {
 public:
  HamiltonianChain(const Runtime& runtime, const LogDensity& density,
                   const Approximation& approximation, const Vector& start, Random random);

  // Tunes the step size by dual averaging.
  void warm_up(const Runtime& runtime, Index count);
  // Fills each row with a draw, then its log density.
  void sample(const Runtime& runtime, Index thin, MatrixRef out);
  Index divergences() const { return divergences_; }

 private:
  // The momentum and the gradient are in the metric's standard coordinates.
  struct State {
    Vector point;
    Vector momentum;
    Vector gradient;
    double value;

    double log_joint() const { return value - momentum.squaredNorm() / 2; }
  };

  // `near` and `far` are its ends, in the order in which they were reached.
  struct Path {
    State near;
    State far;
    State chosen;
    Vector momentum_sum;
    double log_weight;
    bool usable;
  };

  State state_at(const Runtime& runtime, const Vector& point) const;
  Path grow(const Runtime& runtime, const State& from, double step, int depth);
  void join(Path& path, const Path& further, bool favour_further);
  void jump(const Runtime& runtime);
  // Returns the mean chance of acceptance along the path.
  double advance(const Runtime& runtime);

  const LogDensity& density_;
  const Approximation& approximation_;
  Matrix metric_;  // maps standard coordinates to the density's
  Random random_;
  State now_;
  double step_ = 0.5;
  Index divergences_ = 0;
  // Of the present path.
  double start_log_joint_ = 0;
  double acceptance_ = 0;
  double leapfrogs_ = 0;
};

}  // namespace conjugate
