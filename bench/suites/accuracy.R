# The default priors of groups and smooths, over repeated simulations.
data <- data.frame(g = rep(1:5, each = 8))
covered <- replicate(2000, {
  data$treated <- rnorm(5)[data$g]
  data$y <- data$treated + rnorm(5)[data$g] + rnorm(40)
  prod(confint(bayes_lm(y ~ treated + (1 | g), data), "treated") - 1) < 0
})
cat(sprintf(
  "With five groups, 95%% intervals for an effect between them cover %.1f%%.\n\n",
  100 * mean(covered)
))

truths <- list(
  line = function(x) x,
  arch = function(x) sin(pi * x),
  exponential = function(x) exp(2 * x) / 3,
  humps = function(x) (0.2 * x^11 * (10 * (1 - x))^6 + 1e4 * x^3 * (1 - x)^10) / 6,
  waves = function(x) sin(12 * x),
  spike = function(x) exp(-200 * (x - 0.4)^2)
)
cat("| Curve | Rows | Our RMSE over gam's | Our coverage | gam's |\n")
for (name in names(truths)) {
  for (n in c(50, 400)) {
    found <- rowMeans(replicate(100, {
      x <- runif(n)
      truth <- truths[[name]](x)
      y <- truth + rnorm(n, sd = 0.3)
      ours <- predict(bayes_lm(y ~ s(x)), interval = "credible")
      theirs <- predict(mgcv::gam(y ~ s(x), method = "REML"), se.fit = TRUE)
      c(
        mean((ours[, 1] - truth)^2),
        mean((theirs$fit - truth)^2),
        mean(ours[, 2] < truth & truth < ours[, 3]),
        mean(abs(theirs$fit - truth) < 1.96 * theirs$se.fit)
      )
    }))
    cat(sprintf(
      "| %s | %d | %.2f | %.2f | %.2f |\n",
      name,
      n,
      sqrt(found[1] / found[2]),
      found[3],
      found[4]
    ))
  }
}
