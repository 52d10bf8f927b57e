/* The register tiles of panel.c, which includes this file once per instruction set. A tile holds
 * TILE by STREAMS sums, each a vector of LANES doubles, and so fills the registers. */

typedef double NAME(vector) __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#define VECTOR NAME(vector)
#define AT(address) (*(VECTOR *)(address))
#define UNROLLED _Pragma("GCC unroll 8")

TARGET GKL_INLINE double NAME(total)(VECTOR v) {
  typedef double pair __attribute__((vector_size(16)));
  union {
    VECTOR whole;
    pair pairs[LANES / 2];
  } parts = {v};
  UNROLLED for (size_t half = LANES / 4; half > 0; half /= 2)
      UNROLLED for (size_t k = 0; k < half; k++) parts.pairs[k] += parts.pairs[k + half];
  return parts.pairs[0][0] + parts.pairs[0][1];
}

TARGET static void NAME(apply)(const gkl_panel *panel, const double *mean, double *eta) {
  for (size_t i = 0; i < panel->rows; i += STREAMS * LANES) {
    VECTOR sum[STREAMS] = {{0}};
    for (size_t j = 0; j < panel->cols; j++)
      UNROLLED for (size_t r = 0; r < STREAMS; r++) sum[r] +=
          AT(panel->x + j * panel->stride + i + r * LANES) * mean[j];
    UNROLLED for (size_t r = 0; r < STREAMS; r++) AT(eta + i + r * LANES) = sum[r];
  }
}

TARGET static void NAME(gradient)(const gkl_panel *panel, const double *slope, double *gradient) {
  for (size_t j = 0; j < panel->cols; j += STREAMS) {
    VECTOR sum[STREAMS] = {{0}};
    for (size_t i = 0; i < panel->rows; i += LANES)
      UNROLLED for (size_t r = 0; r < STREAMS; r++) sum[r] +=
          AT(panel->x + (j + r) * panel->stride + i) * AT(slope + i);
    UNROLLED for (size_t r = 0; r < STREAMS; r++) if (j + r < panel->cols) gradient[j + r] +=
        NAME(total)(sum[r]);
  }
}

TARGET static void NAME(gram)(const gkl_panel *panel, const double *weight, double *gram) {
  const size_t cols = panel->cols, rows = panel->rows, stride = panel->stride;
  double *weighted = panel->scratch;
  size_t fetched = 0;
  for (size_t j = 0; j < cols; j += GRAM_TILE) {
    for (size_t i = 0; i < rows; i += LANES)
      UNROLLED for (size_t t = 0; t < GRAM_TILE; t++) AT(weighted + i * GRAM_TILE + t * LANES) =
          AT(panel->x + (j + t) * stride + i) * AT(weight + i);
    for (size_t k = j; k < cols; k += STREAMS) {
      const double *ahead = column_ahead(panel, fetched++);
      VECTOR sum[GRAM_TILE][STREAMS];
      UNROLLED for (size_t t = 0; t < GRAM_TILE; t++) UNROLLED for (size_t r = 0; r < STREAMS; r++)
          sum[t][r] = (VECTOR){0};
      for (size_t i = 0; i < rows; i += LANES) {
        __builtin_prefetch(ahead + i, 0, 2);
        VECTOR x[STREAMS];
        UNROLLED for (size_t r = 0; r < STREAMS; r++) x[r] = AT(panel->x + (k + r) * stride + i);
        UNROLLED for (size_t t = 0; t < GRAM_TILE; t++) {
          const VECTOR held = AT(weighted + i * GRAM_TILE + t * LANES);
          UNROLLED for (size_t r = 0; r < STREAMS; r++) sum[t][r] += held * x[r];
        }
      }
      UNROLLED for (size_t t = 0; t < GRAM_TILE; t++)
          UNROLLED for (size_t r = 0; r < STREAMS; r++) if (j + t < cols && k + r < cols)
              gram[k + r + (j + t) * cols] += NAME(total)(sum[t][r]);
    }
  }
}

TARGET static void NAME(variances)(const gkl_panel *panel, const double *packed, double *variance) {
  const size_t rows = panel->rows, stride = panel->stride;
  size_t fetched = 0;
  for (size_t i = 0; i < rows; i += STREAMS * LANES)
    UNROLLED for (size_t r = 0; r < STREAMS; r++) AT(variance + i + r * LANES) = (VECTOR){0};
  for (size_t end = panel->cols; end > 0; end -= end < TILE ? end : TILE) {
    for (size_t i = 0; i < rows; i += STREAMS * LANES) {
      const double *ahead = column_ahead(panel, fetched++);
      VECTOR sum[TILE][STREAMS];
      UNROLLED for (size_t t = 0; t < TILE; t++) UNROLLED for (size_t r = 0; r < STREAMS; r++)
          sum[t][r] = (VECTOR){0};
      for (size_t k = 0; k < end; k++) {
        __builtin_prefetch(ahead + (8 * k < rows ? 8 * k : 0), 0, 2);
        VECTOR x[STREAMS];
        UNROLLED for (size_t r = 0; r < STREAMS; r++) x[r] =
            AT(panel->x + k * stride + i + r * LANES);
        UNROLLED for (size_t t = 0; t < TILE; t++) UNROLLED for (size_t r = 0; r < STREAMS; r++)
            sum[t][r] += x[r] * packed[k * TILE + t];
      }
      UNROLLED for (size_t r = 0; r < STREAMS; r++) {
        VECTOR squares = AT(variance + i + r * LANES);
        UNROLLED for (size_t t = 0; t < TILE; t++) squares += sum[t][r] * sum[t][r];
        AT(variance + i + r * LANES) = squares;
      }
    }
    packed += end * TILE;
  }
}

static const tiles NAME(tiles) = {TILE, NAME(apply), NAME(gradient), NAME(gram), NAME(variances)};

#undef VECTOR
#undef AT
#undef UNROLLED
#undef NAME
#undef TARGET
#undef LANES
#undef TILE
#undef GRAM_TILE
#undef STREAMS
