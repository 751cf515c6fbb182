# Fits off the tuned path. Times are in seconds.
threads <- conjugate_runtime()$threads
n <- 1e6
data <- simulate_design(n, 10)
frame <- data.frame(
  y = data$y,
  data$x,
  g = factor(sample(200, n, TRUE)),
  h = factor(sample(12, n, TRUE)),
  z = rnorm(n)
)
numerics <- paste(colnames(data$x), collapse = " + ")
same_slopes <- function(fit, peer) close_to(coef(fit)[names(coef(peer))], coef(peer))

race(
  "Factors, 10^6 rows",
  3,
  function() bayes_lm(as.formula(paste("y ~ g + h * z +", numerics)), frame),
  list(
    "fixest::feols" = function() {
      fixest::feols(as.formula(paste("y ~ h * z +", numerics, "| g")), frame, nthreads = threads)
    }
  ),
  same_slopes,
  turns = 5
)

frame[c("x1", "x2")] <- lapply(frame[c("x1", "x2")], function(x) replace(x, sample(n, n / 100), NA))
frame[c("x3", "x4")] <- lapply(frame[c("x3", "x4")], function(x) as.integer(10 * x))
frame$size <- exp(frame$z)
untidy <- as.formula(paste("y ~ log(size) + x5:x6 +", numerics))
race(
  "Missing values, integers, log and product, 10^6 x 12",
  4,
  function() bayes_lm(untidy, frame),
  list(
    "fixest::feols" = function() fixest::feols(untidy, frame, nthreads = threads, notes = FALSE)
  ),
  same_slopes
)
rm(frame, data)

race(
  "One fit of mtcars",
  1,
  function() bayes_lm(mpg ~ wt + hp, mtcars),
  list(
    lm = function() lm(mpg ~ wt + hp, mtcars)
  ),
  same_slopes,
  calls = 1000
)

ours <- bayes_lm(mpg ~ wt + hp, mtcars)
theirs <- lm(mpg ~ wt + hp, mtcars)
car <- mtcars[1, ]
race(
  "Prediction interval for one row",
  1,
  function() predict(ours, car, "prediction"),
  list(
    predict.lm = function() predict(theirs, car, interval = "prediction")
  ),
  close_to,
  calls = 1000
)

theirs <- biglm::biglm(mpg ~ wt + hp, mtcars)
race(
  "Adding one row",
  1,
  function() add_data(ours, car),
  list(
    "biglm::update and coef" = function() coef(update(theirs, car))
  ),
  function(fit, peer) close_to(coef(fit), peer),
  calls = 1000
)
