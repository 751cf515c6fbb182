# Dense formulas for models with groups, in plain R.

# y ~ N(x beta, sigma^2 (W^-1 + z G z')), under flat priors for beta and log sigma^2. `mean` and `unscaled`
# are for beta and then the effects.
dense_mixed <- function(x, z, covariance, y, weights = rep(1, length(y))) {
  v <- diag(1 / weights, length(y)) + z %*% covariance %*% t(z)
  inverse <- solve(v)
  information <- crossprod(x, inverse %*% x)
  beta <- solve(information, crossprod(x, inverse %*% y))
  residual <- y - x %*% beta
  gain <- covariance %*% crossprod(z, inverse)
  through <- rbind(diag(ncol(x)), -gain %*% x)
  unscaled <- through %*% solve(information, t(through))
  own <- -seq_len(ncol(x))
  unscaled[own, own] <- unscaled[own, own] + covariance - gain %*% z %*% covariance
  df <- length(y) - ncol(x)
  squares <- sum(residual * (inverse %*% residual))
  log_determinant <- c(determinant(v)$modulus + determinant(information)$modulus)
  list(
    mean = c(beta, gain %*% residual),
    unscaled = unscaled,
    df = df,
    squares = squares,
    log_determinant = log_determinant,
    log_evidence = lgamma(df / 2) - (log_determinant + df * log(pi * squares)) / 2
  )
}

indicators <- function(g) {
  outer(g, sort(unique(g)), `==`) + 0
}

# Intercepts for each factor in `groups`, under the default prior, on a grid of the logs of sd / sigma.
integrated_mixed <- function(x, groups, y, steps = seq(-9, 6, by = 0.3)) {
  z <- lapply(groups, indicators)
  t <- as.matrix(expand.grid(rep(list(steps), length(z))))
  nodes <- lapply(asplit(t, 1), function(at) {
    dense_mixed(x, do.call(cbind, z), diag(rep(exp(2 * at), vapply(z, ncol, 0))), y)
  })
  log_density <- vapply(nodes, `[[`, 0, "log_evidence") - rowSums(log(pi * cosh(t)))
  weight <- proportions(exp(log_density - max(log_density)))
  df <- nodes[[1]]$df
  variance <- vapply(nodes, `[[`, 0, "squares") / df
  list(
    log_evidence = max(log_density) - log(max(weight)) + length(z) * log(steps[2] - steps[1]),
    mean = c(vapply(nodes, `[[`, nodes[[1]]$mean, "mean") %*% weight),
    # Of the combination `a`, plus noise of variance sigma^2 times `extra`, a function of the sds over sigma.
    cdf = function(a, at, extra = function(ratio) 0) {
      location <- vapply(nodes, function(node) sum(a * node$mean), 0)
      unscaled <- vapply(nodes, function(node) sum(a * node$unscaled %*% a), 0) +
        apply(exp(t), 1, extra)
      vapply(
        at,
        function(value) sum(weight * pt((value - location) / sqrt(variance * unscaled), df)),
        0
      )
    },
    sd_cdf = function(k, at) {
      vapply(
        at,
        function(value) {
          sum(weight * pchisq(df * variance * exp(2 * t[, k]) / value^2, df, lower.tail = FALSE))
        },
        0
      )
    }
  )
}

# Unbalanced, with b nested in a and h crossed with both.
grouped_data <- function(n = 60, seed = 1, levels = 6) {
  withr::local_seed(seed)
  data <- data.frame(
    a = sample(letters[seq_len(levels)], n, TRUE, seq_len(levels) + 1),
    b = sample(3, n, TRUE),
    h = factor(sample(5, n, TRUE)),
    x = rnorm(n, 2),
    z = runif(n),
    f = sample(c("u", "v", "w"), n, TRUE),
    w = rexp(n) + 0.2
  )
  a <- match(data$a, letters)
  data$y <- data$x +
    rnorm(levels)[a] +
    rnorm(levels, sd = 0.5)[a] * data$x +
    rnorm(3 * levels, sd = 0.7)[3 * a - 3 + data$b] +
    rnorm(5)[data$h] +
    sin(5 * data$z) +
    rnorm(n, sd = 0.6)
  data
}

# The prior that fixes every scale of a fit by lme4 at its estimate.
lme4_prior <- function(peer) {
  found <- lme4::VarCorr(peer)
  names <- names(peer@cnms)
  priors <- lapply(split(seq_along(names), names), function(at) {
    covariance <- as.matrix(Matrix::bdiag(lapply(found[at], function(x) matrix(x, nrow(x)))))
    sd <- sqrt(diag(covariance))
    correlation <- covariance / pmax(outer(sd, sd), 1e-300)
    diag(correlation) <- 1
    columns <- unlist(peer@cnms[at], use.names = FALSE)
    prior_group(setNames(sd, columns), `dimnames<-`(correlation, list(columns, columns)))
  })
  prior_terms(!!!priors)
}

