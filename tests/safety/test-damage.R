# Results with a field dropped, retyped, cut short or spoilt, given to each function that takes one.

damages <- list(
  dropped = function(x) NULL, text = function(x) "text", number = function(x) 3,
  list = function(x) list(1), closure = function(x) sum,
  emptied = function(x) if (is.vector(x) || is.array(x)) x[0] else list(),
  cut = function(x) if (is.atomic(x) || is.list(x)) utils::head(x, -1),
  doubled = function(x) if (is.atomic(x) || is.list(x)) c(x, x),
  nan = function(x) if (is.atomic(x) && length(x) > 0) replace(x, 1, NA),
  inf = function(x) if (is.numeric(x) && length(x) > 0) replace(x, 1, Inf),
  negated = function(x) if (is.numeric(x)) -x
)

# The positions of the fields, at any depth. Of an unnamed list only the first item is entered.
field_paths <- function(value, path = integer()) {
  items <- if (is.list(value)) seq_along(value)
  if (is.null(names(value))) items <- utils::head(items, 1)
  do.call(c, lapply(items, function(k) c(list(c(path, k)), field_paths(value[[k]], c(path, k)))))
}

damage_field <- function(value, path, damage) {
  fields <- unclass(value)
  k <- path[1]
  inner <- fields[[k]]
  # A survival time refuses arithmetic.
  if (inherits(inner, "Surv")) inner <- unclass(inner)
  fields[[k]] <- if (length(path) > 1) damage_field(inner, path[-1], damage) else damage(inner)
  structure(fields, class = oldClass(value))
}

path_label <- function(value, path) {
  if (length(path) == 0) return("")
  paste0("$", names(value)[path[1]], path_label(value[[path[1]]], path[-1]))
}

# The example calls that take this object. Each kind of linear fit stands in for `fit`.
calls_taking <- function(name) {
  stand_in <- list(fit = as.name(if (name %in% linear_fits) name else "fit"))
  calls <- lapply(example_calls, function(call) do.call(substitute, list(call, stand_in)))
  Filter(function(call) name %in% all.vars(call), calls)
}

faults_from_damage <- function(name, call) {
  usual <- observe(call, examples)
  if (!is.null(usual$fault)) return(list(c(deparse1(call), "no damage", usual$fault)))
  sound <- examples[[name]]
  paths <- field_paths(sound)
  cases <- expand.grid(path = seq_along(paths), damage = names(damages), stringsAsFactors = FALSE)
  cases <- cases[is_sampled(nrow(cases), if (name %in% linear_fits) 0.02 else 0.5), ]
  Map(paths[cases$path], cases$damage, f = function(path, damage) {
    examples[[name]] <- damage_field(sound, path, damages[[damage]])
    # Printing shows text and tables as they are, and some methods hand back stored rows.
    label <- paste0(name, path_label(sound, path), " ", damage)
    echoes <- "^(print|model|as.data.frame)|augment|recover|plot.*(model|variables)"
    is_echo <- damage == "nan" && grepl(echoes, paste(callee(call), label))
    # Without its inverse link a custom fit is sound, and its plot leaves out the data.
    hides_data <- grepl("^plot.*linkinv", paste(callee(call), label))
    fault <- find_fault(call, examples, usual, is_echo || hides_data)
    if (!is.null(fault)) c(callee(call), label, fault)
  })
}

for (name in names(Filter(function(x) any(grepl("gkl_", class(x))), examples))) {
  test_that(paste("a damaged", name, "leads to a sound answer or a clear error"), {
    set.seed(3)
    expect_no_faults(do.call(c, lapply(calls_taking(name), faults_from_damage, name = name)))
  })
}
