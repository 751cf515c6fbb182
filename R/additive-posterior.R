# The posterior interface for additive fits, through their inner model.

#' @export
posterior_noise.additive_posterior <- function(fit) {
  normal_noise(fit, fit$posterior$inner$nodes$df %||% Inf)
}

#' @export
coefficient_marginals.additive_posterior <- function(fit, which) {
  at <- fit$posterior$ordinary[which]
  out <- coefficient_marginals(inner_fit(fit), replace(at, is.na(at), 1))
  out$location[is.na(at), ] <- NA
  out
}

# Rows of combinations of the inner coefficients at some positions, as the core reads them.
placed_columns <- function(inner, x, positions) {
  dense <- length(inner$design$names)
  whole <- matrix(0, nrow(x), max(length(inner$coefficients), positions, na.rm = TRUE))
  whole[, positions[!is.na(positions)]] <- x[, !is.na(positions)]
  list(
    terms = list(
      whole[, seq_len(dense), drop = FALSE],
      whole[, seq_len(ncol(whole)) > dense, drop = FALSE]
    ),
    size = nrow(x),
    rows = NULL
  )
}

#' @export
combination_marginals.additive_posterior <- function(fit, columns, weights = NULL) {
  inner <- inner_fit(fit)
  combination_marginals(
    inner,
    placed_columns(inner, cpp_design_matrix(columns), fit$posterior$ordinary),
    weights
  )
}

#' @export
row_means.additive_posterior <- function(fit, rows) {
  row_means(inner_fit(fit), rows)
}

#' @export
row_marginals.additive_posterior <- function(fit, rows, weights = NULL) {
  inner <- inner_fit(fit)
  out <- row_marginals(inner, rows, weights)
  new <- new_levels(fit, rows)
  if (length(new) > 0 && is.null(out$scale)) {
    out$location <- out$location +
      new_level_draws(fit, new, row_count(rows), component_scales(inner), fit$seed)
  } else if (length(new) > 0) {
    out$scale <- sqrt(
      out$scale^2 + new_level_variances(fit, new, row_count(rows), component_scales(inner))
    )
  }
  out
}

#' @export
component_count.additive_posterior <- function(fit) {
  component_count(list(posterior = fit$posterior$inner))
}

#' @export
posterior_covariance.additive_posterior <- function(fit) {
  posterior_covariance(inner_fit(fit))[fit$posterior$ordinary, fit$posterior$ordinary, drop = FALSE]
}

#' @export
posterior_draws.additive_posterior <- function(fit, n, seed, listed) {
  inner <- inner_fit(fit)
  draws <- posterior_draws(inner, n, seed, listed)
  scales <- draws[, fit$posterior$size + seq_along(inner$posterior$scales), drop = FALSE]
  cbind(draws[, fit$posterior$ordinary, drop = FALSE], reported_scales(fit, scales))
}

#' @export
row_draws.additive_posterior <- function(fit, batches, n, seed, listed) {
  inner <- inner_fit(fit)
  out <- row_draws(inner, batches, n, seed, listed)
  new <- lapply(batches, new_levels, fit = fit)
  if (any(lengths(new) > 0)) {
    scales <- block_values(inner$posterior$prior, out$scales)
    out$f <- out$f +
      join_batches(Map(
        function(new, rows) new_level_draws(fit, new, row_count(rows), scales, seed),
        new,
        batches
      ))
  }
  out
}

# The diagnostics of a group's sd are those of the scale that the chains move.
#' @export
posterior_chains.additive_posterior <- function(fit) {
  posterior <- fit$posterior
  chains <- posterior_chains(list(posterior = posterior$inner))
  if (!is.null(chains)) {
    scales <- match(sub("^sigma$", "sigma2", posterior$scales), posterior$inner$scales)
    chains$diagnostics <- chains$diagnostics[
      c(posterior$ordinary, posterior$size + scales),
      ,
      drop = FALSE
    ]
  }
  chains
}

