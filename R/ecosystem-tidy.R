# Methods for broom and parsnip; see ?ecosystem.

#' @exportS3Method generics::tidy
tidy.bayes_fit <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...) {
  check_no_dots(...)
  check_flag(conf.int, "conf.int")
  check_flag(exponentiate, "exponentiate")
  x <- opened(x)
  table <- unname(coefficient_table(x, conf.level))
  # As broom does, this leaves the standard deviation on the original scale.
  if (exponentiate) {
    table[, c(1, 3, 4)] <- exp(table[, c(1, 3, 4)])
  }
  out <- tibble::tibble(
    term = as.character(names(x$coefficients)),
    estimate = table[, 1],
    std.error = table[, 2],
    conf.low = table[, 3],
    conf.high = table[, 4]
  )
  out[seq_len(if (conf.int) 5 else 3)]
}

#' @exportS3Method generics::glance
glance.bayes_fit <- function(x, ...) {
  check_no_dots(...)
  x <- opened(x)
  tibble::tibble(
    sigma = sigma(x),
    log_evidence = unless_refused(log_evidence(x)) %||% NA_real_,
    nobs = nobs(x)
  )
}

#' @exportS3Method generics::augment
augment.bayes_fit <- function(
  x,
  data = NULL,
  newdata = data,
  se_fit = FALSE,
  interval = "none",
  conf.level = 0.95,
  ...
) {
  check_no_dots(...)
  x <- opened(x)
  batches <- rows_to_predict(x, newdata)
  kept <- if (is.null(newdata) && inherits(omitted_rows(batches), "exclude")) -omitted_rows(batches)
  predicted <- predict(x, newdata, interval, conf.level, se.fit = TRUE)
  bands <- take(unname(as.matrix(predicted$fit)), kept)
  out <- tibble::as_tibble(newdata %||% lapply(model.frame(x), unname))
  out[c(".fitted", ".lower", ".upper")[seq_len(ncol(bands))]] <- as.data.frame(bands)
  if (se_fit) {
    out$.se.fit <- take(unname(predicted$se.fit), kept)
  }
  if (is.null(newdata) || all(predictor_inputs(x$design, 1) %in% names(newdata))) {
    out$.resid <- take(unname(residuals(x, newdata = newdata)), kept)
  }
  out
}

register_parsnip <- function(...) {
  if ("conjugate" %in% parsnip::show_engines("linear_reg")$engine) {
    return(invisible())
  }
  engine <- function(f, ...) f(model = "linear_reg", mode = "regression", eng = "conjugate", ...)
  engine(parsnip::set_model_engine)
  engine(parsnip::set_dependency, pkg = "conjugate")
  engine(
    parsnip::set_fit,
    value = list(
      interface = "formula",
      protect = c("formula", "data", "weights"),
      func = c(pkg = "conjugate", fun = "bayes_lm"),
      defaults = list()
    )
  )
  engine(
    parsnip::set_encoding,
    options = list(
      predictor_indicators = "none",
      compute_intercept = FALSE,
      remove_intercept = FALSE,
      allow_sparse_x = FALSE
    )
  )
  bands <- function(x, object) {
    tibble::tibble(.pred_lower = unname(x[, "lwr"]), .pred_upper = unname(x[, "upr"]))
  }
  intervals <- list(numeric = NULL, raw = NULL, conf_int = "credible", pred_int = "prediction")
  for (type in names(intervals)) {
    extra <- if (!is.null(intervals[[type]])) {
      list(interval = intervals[[type]], level = quote(level))
    }
    engine(
      parsnip::set_pred,
      type = type,
      value = list(
        pre = NULL,
        post = if (!is.null(extra)) bands,
        func = c(fun = "predict"),
        args = c(list(object = quote(object$fit), newdata = quote(new_data)), extra)
      )
    )
  }
}
