# Gaussian processes, on Friedman's function with unit noise and one idle input. Times are in
# seconds.
friedman <- function(x) {
  10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
}
x <- matrix(runif(1500 * 6), 1500)
y <- friedman(x) + rnorm(1500)
new <- matrix(runif(5000 * 6), 5000)
train <- data.frame(x, y)
test <- data.frame(new)
error <- function(predicted) sqrt(mean((predicted - friedman(new))^2))

fits <- new.env()
invisible(bayes_gp(y ~ ., train[1:100, ], kernel_se()))
growth <- peak_growth(function() bayes_gp(y ~ ., train, kernel_se())) / (8 * 1500^2)
race(
  "GP hyperparameters, 1,500 x 6",
  8,
  function() fits$ours <- bayes_gp(y ~ ., train, kernel_se()),
  list(
    "hetGP::mleHomGP" = function() fits$theirs <- hetGP::mleHomGP(x, y, covtype = "Gaussian")
  ),
  function(ours, theirs) error(predict(ours, test)) <= error(predict(theirs, new)$mean),
  turns = 3
)

race(
  "GP prediction with sds, 5,000 rows",
  2,
  function() predict(fits$ours, test, se.fit = TRUE),
  list(
    "hetGP::predict" = function() predict(fits$theirs, new)
  ),
  function(ours, theirs) cor(ours$fit, theirs$mean) > 0.99
)

cat(sprintf(
  "\nTest RMSE: ours %.3f, hetGP %.3f. Peak memory grew by %.2f n x n matrices (target: at most 3).\n",
  error(predict(fits$ours, test)),
  error(predict(fits$theirs, new)$mean),
  growth
))
