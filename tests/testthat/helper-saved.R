# What a saved fit must still say in later versions. tools/fixtures.R stores these beside it.
saved_answers <- function(fit, data) {
  more <- add_data(fit, data[c(1, 10, 20), ])
  answers <- list(
    intervals = confint(fit, seq_along(coef(fit))),
    covariance = vcov(fit),
    bands = predict(fit, data, "prediction"),
    scores = leave_one_out(fit)$log_density,
    continued = predict(more, data, "prediction")
  )
  lapply(answers, unname)
}

layered_answers <- function(fit, data) {
  list(
    predict(fit, data, "prediction"),
    add_data(fit, data)$summary$spread,
    hyperparameters(fit),
    fitted(fit)[1:20]
  )
}
