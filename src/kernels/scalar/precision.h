/* The float type of BITS bits, and the means to write a function once for both precisions. */
#ifndef FC_KERNELS_SCALAR_PRECISION_H
#define FC_KERNELS_SCALAR_PRECISION_H

#include <float.h>
#include <math.h>

#include "kernels/dtypes.h"

/* `wide` has more digits than `real`, where the build has such a type. */
#if BITS == 32
typedef float real;
typedef uint32_t word;
typedef int32_t signed_word;
typedef __typeof__(__builtin_choose_expr(FC_HAS_DTYPE(FC_FLOAT64), 0.0, 0.0F)) wide;
#define BY_PRECISION(float32, float64) float32
#else
typedef double real;
typedef uint64_t word;
typedef int64_t signed_word;
typedef __typeof__(__builtin_choose_expr(LDBL_MANT_DIG > DBL_MANT_DIG, 0.0L, 0.0)) wide;
#define BY_PRECISION(float32, float64) float64
#endif

enum { FRACTION_BITS = BY_PRECISION(23, 52), EXPONENT_BIAS = BY_PRECISION(127, 1023) };

#define SIGN_BIT ((word)1 << (BITS - 1))
#define LARGEST BY_PRECISION(FLT_MAX, DBL_MAX)
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define PI 3.14159265358979323846264338327950288L
#define LN2 0.693147180559945309417232121458176568L
#define LN10 2.30258509299404568401799145468436421L

/* The libm function for the type of `x`. Not <tgmath.h>, which newlib cannot compile. */
#define MATH_FOR(name, x) _Generic((x), float : name##f, double : (name), long double : name##l)
#define MATH(name, x) MATH_FOR(name, x)(x)
#define MATH2(name, x, y) MATH_FOR(name, x)(x, y)

static inline word bits_of(real x) {
    union {
        real value;
        word bits;
    } both = {.value = x};
    return both.bits;
}

static inline real from_bits(word bits) {
    union {
        real value;
        word bits;
    } both = {.bits = bits};
    return both.value;
}

/* With masks, because a compiler may turn a conditional into a branch around the loads. */
static inline real pick(bool condition, real x, real y) {
    word mask = condition ? (word)-1 : 0;
    return from_bits((bits_of(x) & mask) | (bits_of(y) & ~mask));
}

static inline bool is_nan(real x) { return x != x; }
static inline bool is_infinite(real x) { return MATH(fabs, x) > LARGEST; }
static inline bool is_finite(real x) { return MATH(fabs, x) <= LARGEST; }

/* The nearest float to `x` that truncates to an integer in the range; 0 for NaN. */
static inline real clamped(real x, real least, real limit) {
    real below_limit = from_bits(bits_of(limit) - 1);
    real raised = pick(x > least, x, least);
    return pick(least < 0 && is_nan(x), 0, pick(raised < below_limit, raised, below_limit));
}

#if defined(__AVX512DQ__) || defined(__AARCH64EL__)
#define WIDEST_VECTOR_CAST 8
#else
#define WIDEST_VECTOR_CAST (FC_HAS_VECTORS ? 4 : 0)
#endif

/* A saturating cast: by masks where it vectorises, and otherwise by branches, which predict well.
 * The `|` is for a greatest value that has more digits than a float. */
#define LIMIT_ABOVE(greatest) (2 * (real)(((greatest) >> 1) + 1))
#define BY_MASKS(Type, x, least, greatest, limit)                                                  \
    ((Type)clamped(x, (real)(least), limit) |                                                      \
     (8 * sizeof(Type) > FRACTION_BITS && (x) >= (limit) ? (greatest) : 0))
#define BY_BRANCHES(Type, x, least, greatest, limit)                                               \
    ((x) > (real)(least) ? ((x) < (limit) ? (Type)(x) : (greatest))                                \
                         : (Type)(is_nan(x) ? 0 : (least)))
#define TO_INTEGER(Type, x, least, greatest)                                                       \
    (Type)(sizeof(Type) <= WIDEST_VECTOR_CAST                                                      \
               ? BY_MASKS(Type, x, least, greatest, LIMIT_ABOVE(greatest))                         \
               : BY_BRANCHES(Type, x, least, greatest, LIMIT_ABOVE(greatest)))

#endif
