#' Coefficients, group effects and their covariance
#'
#' These work as they do for lme4's fits, with posterior summaries in place of estimates.
#'
#' @param object,x A fit from [bayes_lm()].
#' @param condVar A flag: whether to find the posterior variances.
#' @param sigma Not used; the generic has it.
#' @param ... Must be empty.
#' @return `fixef()` gives [coef()].
#'
#'   `ranef()` gives a data frame of posterior means for each grouping factor, with a row for each level. Its
#'   attribute `"sd"` holds the posterior standard deviations in the same shape, and `"postVar"` each level's
#'   covariance matrix. `as.data.frame()` gives one row for each effect, with `condval` and `condsd`.
#'
#'   `VarCorr()` gives a covariance matrix for each grouping factor, made from the posterior medians in its
#'   attributes `"stddev"` and `"correlation"`. The attribute `"sc"` is the median of \eqn{\sigma}.
#'   `as.data.frame()` gives one row for each, with the posterior standard deviation as `sd`.
#' @seealso [groups]
#' @examples
#' fit <- bayes_lm(weight ~ Time + (Time | Chick), ChickWeight)
#' fixef(fit)
#' head(as.data.frame(ranef(fit)))
#' VarCorr(fit)
#' @name ranef
#' @aliases fixef VarCorr
#' @importFrom nlme fixef ranef VarCorr
#' @export fixef ranef VarCorr
NULL

#' @rdname ranef
#' @export
fixef.bayes_lm <- function(object, ...) {
  coef(object, ...)
}

open_grouped_fit <- function(fit) {
  fit <- opened(fit)
  if (length(fit$design$groups) == 0) {
    refuse("This fit has no groups. Add a term such as {.code (1 | g)} to its formula.")
  }
  fit
}

#' @rdname ranef
#' @export
ranef.bayes_lm <- function(object, condVar = TRUE, ...) {
  # nolint: object_name_linter.
  check_no_dots(...)
  check_flag(condVar, "condVar")
  fit <- open_grouped_fit(object)
  out <- lapply(stats::setNames(nm = names(fit$design$groups)), function(name) {
    columns <- fit$design$groups[[name]]$columns
    r <- length(columns)
    levels <- ordered_levels(fit, name)
    each <- function(weights, f) effect_summaries(fit, name, levels, weights, f)
    means <- matrix(
      vapply(seq_len(r), function(k) c(each(seq_len(r) == k, NULL)), numeric(length(levels))),
      ncol = r
    )
    frame <- as.data.frame(`dimnames<-`(means, list(make.unique(names(levels)), columns)))
    if (!condVar) {
      return(frame)
    }
    variances <- array(0, c(r, r, length(levels)))
    for (j in seq_len(r)) {
      variances[j, j, ] <- each(seq_len(r) == j, function(x) cbind(marginal_sd(x)^2))
    }
    sd <- sqrt(matrix(
      apply(variances, 3, diag),
      ncol = r,
      byrow = TRUE,
      dimnames = dimnames(frame)
    ))
    for (pair in asplit(which(upper.tri(diag(r)), arr.ind = TRUE), 1)) {
      # From the variance of a sum, in which the two effects are of like size.
      unit <- 1 / pmax(colMeans(sd)[pair], 1e-100)
      both <- each(replace(numeric(r), pair, unit), function(x) cbind(marginal_sd(x)^2))
      variances[pair[1], pair[2], ] <- variances[pair[2], pair[1], ] <- (c(both) -
        c(sd[, pair, drop = FALSE]^2 %*% unit^2)) /
        (2 * prod(unit))
    }
    structure(frame, sd = sd, postVar = variances)
  })
  structure(out, class = "bayes_ranef")
}

# The positions of a group's levels, named and in the order in which they are shown.
ordered_levels <- function(fit, name) {
  root <- fit$posterior$groups[[name]]$root
  if (!is.null(root)) {
    return(stats::setNames(seq_len(nrow(root)), rownames(root)))
  }
  keys <- grouping_of(fit, name)$keys
  ranks <- lapply(names(keys), function(key) {
    list(match(keys[[key]], fit$design$key_levels[[key]]), keys[[key]])
  })
  at <- do.call(order, unlist(ranks, recursive = FALSE))
  stats::setNames(at, key_labels(keys)[at])
}

