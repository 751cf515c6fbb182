# How a shrinkage prior is applied to the columns, as its argument `standardize` says.

check_standardize <- function(standardize) {
  ok <- isTRUE(standardize) || isFALSE(standardize) || identical(standardize, "balanced")
  check_that(ok, standardize, "standardize", 'TRUE, FALSE or "balanced"')
}

# A form, as from precision_form(), for a `penalty` that is by default 1 for each slope and 0 for the
# intercept. Standardising multiplies it by the squares of the columns' `norms`. `proper` marks any
# coefficients that have some other prior.
shrinkage_form <- function(penalty, standardize, design, summary, proper = FALSE) {
  slopes <- covered_slopes(design)
  penalty <- per_coefficient(
    penalty %||% as.double(slopes[covered(design)]),
    design,
    "penalty",
    default = slopes,
    span = slopes
  )
  if (isFALSE(standardize)) {
    return(precision_form(penalty, design, "penalty"))
  }
  terms <- list()
  if (isTRUE(standardize)) {
    norms <- column_norms(summary, design$intercept)
  } else {
    scales <- column_scales(summary)
    norms <- balanced_norms(
      scales,
      summary$mean[seq_along(scales)],
      design$intercept,
      summary$weight
    )
    norms <- with_shared_norms(norms, design)
    terms <- symmetric_terms(design, summary, with_shared_norms(scales, design))
    for (term in terms) {
      norms[term$positions] <- term$norms[term$own]
    }
  }
  form <- if (is.matrix(penalty)) {
    precision_form(penalty * outer(norms, norms), design, "penalty")
  } else {
    absorbing <- penalty == 0 & !proper & (covered(design) | !(design$scope$shared %||% FALSE))
    with_symmetric_terms(penalty, norms, terms, absorbing)
  }
  c(form, list(norms = norms))
}

is_constant <- function(summary) {
  summary$spread <= 1e-14 * sqrt(summary$weight) * abs(summary$mean)
}

# The weighted norm of each design column, centred if there is an intercept; 1 for a constant one.
column_norms <- function(summary, intercept) {
  norms <- if (intercept) {
    summary$spread
  } else {
    sqrt(summary$spread^2 + summary$weight * summary$mean^2)
  }
  norms[is_constant(summary)] <- 1
  norms[-length(norms)]
}

# Each design column's standard deviation or, if it mostly holds one value c, half the size of its
# steps from c. That is 1/2 for an indicator however rare, as it is for one that is half full.
#   - For c at an end of the range, a step is E(x - c)^2 / E|x - c|. This applies to a column of two
#     values, and to one whose mean is within half a standard deviation of c, as it must be if c
#     fills four fifths of it.
#   - For c = 0 within the range, a step is the root mean square of the other values.
#   - For another whole number within a range of whole numbers, a step is at least 1.
column_scales <- function(summary) {
  sd <- summary$spread / sqrt(summary$weight)
  mean <- summary$mean
  gap <- pmin.int(mean - summary$lowest, summary$highest - mean)
  from_end <- (sd^2 + gap^2) / (2 * gap)
  from_zero <- sqrt((sd^2 + mean^2) * summary$n / summary$nonzero) / 2
  has_two_values <- sd^2 >= (1 - 1e-6) * (mean - summary$lowest) * (summary$highest - mean)
  near_end <- which(gap > 0 & (2 * gap < sd | has_two_values))
  mostly_zero <- which(summary$lowest < 0 & summary$highest > 0 & 4 * summary$nonzero < summary$n)
  whole <- summary$lowest == round(summary$lowest) & summary$highest == round(summary$highest)
  sd[which(whole & gap > 1 / 2 & abs(mean - round(mean)) <= sd^2 & sd < 1 / 2)] <- 1 / 2
  sd[near_end] <- from_end[near_end]
  sd[mostly_zero] <- pmax.int(sd, from_zero)[mostly_zero]
  sd[is_constant(summary)] <- 0
  sd[-length(sd)]
}

# A column of zeros is an indicator that has not yet occurred. Other constant ones are left alone.
balanced_norms <- function(scales, means, centred, weight) {
  norms <- sqrt(weight) * if (centred) scales else sqrt(scales^2 + means^2)
  norms[scales == 0] <- ifelse(means[scales == 0] == 0, sqrt(weight) / 2, 1)
  norms
}

# A kernel's features mean that kernel only while they have one scale, so together they count as one
# predictor.
with_shared_norms <- function(norms, design) {
  sharing <- names(design$variables)[lengths(lapply(design$variables, `[[`, "shares_scale")) > 0]
  for (term in if (length(sharing) > 0) seq_along(design$codings)) {
    if (any(names(design$codings[[term]]) %in% sharing)) {
      norms[design$assign == term] <- sqrt(sum(norms[design$assign == term]^2))
    }
  }
  norms
}

