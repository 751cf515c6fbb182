# Groups, large factors and smooths. Ours is the whole posterior, with the intervals of the ordinary
# coefficients and of the scales. Times are in seconds.
whole <- function(formula, data) {
  function() {
    fit <- bayes_lm(formula, data)
    list(fit = fit, intervals = confint(fit, c(names(coef(fit)), names(fit_scales(fit)))))
  }
}
fit_scales <- function(fit) setNames(nm = conjugate:::scale_names(fit))

mixed <- function(workload, target, formula, data, ...) {
  control <- lme4::lmerControl(calc.derivs = FALSE)
  race(
    workload,
    target,
    whole(formula, data),
    list("lme4::lmer" = function() suppressMessages(lme4::lmer(formula, data, control = control))),
    function(ours, peer) {
      all(abs(coef(ours$fit) - lme4::fixef(peer)) < 0.1 * sqrt(diag(as.matrix(vcov(peer)))))
    },
    ...
  )
}

sleep <- Reaction ~ Days + (Days | Subject)
mixed("sleepstudy", 1, sleep, lme4::sleepstudy, calls = 20)
mixed("Chem97", 2, score ~ gcsecnt + gender + (gcsecnt | school) + (1 | lea), mlmRev::Chem97)
mixed("InstEval", 3, y ~ service + (1 | s) + (1 | d) + (1 | dept), lme4::InstEval, turns = 5)

grouped <- function(n, levels, others = 500) {
  data <- data.frame(
    x = rnorm(n),
    z = rnorm(n),
    g = sample(levels, n, TRUE),
    h = sample(others, n, TRUE)
  )
  data$y <- data$x - data$z + rnorm(levels)[data$g] + rnorm(n)
  data
}
many <- transform(grouped(1e6, 1e5), g = factor(g), h = factor(h))
mixed("10^6 rows in 10^5 groups", 30, y ~ x + z + (1 | g), many, turns = 3)

absorbing <- function(workload, target, formula, peer, data) {
  # feols is quickest with whole numbers for its levels.
  coded <- replace(data, c("g", "h"), lapply(data[c("g", "h")], as.integer))
  race(
    workload,
    target,
    function() confint(bayes_lm(formula, data), c("x", "z", "sigma2")),
    list("fixest::feols" = function() {
      fixest::feols(peer, coded, nthreads = conjugate_runtime()$threads, notes = FALSE)
    }),
    function(ours, peer) close_to(rowMeans(ours[1:2, ]), coef(peer), 1e-6)
  )
}
absorbing(
  "10^6 rows, a flat factor of 5,000 levels",
  2,
  y ~ x + z + g,
  y ~ x + z | g,
  transform(grouped(1e6, 5000), g = factor(g))
)
absorbing("The same, with 10^5 and 500 levels", 1.5, y ~ x + z + g + h, y ~ x + z | g + h, many)
rm(many)

smoothing <- function(workload, target, n, peer, ...) {
  data <- data.frame(a = runif(n), b = runif(n), c = runif(n), d = runif(n))
  humps <- 0.2 * data$c^11 * (10 * (1 - data$c))^6 + 1e4 * data$c^3 * (1 - data$c)^10
  data$y <- 2 * sin(pi * data$a) + exp(2 * data$b) + humps + rnorm(n, sd = 2)
  formula <- reformulate(sprintf('s(%s, k = 20, bs = "cr")', letters[1:4]), "y")
  race(
    workload,
    target,
    whole(formula, data),
    lapply(peer, function(f) function() f(formula, data)),
    function(ours, peer) {
      sd(predict(ours$fit, data[1:1000, ]) - predict(peer, data[1:1000, ])) < 0.05
    },
    ...
  )
}
bam <- list("mgcv::bam" = function(formula, data) {
  mgcv::bam(
    formula,
    data = data,
    discrete = TRUE,
    nthreads = if (nrow(data) > 1e4) conjugate_runtime()$threads else 1
  )
})
smoothing("Four smooths, 10^6 rows", 15, 1e6, bam, turns = 3)
smoothing(
  "Four smooths, 2,000 rows",
  4,
  2000,
  list("mgcv::gam" = function(formula, data) mgcv::gam(formula, data = data, method = "REML"))
)
smoothing("The same", 1, 2000, bam, calls = 5)

# Effective draws a second. Ours is the least over the scales' medians and the coefficients' means, from
# their scatter over seeds.
suppressMessages(library(rstanarm))
stan_time <- seconds(function() {
  stan <<- rstanarm::stan_lmer(sleep, lme4::sleepstudy, cores = 2, refresh = 0)
})
stan_size <- min(
  posterior::summarise_draws(
    posterior::as_draws(as.array(stan, regex_pars = "^[^b]")),
    "ess_bulk"
  )$ess_bulk
)
logs <- function(x) cbind(x[, 1:2, drop = FALSE], log(x[, 4:6, drop = FALSE]), atanh(x[, 7]))
spread <- apply(logs(draws(bayes_lm(sleep, lme4::sleepstudy))), 2, sd)
centres <- replicate(100, {
  fit <- bayes_lm(sleep, lme4::sleepstudy)
  c(logs(rbind(c(coef(fit), hyperparameters(fit)))))
})
# The median of n normal draws has variance pi / 2n.
size <- min(c(1, 1, rep(pi / 2, 4)) * spread^2 / apply(centres, 1, var))
rates <- c(stan_size / stan_time, size / seconds(whole(sleep, lme4::sleepstudy), 20))
report(
  "sleepstudy, effective draws a second",
  "rstanarm::stan_lmer",
  rates[1],
  rates[2],
  rates[2] / rates[1],
  1000
)

huge <- grouped(1e7, 1e6)
time <- system.time(growth <- peak_growth(whole(y ~ x + z + (1 | g), huge)))[["elapsed"]]
cat(sprintf(
  "\n10^7 rows in 10^6 groups take %.1f s, and %.2f GB beyond the data (target: under 2).\n",
  time,
  growth / 1e9
))
crossed <- grouped(1e6, 1e5, 1e5)
time <- system.time(
  message <- tryCatch(bayes_lm(y ~ x + (1 | g) + (1 | h), crossed), error = conditionMessage)
)[["elapsed"]]
cat(sprintf("Two crossed factors of 10^5 levels are refused in %.1f s: %s\n", time, message))
