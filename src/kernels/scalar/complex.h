/* Arithmetic, order and parts of complex numbers, written without branches so that they vectorise.
 */
#ifndef FC_KERNELS_SCALAR_COMPLEX_H
#define FC_KERNELS_SCALAR_COMPLEX_H

#include "kernels/scalar/precision.h"

typedef BY_PRECISION(fc_complex64, fc_complex128) item;
typedef real part;

#define FUSED BY_PRECISION(__builtin_fmaf, __builtin_fma)

static inline bool is_true(item x) { return (x.re != 0) | (x.im != 0); }
static inline real scalar_real(item x) { return x.re; }
static inline real scalar_imag(item x) { return x.im; }

static inline item scalar_positive(item x) { return (item){x.re, x.im}; }
static inline item scalar_negative(item x) { return (item){-x.re, -x.im}; }
static inline item scalar_conjugate(item x) { return (item){x.re, -x.im}; }
static inline item scalar_rint(item x) { return (item){MATH(rint, x.re), MATH(rint, x.im)}; }
static inline item scalar_add(item x, item y) { return (item){x.re + y.re, x.im + y.im}; }
static inline item scalar_subtract(item x, item y) { return (item){x.re - y.re, x.im - y.im}; }

/* Fused where vectors can, as in NumPy. Left unsaid, some compilers would fuse it and some not. */
static inline item scalar_multiply(item x, item y) {
    if (FC_HAS_VECTOR_FMA) {
        return (item){FUSED(x.re, y.re, -(x.im * y.im)), FUSED(x.re, y.im, x.im * y.re)};
    }
    return (item){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

static inline item scalar_square(item x) { return scalar_multiply(x, x); }

static inline item scalar_where(uint8_t condition, item x, item y) {
    return (item){pick(condition, x.re, y.re), pick(condition, x.im, y.im)};
}

static inline real rough_size(item x) { return MATH(fabs, x.re) + MATH(fabs, x.im); }
static inline item times_real(item x, real y) { return (item){x.re * y, x.im * y}; }

/* A power of two that keeps the sums in a division from overflowing, and its products normal. */
static inline real division_scale(real size) {
    return pick(size > LARGEST / 2, (real)0.25, pick(size < 1, (real)0x1p60, 1));
}

/* Smith's method: dividing through by the divisor's larger part avoids squaring it. */
static inline item scalar_divide(item x, item y) {
    bool flat = MATH(fabs, y.re) >= MATH(fabs, y.im);
    bool by_zero = !is_true(y);
    real ratio = pick(flat, y.im, y.re) / pick(flat, y.re, y.im);
    real scale = division_scale(rough_size(x) + rough_size(y));
    x = times_real(x, scale);
    y = times_real(y, scale);
    item slanted = times_real(x, ratio);
    /* Picking first keeps gcc from fusing these sums with the products, which it is told not to. */
    item top = {pick(flat, x.re, x.im) + pick(flat, slanted.im, slanted.re),
                pick(flat, x.im, slanted.im) - pick(flat, slanted.re, x.re)};
    top = scalar_where(by_zero, x, top);
    real bottom = pick(by_zero, 0, pick(flat, y.re, y.im) + pick(flat, y.im, y.re) * ratio);
    return (item){top.re / bottom, top.im / bottom};
}

static inline item scalar_reciprocal(item x) {
    bool flat = MATH(fabs, x.re) >= MATH(fabs, x.im);
    real large = pick(flat, x.re, x.im);
    real small = pick(flat, x.im, x.re);
    real ratio = small / large;
    real scale = division_scale(rough_size(x));
    real bottom = large * scale + small * scale * ratio;
    return (item){pick(flat, 1, ratio) * scale / bottom, -pick(flat, ratio, 1) * scale / bottom};
}

static inline bool scalar_isnan(item x) { return is_nan(x.re) | is_nan(x.im); }
static inline bool scalar_isinf(item x) { return is_infinite(x.re) | is_infinite(x.im); }
static inline bool scalar_isfinite(item x) { return is_finite(x.re) & is_finite(x.im); }

/* A power of two that brings `x` to where its parts can be squared. */
static inline real safe_scale(item x) {
    const real far = BY_PRECISION(0x1p50F, 0x1p500);
    const real back = BY_PRECISION(0x1p90F, 0x1p700);
    real size = rough_size(x);
    return pick(size > far, 1 / back, pick(size < 1 / far, back, 1));
}

static inline real scaled_size(item x, real scale) {
    item scaled = times_real(x, scale);
    return MATH(sqrt, scaled.re * scaled.re + scaled.im * scaled.im);
}

static inline real scalar_absolute(item x) {
    real scale = safe_scale(x);
    real inverse = from_bits(2 * bits_of(1) - bits_of(scale));
    return pick(scalar_isinf(x), (real)INFINITY, scaled_size(x, scale) * inverse);
}

/* x / |x|. With one infinite part, that part gives the direction. */
static inline item scalar_sign(item x) {
    real scale = safe_scale(x);
    real size = scaled_size(x, scale);
    item unit = {x.re * scale / size, x.im * scale / size};
    item axis = {pick(is_infinite(x.re), MATH2(copysign, (real)1, x.re), 0),
                 pick(is_infinite(x.im), MATH2(copysign, (real)1, x.im), 0)};
    return scalar_where((size == 0) | (is_infinite(x.re) ^ is_infinite(x.im)), axis, unit);
}

/* The order is that of the real parts, then of the imaginary ones. NaN anywhere is unordered. */
static inline bool real_part_less(item x, item y) {
    return (x.re < y.re) & !is_nan(x.im) & !is_nan(y.im);
}

static inline bool scalar_less(item x, item y) {
    return real_part_less(x, y) | ((x.re == y.re) & (x.im < y.im));
}

static inline bool scalar_less_equal(item x, item y) {
    return real_part_less(x, y) | ((x.re == y.re) & (x.im <= y.im));
}

static inline bool scalar_greater(item x, item y) { return scalar_less(y, x); }
static inline bool scalar_greater_equal(item x, item y) { return scalar_less_equal(y, x); }
static inline bool scalar_equal(item x, item y) { return (x.re == y.re) & (x.im == y.im); }
static inline bool scalar_not_equal(item x, item y) { return (x.re != y.re) | (x.im != y.im); }

static inline item scalar_minimum(item x, item y) {
    return scalar_where(scalar_isnan(x) | scalar_less_equal(x, y), x, y);
}

static inline item scalar_maximum(item x, item y) {
    return scalar_where(scalar_isnan(x) | scalar_less_equal(y, x), x, y);
}

static inline item scalar_fmin(item x, item y) {
    return scalar_where(scalar_isnan(y) | scalar_less_equal(x, y), x, y);
}

static inline item scalar_fmax(item x, item y) {
    return scalar_where(scalar_isnan(y) | scalar_less_equal(y, x), x, y);
}

/* NumPy's clip looks at a bound's imaginary part, NaN or not, only to break a tie. */
static inline bool precedes(item x, item y) { return (x.re < y.re) | scalar_less(x, y); }

static inline item scalar_clip(item x, item low, item high) {
    item raised = scalar_where(scalar_isnan(x) | precedes(low, x), x, low);
    return scalar_where(scalar_isnan(raised) | precedes(raised, high), raised, high);
}

#endif
