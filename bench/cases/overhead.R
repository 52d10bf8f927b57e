# The cost of one trip into the core.
bench("overhead", "gkl_threads", "scalar",
  ours = gkl_threads(),
  peers = alist(pnorm = pnorm(0.5, 0, 1))
)
