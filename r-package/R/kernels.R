# Kernels of Gaussian processes.

kernel_se <- function(lengthscale = NULL, sd = NULL, ard = FALSE, columns = NULL) {
  new_kernel("se", lengthscale = lengthscale, sd = sd, ard = ard, columns = columns)
}

kernel_matern <- function(nu = 2.5, lengthscale = NULL, sd = NULL, ard = FALSE, columns = NULL) {
  new_kernel("matern", nu = nu, lengthscale = lengthscale, sd = sd, ard = ard, columns = columns)
}

kernel_periodic <- function(period = NULL, lengthscale = NULL, sd = NULL, columns = NULL) {
  new_kernel("periodic", period = period, lengthscale = lengthscale, sd = sd, columns = columns)
}

kernel_linear <- function(sd = NULL, centre = NULL, ard = FALSE, columns = NULL) {
  new_kernel("linear", sd = sd, centre = centre, ard = ard, columns = columns)
}

kernel_sum <- function(...) new_kernel("sum", parts = unname(list(...)))

kernel_product <- function(...) new_kernel("product", parts = unname(list(...)))

new_kernel <- function(kind, ...) as_kernel(call_core(paste0("kernel_", kind), list(...)))

as_kernel <- function(record) {
  if (!is.null(record[["parts"]])) record[["parts"]] <- lapply(record[["parts"]], as_kernel)
  class(record) <- "gkl_kernel"
  record
}

Ops.gkl_kernel <- function(e1, e2) {
  operator <- get(".Generic")
  if (missing(e2) || !operator %in% c("+", "*")) {
    abort("unsupported", "kernel", "Kernels can only be added and multiplied.")
  }
  if (operator == "+") kernel_sum(e1, e2) else kernel_product(e1, e2)
}

print.gkl_kernel <- function(x, digits = 4, ...) {
  check_digits(digits)
  about <- call_core("describe_kernel", list(kernel = x))
  values <- vapply(about$value, format, "", digits = digits)
  cat("Kernel: ", about$formula, "\n", sep = "")
  writeLines(paste0("  ", format(about$name), "  ", replace(values, is.na(about$value), "learned")))
  invisible(x)
}
