# The engine for groups, smooths and absorbed factors. It lays them out as one linear model, the `inner`
# one, which the exact or the sampled engine solves. That model's coefficients are the dense ordinary ones,
# those of the smooths, the effects of any groups that had to be made dense, and the sparse effects.
# Beside the fields of a linear posterior, it holds:
#   inner         that model's posterior
#   unabsorbed    the absorbed factors that had to be made dense
#   groups        each resolved_group(), with `first`, the position before its effects, and `is_dense`
#   smooths       each resolved_smooth()
#   ordinary      the positions of the ordinary coefficients, NA for a level with no weight
#   size, key     the count of the inner coefficients, and the key of their summary in the cache

fit_additive <- function(fit) {
  priors <- split_prior(fit$prior, fit$design)
  posterior <- list(unabsorbed = priors$unabsorbed, key = new_cache_key())
  if (
    inherits(priors$ordinary, "prior_flat") &&
      is.null(fit$sigma2) &&
      length(fit$design$names) >= max(fit$summary$n, 250)
  ) {
    refuse_saturated(fit$summary$n, fit$design)
  }
  plain <- unabsorbed(fit, posterior$unabsorbed)
  design <- dense_design(plain$design)
  summary <- plain$summary
  ordinary <- resolve_prior(
    priors$ordinary,
    design,
    summary_of_columns(summary, seq_along(design$names), groups = FALSE)
  )
  groupings <- utils::tail(summary$groupings, length(design$groups))
  Map(
    check_group_informed,
    priors$groups,
    design$groups,
    names(design$groups),
    groupings,
    list(fit)
  )
  groups <- Map(
    resolved_group,
    priors$groups,
    design$groups,
    names(design$groups),
    groupings,
    list(summary)
  )
  groups <- with_unique_labels(groups, c("sigma", estimated_names(ordinary)))
  posterior$smooths <- lapply(
    smooth_parts(design, summary),
    resolved_smooth,
    priors$smooths,
    design,
    summary
  )
  posterior$groups <- with_dense_groups(groups, inherits(ordinary, "local_scale_prior"), plain)
  inner <- inner_data(fit, posterior, plain)
  posterior <- with_positions(posterior, plain, inner$summary)
  inner <- inner_fit(fit, posterior, inner)
  posterior$inner <- fit_posterior(joined_prior(ordinary, posterior, plain, inner), inner)

  found <- posterior$inner
  posterior$coefficients <- found$coefficients[posterior$ordinary]
  posterior$aliased <- which(is.na(replace(found$coefficients, found$aliased, NA)[
    posterior$ordinary
  ]))
  posterior[c("sigma", "sigma2")] <- list(found$sigma, found[["sigma2"]])
  own <- unlist(lapply(posterior$groups, `[[`, "labels"), use.names = FALSE)
  posterior$scales <- c("sigma2", if (length(own) > 0) "sigma", own, setdiff(found$scales[-1], own))
  `class<-`(posterior, c("additive_posterior", "linear_posterior"))
}

# Names each scale for what it reports.
with_unique_labels <- function(groups, taken) {
  for (name in names(groups)) {
    labels <- make.unique(c(taken, groups[[name]]$labels))[-seq_along(taken)]
    taken <- c(taken, labels)
    groups[[name]]$labels <- labels
    for (k in seq_along(groups[[name]]$scales)) {
      groups[[name]]$scales[[k]][c("name", "is_kept")] <- list(labels[k], TRUE)
    }
  }
  groups
}

# A known covariance fills in a group's block, the sampler needs dense columns, and wide data are best
# solved through their kernels.
with_dense_groups <- function(groups, is_sampled, fit) {
  is_correlated <- vapply(groups, function(group) ncol(group$partials) > 0, NA)
  is_known <- !vapply(groups, function(group) is.null(group$root), NA)
  for (name in names(groups)[is_correlated & (is_known | is_sampled)]) {
    refuse(c(
      "The correlations of {.var {name}} cannot be estimated beside
      {if (is_sampled) 'a lasso or a horseshoe' else 'a known `cov`'}.",
      i = "Write {.code ||} in place of its bar, for effects that are not correlated."
    ))
  }
  is_wide <- length(fit$summary$mean) > fit$summary$n &&
    !any(is_correlated) &&
    length(fit$design$absorbed) == 0
  Map(c, groups, is_dense = is_known | is_sampled | is_wide)
}

