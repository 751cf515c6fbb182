#' @export
plot_types.bayes_average <- function(fit) {
  c(
    list(inclusion = plot_inclusion),
    NextMethod()[c("fit", "map", "marginals", "coefficients", "residuals", "predictive")]
  )
}

# Each term's probability, beside the terms of the best models.
plot_inclusion <- function(fit, n = 12, ...) {
  probability <- inclusion(fit)
  shown <- sort(utils::head(order(-probability), 30))
  best <- best_models(fit, n)
  y <- rev(seq_along(shown))
  extra <- list(...)
  local_panels(2)
  label <- local_row_labels(names(probability)[shown], top = 2)
  open_panel(0:1, c(0.5, length(y) + 0.5), "inclusion probability", "", extra, yaxt = "n")
  label(y)
  graphics::rect(0, y - 0.35, probability[shown], y + 0.35, col = inks[["posterior"]], border = NA)
  graphics::abline(v = 0.5, lty = 3, col = inks[["guide"]])

  graphics::par(mar = replace(graphics::par("mar"), 2, 1))
  edges <- c(0, cumsum(best[[1]]))
  open_panel(
    edges,
    c(0.5, length(y) + 0.5),
    paste("probability of the best", nrow(best), "models"),
    "",
    extra[names(extra) != "main"],
    yaxt = "n"
  )
  cells <- expand.grid(model = seq_len(nrow(best)), term = seq_along(shown))
  colours <- ifelse(as.matrix(best[-1])[, shown], inks[["posterior"]], "grey92")
  graphics::rect(
    edges[cells$model],
    y[cells$term] - 0.35,
    edges[cells$model + 1],
    y[cells$term] + 0.35,
    col = colours,
    border = "white"
  )
  draw_key(c("in", "out"), col = c(inks[["posterior"]], "grey85"), pch = 15, pt.cex = 2)
  data.frame(term = names(probability)[shown], inclusion = unname(probability[shown]))
}
