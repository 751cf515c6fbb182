# A seeded generator of data frames and formulas, to compare flat-prior fits with lm().

random_frame <- function(n) {
  category <- function(labels) sample(labels[seq_len(sample(2:length(labels), 1))], n, TRUE)
  frame <- data.frame(
    a = rnorm(n, sample(c(0, 50), 1)),
    b = runif(n, 1, 3) * 10^sample(-3:3, 1),
    i = rpois(n, 4),
    s = category(letters[1:4]),
    f = factor(category(c("u", "t", "v", "q")), c("v", "none", "u", "t", "q")),
    o = ordered(category(1:4)),
    l = runif(n) < 0.5,
    m = category(1:9),
    day = as.Date("2020-01-01") + sample(400, n, TRUE),
    w = rexp(n) * (runif(n) > 0.03),
    off = rnorm(n)
  )
  frame$pair <- cbind(rnorm(n), rnorm(n))
  frame$twice <- 2 * frame$a
  frame$y <- frame$a + frame$l + rnorm(n)
  for (name in sample(c("y", "i", "s", "f", "l", "w"), sample(0:3, 1))) {
    frame[[name]][sample(n, 2)] <- NA
  }
  frame
}

random_formula <- function() {
  pool <- c(
    "a",
    "b",
    "i",
    "s",
    "f",
    "o",
    "l",
    "day",
    "pair",
    "twice",
    "factor(m)",
    "log(b)",
    "I(a^2)",
    "poly(a, 2)",
    "poly(b, 3)",
    "scale(b)",
    "splines::ns(a, 2)",
    "I(i > 3)",
    "sqrt(i)",
    "cut(off, c(-9, 0, 9))"
  )
  chosen <- sample(pool, sample(5, 1))
  terms <- replicate(
    sample(4, 1),
    paste(
      sample(chosen, min(sample(c(1, 1, 2, 3), 1), length(chosen))),
      collapse = sample(c(":", "*", "/"), 1)
    )
  )
  extras <- c("0", "offset(off)")[runif(2) < 0.2]
  as.formula(
    paste(sample(c("y", "I(y * 1000)"), 1), "~", paste(c(terms, extras), collapse = " + ")),
    globalenv()
  )
}

# "agree", a reason why the case has no answer to compare, or "DIFFER" and what in.
compare_with_lm <- function(seed) {
  withr::local_seed(seed)
  data <- random_frame(sample(c(40, 150, 1500), 1, prob = c(3, 6, 1)))
  arguments <- list(random_formula(), data = data)
  options <- list(weights = quote(w), subset = quote(b > quantile(b, 0.2)), na.action = na.exclude)
  arguments <- c(arguments, options[runif(3) < 0.3])
  withr::local_options(
    contrasts = c(
      sample(c("contr.treatment", "contr.sum", "contr.helmert"), 1, prob = c(4, 1, 1)),
      "contr.poly"
    )
  )
  theirs <- tryCatch(do.call(lm, c(arguments, tol = 1e-11)), error = function(e) NULL)
  ours <- tryCatch(do.call(bayes_lm, arguments), conjugate_error = function(e) NULL)
  no_fit <- if (is.null(ours)) "no fit" else "DIFFER: only lm() has no fit"
  if (is.null(theirs)) {
    return(no_fit)
  }
  kept <- !is.na(coef(theirs))
  scaled <- qr.R(theirs$qr)[seq_len(sum(kept)), seq_len(sum(kept)), drop = FALSE]
  # Past this condition number lm() keeps columns that are rounding error, so it is no oracle.
  if (sum(kept) > 0 && kappa(sweep(scaled, 2, sqrt(colSums(scaled^2)), `/`), exact = TRUE) > 1e8) {
    return("ill-conditioned")
  }
  if (theirs$df.residual == 0) {
    return(no_fit)
  }
  if (is.null(ours)) {
    return("DIFFER: only we have no fit")
  }
  new <- data[names(na.omit(weighted.residuals(theirs)))[1:3], ]
  same <- function(a, b) isTRUE(all.equal(a, b, tolerance = 1e-6))
  checks <- suppressWarnings(c(
    intervals = same(confint(ours), confint(theirs)),
    sigma = same(sigma(ours), sigma(theirs)),
    residuals = same(residuals(ours)[rownames(new)], residuals(theirs)[rownames(new)]) &&
      same(names(residuals(ours)), names(residuals(theirs))),
    predictions = same(
      predict(ours, new, "prediction", weights = 2),
      predict(theirs, new, interval = "prediction", weights = 2)
    )
  ))
  if (all(checks)) "agree" else paste("DIFFER:", toString(names(which(!checks))))
}
