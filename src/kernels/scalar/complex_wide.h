/* Complex functions of finite numbers, in a type with digits and range to spare. The formulas with
 * branch cuts are Kahan's ("Branch cuts for complex elementary functions", 1987). */
#ifndef FC_KERNELS_SCALAR_COMPLEX_WIDE_H
#define FC_KERNELS_SCALAR_COMPLEX_WIDE_H

#include "kernels/scalar/complex.h"

typedef struct wide_item {
    wide re, im;
} wide_item;

static inline wide_item widened(item x) { return (wide_item){(wide)x.re, (wide)x.im}; }
static inline item narrowed(wide_item x) { return (item){(real)x.re, (real)x.im}; }

static inline wide_item wide_product(wide_item x, wide_item y) {
    return (wide_item){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

static inline wide_item wide_reciprocal(wide_item x) {
    wide norm = x.re * x.re + x.im * x.im;
    return (wide_item){x.re / norm, -x.im / norm};
}

/* Near 1 the logarithm is small, and a large exponent would magnify a rounding of the norm. */
static inline wide_item wide_log(wide_item x) {
    wide norm = x.re * x.re + x.im * x.im;
    bool near_one = 2 * norm > 1 && norm < 2;
    wide twice = near_one ? MATH(log1p, (x.re - 1) * (x.re + 1) + x.im * x.im) : MATH(log, norm);
    return (wide_item){twice / 2, MATH2(atan2, x.im, x.re)};
}

static inline wide_item wide_sqrt(wide re, wide im) {
    wide larger = MATH(sqrt, (MATH(fabs, re) + MATH(sqrt, re * re + im * im)) / 2);
    if (larger == 0) return (wide_item){0, im};
    if (re >= 0) return (wide_item){larger, im / (2 * larger)};
    return (wide_item){MATH(fabs, im) / (2 * larger), MATH2(copysign, larger, im)};
}

/* MinGW's asinh loses the sign of a zero, and digits near it. */
static inline wide real_arcsinh(wide x) {
    wide size = MATH(fabs, x);
    return MATH2(copysign, MATH(log1p, size + x * x / (1 + MATH(sqrt, 1 + x * x))), x);
}

static inline wide_item wide_arcsin(wide_item x) {
    wide_item below = wide_sqrt(1 - x.re, -x.im);
    wide_item above = wide_sqrt(1 + x.re, x.im);
    return (wide_item){MATH2(atan2, x.re, below.re * above.re - below.im * above.im),
                       real_arcsinh(below.re * above.im - below.im * above.re)};
}

static inline wide_item wide_arccos(wide_item x) {
    wide_item below = wide_sqrt(1 - x.re, -x.im);
    wide_item above = wide_sqrt(1 + x.re, x.im);
    return (wide_item){2 * MATH2(atan2, below.re, above.re),
                       real_arcsinh(above.re * below.im - above.im * below.re)};
}

static inline wide_item wide_arccosh(wide_item x) {
    wide_item angle = wide_arccos(x);
    return (wide_item){MATH(fabs, angle.im), MATH2(copysign, angle.re, x.im)};
}

static inline wide_item wide_arctanh(wide_item x) {
    wide size = MATH(fabs, x.re);
    wide growth = MATH(log1p, 4 * size / ((1 - size) * (1 - size) + x.im * x.im));
    return (wide_item){MATH2(copysign, growth / 4, x.re),
                       MATH2(atan2, 2 * x.im, (1 - size) * (1 + size) - x.im * x.im) / 2};
}

static inline wide_item wide_tanh(wide_item x) {
    const wide flat = BY_PRECISION(60, 400); /* from here on, the imaginary part underflows */
    wide sine = MATH(sinh, MATH2(copysign, MATH2(fmin, MATH(fabs, x.re), flat), x.re));
    wide tangent = MATH(tan, x.im);
    wide secant_squared = 1 + tangent * tangent;
    wide divisor = 1 + secant_squared * sine * sine;
    return (wide_item){secant_squared * MATH(sqrt, 1 + sine * sine) * sine / divisor,
                       tangent / divisor};
}

/* These are the functions above with the two parts exchanged. */
static inline wide_item swapped(wide_item x) { return (wide_item){x.im, x.re}; }
static inline wide_item wide_arcsinh(wide_item x) { return swapped(wide_arcsin(swapped(x))); }
static inline wide_item wide_arctan(wide_item x) { return swapped(wide_arctanh(swapped(x))); }
static inline wide_item wide_tan(wide_item x) { return swapped(wide_tanh(swapped(x))); }

#endif
