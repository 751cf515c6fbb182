#' A prior for each term
#'
#' Gives terms, or single coefficients, priors of their own. Any prior for coefficients can go on any
#' term, and each has its own scale: two terms with [prior_ridge()] learn two values of \eqn{\lambda}.
#' The intercept is flat unless it is named, as `` `(Intercept)` ``.
#'
#' A name is that of a term in the formula, such as a factor, a matrix or `` `a:b` ``, or else that of a
#' coefficient. A coefficient's prior comes before its term's. Vectors and matrices in a prior, such as
#' `sd` or `penalty`, are for the coefficients that it covers. A grouping factor takes a [prior_group()], and a
#' smooth a [prior_ridge()]; `.others` leaves them their defaults. See [groups].
#'
#' Where several scales are estimated, each is named for its term: `lambda_markers`, `tau_genes`, and
#' `lambda_others` for `.others`. With Gaussian priors they are integrated out; see [mcmc_control()]. If
#' any term has the lasso or the horseshoe, the whole posterior is sampled.
#'
#' @param ... Named priors.
#' @param .others A prior, for all the slopes that are not named.
#' @inherit prior_flat return
#' @family priors
#' @examples
#' # An opinion on one effect, and shrinkage for the rest
#' bayes_lm(mpg ~ ., mtcars, prior_terms(am = prior_normal(0, 3), .others = prior_ridge()))
#'
#' # Each factor learns how much to pool its levels
#' fit <- bayes_lm(yield ~ N + block, npk, prior_terms(block = prior_ridge(), N = prior_ridge()))
#' summary(fit)
#' @export
prior_terms <- function(..., .others = prior_flat()) {
  terms <- rlang::list2(...)
  if (!all(rlang::have_name(terms))) {
    refuse(
      "Name the term of each prior, as in {.code prior_terms(x = prior_ridge())}, or use {.arg .others}."
    )
  }
  for (name in names(terms)[duplicated(names(terms))]) {
    refuse("{.var {name}} has two priors. Give it one.")
  }
  all <- c(terms, list(.others = .others))
  for (name in names(all)) {
    ok <- inherits(all[[name]], "conjugate_prior") &&
      !inherits(all[[name]], c("prior_terms", "prior_fit"))
    check_that(ok, all[[name]], name, "a prior for coefficients, such as prior_normal(0, 1)")
  }
  new_prior("prior_terms", terms = terms, others = .others)
}

#' @export
format.prior_terms <- function(x, ...) {
  parts <- c(x$terms, if (!inherits(x$others, "prior_flat")) list(.others = x$others))
  names <- vapply(
    as.character(names(parts)),
    function(name) deparse(as.name(name), backtick = TRUE),
    ""
  )
  paste0("prior_terms(", paste(names, vapply(parts, format, ""), sep = " = ", collapse = ", "), ")")
}

# The priors within any prior.
prior_parts <- function(prior) {
  if (inherits(prior, "prior_terms")) c(prior$terms, list(others = prior$others)) else list(prior)
}

#' @export
resolve_prior.prior_terms <- function(prior, design, summary) {
  parts <- prior_parts(prior)
  owner <- coefficient_owners(names(prior$terms), design)
  has <- function(test) c(FALSE, vapply(parts, test, NA))[owner + 1]
  flat <- owner == 0 | has(function(part) inherits(part, "prior_flat"))
  shared <- has(function(part) identical(part[["standardize"]], "balanced"))
  used <- sort(unique(owner[!flat]))
  resolved <- lapply(used, function(k) {
    design$scope <- list(covered = owner == k, flat = flat, shared = shared)
    withCallingHandlers(
      resolve_prior(parts[[k]], design, summary),
      conjugate_error = function(e) {
        refuse("Could not use the prior for {.var {names(parts)[k]}}.", parent = e)
      }
    )
  })
  joined <- Reduce(join_priors, resolved, resolve_prior(prior_flat(), design, summary))
  estimated <- which(vapply(joined$blocks, is_estimated, NA))
  labels <- make.unique(c("", gsub("`", "", names(parts)[used])))
  for (b in if (length(estimated) > 1) estimated) {
    joined$blocks[[b]]$name <- paste0(joined$blocks[[b]]$name, "_", labels[b])
  }
  for (b in estimated) {
    joined$blocks[[b]]$standardize <- parts[[used[b - 1]]][["standardize"]]
  }
  joined
}

# For each coefficient, which of `names` covers it; one more for the other slopes, and 0 for a flat
# intercept.
coefficient_owners <- function(names, design) {
  key <- function(labels) term_keys(gsub("[` ]", "", labels))
  find <- function(among) {
    at <- match(names, among)
    replace(at, is.na(at), match(key(as.character(names[is.na(at)])), if (anyNA(at)) key(among)))
  }
  terms <- as.character(names(design$codings))
  term <- find(terms)
  coefficient <- if (anyNA(term)) replace(find(design$names), !is.na(term), NA) else NA * term
  # The one term of a matrix fit gives way to a column of its name.
  if (is.null(design$terms)) {
    coefficient <- find(design$names)
    term[!is.na(coefficient)] <- NA
  }
  for (name in names[is.na(term) & is.na(coefficient)]) {
    refuse(c(
      "{.fn prior_terms} names {.var {name}}, which is neither a term nor a coefficient.",
      i = "The terms are {some(terms, 30)}, and the coefficients {some(design$names, 30)}."
    ))
  }
  for (name in names[
    duplicated(term, incomparables = NA) | duplicated(coefficient, incomparables = NA)
  ]) {
    refuse("{.var {name}} has two priors, under different spellings. Give it one.")
  }
  owner <- match(design$assign, term, nomatch = length(names) + 1) * (design$assign > 0)
  replace(owner, coefficient[!is.na(coefficient)], which(!is.na(coefficient)))
}

# Two resolved priors that cover different coefficients. The second has one block, and its coordinates
# beyond the coefficients go after the first's.
join_priors <- function(a, b) {
  p <- length(a$mean)
  extra <- length(a$penalty) - p
  place <- c(seq_len(p), extra + p + seq_len(length(b$penalty) - p))
  joined <- function(x, y) {
    replace(c(x, numeric(length(y) - p)), place, c(x[seq_len(p)], numeric(length(y) - p)) + y)
  }
  a$blocks <- c(a$blocks, b$blocks)
  membership <- a$membership %||% rep(1L, p)
  a$membership <- as.integer(joined(
    membership,
    (b$penalty > 0) * (length(a$blocks) - 1) + (seq_along(place) > p)
  ))
  a[c("mean", "penalty", "precision")] <- list(
    a$mean + b$mean,
    joined(a$penalty, b$penalty),
    joined(a$precision, b$precision)
  )
  a["mixed"] <- list(if (!is.null(b$mixed)) b$mixed | a$mixed %||% FALSE else a$mixed)
  if (!is.null(b$transform)) {
    changed <- c(a$transform$changed, place[b$transform$changed])
    columns <- cbind(a$transform$columns, b$transform$columns)
    a$transform <- list(changed = sort(changed), columns = columns[, order(changed), drop = FALSE])
  }
  if (inherits(b, "local_scale_prior")) `class<-`(a, class(b)) else a
}

#' @export
prior_distributions.prior_terms <- function(prior, sigma2) {
  refuse("Plot the prior of one term by itself, or fit the model with {.code prior_only = TRUE}.")
}
