/* The functions that read the same for integers and floats, for the type `item`. */
#ifndef FC_KERNELS_SCALAR_ORDERED_H
#define FC_KERNELS_SCALAR_ORDERED_H

#include <stdbool.h>

static inline bool is_true(item x) { return x != 0; }

static inline bool scalar_equal(item x, item y) { return x == y; }
static inline bool scalar_not_equal(item x, item y) { return x != y; }
static inline bool scalar_less(item x, item y) { return x < y; }
static inline bool scalar_less_equal(item x, item y) { return x <= y; }
static inline bool scalar_greater(item x, item y) { return x > y; }
static inline bool scalar_greater_equal(item x, item y) { return x >= y; }

static inline item scalar_positive(item x) { return x; }
static inline item scalar_conjugate(item x) { return x; }
static inline item scalar_real(item x) { return x; }
static inline item scalar_imag(item x) { return (void)x, 0; }

#endif