# For some levels of a group, f of the marginals of one combination of each level's effects; or with no f, the means.
effect_summaries <- function(fit, name, levels, weights, f) {
  inner <- inner_fit(fit)
  group <- fit$posterior$groups[[name]]
  covariates <- crossprod(as.double(weights), group$effects)
  columns <- function(at) {
    at <- unname(take(levels, at))
    zeros <- function(width) {
      list(level_variable(rep(as.integer(width) + 1L, length(at)), NULL, width))
    }
    own <- level_variable(at, NULL, length(levels))
    if (!is.null(group$root)) {
      own[[2]] <- rbind(group$root, 0)
    }
    dense <- min(group$first, length(inner$design$names))
    after <- length(inner$posterior$coefficients) -
      group$first -
      length(covariates) * (ncol(group$root) %||% length(levels))
    dense_after <- max(
      length(inner$design$names) - (length(inner$posterior$coefficients) - after),
      0
    )
    terms <- list(
      zeros(dense),
      zeros(group$first - dense),
      list(list(covariates[rep(1, length(at)), , drop = FALSE], NULL), own),
      zeros(dense_after),
      zeros(after - dense_after)
    )
    list(terms = terms, size = length(at), rows = NULL)
  }
  if (is.null(f)) {
    return(cpp_multiply(columns(NULL), inner$posterior$coefficients, conjugate_runtime()))
  }
  in_batches(fit, length(levels), function(at) f(combination_marginals(inner, columns(at))))
}

#' @export
print.bayes_ranef <- function(x, ...) {
  check_print_dots(...)
  print(unclass(x), ...)
  invisible(x)
}

#' @export
as.data.frame.bayes_ranef <- function(x, row.names = NULL, optional = FALSE, ...) {
  check_no_dots(..., .harmless = "stringsAsFactors")
  frames <- Map(
    function(frame, name) {
      out <- data.frame(
        grpvar = name,
        term = rep(names(frame), each = nrow(frame)),
        grp = rownames(frame),
        condval = unlist(frame, use.names = FALSE)
      )
      out$condsd <- c(attr(frame, "sd"))
      out
    },
    unclass(x),
    names(x)
  )
  do.call(rbind, unname(frames))
}

#' @rdname ranef
#' @export
VarCorr.bayes_lm <- function(x, sigma = 1, ...) {
  check_no_dots(...)
  check_that(missing(sigma), sigma, "sigma", "left out")
  fit <- open_grouped_fit(x)
  distributions <- scale_distributions(fit)
  medians <- vapply(distributions, function(d) d$quantile(0.5), 0)
  groups <- fit$posterior$groups
  out <- lapply(stats::setNames(nm = names(groups)), function(name) {
    columns <- fit$design$groups[[name]]$columns
    values <- unname(medians[groups[[name]]$labels])
    correlation <- structure(diag(length(columns)), dimnames = list(columns, columns))
    correlation[groups[[name]]$pairs] <- correlation[groups[[name]]$pairs[,
      2:1,
      drop = FALSE
    ]] <- values[-seq_along(columns)]
    sd <- stats::setNames(values[seq_along(columns)], columns)
    structure(correlation * outer(sd, sd), stddev = sd, correlation = correlation)
  })
  rows <- lapply(names(groups), function(name) {
    own <- seq_len(nrow(out[[name]]))
    at <- rbind(cbind(own, own), groups[[name]]$pairs[, 2:1, drop = FALSE])
    columns <- rownames(out[[name]])
    data.frame(
      grp = name,
      var1 = columns[at[, 1]],
      var2 = replace(columns[at[, 2]], own, NA),
      vcov = out[[name]][at],
      label = groups[[name]]$labels
    )
  })
  table <- do.call(
    rbind,
    c(
      rows,
      list(data.frame(
        grp = "Residual",
        var1 = NA,
        var2 = NA,
        vcov = medians[["sigma2"]],
        label = "sigma"
      ))
    )
  )
  table$sdcor <- unname(medians[table$label])
  table$sd <- vapply(
    distributions[table$label],
    function(d) stats::sd(d$quantile(stats::ppoints(100))),
    0,
    USE.NAMES = FALSE
  )
  structure(
    out,
    sc = medians[["sigma"]],
    table = `rownames<-`(table[names(table) != "label"], NULL),
    class = "bayes_varcorr"
  )
}

#' @export
as.data.frame.bayes_varcorr <- function(x, row.names = NULL, optional = FALSE, ...) {
  check_no_dots(..., .harmless = "stringsAsFactors")
  attr(x, "table")
}

#' @export
print.bayes_varcorr <- function(x, digits = 4, ...) {
  check_print_dots(...)
  table <- attr(x, "table")
  what <- ifelse(
    is.na(table$var2),
    paste("sd", ifelse(is.na(table$var1), "", table$var1)),
    paste0("cor ", table$var1, ", ", table$var2)
  )
  print_table(
    matrix(
      c(table$sdcor, table$sd),
      ncol = 2,
      dimnames = list(paste(format(table$grp), what), c("median", "posterior sd"))
    ),
    digits
  )
  invisible(x)
}
