# The lasso and the horseshoe. Posterior rows are effective draws a second; path rows are seconds.
cores <- conjugate_runtime()$threads
data("diabetes", package = "lars", envir = environment())
problems <- list(
  "diabetes x2" = list(x = unclass(diabetes$x2), y = diabetes$y),
  "5,000 x 200" = simulate_design(5000, 200, 10, 0.5, 1),
  "200 x 2,000" = simulate_design(200, 2000, 10, 0.5, 1)
)

least_ess <- function(chains) {
  draws <- simplify2array(lapply(chains, unname))
  min(apply(draws, 2, function(x) suppressWarnings(posterior::ess_bulk(x))))
}

# A peer returns one chain of the slopes, sigma^2 and the global scale. It runs one chain on each
# core, in processes that are already started.
workers <- withr::with_envvar(c(OPENBLAS_NUM_THREADS = "1"), parallel::makeCluster(cores))
parallel::clusterSetRNGStream(workers, 1)

race_sampler <- function(family, name, target, peer_name, peer, turns = 5, sigma2 = NULL) {
  problem <- problems[[name]]
  prior <- if (family == "Lasso") prior_lasso() else prior_horseshoe()
  parallel::clusterCall(
    workers,
    function(package) is.null(loadNamespace(package)),
    sub("::.*", "", peer_name)
  )
  environment(peer) <- globalenv()
  rates <- replicate(turns, {
    result <- new.env()
    ours <- seconds(function() {
      result$fit <- suppressMessages(bayes_lm_fit(problem$x, problem$y, prior, sigma2))
    })
    theirs <- seconds(function() {
      result$chains <- parallel::clusterCall(
        workers,
        peer,
        scale(problem$x),
        problem$y - mean(problem$y)
      )
    })
    draws <- suppressMessages(draws(result$fit, 1e5))
    c(
      least_ess(result$chains) / theirs,
      least_ess(split.data.frame(draws, rep(1:4, each = nrow(draws) / 4))) / ours
    )
  })
  rates <- apply(rates, 1, median)
  report(
    paste(family, "posterior,", name),
    peer_name,
    rates[1],
    rates[2],
    rates[2] / rates[1],
    target
  )
}

hans <- function(x, y) {
  fit <- BayesianLasso::Modified_Hans_Gibbs(x, y, rep(1, ncol(x)), nsamples = 5200, verbose = 0)
  cbind(fit$mBeta, fit$vsigma2, fit$vlambda2)[-(1:200), ]
}
race_sampler("Lasso", "diabetes x2", 3, "BayesianLasso::Modified_Hans_Gibbs", hans)
race_sampler("Lasso", "5,000 x 200", 4, "BayesianLasso::Modified_Hans_Gibbs", hans)
race_sampler(
  "Lasso",
  "200 x 2,000",
  10,
  "BGLR::BGLR",
  function(x, y) {
    at <- tempfile()
    model <- list(list(X = x, model = "BL", saveEffects = TRUE))
    BGLR::BGLR(y, ETA = model, nIter = 5000, burnIn = 1000, thin = 1, saveAt = at, verbose = FALSE)
    trace <- function(name) tail(scan(paste0(at, name), quiet = TRUE), 4000)
    cbind(BGLR::readBinMat(paste0(at, "ETA_1_b.bin")), trace("varE.dat"), trace("ETA_1_lambda.dat"))
  },
  turns = 1
)

race_sampler("Horseshoe", "diabetes x2", 30, "bayesreg::bayesreg", function(x, y) {
  fit <- bayesreg::bayesreg(
    y ~ .,
    data.frame(y, x),
    prior = "hs",
    n.samples = 5000,
    burnin = 200,
    thin = 1,
    n.cores = 1
  )
  cbind(t(fit$beta), c(fit$sigma2), c(fit$tau2))
})
race_sampler("Horseshoe", "5,000 x 200", 30, "bayeslm::bayeslm", function(x, y) {
  fit <- bayeslm::bayeslm(y, x, N = 5000, burnin = 200, icept = FALSE)
  cbind(unclass(fit$beta), c(fit$sigma), c(fit$vglobal))
})
# Mhorseshoe's approximate sampler is quicker, but its posterior differs: here its median of sigma^2
# is nearly half as large again as that of the exact one, which ours matches. Its prior for sigma^2
# is built in, so we take the same.
race_sampler(
  "Horseshoe",
  "200 x 2,000",
  50,
  "Mhorseshoe::exact_horseshoe",
  function(x, y) {
    fit <- Mhorseshoe::exact_horseshoe(y, x, burn = 500, iter = 2000)
    cbind(fit$BetaSamples, fit$Sigma2Samples, fit$TauSamples)
  },
  turns = 3,
  sigma2 = hyper_inv_chisq(1, 1)
)
parallel::stopCluster(workers)

# Both paths have the same values of lambda. Ours is exact; glmnet's is good to its threshold.
race_path <- function(workload, target, data) {
  race(
    workload,
    target,
    function() shrinkage_path(data$x, data$y, prior_lasso()),
    list(
      "glmnet::glmnet" = function() glmnet::glmnet(data$x, data$y)
    ),
    function(path, peer) {
      close_to(t(coef(path)[seq_along(peer$lambda), ]), as.matrix(coef(peer)), 0.05)
    }
  )
}
race_path("Lasso path, 20,000 x 500", 8, simulate_design(20000, 500, 10, 0.5, 1))
race_path("Lasso path, 1,000 x 10,000", 2, simulate_design(1000, 10000, 10, 0.5, 1))