# From the inner model's scales, in rows. A group's are in the user's coordinates and units.
reported_scales <- function(fit, scales) {
  posterior <- fit$posterior
  colnames(scales) <- posterior$inner$scales
  values <- block_values(posterior$inner$prior, scales)
  groups <- lapply(names(posterior$groups), function(name) {
    group <- posterior$groups[[name]]
    r <- ncol(group$map)
    roots <- group_roots(fit, name, values$lambda, group$effects)
    entries <- lapply(seq_len(r * r), function(k) roots[, k])
    covariance <- function(i, j) {
      Reduce(`+`, lapply(r * (seq_len(r) - 1), function(k) entries[[i + k]] * entries[[j + k]]))
    }
    sd <- lapply(seq_len(r), function(i) sqrt(covariance(i, i)))
    correlations <- Map(
      function(i, j) covariance(i, j) / pmax(sd[[i]] * sd[[j]], 1e-300),
      group$pairs[, 1],
      group$pairs[, 2]
    )
    out <- matrix(
      c(unlist(sd) * sqrt(values$variance), unlist(correlations)),
      nrow(scales),
      dimnames = list(NULL, group$labels)
    )
    # So that what is fixed has one value.
    if (group$is_fixed) signif(out, 11) else out
  })
  do.call(cbind, c(groups, list(scales, sigma = sqrt(scales[, 1]))))[,
    posterior$scales,
    drop = FALSE
  ]
}

#' @export
scale_distributions.additive_posterior <- function(fit) {
  inner <- inner_fit(fit)
  out <- scale_distributions(inner)
  own <- unlist(lapply(fit$posterior$groups, `[[`, "labels"), use.names = FALSE)
  if (length(own) > 0) {
    sample <- scale_sample(inner)
    values <- reported_scales(fit, sample$values)
    out[own] <- lapply(own, function(name) {
      weighted_distribution(values[, name], sample$weight, !startsWith(name, "cor_"))
    })
    out$sigma <- root_distribution(out$sigma2)
  }
  out[fit$posterior$scales]
}

#' @export
scale_density.additive_posterior <- function(fit, name) {
  if (!name %in% c("sigma", unlist(lapply(fit$posterior$groups, `[[`, "labels")))) {
    return(scale_density(inner_fit(fit), name))
  }
  distribution <- scale_distributions(fit)[[name]]
  if (is.null(distribution$density) || startsWith(name, "cor_")) {
    refuse(
      "{.arg {name}} has no density on a log scale. See {.fn confint} or {.code plot(fit, \"marginals\")}."
    )
  }
  tabled_density(distribution, name)
}

#' @export
conditional_mode.additive_posterior <- function(fit, scales) {
  inner <- inner_fit(fit)
  conditional_mode(inner, stats::setNames(typical_scales(inner), scale_labels(inner)))[
    fit$posterior$ordinary
  ]
}

#' @export
posterior_evidence.additive_posterior <- function(fit) {
  posterior <- fit$posterior
  inner <- inner_fit(fit)
  found <- posterior_evidence(inner)
  if (is.na(found$improper)) {
    return(found)
  }
  flat <- setdiff(which(is_flat(posterior$inner$prior)), posterior$inner$aliased)
  smooths <- Filter(function(part) any(part$positions %in% flat), posterior$smooths)
  absorbed <- setdiff(fit$design$absorbed, posterior$unabsorbed)
  weights <- vapply(
    inner$summary$groupings[seq_along(absorbed)],
    function(grouping) sum(grouping$own^2),
    0
  )
  others <- c(unlist(unname(lapply(smooths, `[[`, "flat"))), stats::setNames(weights, absorbed))
  linear_evidence(
    inner,
    found$value,
    intersect(flat, posterior$ordinary),
    if (length(smooths) > 0) smooth_remedy else found$remedy,
    others
  )
}

smooth_remedy <- 'Use smooths with `bs = "cs"` or `bs = "ts"`, and a proper prior such as `prior_ridge()`.'

#' @export
held_out.additive_posterior <- function(fit, batches) {
  if (is_held_out_exact(fit)) held_out(inner_fit(fit), batches) else NextMethod()
}

#' @export
held_out_sets.additive_posterior <- function(fit, rows, ends) {
  held_out_sets(inner_fit(fit), rows, ends)
}

#' @export
is_held_out_exact.additive_posterior <- function(fit) {
  is_held_out_exact(list(posterior = fit$posterior$inner))
}

#' @export
prior_view.additive_posterior <- function(fit) {
  if (fit$prior_only) {
    fit
  } else if (!has_special_terms(fit$design) && length(fit$posterior$unabsorbed) > 0) {
    NextMethod()
  }
}

#' @export
method_lines.additive_posterior <- function(fit) {
  names <- names(fit$design$groups)
  counts <- vapply(names, function(name) format_count(ncol(grouping_of(fit, name)$own)), "")
  c(
    Groups = if (length(names) > 0) paste0(names, " (", counts, ")", collapse = ", "),
    method_lines(list(posterior = fit$posterior$inner))
  )
}
