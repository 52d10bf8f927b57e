# Taking a formula apart: its population-level terms, group terms and smooths.

# The `population` formula, and the `groups` and `smooths`. `added` holds these as they were written
# on the `right` of the whole formula.
split_formula <- function(formula) {
  if (!any(all.names(formula) %in% c("|", "||", "s"))) {
    return(list(population = formula))
  }
  refuse_other_habits(formula)
  scope <- environment(formula)
  added <- list()
  # What remains of `part`, if anything.
  visit <- function(part) {
    if (!is.call(part)) return(part)
    if (is_group_term(part) || is_smooth(part, scope)) {
      added[[length(added) + 1]] <<- part
      return(NULL)
    }
    operator <- call_name(part)
    if (operator == "(" || operator == "+") {
      rest <- lapply(as.list(part)[-1], visit)
      rest <- rest[lengths(rest) > 0]
      if (length(rest) == length(part) - 1) return(as.call(c(part[[1]], rest)))
      return(if (length(rest) > 0) rest[[1]])
    }
    if (operator == "-" && length(part) == 3) {
      return(as.call(c(part[[1]], visit(part[[2]]), refuse_inner_terms(part[[3]], part, scope))))
    }
    refuse_inner_terms(part, part, scope)
  }
  right <- formula[[length(formula)]]
  rest <- visit(right)
  if (length(added) == 0) {
    return(list(population = formula))
  }
  attributes(formula) <- list(class = "formula", .Environment = scope)
  formula[[length(formula)]] <- if (is.null(rest)) 1 else rest
  is_group <- vapply(added, is_group_term, NA)
  list(
    population = formula, right = right, added = added,
    groups = do.call(c, lapply(added[is_group], read_group_term, scope)),
    smooths = lapply(added[!is_group], read_smooth, scope)
  )
}

# The variables that name groups or are smoothed.
placed_variables <- function(split) {
  smoothed <- lapply(split$smooths, function(smooth) smooth$codes[1])
  do.call(c, c(lapply(split$groups, `[[`, "codes"), smoothed))
}

formula_operators <- c("+", "-", "*", ":", "/", "^", "(", "%in%")

is_bar <- function(code) length(code) == 3 && call_name(code) %in% c("|", "||")

# diag() and us() are the spellings of lme4 2.0 and glmmTMB for `||` and `|`.
is_group_term <- function(code) {
  length(code) == 2 && call_name(code) %in% c("(", "diag", "us") && is_bar(code[[2]])
}

is_smooth <- function(code, scope) call_name(code) == "s" && !is_users_function(code, scope)

# A user's own function is an ordinary transformation, whatever its name.
is_users_function <- function(code, scope) {
  own <- if (is.name(code[[1]])) get0(as.character(code[[1]]), scope, mode = "function")
  !is.null(own) && !is.primitive(own) && !isNamespace(environment(own))
}

abort_term <- function(term, cause) {
  abort("argument", "formula", paste0("In `", deparse1(term), "`: ", cause))
}

# Returns `part`, which lies within `term`, if it holds no group term or smooth.
refuse_inner_terms <- function(part, term, scope) {
  if (!is.call(part)) {
    return(part)
  }
  if (is_bar(part) || is_group_term(part)) {
    abort_term(term, "a group term must be added by itself, as in `y ~ x + (x | g)`.")
  }
  if (is_smooth(part, scope)) {
    abort_term(term, "a smooth must be added by itself. For an interaction use `s(x, by = z)`.")
  }
  if (call_name(part) %in% formula_operators) {
    for (inner in as.list(part)[-1]) refuse_inner_terms(inner, term, scope)
  }
  part
}

# What brms writes beside the response, and where it goes here.
response_additions <- c(
  se = "Give known standard errors as the argument `se`.",
  weights = "Give weights as the argument `weights`, or copies of a row as `frequency`.",
  trials = "Write a binomial response as `cbind(successes, failures)`.",
  cens = "Write a censored response with `Surv()`.",
  trunc = "Write delayed entry as `Surv(entry, time, event)`.",
  rate = "Give an exposure as the argument `offset`, on the log scale."
)

refuse_other_habits <- function(formula) {
  if (length(formula) == 3 && is_bar(formula[[2]])) {
    used <- intersect(sub("^resp_", "", all.names(formula[[2]][[3]])), names(response_additions))
    advice <- if (length(used) > 0) response_additions[used] else "For a logical \"or\" use `I()`."
    abort("unsupported", "formula", paste(
      c("The response in `formula` cannot have a `|`.", advice),
      collapse = " "
    ))
  }
  right <- formula[[length(formula)]]
  if (is_bar(right)) {
    abort("unsupported", "formula", paste0(
      "`formula` has a `|` outside parentheses. For a model of the zeros use `ziformula = ~ ",
      deparse1(right[[3]]), "`, and for one of the spread `dispformula`. A group term is written ",
      "as in `y ~ x + (1 | g)`."
    ))
  }
}

