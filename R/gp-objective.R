# What the core needs for the log posterior of a search_space() on the observations `at`.
search_objective <- function(space, kernel, sites, at = seq_along(sites$y)) {
  at <- sort(at)
  if (length(at) < length(sites$y)) {
    for (i in seq_along(kernel$leaves)) {
      kernel$leaves[[i]]["table"] <- list(kernel$leaves[[i]]$table[at, at])
    }
    sites <- take_sites(sites, at)
    trend <- qr(sites$trend, tol = 1e-11)
    sites$trend <- sites$trend[, trend$pivot[seq_len(trend$rank)], drop = FALSE]
  }
  space$position[is.na(space$position)] <- 0L
  c(space, list(kernel = kernel, sites = sites, floor = noise_floor(sites)))
}

# At the point in each row.
objective_values <- function(objective, points) {
  with_core_errors(cpp_gp_log_density(objective, points, conjugate_runtime()))
}

# Every hyperparameter at a point of the search, marked if it is at a `bound`.
hyperparameters_at <- function(objective, point) {
  moving <- objective$position > 0
  values <- replace(objective$values, moving, exp(point)[objective$position])
  bound <- ifelse(
    point <= objective$lower + 1e-6,
    "lower",
    ifelse(point >= objective$upper - 1e-6, "upper", NA)
  )
  structure(
    values * cpp_gp_common_factor(objective, point, conjugate_runtime())^objective$amplitude,
    bound = replace(rep(NA, length(values)), moving, bound[objective$position])
  )
}
