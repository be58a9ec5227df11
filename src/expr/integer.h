/* Python's integers, up to a fixed size that is past the range of every dtype. */
#ifndef FC_EXPR_INTEGER_H
#define FC_EXPR_INTEGER_H

#include "core/config.h"

/* The widest float of this build, so that a float32 build does no double arithmetic. */
#if ((FC_CONFIG_DTYPES) >> 12) & 1
typedef double fc_float;
#define FC_WIDEST_FLOAT FC_FLOAT64
#define FC_FLOAT_DIGITS 53
#define FC_FLOAT_MIN_EXPONENT (-1074)
#define FC_MATH(name) name
#define FC_INTEGER_LIMBS 48
#else
typedef float fc_float;
#define FC_WIDEST_FLOAT FC_FLOAT32
#define FC_FLOAT_DIGITS 24
#define FC_FLOAT_MIN_EXPONENT (-149)
#define FC_MATH(name) name##f
#define FC_INTEGER_LIMBS 5
#endif

enum { FC_INTEGER_BITS = 32 * FC_INTEGER_LIMBS };

/* A sign and a magnitude. Zero has no limbs and is not negative. */
typedef struct fc_integer {
    bool negative;
    uint16_t count;
    uint32_t limbs[FC_INTEGER_LIMBS]; /* least significant first; the last in use is not 0 */
} fc_integer;

static inline void fc_integer_set(fc_integer *x, bool negative, uint64_t magnitude) {
    x->negative = negative && magnitude;
    x->limbs[0] = (uint32_t)magnitude;
    x->limbs[1] = (uint32_t)(magnitude >> 32);
    x->count = x->limbs[1] ? 2 : magnitude != 0;
}

/* The lowest 64 bits of the magnitude. */
static inline uint64_t fc_integer_low_bits(const fc_integer *x) {
    return (x->count ? x->limbs[0] : 0) | (x->count > 1 ? (uint64_t)x->limbs[1] << 32 : 0);
}

static inline void fc_integer_negate(fc_integer *x) { x->negative = !x->negative && x->count; }

int fc_integer_bit_length(const fc_integer *x);
/* -1, 0 or 1. */
int fc_integer_compare(const fc_integer *a, const fc_integer *b);

/* Those that return bool give false when the result is too large. It may be one of the operands. */
bool fc_integer_add(const fc_integer *a, const fc_integer *b, fc_integer *sum);
bool fc_integer_subtract(const fc_integer *a, const fc_integer *b, fc_integer *difference);
bool fc_integer_multiply(const fc_integer *a, const fc_integer *b, fc_integer *product);
bool fc_integer_power(const fc_integer *base, const fc_integer *exponent, fc_integer *power);
bool fc_integer_shift_left(const fc_integer *x, int bits, fc_integer *result);
/* `op` is '&', '|' or '^', on two's complement with the sign extended for ever. */
bool fc_integer_bitwise(char op, const fc_integer *a, const fc_integer *b, fc_integer *result);

/* These two round down. `b` is not 0, and the results are not the operands. */
void fc_integer_shift_right(const fc_integer *x, int bits, fc_integer *result);
void fc_integer_divide(const fc_integer *a, const fc_integer *b, fc_integer *quotient,
                       fc_integer *remainder);

/* In decimal, with "..." for the digits that do not fit. `size` is at least 8. */
const char *fc_integer_text(const fc_integer *x, char *buffer, size_t size);

/* Both are correctly rounded, and infinite when out of range. `b` is not 0. */
fc_float fc_integer_to_float(const fc_integer *x);
fc_float fc_integer_ratio(const fc_integer *a, const fc_integer *b);
/* The whole part of a finite value. */
void fc_integer_from_float(fc_integer *x, fc_float value);

#endif
