destination: out/site

template:
  bootstrap: 5

reference:
  - title: Fit a model
    contents: [bayes_lm, groups, bayes_gp, bayes_average, bayes_mean, bayes_rule, mcmc_control]
  - title: Priors
    contents:
      - starts_with("prior_")
      - hyper
      - invchisq
  - title: Kernels and bases
    contents: [kernel, kernel_matrix, basis_rbf, hyperparameters]
  - title: Summarise a posterior
    contents:
      - summary.bayes_lm
      - coef.bayes_fit
      - ranef
      - draws
      - probability
      - derived
      - extremum
      - lambda_posterior
      - posterior_mode
      - shrinkage_path
      - accessors
      - update.bayes_fit
  - title: Predict
    contents: [predict.bayes_fit, fitted.bayes_fit, simulate.bayes_fit]
  - title: Plot
    contents: [plot.bayes_fit, plot.conjugate_prior]
  - title: Compare models
    contents: [log_evidence, leave_one_out, compare_models]
  - title: More data, and large data
    contents: [add_data, data_summary, chunks]
  - title: Other packages and settings
    contents: [ecosystem, conjugate_runtime, conjugate-package]

articles:
  - title: Guides
    contents: [conjugate, analysis, groups, large-data]
  - title: The lectures
    contents: [villani, kofke]
