# Columns as people hold them: their classes, units and labels, and copies that are a fit's own.

# The attributes that say what values mean. Any other may hold anything, so no fit keeps it.
meaningful_attributes <- c(
  "dim", "dimnames", "names", "levels", "class", "contrasts", "assign", "tzone", "units", "labels",
  "na_values", "na_range", "scaled:center", "scaled:scale", "tsp", "index", "frequency", "coefs",
  "degree", "knots", "Boundary.knots", "intercept", "type"
)

# data.table changes vectors in place, in any data frame, so a fit shares none with its user.
own_copy <- function(values) {
  # The core refuses a longer vector, which may be a range that takes no memory yet.
  if (!is.atomic(values) || is.null(values) || isS4(values) || NROW(values) >= 2^31) {
    return(values)
  }
  about <- attributes(values)
  if (is.null(about)) {
    return(c(values, NULL))
  }
  is_meaningful <- names(about) %in% meaningful_attributes
  # A matrix of several columns is no column of a table, and may be large.
  if (is.matrix(values) && ncol(values) > 1 && all(is_meaningful)) {
    return(values)
  }
  copy <- c(NULL, values, use.names = FALSE)
  if (any(is_meaningful)) attributes(copy) <- about[is_meaningful]
  copy
}

# What arithmetic in a formula would get wrong: whole-number sums, and declared missing values.
usable_values <- function(values) {
  if (inherits(values, "haven_labelled_spss")) {
    return(without_declared(values, values))
  }
  if (inherits(values, "integer64")) {
    numbers <- plain_values(values)
    # Larger ones are identifiers, which rounding would merge.
    if (!any(abs(numbers) >= 2^53, na.rm = TRUE)) return(numbers)
  }
  if (isS4(values) && is.atomic(values)) plain_values(values) else values
}

# `values`, less the codes that `kind` declares to be missing.
without_declared <- function(values, kind) {
  codes <- c(NULL, values, use.names = FALSE)
  limits <- attr(kind, "na_range")
  is_missing <- codes %in% attr(kind, "na_values")
  if (length(limits) == 2) is_missing <- is_missing | codes >= limits[1] & codes <= limits[2]
  codes[which(is_missing)] <- NA
  attributes(codes) <- attributes(values)
  codes
}

# Classed numbers as plain ones. Their storage need not be their value, so their class converts
# them. Factors and times stay, because models and plots read their classes.
plain_values <- function(values) {
  if (!is.object(values) || !is.atomic(values) || inherits(values, kept_classes)) {
    return(values)
  }
  if (inherits(values, "haven_labelled")) {
    return(as.vector(unclass(without_declared(values, values))))
  }
  if (inherits(values, "integer64")) {
    require_package("bit64")
    numbers <- suppressWarnings(bit64::as.double.integer64(values))
  } else if (inherits(values, "units")) {
    numbers <- as.double(unclass(values))
  } else if (is.matrix(values) || !mode(values) == "numeric" || identical(class(values), "AsIs")) {
    return(values)
  } else {
    numbers <- as.double(values)
  }
  shape <- attributes(values)
  attributes(numbers) <- shape[names(shape) %in% c("dim", "dimnames", "names")]
  numbers
}

kept_classes <- c("factor", "Date", "POSIXct", "difftime")

require_package <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("unsupported", "data", paste0("Reading these data needs the package ", package, "."))
  }
}

# A column's kind is its type and attributes, without its values. Plain numbers have none.
kind_of <- function(values) {
  if (!is.atomic(values)) {
    return(list(type = "list"))
  }
  about <- attributes(values)
  if (is.null(about) && is.numeric(values)) {
    return(NULL)
  }
  about <- about[names(about) %in% kind_attributes]
  if (length(about) > 0 || !is.numeric(values)) c(list(type = mode(values)), about)
}

kind_attributes <- c(
  "class", "levels", "tzone", "units", "labels", "na_values", "na_range", "scaled:center",
  "scaled:scale"
)

kinds_of <- function(columns) {
  kinds <- lapply(columns[special_columns(columns)], kind_of)
  kinds[lengths(kinds) > 0]
}

# The positions in a list of all but bare numbers. Most columns are bare, and calling a function on
# each would take much of the time of a small fit.
special_columns <- function(columns) {
  is_special <- logical(length(columns))
  for (k in seq_along(columns)) {
    is_special[k] <- !is.null(attributes(columns[[k]])) || !is.numeric(columns[[k]])
  }
  seq_along(columns)[is_special]
}

