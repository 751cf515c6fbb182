# Each verb through each interface, at one size and at ten times that. Times are in milliseconds,
# and the fit is new each time, so the first verb pays for any decomposition.
pdf(NULL)

milliseconds <- function(code) {
  start <- Sys.time()
  suppressMessages(code)
  1e3 * as.double(Sys.time() - start, units = "secs")
}

time_verbs <- function(n, p, prior, interface) {
  data <- simulate_design(n, p, min(p, 4), rho = 0.3, size = 1)
  frame <- data.frame(y = data$y, data$x)
  parts <- split(frame, seq_len(n) %% 5)
  sampled <- inherits(prior, "prior_horseshoe")
  new <- head(if (interface == "matrix") data$x else frame, if (sampled) n / 100 else n)
  one <- new[1, , drop = FALSE]
  another <- if (interface == "matrix") list(x = 2 * one, y = 1) else 2 * one
  once <- function() {
    fit <- NULL
    c(
      milliseconds(
        fit <- switch(
          interface,
          formula = bayes_lm(y ~ ., frame, prior),
          matrix = bayes_lm_fit(data$x, data$y, prior),
          chunks = bayes_lm(y ~ ., chunks(parts, identity), prior)
        )
      ),
      milliseconds(summary(fit)),
      milliseconds(confint(fit, type = "hpd")),
      milliseconds(predict(fit, new, "prediction")),
      milliseconds(predict(fit, one, "prediction")),
      milliseconds(plot(fit)),
      milliseconds(add_data(fit, another))
    )
  }
  apply(replicate(3, once()), 1, median)
}

cases <- list(
  "Tiny, flat: 30 to 300 x 3" = list(c(30, 300), 3, prior_flat()),
  "Tall, ridge: 30,000 to 300,000 x 17" = list(c(3e4, 3e5), 17, prior_ridge()),
  "Tall, horseshoe: the same" = list(c(3e4, 3e5), 17, prior_horseshoe()),
  "Broad, ridge: 4,000 x 120 to 1,200" = list(4000, c(120, 1200), prior_ridge()),
  "Wide, ridge: 150 x 1,200 to 12,000" = list(150, c(1200, 12000), prior_ridge())
)
cat("| Data | Interface | Fit | Summary | HPD | Intervals | One row | Plot | Add a row |\n")
for (name in names(cases)) {
  for (interface in c("formula", "matrix", "chunks")) {
    case <- cases[[name]]
    times <- mapply(time_verbs, case[[1]], case[[2]], MoreArgs = list(case[[3]], interface))
    text <- formatC(signif(times, 2), format = "fg", big.mark = ",", width = 1)
    cat("|", name, "|", interface, "|", paste0(text[, 1], " / ", text[, 2], " |"), "\n")
  }
}
invisible(dev.off())
