# Gauss rules: a few weighted points with the same moments as many.

# The three-term recurrence of the orthonormal polynomials of weighted points, by Lanczos's method.
recurrence <- function(x, weight, size) {
  basis <- matrix(sqrt(weight / sum(weight)), length(x))
  centre <- link <- numeric()
  for (k in seq_len(size)) {
    following <- x * basis[, k]
    centre[k] <- sum(following * basis[, k])
    if (k == size) {
      break
    }
    for (pass in 1:2) {
      following <- following - drop(basis %*% crossprod(basis, following))
    }
    norm <- sqrt(sum(following^2))
    if (norm <= 1e-14 * max(abs(x))) {
      break
    }
    link[k] <- norm
    basis <- cbind(basis, following / norm)
  }
  list(centre = centre, link = link)
}

# Nodes are measured from an `origin` among the data, so that a large shift costs no digits.
gauss_rule <- function(x, weight, origin, points) {
  if (length(x) <= points) {
    return(list(node = x, weight = weight, origin = origin))
  }
  found <- recurrence(x, weight, points)
  jacobi <- diag(found$centre, length(found$centre))
  jacobi[row(jacobi) == col(jacobi) + 1] <- found$link
  parts <- eigen(jacobi, symmetric = TRUE)
  list(node = parts$values, weight = sum(weight) * parts$vectors[1, ]^2, origin = origin)
}