# One entry for each grouping that the right of the bar expands to.
read_group_term <- function(term, scope) {
  bar <- term[[2]]
  effects <- refuse_inner_terms(bar[[2]], term, scope)
  if ("." %in% all.names(bar)) abort_term(term, "a group term must name its variables.")
  design <- if (!identical(effects, 1)) part_terms(effects, "formula")
  if (!is.null(attr(design, "offset"))) abort_term(term, "an offset has no group effect.")
  if (!is.null(design) && length(attr(design, "term.labels")) == 0) {
    if (attr(design, "intercept") == 0) abort_term(term, "there is no effect left of the bar.")
    design <- NULL
  }
  is_independent <- call_name(bar) == "||" || call_name(term) == "diag"
  lapply(groupings(bar[[3]], term), function(grouping) {
    c(grouping, list(design = design, is_independent = is_independent))
  })
}

# Each has the `codes` of its factors, and the order in which lme4 names them.
groupings <- function(code, term) {
  operator <- call_name(code)
  if (operator == "(") {
    return(groupings(code[[2]], term))
  }
  if (!operator %in% c(formula_operators, "|", "||") && is.language(code)) {
    return(list(list(codes = list(code), lme4_order = 1L)))
  }
  if (!operator %in% c("+", ":", "/", "*") || length(code) != 3) {
    abort_term(term, "right of the bar must stand a group, such as `g`, `a:b` or `a/b`.")
  }
  left <- groupings(code[[2]], term)
  right <- groupings(code[[3]], term)
  cross <- function(a, b) {
    orders <- list(a$lme4_order, length(a$codes) + b$lme4_order)
    if (operator == "/") orders <- rev(orders)
    list(codes = c(a$codes, b$codes), lme4_order = unlist(orders))
  }
  outer <- if (operator == "/") left[length(left)] else left
  crossed <- do.call(c, lapply(outer, function(a) lapply(right, cross, a = a)))
  switch(operator, `+` = c(left, right), `:` = crossed, `/` = c(left, crossed),
    `*` = c(left, right, crossed)
  )
}

read_smooth <- function(term, scope) {
  unknown <- setdiff(names(term), c("", "x", "k", "by"))
  if (length(unknown) > 0) {
    abort_term(term, paste0(
      "`s()` takes `x`, `k` and `by`, but not `", unknown[1], "`. ",
      if (identical(term[["bs"]], "re")) "Write a group effect as `(1 | g)`.",
      if (!identical(term[["bs"]], "re")) "It is always a penalised cubic B-spline."
    ))
  }
  given <- blaming("formula", match.call(function(x, k, by) NULL, term))
  if (!is.language(given[["x"]])) abort_term(term, "`s()` needs a variable.")
  k <- tryCatch(eval(given[["k"]], scope), error = function(error) NA)
  if (!is.null(k) && !(is.numeric(k) && length(k) == 1)) {
    abort_term(term, "a smooth has one variable. It may also have a `by`, and one number as `k`.")
  }
  by <- given[["by"]]
  if (!is.language(by) && !is.null(by) && !identical(by, NA)) {
    abort_term(term, "`by` must be a variable, without quotes.")
  }
  list(codes = c(list(given[["x"]]), if (is.language(by)) list(by)), k = k)
}

# The terms of a design beside the population's, whose variables are columns of the same frame.
part_terms <- function(right, argument) {
  formula <- structure(call("~", right), class = "formula", .Environment = baseenv())
  blaming(argument, stats::terms.formula(formula))
}

variables_of <- function(terms) as.vector(attr(terms, "variables"), "list")[-1]

# The names of these variables in a model frame.
labels_of <- function(codes) {
  labels <- character(length(codes))
  for (k in seq_along(codes)) {
    labels[k] <- if (is.name(codes[[k]])) as.character(codes[[k]]) else deparse1(codes[[k]])
  }
  labels
}

# The terms of `ziformula` or `dispformula`, in which a dot stands for the `population`'s terms.
read_predictor <- function(formula, argument, population) {
  if (is.character(formula)) formula <- blaming(argument, stats::as.formula(formula))
  if (!inherits(formula, "formula") || length(formula) != 2) {
    abort("type", argument, paste0("`", argument, "` must be a one-sided formula, such as `~ z`."))
  }
  refuse_unsupported_terms(formula, c(environment(formula), baseenv())[[1]], argument)
  labels <- c(attr(population, "intercept"), attr(population, "term.labels"))
  dot <- list(. = call("(", str2lang(paste(labels, collapse = " + "))))
  terms <- part_terms(do.call(substitute, list(formula[[2]], dot)), argument)
  # As in glmmTMB, `~ 0` asks for no such part.
  is_empty <- attr(terms, "intercept") == 0 && length(variables_of(terms)) == 0
  if (!is_empty) terms
}
