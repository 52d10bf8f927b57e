#include "invert/starts.h"

#include <math.h>

/* Round choices that shape only the proposal. A normal is DROP nats below its peak at 4 sds. */
static const double NEAREST = 1e-9; /* of the way to the box's edge */
static const double DROP = 8;

/* NaN if the value is missing, or is a level that the prior rules out. */
static double place_of(const gkl_axis *axis, double x) {
  if (isnan(x)) return NAN;
  if (axis->levels) {
    const double *ends = axis->level_ends + (size_t)x - 1;
    if (ends[0] == ends[1]) return NAN;
    x = (ends[0] + ends[1]) / 2;
  }
  return fmin(axis->upper, fmax(axis->lower, (x - axis->origin) / axis->unit));
}

gkl_scored_points *gkl_start_batches(gkl_context *context, const gkl_region *region, size_t rows,
                                     const double *x, size_t *batch_count) {
  const size_t d = region->features;
  size_t *usable = gkl_alloc(context, rows, sizeof *usable), count = 0;
  for (size_t i = 0; i < rows; i++) {
    size_t j = 0;
    while (j < d && !isnan(place_of(&region->axis[j], x[i + j * rows]))) j++;
    if (j == d) usable[count++] = i;
  }
  *batch_count = (count + GKL_REPLICATE - 1) / GKL_REPLICATE;
  gkl_scored_points *batches = gkl_alloc(context, *batch_count, sizeof *batches);
  for (size_t b = 0; b < *batch_count; b++) {
    batches[b] = gkl_new_batch(context, d, GKL_REPLICATE);
    for (size_t j = 0; j < d; j++)
      for (size_t i = 0; i < GKL_REPLICATE; i++)
        batches[b].t[i + j * GKL_REPLICATE] =
            place_of(&region->axis[j], x[usable[(b * GKL_REPLICATE + i) % count] + j * rows]);
  }
  return batches;
}

/* Each feature has `steps` rows that go down from the start, and then as many that go up. */
void gkl_lay_lines(const gkl_region *region, const gkl_scored_points *starts, size_t row,
                   gkl_scored_points *lines) {
  const size_t steps = lines->rows / (2 * region->features);
  for (size_t j = 0; j < region->features; j++) {
    const double start = starts->t[row + j * starts->rows];
    double *t = lines->t + j * lines->rows, *down = t + 2 * j * steps, *up = down + steps;
    for (size_t i = 0; i < lines->rows; i++) t[i] = start;
    for (size_t k = 0; k < steps; k++) {
      const double way = pow(NEAREST, 1 - (double)k / (double)steps);
      down[k] += way * (region->axis[j].lower - start);
      up[k] += way * (region->axis[j].upper - start);
    }
  }
}

/* The number of steps before the density has dropped. */
static size_t steps_on_peak(size_t steps, const double *log_density) {
  size_t k = 1;
  while (k < steps && log_density[k] > log_density[0] - DROP) k++;
  return k;
}

void gkl_follow_lines(const gkl_region *region, const gkl_scored_points *lines,
                      const double *log_density, gkl_component *part) {
  const size_t steps = lines->rows / (2 * region->features);
  for (size_t j = 0; j < region->features; j++) {
    const double *down = lines->t + j * lines->rows + 2 * j * steps, *up = down + steps;
    const double *below = log_density + 2 * j * steps, *above = below + steps;
    const size_t downs = steps_on_peak(steps, below), ups = steps_on_peak(steps, above);
    const double from = downs < steps ? down[downs] : region->axis[j].lower;
    const double to = ups < steps ? up[ups] : region->axis[j].upper;
    double edges[GKL_AXIS_CELLS + 1], mass[GKL_AXIS_CELLS];
    gkl_equal_edges(from, to, edges);
    /* A cell takes the density of the nearest point on its inner side. */
    for (size_t cell = 0, low = downs - 1, high = 0; cell < GKL_AXIS_CELLS; cell++) {
      while (low > 0 && down[low] < edges[cell + 1]) low--;
      while (high + 1 < ups && up[high + 1] < edges[cell]) high++;
      mass[cell] = fmax(-1e300, edges[cell + 1] < up[0] ? below[low] : above[high]);
    }
    gkl_normalise_logs(GKL_AXIS_CELLS, mass);
    gkl_set_marginal(part, j, edges, mass);
  }
}
