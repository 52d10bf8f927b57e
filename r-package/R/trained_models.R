# Trained models as classifiers. Each is read into a list of:
#   score      a function from a data frame of points to a matrix of class probabilities
#   variables  the names of its features, if it knows them
#   discrete   those of them that it treats as factors
#   width      the number of its features, if it takes them by position

read_model <- function(model, known_names) {
  kind <- intersect(class(model), names(model_readers))[1]
  if (is.na(kind) || !is.list(model)) {
    abort("type", "classifier", paste0(
      "`classifier` has the class \"", class(model)[1], "\", which gkl_invert does not know. ",
      "Give `predict`, a function of it and new rows that returns class probabilities."
    ))
  }
  reader <- model_readers[[kind]]
  if (!requireNamespace(reader$package, quietly = TRUE)) {
    abort(
      "unsupported", "classifier", paste0("`classifier` needs the package ", reader$package, ".")
    )
  }
  read <- reader$read(model)
  if (inherits(model[["terms"]], "terms")) {
    return(c(read["score"], formula_variables(model, known_names)))
  }
  if (!is.null(read$width)) {
    # Some models make up names for the columns of a matrix that had none.
    is_made_up <- identical(sub("^X", "", read$variables), as.character(seq_len(read$width)))
    if (is_made_up && !any(read$variables %in% known_names)) read$variables <- NULL
    score <- read$score
    read$score <- function(points) {
      score(unname(as.matrix(if (is.null(read$variables)) points else points[read$variables])))
    }
  }
  read
}

require_classes <- function(is_classifier, what) {
  if (!isTRUE(is_classifier)) {
    abort("type", "classifier", paste0("`classifier` must predict classes, but is ", what, "."))
  }
}

both_classes <- function(event, labels) {
  scores <- cbind(1 - as.vector(event), as.vector(event))
  colnames(scores) <- if (length(labels) == 2) labels else c("0", "1")
  scores
}

# The share of each row of `votes` that goes to each of the `choices`.
vote_shares <- function(votes, choices, labels = choices) {
  shares <- vapply(choices, function(choice) rowMeans(votes == choice), numeric(nrow(votes)))
  colnames(shares) <- labels
  shares
}

read_random_forest <- function(model) {
  require_classes(model$type == "classification", paste("a forest for", model$type))
  require_classes(!is.null(model$forest), "a forest that was grown with `keep.forest = FALSE`")
  names <- rownames(model$importance)
  is_unnamed <- identical(names, as.character(seq_along(names)))
  list(
    score = function(points) unclass(predict(model, points, type = "prob")),
    variables = if (!is_unnamed) names, width = if (is_unnamed) length(names),
    discrete = names[model$forest$ncat > 1]
  )
}

read_ranger <- function(model) {
  forest <- model$forest
  is_voting <- model$treetype == "Classification"
  require_classes(
    is_voting || model$treetype == "Probability estimation",
    paste("a forest for", tolower(model$treetype))
  )
  require_classes(!is.null(forest), "a forest that was grown with `write.forest = FALSE`")
  score <- function(points) {
    found <- predict(model, points,
      predict.all = is_voting, num.threads = gkl_threads(), verbose = FALSE
    )$predictions
    codes <- sort(forest$class.values)
    if (is_voting) {
      return(vote_shares(found, codes, if (is.null(forest$levels)) codes else forest$levels[codes]))
    }
    if (is.null(colnames(found))) colnames(found) <- forest$class.values
    if (is.null(forest$levels)) found[, as.character(codes), drop = FALSE] else found
  }
  list(score = score, variables = forest$independent.variable.names)
}

# A machine that was trained without probabilities gives its decisions, as 0 and 1.
read_svm <- function(model) {
  require_classes(model$type < 2, "a machine for regression or for one class")
  labels <- model$levels[sort(model$labels)]
  score <- function(points) {
    found <- predict(model, points, probability = model$compprob)
    if (model$compprob) {
      attr(found, "probabilities")[, labels]
    } else {
      vote_shares(cbind(as.character(found)), labels)
    }
  }
  list(score = score, variables = colnames(model$SV), width = ncol(model$SV))
}

