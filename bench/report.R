# Raw timings to a CSV file and a Markdown table.

format_seconds <- function(seconds) {
  unit <- findInterval(seconds, c(1e-3, 1)) + 1
  paste(signif(seconds * c(1e6, 1e3, 1)[unit], 3), c("us", "ms", "s")[unit])
}

# One line of the table, against the fastest peer.
summarise_row <- function(timings) {
  ours <- timings[timings$label == "ours", ]
  limit <- timings$seconds[timings$label == "limit"]
  peers <- timings[!timings$label %in% c("ours", "limit"), ]
  best <- peers[which.min(peers$seconds), ]
  ratio <- best$seconds / ours$seconds
  # An element-wise formula that is itself near the memory limit cannot be beaten by much.
  at_limit <- ours$size == "1e6" && isTRUE(best$seconds < 3 * limit && ours$seconds < 1.5 * limit)
  verdict <- if (!isTRUE(ratio < ours$target)) "" else if (at_limit) " (at limit)" else " **missed**"
  times <- function(factor) if (isTRUE(factor > 0)) paste0(signif(factor, 3), "x") else ""
  c(
    Host = ours$host, Group = ours$group, Function = ours$name, Size = ours$size,
    Time = format_seconds(ours$seconds),
    `Fastest peer` = if (nrow(best)) paste0(best$label, ": ", format_seconds(best$seconds)) else "",
    `Speed-up` = times(ratio),
    Target = paste0(times(ours$target), verdict),
    `Time / limit` = times(ours$seconds / limit),
    `Peak MB (peer)` = paste0(round(ours$megabytes), sprintf(" (%.0f)", best$megabytes))
  )
}

write_report <- function(timings, folder, threads) {
  key <- do.call(paste, timings[c("host", "group", "name", "size")])
  rows <- lapply(split(timings, factor(key, unique(key))), summarise_row)
  cells <- rbind(names(rows[[1]]), "---", do.call(rbind, rows))
  table <- c(
    sprintf(
      "Threads: %d. %s. BLAS: %s.", threads, R.version.string, basename(extSoftVersion()[["BLAS"]])
    ),
    "",
    paste("|", apply(apply(cells, 2, format), 1, paste, collapse = " | "), "|")
  )
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  write.csv(timings, file.path(folder, "timings.csv"), row.names = FALSE)
  writeLines(table, file.path(folder, "table.md"))
  writeLines(table)
}