# The design and summary of the inner model's dense columns. `plain` is the fit once unabsorbed.
inner_data <- function(fit, posterior, plain = unabsorbed(fit, posterior$unabsorbed)) {
  build <- function() {
    summary <- plain$summary
    k <- length(plain$design$absorbed)
    for (name in names(posterior$groups)) {
      group <- posterior$groups[[name]]
      if (group$is_dense) {
        summary <- with_dense_effects(summary, k + 1, group, name)
      } else {
        k <- k + 1
      }
    }
    list(design = plain$design, summary = summary)
  }
  is_costly <- length(posterior$unabsorbed) > 0 ||
    any(vapply(posterior$groups, `[[`, NA, "is_dense"))
  if (is_costly) cached(posterior$key, build()) else build()
}

with_dense_effects <- function(summary, k, group, name) {
  held <- length(summary$mean) - 1
  labels <- key_labels(summary$groupings[[k]]$keys)
  summary <- widened_summary(summary, k, group$map, name)
  if (is.null(group$root)) {
    return(summary)
  }
  map <- kronecker(group$root[labels, , drop = FALSE], diag(ncol(group$map)))
  at <- held + seq_len(nrow(map))
  mean <- c(summary$mean[at] %*% map)
  factor <- multiply(summary$factor[, at, drop = FALSE], map)
  out <- summary_of_columns(summary, c(seq_len(held), rep(held + 1, ncol(map))))
  new <- held + seq_len(ncol(map))
  out$mean[new] <- mean
  out$factor[, new] <- factor
  out$spread[new] <- sqrt(colSums(factor^2))
  for (j in seq_along(out$groupings)) {
    out$groupings[[j]]$cross[new, ] <- multiply(
      t(map),
      summary$groupings[[j]]$cross[at, , drop = FALSE]
    )
  }
  out
}

with_positions <- function(posterior, plain, summary) {
  design <- plain$design
  levels <- vapply(plain$summary$groupings, function(grouping) ncol(grouping$own), 0)
  ordinary <- rep(NA_real_, length(design$names))
  dense <- design[["dense"]] %||% seq_along(ordinary)
  ordinary[dense] <- seq_along(dense)
  first <- c(dense = length(plain$summary$mean) - 1, sparse = length(summary$mean) - 1)
  for (k in seq_along(design$absorbed)) {
    at <- which(design$assign == match(design$absorbed[k], names(design$codings)))
    ordinary[at] <- first[["sparse"]] + utils::tail(absorbed_places(design, summary, k), length(at))
    first[["sparse"]] <- first[["sparse"]] + levels[k]
  }
  posterior[c("ordinary", "size")] <- list(ordinary, first[["sparse"]])
  for (k in seq_along(posterior$groups)) {
    group <- posterior$groups[[k]]
    kind <- if (group$is_dense) "dense" else "sparse"
    posterior$groups[[k]]$first <- first[[kind]]
    first[[kind]] <- first[[kind]] +
      ncol(group$map) * (ncol(group$root) %||% levels[length(design$absorbed) + k])
  }
  posterior
}

# Where the summary has each level of absorbed factor k.
absorbed_places <- function(design, summary, k) {
  levels <- design$variables[[design$absorbed[k]]]$levels
  keys <- summary$groupings[[k]]$keys[[1]]
  if (identical(levels, keys)) seq_along(levels) else match(levels, keys)
}

# The inner model, as a fit that the other engines can work on.
inner_fit <- function(fit, posterior = fit$posterior, data = inner_data(fit, posterior)) {
  outer <- unclass(fit)
  design <- dense_design(data$design)
  names <- summary_names(design)
  hidden <- length(data$summary$mean) - 1 - length(design$names)
  inner <- outer[c("prior", "sigma2", "prior_only", "control", "seed")]
  inner$flat_allowed <- outer$flat_allowed
  inner$design <- list(
    names = c(names, rep("a group effect", length(design$names) + hidden - length(names))),
    assign = c(design$assign, rep(length(design$codings) + 1, hidden)),
    intercept = design$intercept,
    offsets = design$offsets
  )
  inner$summary <- data$summary
  inner$posterior <- posterior$inner
  inner$coefficients <- posterior$inner$coefficients[seq_len(posterior$size)]
  if (!is.null(posterior$inner) && posterior$size == length(inner$design$names)) {
    names(inner$coefficients) <- inner$design$names
  }
  inner$columns_of <- function(rows) inner_columns(outer, data, rows)
  inner
}
