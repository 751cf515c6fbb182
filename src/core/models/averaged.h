// The posterior of the coefficients averaged over models: a mixture with one Student t component
// for each. Coefficient 0 is the intercept, and the others are the space's columns.
#pragma once

#include "data/columns.h"
#include "data/summary.h"
#include "models/linear_model.h"
#include "models/subsets.h"

namespace conjugate {

class Averaged {
 public:
  Averaged(const Runtime& runtime, const ModelSpace& space, const Summary& data,
           const std::vector<Indices>& models);

  // The scale of sigma^2 in each model, whose degrees of freedom are n - 1.
  Vector variances() const;
  void components(const Runtime& runtime, const Columns& x, Components out) const;
  // The mean of the models' covariances over sigma^2, under the given weights.
  Matrix within(const Runtime& runtime, const Vector& weights) const;
  // Row i of out becomes the coefficients, then sigma^2, drawn from model which[i].
  void draw(const Indices& which, std::uint64_t seed, MatrixRef out) const;

 private:
  // The slopes of `columns` are mean + sigma root e, for standard normal e.
  struct Model {
    Indices columns;
    Vector mean;
    Matrix root;
    double variance = 0;
  };

  std::vector<Model> models_;
  Vector centre_;  // the means of the columns, then of the response
  double weight_;
  double df_;
};

}  // namespace conjugate
