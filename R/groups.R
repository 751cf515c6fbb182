#' Groups and smooths
#'
#' The formula of [bayes_lm()] takes lme4's terms for groups and mgcv's for smooths. Each is a normal prior
#' on many coefficients, whose scales are integrated out, so intervals allow for the uncertainty in them and
#' there are no singular fits. [coef()], [vcov()] and [draws()] give the ordinary coefficients.
#'
#' @section Groups:
#' | Term | Each level of `g` has |
#' |---|---|
#' | `(1 \| g)` | An intercept |
#' | `(x \| g)` | An intercept and a slope, which are correlated |
#' | `(x \|\| g)` | The same, uncorrelated; for a factor `x`, so are all its columns |
#' | `(0 + x \| g)` | A slope alone |
#' | `(1 \| a:b)` | An intercept for each pair of values |
#' | `(1 \| a/b)` | `(1 \| a) + (1 \| b:a)` |
#'
#' [prior_group()] describes the prior, and [ranef()] the effects. The scales are named `sigma`, `sd_g`,
#' `sd_g_x` and `cor_g_x`, or `cor_g_x_z` between two slopes.
#'
#' [predict()] includes the effects of known levels. A new level has an effect from the population, shared by
#' its rows, and `re.form = NA` leaves group effects out. Plots of the fit, [extremum()] and emmeans describe
#' the population. `plot(fit, "groups")` ranks the effects, and `leave_one_out(fit, by = "g")` scores whole
#' groups. New groups may arrive with any chunk or [add_data()].
#'
#' @section Smooths:
#' `s(x)` is mgcv's cubic regression spline, `bs = "cr"`, with a knot for every four distinct values, from 10
#' to 40. Any other `bs`, and `s(x, z)`, `te()` and `ti()`, take their bases and penalties from mgcv. The
#' arguments `k`, `by`, `m`, `d`, `fx`, `sp`, `xt`, `pc`, `np` and `mc` are mgcv's, and `knots` goes inside the
#' term, as in `s(month, bs = "cc", knots = c(0.5, 12.5))`.
#'
#' Each penalty has a \eqn{\lambda}, which is mgcv's smoothing parameter. By default the size of the curve
#' beyond its unpenalised part, over \eqn{\sigma}, is half-Cauchy(0, 1/2). To change that, give
#' [prior_terms()] a [prior_ridge()] under mgcv's name, such as `"s(x)"` or `"te(x,z)1"`. `summary()` gives
#' the effective degrees of freedom, and `plot(fit, "smooths")` each smooth with its band.
#'
#' If `x` is an ordinary term too, its coefficient is the slope between the ends of its range, and `s(x)` the rest.
#' The basis is fixed by the first data. Beyond 20,000 distinct values, its knots come from a sample of them.
#'
#' @section Large factors:
#' An ordinary factor of more than 250 levels, with treatment contrasts and in no interaction, is kept sparse
#' as groups are. Its coefficients are the same as ever, but where it is collinear with other columns, those
#' are the ones named as aliased. A column or response that varies within the levels by under a ten-thousandth of
#' its spread needs the factor to be dense. That happens by itself if the fit holds its rows and has the memory;
#' otherwise it is refused. Without the rows, variation under a three-millionth counts as none.
#'
#' @section Limits:
#' * The work for crossed factors grows as the cube of the levels outside the largest, unless they overlap
#'   little. A job beyond `options(conjugate.memory)`, about 15,000 such levels by default, is refused.
#' * The noise must have a standard deviation of at least a millionth of the group effects'. Less is taken
#'   for an exact fit.
#' * A lasso or a horseshoe, or a known `cov`, needs `||` in place of correlated effects. The first two cannot
#'   sit beside a tensor product.
#' * Where one evaluation of the scales is costly, draws with nearly equal scales draw their coefficients at
#'   the same ones. Means and intervals are not affected.
#' @examples
#' fit <- bayes_lm(weight ~ Time + Diet + (Time | Chick), ChickWeight)
#' summary(fit)
#' predict(fit, data.frame(Time = 10, Diet = "1", Chick = c("1", "new")), interval = "credible")
#'
#' ozone <- bayes_lm(log(Ozone) ~ s(Wind) + s(Temp), airquality)
#' plot(ozone)
#' @name groups
#' @aliases smooths
NULL
