# Numbers that a reader left as text would otherwise become a factor, and a silent wrong fit.

missing_words <- c(
  "",
  ".",
  "-",
  "--",
  "?",
  "na",
  "n/a",
  "n.a.",
  "#n/a",
  "nan",
  "null",
  "none",
  "missing",
  "#value!",
  "#div/0!"
)

# Refuses a text column that looks like numbers which the reader could not convert.
check_not_numbers <- function(x, name, n, as_response = FALSE) {
  labels <- utils::head(levels(x) %||% unique(x), 500)
  text <- trimws(labels[!is.na(labels)], whitespace = "[\\h\\v]")
  numeric <- grepl(
    "^[-+\u2212<>$\u20ac\u00a3]? ?[.,]?[0-9][0-9.,' \u00a0]*([eE][-+]?[0-9]+)? ?%?$",
    text
  )
  blank <- tolower(text) %in% missing_words
  if (sum(numeric) < 2 || sum(numeric) < 2 * sum(!numeric & !blank)) {
    return(invisible())
  }
  unreadable <- text[is.na(suppressWarnings(as.numeric(text)))]
  codes <- length(unreadable) == 0 && all(grepl("^[0-9]+$", text[numeric]))
  many <- sum(numeric) > min(n / 2, if (codes) 499 else 20)
  marked <- any(blank) || any(grepl(",", text[numeric], fixed = TRUE))
  if (as_response && codes && sum(numeric) == 2) {
    return(invisible())
  }
  if (if (is.factor(x)) many && length(unreadable) > 0 else many || marked) {
    refuse_numbers_as_text(name, c(unreadable, text)[1], length(unreadable) == 0, as_response)
  }
}

refuse_numbers_as_text <- function(name, example, readable, as_response) {
  remedy <- if (readable) {
    "Convert it with {.fn as.numeric}."
  } else if (grepl("[0-9],[0-9]", example)) {
    "Its numbers hold commas. If these are decimal commas, read the file with {.code dec = \",\"}."
  } else {
    "Mend such values, or list them in {.arg na.strings} when reading the file."
  }
  refuse(c(
    "Column {.var {name}} holds numbers stored as text, such as {.val {example}}.",
    i = remedy,
    i = if (as_response) {
      "Categories cannot be the response, because the likelihood is normal."
    } else {
      "If they are categories, wrap the column in {.fn factor} in the formula."
    }
  ))
}