# The terms that hold a factor, each coded so that no level is special: by an indicator for every
# level or, for the contrast of two, by -1/2 and 1/2. Their numeric part is centred if the model
# allows. Each term has:
#   positions   its coefficients
#   map         its new columns in terms of the design's, or NULL if the design does not span them
#   own         which of those take the place of its coefficients; the others are surplus
#   norms, part   for each, its norm and which column of the numeric part it holds
symmetric_terms <- function(design, summary, scales) {
  terms <- lapply(
    intersect(factor_terms(design), design$assign[covered(design)]),
    symmetric_coding,
    design
  )
  if (length(terms) == 0) {
    return(terms)
  }
  maps <- express_in(design, unlist(lapply(terms, `[[`, "atoms"), recursive = FALSE))
  ends <- cumsum(lengths(lapply(terms, `[[`, "atoms")))
  terms <- Map(
    function(term, end) {
      found <- stats::setNames(maps[end - rev(seq_along(term$atoms)) + 1], names(term$atoms))
      with_numeric_part(term, found, summary, scales)
    },
    terms,
    ends
  )
  Filter(function(term) !is.null(term) && sum(term$own) == length(term$positions), terms)
}

symmetric_coding <- function(index, design) {
  codes <- design$codings[[index]]
  sizes <- lengths(lapply(design$variables[names(codes)], `[[`, "levels"))
  is_factor <- sizes > 0
  is_pair <- sizes == 2 & codes == 1
  tables <- Map(
    function(size, pair) {
      if (pair) {
        cbind(c(-0.5, 0.5))
      } else if (size > 0) {
        diag(size)
      }
    },
    sizes,
    is_pair
  )
  widths <- ifelse(
    is_factor,
    sizes - is_pair,
    lengths(lapply(design$variables[names(codes)], `[[`, "labels"))
  )
  cells <- arrayInd(seq_len(prod(widths)), widths) - 1
  position <- function(among) {
    1 + drop(cells[, among, drop = FALSE] %*% cumprod(c(1, widths[among]))[seq_len(sum(among))])
  }
  pieces <- list(whole = TRUE, factors = is_factor, numbers = !is_factor)
  list(
    positions = which(design$assign == index),
    own = rowSums(cells[, is_factor & codes == 1 & !is_pair, drop = FALSE] == 0) == 0,
    cell = position(is_factor),
    part = position(!is_factor),
    # The difference of any two levels then has the prior of an indicator's step.
    unit = 2^-(sum(is_pair) + any(is_factor & !is_pair) / 2),
    atoms = lapply(if (all(is_factor)) pieces[1] else pieces, function(among) {
      term_atoms(design, tables[among])
    })
  )
}

with_numeric_part <- function(term, maps, summary, scales) {
  term$map <- maps$whole
  term$norms <- rep(term$unit * sqrt(summary$weight), length(term$own))
  if (length(maps) == 1) {
    return(term)
  }
  if (is.null(maps$numbers)) {
    return(NULL)
  }
  numbers <- mapped_moments(summary, maps$numbers)
  sd <- numbers$spread / sqrt(summary$weight)
  # A part that is a term of its own has that term's scale.
  if (all(colSums(maps$numbers != 0) == 1) && !any(maps$numbers[term$positions, ] != 0)) {
    sd <- drop(scales %*% abs(maps$numbers))
  }
  centred <- !is.null(maps$factors)
  term$norms <- term$unit * balanced_norms(sd, numbers$mean, centred, summary$weight)[term$part]
  if (centred && !is.null(term$map)) {
    term$map <- term$map -
      maps$factors[, term$cell, drop = FALSE] * rep(numbers$mean[term$part], each = nrow(term$map))
  }
  term
}

# A term keeps its coefficients as they are coded if their penalties differ by level. Whatever a new
# column adds to an `absorbing` coefficient is left out: one that is flat, or has a prior of another kind.
with_symmetric_terms <- function(penalty, norms, terms, absorbing) {
  form <- list(penalty = penalty * norms^2)
  changed <- integer()
  columns <- list()
  for (term in terms) {
    factors <- penalty[term$positions][match(term$part, term$part[term$own])]
    if (is.null(term$map) || any(factors == 0, factors[term$own] != penalty[term$positions])) {
      next
    }
    map <- term$map
    map[absorbing, ] <- 0
    at <- integer(ncol(map))
    at[term$own] <- term$positions
    at[!term$own] <- length(form$penalty) + seq_len(sum(!term$own))
    form$penalty[at] <- factors * term$norms^2
    same <- term$own
    same[same] <- colSums(map != 0)[same] == 1 & map[cbind(at[same], which(same))] == 1
    changed <- c(changed, at[!same])
    columns <- c(columns, list(map[, !same, drop = FALSE]))
  }
  if (length(changed) > 0) {
    form$transform <- list(
      changed = sort(changed),
      columns = do.call(cbind, columns)[, order(changed), drop = FALSE]
    )
  }
  form
}

check_penalty_factors <- function(penalty) {
  if (!is.null(penalty)) {
    check_numbers(penalty, "penalty", least = 0)
    check_that(NCOL(penalty) == 1, penalty, "penalty", "a vector")
  }
}

# The same for factors that divide each coefficient's scale, as the lasso's and the horseshoe's do.
local_scale_form <- function(prior, design, summary) {
  shrinkage_form(if (!is.null(prior$penalty)) prior$penalty^2, prior$standardize, design, summary)
}
