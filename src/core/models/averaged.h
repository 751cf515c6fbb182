// The posterior of the coefficients averaged over models: a mixture with a Student t component for
// each model and each node of its g. Coefficient 0 is the intercept, and the others are the space's
// columns.
#pragma once

#include "data/columns.h"
#include "data/summary.h"
#include "models/linear_model.h"
#include "models/subsets.h"

namespace conjugate {

class Averaged {
 public:
  // The models' weights sum to 1.
  Averaged(const Runtime& runtime, const ModelSpace& space, const Summary& data,
           const std::vector<WeightedModel>& models);

  // Of the components. The degrees of freedom are n - 1, and there are no lambdas.
  const Nodes& nodes() const { return nodes_; }
  void components(const Runtime& runtime, const Columns& x, Components out) const;
  // The mean of the components' covariances, with the scale of sigma^2 standing for its mean.
  Matrix within(const Runtime& runtime) const;
  // Row i of out becomes the coefficients, sigma^2 and any estimated g, drawn from model which[i].
  void draw(const Runtime& runtime, const Indices& which, std::uint64_t seed, MatrixRef out) const;

  // The normalised log density of log g, and the panels that hold its mass.
  Array g_log_density(const Runtime& runtime, const Array& t) const;
  std::optional<Panels> g_panels(const Runtime& runtime) const;

 private:
  // With s = g / (1 + g), the slopes of `columns` are s least_squares + sigma sqrt(s) root e, for
  // standard normal e.
  struct Model {
    double weight = 0;
    Indices columns;
    Vector least_squares;
    Matrix root;
    double unexplained = 0;
    Rule kept;        // of 1 - s
    Index first = 0;  // of its components
  };

  double sigma2_n(const Model& model, double kept) const {
    return squares_ * (model.unexplained + (1 - model.unexplained) * kept) / nodes_.df;
  }
  Array draw_g(const Runtime& runtime, const Indices& which, std::uint64_t seed) const;

  std::shared_ptr<const GPrior> g_;
  std::vector<Model> models_;
  Nodes nodes_;
  Vector centre_;  // the means of the columns, then of the response
  double weight_;
  double squares_;  // of the centred response
};

}  // namespace conjugate
