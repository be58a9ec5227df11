/* The transcendental functions on floats, from libm. They serve builds without vector maths, and
 * the lanes that vector code declines. Those that libms get wrong by over an ULP are taken `wide`.
 */
#ifndef FC_KERNELS_SCALAR_ELEMENTARY_H
#define FC_KERNELS_SCALAR_ELEMENTARY_H

#include "kernels/scalar/precision.h"

#define WIDELY(name, x) ((real)MATH(name, (wide)(x)))

static inline real scalar_power(real x, real y) { return MATH2(pow, x, y); }
static inline real scalar_exp(real x) { return MATH(exp, x); }
static inline real scalar_exp2(real x) { return MATH(exp2, x); }
static inline real scalar_expm1(real x) { return MATH(expm1, x); }
static inline real scalar_log(real x) { return MATH(log, x); }
static inline real scalar_log2(real x) { return MATH(log2, x); }
static inline real scalar_log10(real x) { return WIDELY(log10, x); }
static inline real scalar_log1p(real x) { return MATH(log1p, x); }
static inline real scalar_cbrt(real x) { return WIDELY(cbrt, x); }
static inline real scalar_hypot(real x, real y) { return MATH2(hypot, x, y); }

static inline real scalar_sin(real x) { return MATH(sin, x); }
static inline real scalar_cos(real x) { return MATH(cos, x); }
static inline real scalar_tan(real x) { return MATH(tan, x); }
static inline real scalar_arcsin(real x) { return MATH(asin, x); }
static inline real scalar_arccos(real x) { return MATH(acos, x); }
static inline real scalar_arctan(real x) { return MATH(atan, x); }
static inline real scalar_arctan2(real y, real x) { return MATH2(atan2, y, x); }

static inline real scalar_sinh(real x) { return WIDELY(sinh, x); }
static inline real scalar_cosh(real x) { return WIDELY(cosh, x); }
static inline real scalar_tanh(real x) { return WIDELY(tanh, x); }
static inline real scalar_arcsinh(real x) { return WIDELY(asinh, x); }
/* musl's acosh can give a number far below its domain. */
static inline real scalar_arccosh(real x) { return x < 1 ? (real)NAN : WIDELY(acosh, x); }
static inline real scalar_arctanh(real x) { return WIDELY(atanh, x); }

static inline real scalar_erf(real x) { return WIDELY(erf, x); }
static inline real scalar_erfc(real x) { return WIDELY(erfc, x); }
/* MinGW's gives NaN far past its overflow. */
static inline real scalar_gamma(real x) { return x > 200 ? (real)INFINITY : WIDELY(tgamma, x); }

#define scalar_float_power scalar_power

#ifdef _WIN32
static inline real scalar_gammaln(real x) { return WIDELY(lgamma, x); }
#else
/* Plain lgamma writes to a global. Other libms have these, but strict C does not declare them. */
/* NOLINTBEGIN(readability-redundant-declaration) */
float lgammaf_r(float, int *);
double lgamma_r(double, int *);
long double lgammal_r(long double, int *);
/* NOLINTEND(readability-redundant-declaration) */

static inline real scalar_gammaln(real x) {
    int sign;
    return (real) _Generic((wide)x, float
                           : lgammaf_r, double
                           : lgamma_r, long double
                           : lgammal_r)((wide)x, &sign);
}
#endif

/* The nearest whole number is taken off before multiplying by pi, so the zeros are exact. */
FC_ONE_COPY real scalar_sinc(real x) {
    if (x == 0) return 1;
    real whole = MATH(rint, x);
    if (x == whole) return x - whole;
    wide sine = MATH(sin, (wide)PI * (wide)(x - whole));
    bool odd = MATH(rint, whole / 2) * 2 != whole;
    return (real)((odd ? -sine : sine) / ((wide)PI * (wide)x));
}

/* The logarithm of a sum of powers, to base 2 or e. */
FC_ONE_COPY real log_of_sum(real x, real y, bool binary) {
    wide gap = x == y ? 0 : MATH(fabs, (wide)x - (wide)y);
    wide excess = binary ? MATH(log1p, MATH(exp2, -gap)) / (wide)LN2 : MATH(log1p, MATH(exp, -gap));
    return (real)((wide)(x > y ? x : y) + excess);
}

static inline real scalar_logaddexp(real x, real y) { return log_of_sum(x, y, false); }
static inline real scalar_logaddexp2(real x, real y) { return log_of_sum(x, y, true); }

#endif