read_rpart <- function(model) {
  require_classes(model$method == "class", paste0("a tree of method \"", model$method, "\""))
  list(score = function(points) predict(model, points, type = "prob"))
}

# Outputs that were trained one by one need not sum to 1, so they are scaled to.
read_nnet <- function(model) {
  require_classes(model$softmax || model$nsunits == model$nunits, "a network with linear outputs")
  score <- function(points) {
    outputs <- predict(model, points, type = "raw")
    if (ncol(outputs) == 1) {
      return(both_classes(outputs, model$lev))
    }
    outputs <- pmax(outputs, .Machine$double.xmin)
    outputs / rowSums(outputs)
  }
  list(score = score, width = model$n[1])
}

read_categorical <- function(model) {
  list(score = function(points) {
    found <- predict(model, points, type = "probs")
    if (NCOL(found) == 1) both_classes(found, model$lev) else found
  })
}

read_discriminant <- function(model) {
  list(
    score = function(points) predict(model, points)$posterior,
    variables = colnames(model$means), width = ncol(model$means)
  )
}

read_regression <- function(model) {
  if (!inherits(model, "glm")) check_fit(model)
  family <- model[[if (inherits(model, "glm")) "family" else "likelihood"]][["family"]]
  require_classes(
    is.character(family) &&
      any(family %in% c("binomial", "quasibinomial", "ordinal", "multinomial")),
    "a fit whose family is not binomial, ordinal or multinomial"
  )
  for (group in model[["parts"]][["groups"]]) {
    if (length(group$labels) == 1) next
    abort("unsupported", "classifier", paste0(
      "The factors of `", group$name, "` would be combined in ways that the fit has not seen. ",
      "Give `predict`, and leave that term out by `re.form`."
    ))
  }
  response <- model[["model"]][[1]]
  labels <- if (is.factor(response) || is.character(response)) levels(as.factor(response))
  list(score = function(points) {
    found <- predict(model, points, type = "response")
    if (NCOL(found) == 1) both_classes(found, labels) else found
  })
}

model_readers <- list(
  randomForest = list(package = "randomForest", read = read_random_forest),
  ranger = list(package = "ranger", read = read_ranger),
  svm = list(package = "e1071", read = read_svm),
  rpart = list(package = "rpart", read = read_rpart),
  multinom = list(package = "nnet", read = read_categorical),
  nnet = list(package = "nnet", read = read_nnet),
  polr = list(package = "MASS", read = read_categorical),
  lda = list(package = "MASS", read = read_discriminant),
  qda = list(package = "MASS", read = read_discriminant),
  glm = list(package = "stats", read = read_regression),
  gkl_glm = list(package = "gausskl", read = read_regression),
  gkl_gp = list(package = "gausskl", read = read_regression)
)

# The `variables` of a model with a formula, and those that are `discrete`.
formula_variables <- function(model, known_names) {
  terms <- stats::delete.response(model[["terms"]])
  parts <- model[["parts"]]
  kinds <- attr(model[["terms"]], "dataClasses")[-1]
  variables <- union(all.vars(terms), all.vars(parts[["formula"]][[3]]))
  # A single number in the formula's environment is a setting, such as a polynomial's degree.
  is_setting <- vapply(variables, function(name) {
    value <- get0(name, environment(terms))
    is.numeric(value) && length(value) == 1 &&
      !name %in% c(known_names, names(kinds), model[["columns"]], names(model[["data"]]))
  }, NA)
  groups <- unlist(lapply(parts[["groups"]], `[[`, "labels"))
  discrete <- c(names(kinds)[kinds %in% c("factor", "ordered", "character", "logical")], groups)
  discrete <- c(
    discrete, sub("^(as\\.)?(factor|ordered)\\(`?([^,`]*)`?(,.*)?\\)$", "\\3", discrete)
  )
  list(variables = variables[!is_setting], discrete = intersect(variables, discrete))
}
