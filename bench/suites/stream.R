# Data in chunks. Times are in seconds.
data <- simulate_design(1e6, 20)
parts <- split(data.frame(y = data$y, data$x), rep(1:10, each = 1e5))
formula <- reformulate(colnames(data$x), "y")
rm(data)

race(
  "10^6 x 20 in ten chunks",
  8,
  function() bayes_lm(formula, chunks(1:10, function(i) parts[[i]])),
  list(
    "biglm::biglm" = function() Reduce(update, parts[-1], biglm::biglm(formula, parts[[1]]))
  ),
  function(fit, peer) close_to(coef(fit), coef(peer))
)

# Each chunk is a fresh copy, as a reader would return. A new process measures each size.
scaling <- sapply(c(10, 100, 1000), function(count) {
  callr::r(
    function(count, parts, formula, seconds, peak_growth) {
      read <- function(i) list2DF(lapply(parts[[i %% 10 + 1]], `+`, 0))
      fit <- function() conjugate::bayes_lm(formula, conjugate::chunks(seq_len(count), read))
      suppressMessages(c(
        seconds = median(replicate(3, seconds(fit))),
        megabytes = peak_growth(fit, whole = TRUE) / 1e6
      ))
    },
    list(count, parts, `environment<-`(formula, globalenv()), seconds, peak_growth)
  )
})
colnames(scaling) <- c("10^6 rows", "10^7 rows", "10^8 rows")
cat(
  "\nTime, and the process's peak memory (target: at most 11 times the time, and no more memory):\n"
)
print(signif(scaling, 3))
cat(
  "A summary of 21 coefficients takes",
  length(serialize(data_summary(`environment<-`(formula, globalenv()), parts[[1]]), NULL)),
  "bytes.\n"
)
