cenote <- function(model, data = NULL, ..., file = tempfile(fileext = ".nc")) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  data <- if (!is.null(data)) as.data.frame(data)
  table <- if (!is.null(data)) {
    c(
      write_table(data, file.path(folder, "data.csv")),
      as_flag("--categorical", names(Filter(is_labels, as.list(data))))
    )
  }
  options <- list(...)
  options[["family"]] <- family_name(options[["family"]])
  summary <- run_command(
    "fit", as_model(model, data, folder), table, as_flags(options),
    "--format=csv", "--quiet", "-o", path.expand(file)
  )
  fit <- list(file = normalizePath(file), summary = summary)
  structure(fit, class = "cenote_fit")
}

# Each of the command's families has one link, so R's must have the same.
family_name <- function(family) {
  if (is.function(family)) {
    family <- family()
  }
  if (!is.list(family)) {
    return(family)
  }
  links <- c(
    gaussian = "identity", binomial = "logit", poisson = "log", Gamma = "log"
  )
  if (!identical(unname(links[family$family]), family$link)) {
    stop("there is no family ", family$family, " with the link ", family$link,
      "; choose from ", toString(sprintf('%s("%s")', names(links), links)),
      ', or name one as text, as in "negative_binomial"',
      call. = FALSE
    )
  }
  tolower(family$family)
}

is_labels <- function(column) is.factor(column) || is.character(column)

# A table cannot hold the order of a factor's levels, so the formula says it.
with_order <- function(formula, data) {
  name <- formula[[2]]
  response <- if (is.name(name)) data[[as.character(name)]]
  if (is.ordered(response)) {
    labels <- as.list(levels(droplevels(response)))
    formula[[2]] <- as.call(c(as.name("ordered"), name, labels))
  }
  formula
}

# Text that is no formula to R, such as a model's name, stays as it is.
line_with_order <- function(line, data) {
  parsed <- tryCatch(str2lang(line), error = function(error) NULL)
  if (length(parsed) != 3 || !identical(parsed[[1]], as.name("~"))) {
    return(line)
  }
  ordered <- with_order(parsed, data)
  if (identical(ordered, parsed)) line else deparse1(ordered)
}

as_model <- function(model, data, folder) {
  if (inherits(model, "formula")) {
    return(deparse1(with_order(model, data)))
  }
  source <- paste(model, collapse = "\n")
  if (!grepl("\n", source, fixed = TRUE)) {
    return(line_with_order(source, data))
  }
  path <- file.path(folder, "model.pool")
  writeLines(enc2utf8(source), path, useBytes = TRUE)
  path
}

summary.cenote_fit <- function(object, ...) object$summary

print.cenote_fit <- function(x, ...) {
  most_rows <- 20
  print(utils::head(x$summary, most_rows), digits = 3, row.names = FALSE)
  if (nrow(x$summary) > most_rows) {
    cat("... and", nrow(x$summary) - most_rows, "more, in summary()\n")
  }
  invisible(x)
}

predict.cenote_fit <- function(object, newdata, ...) {
  path <- tempfile(fileext = ".csv")
  on.exit(unlink(path))
  newdata <- as.data.frame(newdata)
  predicted <- run_command(
    "predict", object$file, write_table(newdata, path),
    as_flags(list(...)), "--format=csv"
  )
  if (nrow(predicted) != nrow(newdata)) {
    return(predicted)
  }
  cbind(newdata, predicted[-seq_along(newdata)])
}

# Over draws, chains and variables.
export_array <- function(fit, ...) {
  tidy <- run_command("export", fit$file, ...)
  variables <- unique(tidy$parameter)
  values <- array(
    NA_real_, c(max(tidy$draw), max(tidy$chain), length(variables)),
    list(NULL, NULL, variables)
  )
  places <- cbind(tidy$draw, tidy$chain, match(tidy$parameter, variables))
  values[places] <- tidy$value
  values
}

draws_of_fit <- function(x, ...) posterior::as_draws_array(export_array(x))

loo_of_fit <- function(x, ...) {
  values <- export_array(x, "--log-likelihood")
  loo::loo(values, r_eff = loo::relative_eff(exp(values)), ...)
}
