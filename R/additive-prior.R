# An additive fit's prior: split among its terms, and joined again for its inner model.

# The user's prior as one for the `ordinary` columns, one for each of the `groups`, and any for `smooths`.
split_prior <- function(prior, design) {
  out <- list(ordinary = prior, groups = lapply(design$groups, function(group) prior_group()))
  if (inherits(prior, "prior_group") && length(out$groups) > 0) {
    out$groups[] <- list(prior)
    out$ordinary <- prior_flat()
  }
  if (inherits(prior, "prior_terms")) {
    out <- with_named_priors(out, design)
  }
  parts <- prior_parts(out$ordinary)
  is_flat <- vapply(parts, inherits, NA, "prior_flat")
  if (length(design$absorbed) == 0 || all(is_flat) && length(parts) == 1) {
    return(out)
  }
  owner <- coefficient_owners(as.character(names(out$ordinary$terms)), design)
  terms <- match(design$absorbed, names(design$codings))
  stays <- vapply(terms, function(term) all(is_flat[owner[design$assign == term]]), NA)
  if (
    !all(stays) || any(vapply(parts, inherits, NA, c("prior_g", "prior_lasso", "prior_horseshoe")))
  ) {
    out$unabsorbed <- design$absorbed
  } else {
    out$ordinary$terms[intersect(
      owner[design$assign %in% terms],
      seq_along(out$ordinary$terms)
    )] <- NULL
  }
  out
}

with_named_priors <- function(priors, design) {
  terms <- priors$ordinary$terms
  keys <- gsub("[` ]", "", names(terms))
  group <- match(term_keys(keys), term_keys(gsub(" ", "", as.character(names(design$groups)))))
  is_group <- vapply(terms, inherits, NA, "prior_group")
  for (name in names(terms)[is_group & is.na(group)]) {
    refuse(
      "{.fn prior_group} is given for {.var {name}}, which is not among the grouping factors:
      {some(names(design$groups))}."
    )
  }
  for (name in setdiff(names(terms)[!is_group & !is.na(group)], names(design$codings))) {
    refuse("{.var {name}} is a grouping factor, so its prior must be a {.fn prior_group}.")
  }
  priors$groups[group[is_group]] <- terms[is_group]
  labels <- names(design$smooths)
  spellings <- c(labels, vapply(design$smooths, `[[`, "", "call"))
  for (name in labels) {
    parts <- lapply(paste0(name, design$smooths[[name]]$levels), function(label) {
      list(label = label, smooth = name)
    })
    own <- c(vapply(parts, `[[`, "", "label"), unlist(lapply(parts, penalty_labels, design)))
    spellings <- c(spellings, own)
  }
  smooth <- c(labels, labels, spellings[-seq_len(2 * length(labels))])[match(
    keys,
    gsub("[` ]", "", spellings)
  )]
  priors$smooths <- stats::setNames(terms[!is.na(smooth)], smooth[!is.na(smooth)])
  priors$ordinary$terms <- terms[!is_group & is.na(smooth)]
  priors
}

