/* The transcendental functions on complex numbers. libm gives most, with C's branch cuts and
 * special values, which are NumPy's too. */
#ifndef FC_KERNELS_SCALAR_COMPLEX_ELEMENTARY_H
#define FC_KERNELS_SCALAR_COMPLEX_ELEMENTARY_H

#include <complex.h>

#include "kernels/scalar/complex_wide.h"

typedef BY_PRECISION(float, double) _Complex native;

static inline native to_native(item x) { return __builtin_complex(x.re, x.im); }
static inline item from_native(native x) { return (item){__real__ x, __imag__ x}; }

#define COMPLEX(name, x) from_native(BY_PRECISION(name##f, name)(to_native(x)))

/* For those that libms get wrong by over 4 ULP. newlib does not declare the long ones. */
#define WIDE_COMPLEX(name, x)                                                                      \
    from_native((native)MATH_FOR(__builtin_##name,                                                 \
                                 (wide)0)(__builtin_complex((wide)(x).re, (wide)(x).im)))

/* musl and MinGW take these from textbook formulas, which can lose every digit. */
#if defined(__GLIBC__) || defined(__APPLE__) || defined(__NEWLIB__)
#define OURS_OR(name, theirs) theirs
#else
#define OURS_OR(name, theirs)                                                                      \
    (sizeof(wide) > sizeof(real) && scalar_isfinite(x) ? narrowed(wide_##name(widened(x)))         \
                                                       : (theirs))
#endif

static inline item scalar_sqrt(item x) { return COMPLEX(csqrt, x); }
static inline item scalar_exp(item x) { return COMPLEX(cexp, x); }
static inline item scalar_log(item x) { return OURS_OR(log, COMPLEX(clog, x)); }
static inline item scalar_sin(item x) { return COMPLEX(csin, x); }
static inline item scalar_cos(item x) { return COMPLEX(ccos, x); }
static inline item scalar_tan(item x) { return OURS_OR(tan, WIDE_COMPLEX(ctan, x)); }
static inline item scalar_arcsin(item x) { return OURS_OR(arcsin, COMPLEX(casin, x)); }
static inline item scalar_arccos(item x) { return OURS_OR(arccos, COMPLEX(cacos, x)); }
static inline item scalar_arctan(item x) { return OURS_OR(arctan, WIDE_COMPLEX(catan, x)); }
static inline item scalar_sinh(item x) { return COMPLEX(csinh, x); }
static inline item scalar_cosh(item x) { return COMPLEX(ccosh, x); }
static inline item scalar_tanh(item x) { return OURS_OR(tanh, WIDE_COMPLEX(ctanh, x)); }
static inline item scalar_arcsinh(item x) { return OURS_OR(arcsinh, COMPLEX(casinh, x)); }
static inline item scalar_arccosh(item x) { return OURS_OR(arccosh, COMPLEX(cacosh, x)); }
static inline item scalar_arctanh(item x) { return OURS_OR(arctanh, WIDE_COMPLEX(catanh, x)); }

static inline real scalar_angle(item x) { return MATH2(atan2, x.im, x.re); }

static inline item scaled(item x, wide factor) {
    return narrowed((wide_item){(wide)x.re * factor, (wide)x.im * factor});
}

/* An error in the argument is a relative error in the result, so its low digits are kept. */
static inline item wide_exp(wide_item x) {
    item high = narrowed(x);
    item rough = scalar_exp(high);
    wide_item low = {x.re - (wide)high.re, x.im - (wide)high.im};
    if (!scalar_isfinite(rough) || !scalar_isfinite(high) || !is_true(rough)) return rough;
    wide_item turn = {1 + low.re, low.im};
    if (MATH(fabs, low.im) > (wide)BY_PRECISION(0x1p-13, 0x1p-28))
        turn = (wide_item){turn.re * MATH(cos, low.im), turn.re * MATH(sin, low.im)};
    return narrowed(wide_product(widened(rough), turn));
}

static inline item scalar_log2(item x) { return scaled(scalar_log(x), (wide)(1 / LN2)); }
static inline item scalar_log10(item x) { return scaled(scalar_log(x), (wide)(1 / LN10)); }

FC_ONE_COPY item scalar_exp2(item x) {
    return wide_exp((wide_item){(wide)x.re * (wide)LN2, (wide)x.im * (wide)LN2});
}

FC_ONE_COPY item scalar_expm1(item x) {
    if (!(MATH(fabs, x.re) < 1)) {
        item grown = scalar_exp(x);
        return (item){grown.re - 1, grown.im};
    }
    wide growth = (wide)MATH(expm1, x.re);
    wide half_sine = (wide)MATH(sin, x.im / 2);
    wide versine = 2 * half_sine * half_sine;
    return narrowed(
        (wide_item){growth - versine * (1 + growth), (1 + growth) * (wide)MATH(sin, x.im)});
}

FC_ONE_COPY item scalar_log1p(item x) {
    item shifted = {1 + x.re, x.im};
    if (!(MATH(fabs, x.re) < (real)0.5 && MATH(fabs, x.im) < 1)) return scalar_log(shifted);
    wide_item w = widened(x);
    real norm_less_one = (real)(w.re * (2 + w.re) + w.im * w.im);
    return (item){MATH(log1p, norm_less_one) / 2, scalar_angle(shifted)};
}

static inline item whole_power(item x, int exponent) {
    wide_item base = widened(x);
    int rest = exponent < 0 ? -exponent : exponent;
    for (; !(rest & 1); rest >>= 1) base = wide_product(base, base);
    wide_item result = base;
    while (rest >>= 1) {
        base = wide_product(base, base);
        if (rest & 1) result = wide_product(result, base);
    }
    return narrowed(exponent < 0 ? wide_reciprocal(result) : result);
}

/* As in NumPy, whole exponents below 100 multiply, which keeps (1+1j)**2 exactly 2j. */
FC_ONE_COPY item scalar_power(item x, item y) {
    if (!is_true(y)) return (item){1, 0};
    if (!is_true(x)) return y.re > 0 ? (item){0, 0} : (item){(real)NAN, (real)NAN};
    if (y.im == 0 && MATH(fabs, y.re) < 100 && y.re == (real)(int)y.re)
        return whole_power(x, (int)y.re);
    if (!scalar_isfinite(x) || !scalar_isfinite(y))
        return from_native(BY_PRECISION(cpowf, cpow)(to_native(x), to_native(y)));
    return wide_exp(wide_product(widened(y), wide_log(widened(x))));
}

#define scalar_float_power scalar_power

/* The nearest whole number is taken off before multiplying by pi, so the zeros are exact. */
FC_ONE_COPY item scalar_sinc(item x) {
    if (!is_true(x)) return (item){1, 0};
    real whole = MATH(rint, x.re);
    wide across = (wide)PI * (wide)(x.re - whole);
    wide up = (wide)PI * (wide)x.im;
    wide_item sine = {MATH(sin, across) * MATH(cosh, up), MATH(cos, across) * MATH(sinh, up)};
    item ratio =
        narrowed(wide_product(sine, wide_reciprocal((wide_item){(wide)PI * (wide)x.re, up})));
    return MATH(rint, whole / 2) * 2 == whole ? ratio : scalar_negative(ratio);
}

#endif
