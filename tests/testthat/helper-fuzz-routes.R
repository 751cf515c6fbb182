# Splits a random data frame, stores each part as some reader might, and sends the parts through one of
# the routes that later rows can take. The oracle is lm() on the frame as it was.

untidy_frame <- function(n) {
  frame <- random_frame(n)[c("a", "b", "i", "s", "f", "o", "l", "day", "w", "y")]
  frame$k <- sample(c(7L, 100000L, 200000L), n, TRUE)
  frame$big <- sample(4e4:9e4, n, TRUE)
  frame$site <- sample(c("01", "02", "x9"), n, TRUE, c(5, 5, 1))
  frame$sex <- sample(c("F", "M"), n, TRUE, c(6, 1))
  frame$when <- as.POSIXct("2021-03-01", tz = "UTC") + runif(n, 0, 9e6)
  frame$coded <- replace(rnorm(n), sample(n, 3), NA)
  # Sorting leaves levels and cells out of some parts, and puts missing values first.
  key <- sample(c("y", "s", "f", "l", "site", "sex", "k"), 1)
  frame[order(frame[[key]], na.last = FALSE), ]
}

route_formula <- function() {
  pool <- c(
    "a",
    "i",
    "s",
    "f",
    "o",
    "l",
    "day",
    "site",
    "sex",
    "coded",
    "factor(k)",
    "factor(f)",
    "log(b)",
    "poly(a, 2)",
    "scale(b)",
    "I(b / mean(b))",
    "I(b / sum(b))",
    "as.numeric(f)",
    "I(o > 1)",
    "I(s == \"a\")",
    "I(big * big)",
    "as.numeric(format(when, \"%H\"))",
    "ifelse(b > 0, a, NA)",
    "paste(k, l)"
  )
  chosen <- sample(pool, sample(2:4, 1))
  pair <- paste(chosen[1:2], collapse = sample(c(" + ", " * ", " / "), 1))
  reformulate(c(pair, chosen[-(1:2)]), "y", env = globalenv())
}

# The same values, stored in another way that leaves no doubt about them.
retyped <- function(x, name) {
  ways <- if (name == "coded") {
    list(function(x) structure(replace(x, is.na(x), 99), class = "with_missing_code"))
  } else if (is.factor(x)) {
    list(as.character, droplevels, function(x) factor(x, sample(levels(x))))
  } else if (is.character(x)) {
    list(factor, function(x) factor(x, rev(unique(x))))
  } else if (is.logical(x)) {
    list(as.integer, as.character)
  } else if (is.integer(x)) {
    list(as.double, bit64::as.integer64)
  } else if (inherits(x, "POSIXct")) {
    list(function(x) structure(x, tzone = "Asia/Tokyo"))
  }
  if (length(ways) == 0) x else sample(ways, 1)[[1]](x)
}

registerS3method("is.na", "with_missing_code", function(x) unclass(x) == 99)
registerS3method("[", "with_missing_code", function(x, i) {
  structure(unclass(x)[i], class = class(x))
})

# As read.csv() would guess its text columns.
reread <- function(part) {
  text <- vapply(part, is.character, NA)
  part[text] <- lapply(part[text], type.convert, as.is = TRUE)
  part
}

# Each gives a fit from a formula, a list of parts and its further arguments. Those that continue
# keep the first part's bases.
later_routes <- list(
  add_data = function(formula, parts, ...) {
    Reduce(add_data, parts[-1], bayes_lm(formula, parts[[1]], ...))
  },
  as_prior = function(formula, parts, prior, ...) {
    fit <- bayes_lm(formula, parts[[1]], prior, ...)
    for (part in parts[-1]) {
      fit <- bayes_lm(formula, part, as_prior(fit), ...)
    }
    fit
  },
  summary_like = function(formula, parts, prior, ...) {
    first <- data_summary(formula, parts[[1]], ...)
    bayes_lm(Reduce(merge, lapply(parts[-1], data_summary, formula = first), first), prior)
  },
  added_chunks = function(formula, parts, ...) {
    add_data(bayes_lm(formula, parts[[1]], ...), chunks(parts[-1], identity))
  },
  merge = function(formula, parts, prior, ...) {
    bayes_lm(Reduce(merge, lapply(parts, function(part) data_summary(formula, part, ...))), prior)
  },
  chunks = function(formula, parts, ...) bayes_lm(formula, chunks(parts, identity), ...)
)

# Drivers store the whole frame in their own way. Each gives its source, and the rows as collected.
driver_routes <- list(
  RSQLite = function(frame, parts, .envir) {
    connection <- withr::local_db_connection(
      DBI::dbConnect(RSQLite::SQLite()),
      .local_envir = .envir
    )
    DBI::dbWriteTable(connection, "rows", frame[setdiff(names(frame), c("day", "when"))])
    list(
      whole = DBI::dbReadTable(connection, "rows"),
      source = DBI::dbSendQuery(connection, "SELECT * FROM rows")
    )
  },
  duckdb = function(frame, parts, .envir) {
    connection <- withr::local_db_connection(
      DBI::dbConnect(duckdb::duckdb()),
      .local_envir = .envir
    )
    DBI::dbWriteTable(connection, "rows", frame)
    list(whole = DBI::dbReadTable(connection, "rows"), source = dplyr::tbl(connection, "rows"))
  },
  arrow = function(frame, parts, .envir) {
    folder <- withr::local_tempdir(.local_envir = .envir)
    for (i in seq_along(parts)) {
      part <- parts[[i]]
      part$f <- factor(part$f, if (i > 1) sample(levels(part$f)) else levels(part$f))
      arrow::write_feather(part, file.path(folder, paste0(i, ".arrow")))
    }
    list(whole = frame, source = arrow::open_dataset(folder, format = "arrow"))
  }
)

