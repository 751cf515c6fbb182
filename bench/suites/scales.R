# Several scales, in seconds; then what each short cut for a fixed lambda saves.
blocks <- function(n, widths) {
  data <- lapply(setNames(widths, letters[seq_along(widths)]), function(p) matrix(rnorm(n * p), n))
  effects <- Map(function(x, size) x %*% rnorm(ncol(x), sd = size / sqrt(ncol(x))), data, c(1, 0.3))
  c(data, list(y = rnorm(n) + drop(Reduce(`+`, effects))))
}
seconds <- function(code) system.time(code)[["elapsed"]]
for (shape in list(
  list(100, c(5, 5)),
  list(1e5, rep(20, 4)),
  list(200, rep(5, 10)),
  list(500, c(2500, 2500))
)) {
  data <- do.call(blocks, shape)
  terms <- setdiff(names(data), "y")
  prior <- do.call(prior_terms, sapply(terms, function(term) prior_ridge(), simplify = FALSE))
  fitting <- seconds(fit <- bayes_lm(reformulate(terms, "y"), data, prior))
  cat(sprintf(
    "| %g x %g, %d lambdas | %.3g | %.3g |\n",
    shape[[1]],
    sum(shape[[2]]),
    length(terms),
    fitting,
    seconds(summary(fit))
  ))
}

# Without a short cut, a fixed lambda would cost what an estimated one does.
least <- function(f) min(replicate(5, seconds(f())))
for (shape in list(c(3000, 1000), c(1000, 3000))) {
  x <- matrix(rnorm(prod(shape)), shape[1])
  rows <- data_summary(y ~ x, list(x = x, y = rnorm(shape[1])))
  times <- vapply(
    list(1, hyper_gamma(1, 1)),
    function(lambda) least(function() bayes_lm(rows, prior_ridge(lambda))),
    0
  )
  cat(sprintf(
    "%g x %g from its summary: lambda fixed %.3g, estimated %.3g\n",
    shape[1],
    shape[2],
    times[1],
    times[2]
  ))
}
x <- matrix(rnorm(3e6), 3000)
fit <- bayes_lm_fit(x, rnorm(3000))
row <- list(x = x[1, , drop = FALSE], y = 0)
cat(sprintf(
  "Adding a row of 1,000 columns: %.3g, and with the inverse %.3g\n",
  least(function() add_data(fit, row)),
  least(function() confint(add_data(fit, row), 1))
))
