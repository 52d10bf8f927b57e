# Each picture is drawn on a device that writes nothing, beside a plain plot of one curve.

unseen <- function(picture) {
  pdf(NULL)
  on.exit(dev.off())
  picture
}

pictures <- alist(
  plot_posterior = plot_posterior(), plot_kl = plot_kl(), plot_errors = plot_errors(),
  plot.gkl_fit = plot(fit)
)
for (name in names(pictures)) {
  eval(bquote(bench("plots", .(name), "one picture",
    setup = fit <- gkl_glm(am ~ wt, binomial, mtcars),
    ours = unseen(.(pictures[[name]])),
    peers = alist(curve = unseen(curve(dnorm, -3, 3)))
  )))
}
