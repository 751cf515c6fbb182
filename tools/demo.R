library(conjugate)

fit <- bayes_lm(mpg ~ wt + hp, mtcars, prior_ridge())
print(summary(fit))

png("out/demo.png", width = 1400, height = 900, res = 200)
plot(fit)
invisible(dev.off())

runtime <- conjugate_runtime()
cat("\nFitted with the", runtime$build, "build on", runtime$threads, "threads.")
cat(" The plot is in out/demo.png.\n")