# "agree", "refused" for a cause that the case has, a reason why there is nothing to compare, or
# "DIFFER" and what in.
compare_routes <- function(seed) {
  withr::local_seed(seed)
  whole <- untidy_frame(sample(c(90, 200), 1))
  formula <- route_formula()
  groups <- findInterval(seq_len(nrow(whole)), sample(c(40:80, 2), sample(3, 1)) |> sort())
  parts <- unname(split(whole, groups))
  route <- sample(c(rep(names(later_routes), 5), names(driver_routes)), 1)
  extra <- if (runif(1) < 0.3) list(weights = quote(w / mean(w, na.rm = TRUE)))
  doubtful <- runif(1) < 0.25
  run <- later_routes[[route]]
  if (is.null(run)) {
    if (
      !rlang::is_installed(route) ||
        route == "RSQLite" && grepl("day|when|f\\)|o >", deparse1(formula))
    ) {
      return("no driver")
    }
    driver <- driver_routes[[route]](whole, parts, environment())
    whole <- driver$whole
    run <- function(formula, parts, ...) bayes_lm(formula, driver$source, ...)
  }
  first <- if (route %in% names(later_routes)[1:4]) parts[[1]] else whole
  for (i in seq_along(parts)[-1]) {
    # To a summary made apart, text has no codes at all.
    names <- sample(setdiff(names(whole), if (route == "merge") c("f", "o")), 6)
    parts[[i]][names] <- Map(retyped, parts[[i]][names], names)
  }
  if (doubtful) {
    parts <- lapply(parts, reread)
  }
  prior <- if (
    runif(1) < 0.3 &&
      identical(first, whole) ||
      runif(1) < 0.3 && !grepl("poly|scale|mean|sum", deparse1(c(formula, extra)))
  ) {
    prior_ridge()
  } else {
    prior_flat()
  }
  ours <- tryCatch(
    suppressMessages(do.call(run, c(list(formula, parts, prior = prior), extra))),
    conjugate_error = function(e) rlang::cnd_message(e, inherit = TRUE)
  )
  if (is.character(ours)) {
    return(judge_refusal(gsub("\\s+", " ", ours), route, doubtful, min(vapply(parts, nrow, 0))))
  }
  compare_with_whole(ours, formula, first, whole, prior, !is.null(extra), doubtful)
}

judge_refusal <- function(message, route, doubtful, fewest_rows) {
  causes <- c(
    "only the level",
    "nothing is left to estimate",
    "There are no rows",
    "weight zero",
    "degree",
    "cannot be expressed in those fitted",
    if (doubtful) "Column `(site|sex|s|l)` was",
    # A part of so few rows cannot show that its codes are labels, or that its 0 and 1 are logical.
    if (fewest_rows <= 3 && route == "merge") "Column `site` holds numbers stored as text",
    if (fewest_rows == 1) "Column `l` was numeric",
    if (route == "merge") "summaries cannot be merged"
  )
  if (any(vapply(causes, grepl, NA, message))) "refused" else paste("DIFFER: refused:", message)
}

compare_with_whole <- function(ours, formula, first, whole, prior, weighted, doubtful) {
  # A first part whose text was all read as numbers makes another model, which no later part contradicts.
  if (
    doubtful &&
      any(ours$design$inputs[intersect(c("site", "sex"), names(ours$design$inputs))] != "text")
  ) {
    return("another model")
  }
  whole$big <- as.double(whole$big)
  whole$weight <- if (weighted) whole$w / mean(first$w, na.rm = TRUE) else 1
  written <- do.call(
    substitute,
    list(formula, list(mean = quote(first_mean), sum = quote(first_sum)))
  )
  written <- eval(
    written,
    list(first_mean = function(b) mean(first$b), first_sum = function(b) sum(first$b))
  )
  first$big <- as.double(first$big)
  terms <- terms(model.frame(written, first, na.action = na.pass))
  fit_lm <- function() do.call(lm, list(terms, whole, weights = quote(weight), tol = 1e-11))
  theirs <- tryCatch(fit_lm(), error = function(e) NULL)
  if (
    is.null(theirs) ||
      !isTRUE(all.equal(
        fitted(theirs),
        fitted(withr::with_options(list(contrasts = c("contr.sum", "contr.sum")), fit_lm()))
      ))
  ) {
    return("no one model")
  }
  new <- whole[names(weighted.residuals(theirs)), ]
  reference <- if (inherits(prior, "prior_flat")) {
    theirs
  } else {
    suppressMessages(do.call(bayes_lm, list(formula, whole, prior, weights = quote(weight))))
  }
  expected <- suppressWarnings(predict(
    reference,
    new,
    interval = "prediction",
    weights = new$weight
  ))
  names <- sample(names(new), 6)
  new[names] <- Map(retyped, new[names], names)
  same <- function(a, b) isTRUE(all.equal(unname(a), unname(b), tolerance = 1e-6))
  checks <- c(
    rows = nobs(ours) == nobs(theirs),
    rank = sum(!is.na(coef(ours))) == sum(!is.na(coef(reference))),
    predictions = same(predict(ours, new, "prediction"), expected)
  )
  if (all(checks)) "agree" else paste("DIFFER:", toString(names(which(!checks))))
}
