# The share of an inversion's user CPU time that is spent outside a 500-tree forest's own predict().
# The aim is under a fifth. Run it with OMP_NUM_THREADS=1.
library(gausskl)
set.seed(1)
forests <- list(
  randomForest = randomForest::randomForest(Species ~ ., iris, ntree = 500),
  ranger = ranger::ranger(Species ~ ., iris, num.trees = 500, probability = TRUE)
)
user_seconds <- function() proc.time()[["user.self"]]

# A class in front of the forest's own has its predict() timed, and changes nothing else.
inside <- 0
registerS3method("predict", "timed", function(object, ...) {
  start <- user_seconds()
  on.exit(inside <<- inside + user_seconds() - start)
  NextMethod()
})

for (name in names(forests)) {
  forest <- forests[[name]]
  class(forest) <- c("timed", class(forest))
  inside <- 0
  start <- user_seconds()
  inversion <- gkl_invert(forest, data = iris, prior = prior_flat())
  total <- user_seconds() - start
  cat(sprintf(
    "%-12s %d rows in %.2f s, of which %.1f%% outside predict()\n",
    name, inversion$rows, total, 100 * (1 - inside / total)
  ))
}
