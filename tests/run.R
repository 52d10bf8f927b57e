# Runs testthat files, or folders of them, against the installed package.
for (path in commandArgs(trailingOnly = TRUE)) {
  run <- if (dir.exists(path)) testthat::test_dir else testthat::test_file
  run(
    path,
    package = "gausskl", load_package = "installed", reporter = "check", stop_on_failure = TRUE
  )
}
