# Running the command, with data frames going in and coming out.

find_command <- function() {
  name <- getOption("cenote.command", Sys.getenv("CENOTE", "cenote"))
  found <- Sys.which(name)
  if (!nzchar(found)) {
    stop("the command '", name, "' is not installed; put it on the PATH, ",
      "or give its path in options(cenote.command = ...)",
      call. = FALSE
    )
  }
  found
}

# Returns the table that it prints. Its warnings and errors become R's.
run_command <- function(...) {
  printed <- tempfile()
  said <- tempfile()
  on.exit(unlink(c(printed, said)))
  code <- system2(find_command(), shQuote(c(...)), printed, said)
  lines <- readLines(said, encoding = "UTF-8")
  if (code != 0) {
    stop(paste(lines, collapse = "\n"), call. = FALSE)
  }
  starts <- grepl("(^| )warning: |^note: ", lines)
  for (note in split(lines, cumsum(starts))) {
    text <- paste(note, collapse = "\n")
    if (startsWith(text, "note: ")) {
      message(text)
    } else {
      warning(sub("^warning: ", "", text), call. = FALSE)
    }
  }
  utils::read.csv(printed, check.names = FALSE, encoding = "UTF-8")
}

# A number gets 17 digits only if it needs them, since it may be a label too.
as_cells <- function(column) {
  cells <- character(length(column))
  given <- column[!is.na(column)]
  cells[!is.na(column)] <- if (is.numeric(column)) {
    given <- as.double(given)
    digits <- ifelse(as.double(sprintf("%.15g", given)) == given, 15L, 17L)
    sprintf("%.*g", digits, given)
  } else {
    quoted(as.character(given))
  }
  cells
}

quoted <- function(text) {
  paste0('"', gsub('"', '""', enc2utf8(text), fixed = TRUE), '"')
}

# Returns the words by which the command reads it.
write_table <- function(data, path) {
  cells <- lapply(data, as_cells)
  lines <- do.call(paste, c(unname(cells), sep = ","))
  header <- paste(quoted(names(data)), collapse = ",")
  writeLines(c(header, lines), path, useBytes = TRUE)
  c(path, "--separator=,", "--decimal=.", "--header-line=1")
}

# list(bind = c(y = "time"), prior_only = TRUE) is --bind=y=time --prior-only.
as_flags <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) {
    stop("each further argument needs the name of a flag", call. = FALSE)
  }
  flags <- paste0("--", gsub("_", "-", names(options)))
  unlist(Map(as_flag, flags[seq_along(options)], options), use.names = FALSE)
}

as_flag <- function(flag, value) {
  if (is.logical(value) || length(value) == 0) {
    return(flag[isTRUE(value)])
  }
  text <- vapply(value, format, "", digits = 15, scientific = FALSE)
  if (!is.null(names(value))) {
    text <- paste0(names(value), "=", text)
  }
  paste0(flag, "=", text)
}
