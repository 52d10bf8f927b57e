# Runs lintr on the files given.
files <- commandArgs(trailingOnly = TRUE)
style <- lintr::linters_with_defaults(
  line_length_linter = lintr::line_length_linter(100),
  # R's own arguments and methods have dots, and the maths has capital matrices.
  object_name_linter = lintr::object_name_linter(c("snake_case", "dotted.case", "SNAKE_CASE")),
  object_length_linter = lintr::object_length_linter(40),
  # It takes formulas in comments for code.
  commented_code_linter = NULL,
  cyclocomp_linter = NULL
)
lint_file <- function(file) {
  # Outside the package's code, functions come from files that lintr cannot see.
  in_package <- startsWith(file, "r-package/R/")
  linters <- style[in_package | names(style) != "object_usage_linter"]
  found <- as.data.frame(lintr::lint(file, linters = linters, parse_settings = FALSE))
  # A method's name is made of its generic's and its class's.
  found <- found[!grepl("^[\\w.]+\\.(gkl|gausskl)\\w* <- ", found$line, perl = TRUE) |
    !found$linter %in% c("object_name_linter", "object_length_linter"), ]
  sprintf("%s:%d:%d: %s", file, found$line_number, found$column_number, found$message)
}
found <- unlist(parallel::mclapply(files, lint_file))
writeLines(found)
quit(status = length(found) > 0)
