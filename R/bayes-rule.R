#' Bayes' rule for a few hypotheses
#'
#' \deqn{P(H_i \mid D) = P(H_i) P(D \mid H_i) / P(D),}
#' where the marginal probability \eqn{P(D)} is the sum of the numerators.
#'
#' @param prior A numeric vector with the probability of each hypothesis, which sums to 1, or with
#'   whole-number counts. It can also be an earlier result, whose posterior is then the prior.
#' @param likelihood A numeric vector: the probability, or density, of the data under each
#'   hypothesis. If both vectors have names, they are matched by name.
#' @param x A result of `bayes_rule()`.
#' @param digits A whole number: the significant digits to show.
#' @param ... For `plot()`, arguments for [plot.default()]. Otherwise it must be empty.
#' @return A list with the vectors `prior`, `likelihood` and `posterior`, and the number `marginal`.
#'   `plot()` returns the table invisibly.
#' @examples
#' # Of the numbers 1 to 100, 34 are in A. B holds 8 of those, and 4 of the other 66.
#' bayes_rule(c(A = 34, "not A" = 66), c(8 / 34, 4 / 66))
#'
#' # Which urn is this, given two blue candies in a row?
#' blue <- c(plain = 0.24, party = 0.5, autumn = 0.05)
#' first <- bayes_rule(c(plain = 0.7, party = 0.1, autumn = 0.2), blue)
#' plot(bayes_rule(first, blue))
#' @export
bayes_rule <- function(prior, likelihood) {
  if (inherits(prior, "bayes_rule")) {
    prior <- prior$posterior
  }
  check_numbers(prior, "prior", least = 0)
  check_numbers(likelihood, "likelihood", least = 0)
  check_that(
    length(likelihood) == length(prior),
    likelihood,
    "likelihood",
    paste("one number for each of the", length(prior), "hypotheses in `prior`")
  )
  if (abs(sum(prior) - 1) > 1e-6 && !(all(prior == round(prior)) && sum(prior) > 0)) {
    refuse("{.arg prior} sums to {sum(prior)}, not 1. List every hypothesis, or divide by the sum.")
  }
  if (!is.null(names(prior)) && !is.null(names(likelihood))) {
    if (!setequal(names(prior), names(likelihood)) || anyDuplicated(names(prior))) {
      refuse(
        "{.arg likelihood} must have the names of {.arg prior}, once each: {some(names(prior))}."
      )
    }
    likelihood <- likelihood[names(prior)]
  }
  labels <- names(prior) %||% names(likelihood) %||% paste0("H", seq_along(prior))
  prior <- stats::setNames(as.double(prior) / sum(prior), labels)
  likelihood <- stats::setNames(as.double(likelihood), labels)
  marginal <- sum(prior * likelihood)
  if (marginal == 0) {
    refuse(
      "The data have probability 0 under every hypothesis that {.arg prior} allows. Check
      {.arg likelihood}."
    )
  }
  structure(
    list(
      prior = prior,
      likelihood = likelihood,
      posterior = prior * likelihood / marginal,
      marginal = marginal
    ),
    class = "bayes_rule"
  )
}

rule_table <- function(x) {
  cbind(
    prior = x$prior,
    likelihood = x$likelihood,
    product = x$prior * x$likelihood,
    posterior = x$posterior
  )
}

#' @rdname bayes_rule
#' @export
print.bayes_rule <- function(x, digits = 4, ...) {
  check_print_dots(...)
  print(rule_table(x), digits = digits, print.gap = 2)
  cat("\nMarginal probability of the data: ", format(x$marginal, digits = digits), "\n", sep = "")
  invisible(x)
}

#' @rdname bayes_rule
#' @export
plot.bayes_rule <- function(x, ...) {
  heights <- cbind(
    prior = x$prior,
    likelihood = x$likelihood / sum(x$likelihood),
    posterior = x$posterior
  )
  at <- seq_len(nrow(heights))
  local_margins(c(0, heights))
  open_panel(c(0.5, max(at) + 0.5), c(0, heights), "hypothesis", "", list(...), xaxt = "n")
  label_y("probability", list(...))
  graphics::axis(1, at, rownames(heights))
  left <- outer(at, c(-0.39, -0.13, 0.13), `+`)
  graphics::rect(
    left,
    0,
    left + 0.25,
    heights,
    col = rep(inks[colnames(heights)], each = max(at)),
    border = NA
  )
  draw_key(
    c("prior", "likelihood (scaled to sum to 1)", "posterior"),
    col = inks[colnames(heights)],
    pch = 15,
    pt.cex = 2
  )
  invisible(as.data.frame(rule_table(x)))
}