# The resolved prior of the inner model. Its `groupings` are those of the sparse effects.
joined_prior <- function(ordinary, posterior, plain, inner) {
  p <- length(inner$design$names)
  prior <- padded_prior(
    with_simplest_blocks(
      unclass(ordinary),
      plain$sigma2,
      if (plain$prior_only) 0 else plain$summary$n
    ),
    p
  )
  shares <- list()
  changed <- setdiff(seq_len(length(plain$summary$mean) - 1), seq_along(ordinary$mean))
  columns <- matrix(0, p, length(changed))
  # A coefficient that no coordinate moves is left with one that does nothing.
  prior$precision[changed] <- 1
  for (part in posterior$smooths) {
    at <- part$positions[seq_len(ncol(part$transform))]
    blocks <- length(prior$blocks) + seq_along(part$scales)
    columns[part$positions, match(at, changed)] <- part$transform
    prior$precision[at] <- 0
    prior$penalty[at] <- rowSums(part$penalties)
    prior$membership[at] <- c(blocks, 1)[
      if (length(blocks) > 0) max.col(part$penalties, "first") else 1
    ]
    if (any(rowSums(part$penalties > 0) > 1)) {
      shares <- c(
        shares,
        list(list(
          at = at,
          blocks = blocks,
          values = part$penalties / pmax(prior$penalty[at], 1e-300)
        ))
      )
    }
    prior$blocks <- c(prior$blocks, unname(part$scales))
  }
  if (length(changed) > 0) {
    changed <- c(prior$transform$changed, changed)
    prior$transform <- list(
      changed = sort(changed),
      columns = cbind(prior$transform$columns, columns)[, order(changed), drop = FALSE]
    )
  }
  prior <- with_group_blocks(prior, posterior, plain)
  if (length(prior$groupings) > 0 || length(shares) > 0) {
    if (inherits(ordinary, "local_scale_prior")) {
      refuse(
        "A tensor product cannot be fitted beside a lasso or a horseshoe. Use {.code s(x, z)} in its place."
      )
    }
    prior$groupings <- c(list(), prior$groupings)
    prior$shares <- outer(prior$membership, seq_along(prior$blocks), `==`) + 0
    for (share in shares) {
      prior$shares[share$at, share$blocks] <- share$values
    }
  }
  `class<-`(with_lone_lambda(prior), class(ordinary))
}

# A prior with flat coordinates for further coefficients, up to p, before any surplus ones.
padded_prior <- function(prior, p) {
  held <- length(prior$mean)
  pad <- function(x, value) append(x, rep(value, p - held), held)
  prior$membership <- pad(prior$membership %||% rep(1L, length(prior$penalty)), 1L)
  prior[c("mean", "penalty", "precision")] <- lapply(
    prior[c("mean", "penalty", "precision")],
    pad,
    0
  )
  prior["mixed"] <- list(if (!is.null(prior$mixed)) pad(prior$mixed, FALSE))
  if (!is.null(prior$transform)) {
    prior$transform$changed <- prior$transform$changed +
      (p - held) * (prior$transform$changed > held)
    prior$transform$columns <- rbind(
      prior$transform$columns,
      matrix(0, p - held, ncol(prior$transform$columns))
    )
  }
  if (all(prior$penalty == 0) && identical(prior$blocks, list(unit_scale))) {
    prior$blocks <- list()
  }
  prior
}

with_group_blocks <- function(prior, posterior, plain) {
  design <- plain$design
  for (k in seq_along(design$absorbed)) {
    baseline <- if (design$codings[[design$absorbed[k]]] == 1) {
      absorbed_places(design, plain$summary, k)[1]
    } else {
      NA
    }
    prior$groupings[[k]] <- list(
      map = matrix(1),
      blocks = integer(),
      partials = integer(),
      baseline = max(baseline, 0L, na.rm = TRUE)
    )
  }
  ends <- c(
    vapply(Filter(function(group) group$is_dense, posterior$groups), `[[`, 0, "first"),
    length(prior$mean)
  )
  for (group in posterior$groups) {
    before <- length(prior$blocks)
    prior$blocks <- c(prior$blocks, group$scales)
    group$blocks <- before + group$blocks
    group$partials[3, ] <- before + group$partials[3, ]
    if (group$is_dense) {
      at <- (group$first + 1):min(ends[ends > group$first])
      prior$penalty[at] <- 1
      prior$membership[at] <- group$blocks
    } else {
      prior$groupings <- c(prior$groupings, list(group[c("map", "blocks", "partials", "baseline")]))
    }
  }
  if (length(prior$blocks) == 0) {
    prior$blocks <- list(unit_scale)
  }
  prior
}

# Scales are told apart by their terms only where there are several.
with_lone_lambda <- function(prior) {
  lambdas <- which(vapply(
    prior$blocks,
    function(block) is_estimated(block) && startsWith(block$name, "lambda"),
    NA
  ))
  if (length(lambdas) == 1 && isTRUE(prior$blocks[[lambdas]]$is_kept)) {
    prior$blocks[[lambdas]]$label <- prior$blocks[[lambdas]]$name
    prior$blocks[[lambdas]]$name <- "lambda"
  }
  prior
}
