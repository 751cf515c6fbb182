# Expresses columns that a design does not have in those that it does.
#
# Any coding of a factor is a combination of the constant and the indicators of its levels after the
# first. So the columns of a term are combinations of atoms: products that take, from each of its
# variables, the constant, one such indicator or one numeric column. Atoms are linearly independent,
# so an identity among columns holds in every row just if it holds among their atoms.

# A variable's columns, with a row for each of `levels`. NULL for a numeric one.
level_table <- function(variable, code, levels = variable$levels) {
  if (is.null(variable$levels)) {
    return(NULL)
  }
  at <- match(levels, variable$levels)
  if (code == 1 && !is.null(variable$coding)) {
    variable$coding[at, , drop = FALSE]
  } else {
    outer(at, which(seq_along(variable$levels) > (code == 1)), `==`) + 0
  }
}

# The columns of a term, with a named row for each atom. `tables` has a level_table() for each of its
# variables, by name.
term_atoms <- function(design, tables) {
  out <- matrix(1, dimnames = list("1", NULL))
  for (name in names(tables)) {
    part <- tables[[name]] %||% diag(length(design$variables[[name]]$labels))
    keys <- paste0(" ", match(name, names(design$variables)), ".", seq_len(nrow(part)))
    if (!is.null(tables[[name]])) {
      part[-1, ] <- part[-1, , drop = FALSE] - rep(part[1, ], each = nrow(part) - 1)
      keys[1] <- ""
    }
    keys <- outer(rownames(out), keys, paste0)
    out <- if (length(out) == 1) part * c(out) else kronecker(part, out)
    dimnames(out) <- list(keys, NULL)
  }
  out[rowSums(out != 0) > 0, , drop = FALSE]
}

term_tables <- function(design, term, levels = design_levels(design)) {
  codes <- design$codings[[term]]
  Map(
    function(name, code) level_table(design$variables[[name]], code, levels[[name]]),
    names(codes),
    codes
  )
}

# The positions of the terms that hold a factor.
factor_terms <- function(design) {
  at <- term_variables(design)
  unique(at$term[at$name %in% factor_names(design)])
}

# For each of the term_atoms() in `targets`, the M for which X M gives its columns, where X is the
# design's; or NULL if there is none.
express_in <- function(design, targets) {
  at <- term_variables(design)
  related <- at$name %in% at$name[at$term %in% factor_terms(design)]
  terms <- setdiff(at$term[related], at$term[!related])
  own <- lapply(terms, function(term) term_atoms(design, term_tables(design, term)))
  own <- c(if (design$intercept) list(term_atoms(design, NULL)), own)
  keys <- unique(unlist(lapply(c(own, targets), rownames)))
  basis <- stack_atoms(own, keys)
  wanted <- stack_atoms(targets, keys)
  solved <- solve_atoms(basis, wanted)
  owner <- rep(seq_along(targets), vapply(targets, ncol, 0))
  lapply(seq_along(targets), function(i) {
    if (!anyNA(solved[, owner == i])) {
      out <- matrix(0, length(design$names), sum(owner == i))
      out[design$assign %in% c(0, terms), ] <- solved[, owner == i]
      out
    }
  })
}

stack_atoms <- function(parts, keys) {
  widths <- vapply(parts, ncol, 0)
  out <- matrix(0, length(keys), sum(widths))
  for (i in seq_along(parts)) {
    out[
      match(rownames(parts[[i]]), keys),
      sum(widths[seq_len(i - 1)]) + seq_len(widths[i])
    ] <- parts[[i]]
  }
  out
}

# NA for a column that `basis` does not span.
solve_atoms <- function(basis, wanted) {
  inside <- seq_len(nrow(basis)) <= ncol(basis)
  # Under treatment contrasts, the columns of a model with all its margins are the atoms themselves.
  if (sum(inside) == ncol(basis) && all(diag(basis) == 1) && sum(basis != 0) == ncol(basis)) {
    solved <- wanted[inside, , drop = FALSE]
    error <- wanted[!inside, , drop = FALSE]
  } else {
    solved <- cpp_least_squares(basis, wanted, conjugate_runtime())
    whole <- abs(solved - round(solved)) < 1e-10
    solved[whole] <- round(solved[whole])
    error <- multiply(basis, solved) - wanted
  }
  solved[, colSums(abs(error) > 1e-8) > 0] <- NA
  solved
}

# The summary of the same rows under a design with more levels or other codings. Only a formula has
# levels, so the summary is never a sparse one.
recode_summary <- function(summary, from, to) {
  from <- dense_design(from)
  to <- dense_design(to)
  others <- seq(length(from$names) + 1, length(summary$mean))
  terms <- factor_terms(to)
  maps <- express_in(
    from,
    lapply(terms, function(term) term_atoms(from, term_tables(to, term, design_levels(from))))
  )
  if (any(vapply(maps, is.null, NA))) {
    refuse(
      "The factors' new columns cannot be expressed in those fitted so far. Fit all the rows at once."
    )
  }
  columns <- split(seq_along(from$names), factor(from$assign, seq_along(from$codings)))
  recoded <- c(to$assign %in% terms, logical(length(others)))
  source <- rep(NA_integer_, length(recoded))
  source[!recoded] <- c(
    if (to$intercept) 1,
    unlist(columns[match(names(to$codings), names(from$codings))[setdiff(
      seq_along(to$codings),
      terms
    )]]),
    others
  )
  fields <- c("mean", "spread", "lowest", "highest", "nonzero")
  out <- replace(summary, fields, lapply(summary[fields], `[`, source))
  out$factor <- summary$factor[, source, drop = FALSE]
  if (any(recoded)) {
    mapped <- mapped_moments(summary, do.call(cbind, maps))
    out$mean[recoded] <- mapped$mean
    out$spread[recoded] <- mapped$spread
    out$factor[, recoded] <- mapped$factor
  }
  with_cross(out, function(cross) {
    new <- cross[source, , drop = FALSE]
    if (any(recoded)) {
      new[recoded, ] <- multiply(t(do.call(cbind, maps)), cross[-others, , drop = FALSE]) *
        (out$spread[recoded] > 0)
    }
    new
  })
}

# The mean, factor and spread of X M. Where the columns of X cancel, as they do for an empty cell,
# the rounding that they leave would later pass for data.
mapped_moments <- function(summary, map) {
  map <- rbind(map, matrix(0, length(summary$mean) - nrow(map), ncol(map)))
  out <- list(mean = drop(summary$mean %*% map), factor = multiply(summary$factor, map))
  out$spread <- sqrt(colSums(out$factor^2))
  rounding <- 1e-10 * drop(summary$spread %*% abs(map))
  constant <- out$spread <= rounding
  out$factor[, constant] <- out$spread[constant] <- 0
  rounding <- rounding / sqrt(summary$weight) + 1e-13 * drop(abs(summary$mean) %*% abs(map))
  out$mean[constant & abs(out$mean) <= rounding] <- 0
  out
}