quiet_lmer <- function(formula, data, ...) {
  arguments <- list(formula, data, control = lme4::lmerControl(calc.derivs = FALSE), ...)
  suppressMessages(suppressWarnings(do.call(lme4::lmer, arguments)))
}

# For a straight line, mgcv stops at a smoothing parameter so large that its penalty's rounding shows.
bounded_gam <- function(formula, data) {
  fit <- function(...) do.call(mgcv::gam, list(formula, data = data, weights = data$w, ...))
  fit(sp = pmin(fit()$sp, 1e7))
}

mgcv_prior <- function(peer) {
  prior_terms(!!!lapply(peer$full.sp, prior_ridge))
}

# "agree", or what differs, for a random design with weights, missing values and chunks.
compare_layers <- function(seed) {
  withr::local_seed(seed)
  data <- grouped_data(sample(120:250, 1), seed, sample(5:12, 1))
  data$x[sample(nrow(data), 3)] <- data$a[sample(nrow(data), 2)] <- data$z[sample(
    nrow(data),
    2
  )] <- NA
  if (runif(1) < 0.5) {
    data$w <- 1
  }
  data$k <- factor(data$f)
  is_mixed <- seed %% 2 == 0
  right <- if (is_mixed) {
    c(
      sample(c("x", "x + f", "x * f", "1", "0 + f + offset(z)"), 1),
      sample(
        c(
          "(1 | a)",
          "(x | a)",
          "(x || a)",
          "(1 | a/b)",
          "(0 + x | a)",
          "(x + z | a)",
          "(f | a)",
          "(x | a) + (1 | a:b)"
        ),
        1
      ),
      sample(c("(1 | h)", "(z | h)"), sample(0:1, 1))
    )
  } else {
    sample(
      list(
        c("x", 's(z, bs = "cr", k = 8)'),
        c('s(x, bs = "cr")', 's(z, bs = "cc", k = 6)'),
        c("f", 's(x, bs = "tp")'),
        c("k", 's(z, by = k, bs = "cr", k = 5)'),
        c("k", 's(z, by = k, bs = "ps", k = 6)'),
        c("f", 's(z, by = x, bs = "cr", k = 5)'),
        c("te(x, z, k = 4)"),
        c('s(x, bs = "cr", k = 5)', 's(z, bs = "cs", k = 5)', "ti(x, z, k = 3)"),
        c("s(x, z, k = 12)", 's(h, bs = "re")')
      ),
      1
    )[[1]]
  }
  formula <- reformulate(right, "y")
  peer <- if (is_mixed) {
    quiet_lmer(formula, data, weights = data$w)
  } else {
    bounded_gam(formula, data)
  }
  parts <- split(data, sort(sample(3, nrow(data), TRUE)))
  given <- if (runif(1) < 0.5) data else chunks(parts, identity)
  prior <- if (is_mixed) lme4_prior(peer) else mgcv_prior(peer)
  fit <- bayes_lm(
    formula,
    given,
    prior,
    if (is_mixed) sigma(peer)^2 else peer$sig2,
    weights = !!quote(w)
  )
  new <- na.omit(data)
  ours <- list(coefficients = coef(fit), predictions = predict(fit, new))
  theirs <- list(
    if (is_mixed) lme4::fixef(peer) else coef(peer)[seq_len(peer$nsdf)],
    predict(peer, new)
  )
  if (is_mixed) {
    effects <- lme4::ranef(peer)
    ours$effects <- unlist(Map(
      function(x, own) x[rownames(own), names(own)],
      ranef(fit)[names(effects)],
      effects
    ))
    ours$covariance <- vcov(fit)
    theirs <- c(theirs, list(unlist(effects), as.matrix(vcov(peer))))
  } else {
    ours$sd <- predict(fit, new, se.fit = TRUE)$se.fit
    ours$df <- sum(summary(fit)$edf)
    theirs <- c(
      theirs,
      list(predict(peer, new, se.fit = TRUE)$se.fit, sum(peer$edf[-seq_len(peer$nsdf)]))
    )
  }
  same <- mapply(function(a, b) isTRUE(max(abs(c(a) - c(b))) < 1e-6 * max(1, abs(b))), ours, theirs)
  if (all(same)) {
    "agree"
  } else {
    paste(seed, deparse1(formula), "differs in", toString(names(ours)[!same]))
  }
}
