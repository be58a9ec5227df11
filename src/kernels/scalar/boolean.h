/* The functions on bools. Any nonzero byte is true, and results are 0 or 1. */
#ifndef FC_KERNELS_SCALAR_BOOLEAN_H
#define FC_KERNELS_SCALAR_BOOLEAN_H

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t item;
typedef item part;

static inline item is_true(item x) { return x != 0; }

static inline item scalar_logical_not(item x) { return x == 0; }
static inline item scalar_logical_and(item x, item y) { return is_true(x) & is_true(y); }
static inline item scalar_logical_or(item x, item y) { return is_true(x | y); }
static inline item scalar_logical_xor(item x, item y) { return is_true(x) ^ is_true(y); }

static inline item scalar_equal(item x, item y) { return scalar_logical_xor(x, y) ^ 1; }
static inline item scalar_less(item x, item y) { return scalar_logical_not(x) & is_true(y); }
static inline item scalar_less_equal(item x, item y) { return scalar_logical_not(x) | is_true(y); }
static inline item scalar_greater(item x, item y) { return scalar_less(y, x); }
static inline item scalar_greater_equal(item x, item y) { return scalar_less_equal(y, x); }

static inline item scalar_where(item condition, item x, item y) {
    return scalar_logical_and(condition, x) | scalar_less(condition, y);
}

/* As arithmetic, because gcc does not vectorise the cast of a comparison to a float. */
static inline item scalar_real(item x) { return (item)((x + 255) >> 8); }
static inline item scalar_imag(item x) { return (void)x, 0; }

#define scalar_absolute is_true
#define scalar_invert scalar_logical_not
#define scalar_multiply scalar_logical_and
#define scalar_minimum scalar_logical_and
#define scalar_bitwise_and scalar_logical_and
#define scalar_add scalar_logical_or
#define scalar_maximum scalar_logical_or
#define scalar_bitwise_or scalar_logical_or
#define scalar_not_equal scalar_logical_xor
#define scalar_bitwise_xor scalar_logical_xor

#include "kernels/scalar/exact.h"

#endif