# Bare values, given the attributes of a kind.
with_kind <- function(values, kind) {
  shape <- attributes(values)
  shape <- shape[names(shape) %in% c("dim", "dimnames")]
  values <- c(NULL, values, use.names = FALSE)
  attributes(values) <- c(shape, kind[names(kind) != "type"])
  values
}

measures <- c(
  Date = "a date", POSIXt = "a date-time", difftime = "a time difference",
  units = "a quantity with units"
)

measure_of <- function(kind) {
  found <- measures[names(measures) %in% kind[["class"]]]
  if (length(found) > 0) {
    found[[1]]
  } else if ("factor" %in% kind[["class"]] || identical(kind[["type"]], "character")) {
    "text"
  } else {
    "a number"
  }
}

# A column of new rows, in the class, units and labels of the fitted `kind`.
read_as <- function(values, kind, name) {
  if (inherits(values, "POSIXlt") && "POSIXct" %in% kind[["class"]]) values <- as.POSIXct(values)
  values <- usable_values(values)
  given <- kind_of(values)
  if (identical(given, kind) || identical(kind[["type"]], "list")) {
    return(values)
  }
  refuse <- function(cause) {
    abort("type", "newdata", paste0("`", name, "` in `newdata` ", cause, "."))
  }
  if (!is.atomic(values)) refuse("is a list")
  wanted <- measure_of(kind)
  if (is.logical(values) && all(is.na(values)) && wanted != "text") {
    storage.mode(values) <- if (identical(kind[["type"]], "logical")) "logical" else "double"
    return(with_kind(values, kind))
  }
  found <- measure_of(given)
  if (found != wanted && any(c(found, wanted) %in% measures)) {
    refuse(paste0("is ", found, ", but was fitted as ", wanted))
  }
  if (wanted %in% measures) {
    return(with_kind(in_units(values, kind, refuse), kind))
  }
  for (part in c("scaled:center", "scaled:scale")) {
    both <- list(unname(given[[part]]), unname(kind[[part]]))
    if (all(lengths(both) > 0) && !isTRUE(all.equal(both[[1]], both[[2]]))) {
      refuse("was scaled by other numbers than in the fit. Use scale() in the formula instead")
    }
  }
  if ("haven_labelled" %in% kind[["class"]]) with_labels(values, kind, refuse) else values
}

in_units <- function(values, kind, refuse) {
  if (inherits(values, "difftime")) {
    return(as.double(.difftime(unclass(values), attr(values, "units")), units = kind[["units"]]))
  }
  if (!inherits(values, "units")) {
    return(values)
  }
  require_package("units")
  wanted <- kind[["units"]]
  tryCatch(units::set_units(values, wanted, mode = "standard"), error = function(error) {
    refuse(paste0("is in ", units(values), ", which cannot be converted to ", wanted))
  })
}

# Standard errors as plain numbers, in the units of a response of this `kind`.
in_response_units <- function(se, kind) {
  if (inherits(se, "units") && "units" %in% kind[["class"]]) {
    se <- in_units(se, kind, function(cause) abort("type", "se", paste0("`se` ", cause, ".")))
  }
  plain_values(se)
}

# A code means what it meant in the fit, and is missing if either side declares it so.
with_labels <- function(values, kind, refuse) {
  if (is.factor(values) || mode(values) != kind[["type"]]) {
    refuse("must hold the codes of the labelled values that were fitted")
  }
  fitted <- kind[["labels"]]
  given <- attr(values, "labels")
  shared <- intersect(names(given), names(fitted))
  recoded <- shared[which(given[shared] != fitted[shared])]
  if (length(recoded) > 0) {
    refuse(paste0("codes \"", recoded[1], "\" as ", given[recoded[1]], ", unlike the fit"))
  }
  usable_values(with_kind(plain_values(values), kind))
}

with_levels <- function(values, levels, name) {
  if (identical(levels(values), levels)) {
    return(values)
  }
  values <- plain_values(values)
  known <- factor(values, levels, exclude = NULL)
  unknown <- is.na(known) & !is.na(values)
  if (any(unknown)) {
    abort("domain", "newdata", paste0(
      "`", name, "` in `newdata` has the level \"", values[unknown][1],
      "\", which the fit has not seen."
    ))
  }
  known
}
