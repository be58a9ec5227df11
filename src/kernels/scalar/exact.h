/* The functions that have nothing to do on bools and integers, for the type `item`. */
#ifndef FC_KERNELS_SCALAR_EXACT_H
#define FC_KERNELS_SCALAR_EXACT_H

#include <stdbool.h>

/* The value itself, and for a bool its truth. */
static inline item scalar_trunc(item x) { return scalar_minimum(x, x); }

#define scalar_floor scalar_trunc
#define scalar_ceil scalar_trunc
#define scalar_fmin scalar_minimum
#define scalar_fmax scalar_maximum

static inline bool scalar_isnan(item x) { return (void)x, false; }
static inline bool scalar_isinf(item x) { return (void)x, false; }
static inline bool scalar_isfinite(item x) { return (void)x, true; }

static inline item scalar_clip(item x, item low, item high) {
    return scalar_minimum(scalar_maximum(x, low), high);
}

#define TO_INTEGER(Type, x, least, greatest) ((Type)(x))

#endif
