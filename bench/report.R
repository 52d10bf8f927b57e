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
  verdict <- if (isTRUE(ratio < ours$target)) ifelse(at_limit, " (at limit)", " **missed**")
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

# Each row's speed-up, by group. Rows whose baseline is not a rival (a target below 1) are left out.
draw_chart <- function(rows, file) {
  table <- as.data.frame(do.call(rbind, rows))
  table$ratio <- as.numeric(sub("x", "", table$`Speed-up`))
  table <- table[!is.na(table$ratio) & grepl("^[1-9]", table$Target), ]
  if (nrow(table) == 0) return(invisible())
  group <- stats::reorder(table$Group, table$ratio, median)
  in_r <- table$Host == "R"
  grDevices::png(file, 1500, 200 + 65 * nlevels(group), res = 170)
  on.exit(grDevices::dev.off())
  par(mar = c(4, 9, 2, 1))
  plot(table$ratio, as.integer(group) + ifelse(in_r, 0.15, -0.15),
    log = "x", pch = ifelse(in_r, 16, 2), cex = 0.7, col = ifelse(in_r, "#00000099", "#D55E00"),
    axes = FALSE, xlab = "Times faster than the fastest peer (one point per row)", ylab = ""
  )
  ticks <- c(outer(c(1, 2, 5), 10^(-2:3)))
  axis(1, ticks, ticks)
  axis(2, seq_len(nlevels(group)), levels(group), las = 1, tick = FALSE)
  abline(v = 1:2, lty = c(1, 3))
  legend("bottomright", c("R", "Octave"), pch = c(16, 2), col = c("black", "#D55E00"), bty = "n")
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
  draw_chart(rows, file.path(folder, "chart.png"))
  writeLines(table)
}
