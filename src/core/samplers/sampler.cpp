#include "samplers/sampler.h"

#include <algorithm>
#include <cmath>

#include "integration/diagnostics.h"
#include "linalg/linalg.h"
#include "samplers/chain.h"

namespace conjugate {
namespace {

class Run {
 public:
  Run(const Reduction& reduction, const GaussianPrior& prior, const LocalScaleModel& model,
      const SamplerControl& control, Progress& progress)
      : reduction_(reduction),
        prior_(prior),
        model_(model),
        control_(control),
        progress_(progress) {
    for (Index k = 0; k < control.chains; ++k) {
      chains_.emplace_back(model, control.seed, 2 * k,
                           k % 2 == 0 ? Start::kUnshrunk : Start::kShrunk);
      free_streams_.emplace_back(control.seed, 2 * k + 1);
    }
    out_.thin = control.thin;
    for (Index b = 0; b < model.block_count(); ++b) {
      if (model.prior.blocks[b].theta.law) estimated_.push_back(b);
    }
    for (Index j = 0; j < model.size(); ++j) {
      if (model.squares(j) == 0) uninformed_.push_back(j);
    }
  }

  // Adds `count` draws to each chain, and diagnoses them all.
  void extend(const Runtime& runtime, Index warmup, Index count) {
    const Index sweeps = warmup + count * out_.thin;
    out_.sweeps += sweeps;
    progress_.planned += sweeps * control_.chains;
    const Index held = out_.draws.rows() / control_.chains;
    const Index keep = held - dropped_;
    const Index each = keep / stride_ + count;
    Matrix draws(each * control_.chains, parameter_count() + length(uninformed_));
    parallel_for(runtime, control_.chains, 1e3 * static_cast<double>(sweeps * (model_.size() + 10)),
                 [&](Index k, const Runtime& inner) {
                   for (Index j = 0; j < draws.cols(); ++j) {
                     for (Index i = 0; i < each - count; ++i)
                       draws(k * each + i, j) =
                           out_.draws(k * held + dropped_ + (i + 1) * stride_ - 1, j);
                   }
                   advance(inner, k, warmup, draws.middleRows((k + 1) * each - count, count));
                 });
    out_.draws = std::move(draws);
    dropped_ = 0;
    stride_ = 1;
    out_.collapsed = out_.draws.col(coefficient_count()).minCoeff() < control_.min_variance;
    out_.diagnostics = diagnose(runtime, out_.draws.leftCols(parameter_count()), control_.chains);
  }

  bool has_converged() const {
    const Matrix& found = out_.diagnostics;
    return !(found.col(0).array() >= control_.max_rhat).any() &&
           !(found.rightCols(2).array() < control_.min_ess).any();
  }

  // Memory stays flat: once the draws have doubled, the earliest go and the rest are thinned by
  // two.
  Index plan_next() {
    const Index held = out_.draws.rows() / control_.chains;
    if (held >= 2 * control_.draws) {
      stride_ = 2;
      dropped_ = held - held * 9 / 40 * 4;
      out_.thin *= 2;
    }
    return std::min(control_.draws / 2, (control_.max_sweeps - out_.sweeps) / out_.thin) / 2 * 2;
  }

  Sample& result() { return out_; }

  Sample finish(const Runtime& runtime) {
    const Vector means = out_.draws.colwise().mean();
    Matrix z = Matrix::Zero(1, model_.size());
    for (Index k = 0; k < length(uninformed_); ++k)
      z(uninformed_[k]) = means(parameter_count() + k);
    out_.means = means.head(coefficient_count()) -
                 coefficients(runtime, Matrix::Zero(1, length(reduction_.free)), z).transpose();
    out_.draws.conservativeResize(Eigen::NoChange, parameter_count());
    return std::move(out_);
  }

 private:
  Index coefficient_count() const { return prior_.transform.coefficients(); }
  Index parameter_count() const { return coefficient_count() + 1 + length(estimated_); }

  Matrix coefficients(const Runtime& runtime, Matrix free, const Matrix& z) const {
    return prior_.transform.apply(runtime, to_coordinates(runtime, reduction_, std::move(free), z));
  }

  void advance(const Runtime& runtime, Index k, Index warmup, MatrixRef out) {
    Chain& chain = chains_[k];
    const Index between_polls =
        std::max(Index{1}, 200000 / (model_.z.size() + 100 * model_.size() + 100));
    Index pending = 0;
    const auto count_sweep = [&] {
      if (++pending < between_polls) return;
      progress_.done += pending;
      pending = 0;
      runtime.poll();
    };
    for (Index i = 0; i < warmup; ++i, count_sweep()) chain.warm_up(runtime);
    // Draws are gathered a few at a time, since the output holds each one across its columns.
    constexpr Index kBatch = 64;
    for (Index first = 0; first < out.rows(); first += kBatch) {
      const Index count = std::min(kBatch, out.rows() - first);
      Matrix z(model_.size(), count);
      Vector sigma(count);
      for (Index i = 0; i < count; ++i) {
        for (Index sweep = 0; sweep < out_.thin; ++sweep, count_sweep()) chain.step(runtime);
        z.col(i) = chain.coordinates();
        const double variance =
            model_.prior.variance.law ? chain.variance() : model_.prior.variance.value;
        sigma(i) = std::sqrt(variance);
        out(first + i, coefficient_count()) = variance;
        for (Index b = 0; b < length(estimated_); ++b)
          out(first + i, coefficient_count() + 1 + b) = chain.theta(estimated_[b]);
      }
      const Matrix noise =
          sigma.asDiagonal() * free_streams_[k].normals(count, length(reduction_.free));
      Matrix free = reduction_.free_deviations(runtime, noise);
      free.rowwise() += reduction_.free_solution.transpose();
      out.block(first, 0, count, coefficient_count()) =
          coefficients(runtime, std::move(free), z.transpose()).rowwise() + prior_.mean.transpose();
      out.block(first, parameter_count(), count, length(uninformed_)) =
          select_rows(z, uninformed_).transpose();
    }
    progress_.done += pending;
  }

  const Reduction& reduction_;
  const GaussianPrior& prior_;
  const LocalScaleModel& model_;
  const SamplerControl& control_;
  Progress& progress_;
  std::vector<Chain> chains_;
  std::vector<Random> free_streams_;
  Indices estimated_;   // the blocks whose theta has a law
  Indices uninformed_;  // their draws follow the parameters' until finish()
  Index dropped_ = 0;   // what the next extension does with the draws so far
  Index stride_ = 1;
  Sample out_;
};

}  // namespace

Sample sample(const Runtime& runtime, const Reduction& reduction, const GaussianPrior& prior,
              const LocalScaleModel& model, const SamplerControl& control, Progress& progress) {
  Run run(reduction, prior, model, control, progress);
  run.extend(runtime, control.warmup, control.draws);
  while (!run.has_converged() && !run.result().collapsed) {
    const Index thin = run.result().thin;
    const Index count = run.plan_next();
    if (count <= 0) {
      run.result().thin = thin;
      break;
    }
    run.extend(runtime, 0, count);
  }
  return run.finish(runtime);
}

}  // namespace conjugate
