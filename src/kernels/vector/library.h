/* The maths functions from SLEEF, mended where it fails, or from libm in a build without it. Each
 * library_<name>(result, wanted, x...) fills in the `wanted` lanes of `result`. */
#ifndef FC_KERNELS_VECTOR_LIBRARY_H
#define FC_KERNELS_VECTOR_LIBRARY_H

#include "kernels/scalar/elementary.h"
#include "kernels/scalar/real.h"
#include "kernels/vector/vector.h"

FC_ONE_COPY vreal by_lanes_1(vreal result, vmask wanted, real (*scalar)(real), vreal x) {
    for (int i = 0; i < VECTOR_LANES; i++)
        if (has_lane(wanted, i)) result[i] = scalar(x[i]);
    return result;
}

FC_ONE_COPY vreal by_lanes_2(vreal result, vmask wanted, real (*scalar)(real, real), vreal x,
                             vreal y) {
    for (int i = 0; i < VECTOR_LANES; i++)
        if (has_lane(wanted, i)) result[i] = scalar(x[i], y[i]);
    return result;
}

#define PARAMETERS_1 vreal x
#define PARAMETERS_2 vreal x, vreal y
#define ARGUMENTS_1 x
#define ARGUMENTS_2 x, y

#define FROM_LIBM(name, arity)                                                                     \
    static inline vreal library_##name(vreal result, vmask wanted, PARAMETERS_##arity) {           \
        return by_lanes_##arity(result, wanted, scalar_##name, ARGUMENTS_##arity);                 \
    }

#if FC_HAVE_SLEEF
#include <sleef.h>

/* The deterministic variants: in the others, one lane's value can change its neighbours' bits. */
#if defined(__AVX512F__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f16_##ulp##avx512f, Sleef_finz_##name##d8_##ulp##avx512f)
#elif defined(__AVX2__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f8_##ulp##avx2, Sleef_finz_##name##d4_##ulp##avx2)
#elif defined(__SSE2__)
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_cinz_##name##f4_##ulp##sse2, Sleef_cinz_##name##d2_##ulp##sse2)
#else
#define SLEEF(name, ulp)                                                                           \
    BY_PRECISION(Sleef_finz_##name##f4_##ulp##advsimd, Sleef_finz_##name##d2_##ulp##advsimd)
#endif

/* `wrong` marks the lanes where SLEEF's `value` cannot be trusted. */
#define FROM_SLEEF(name, arity, sleef_name, ulp, wrong)                                            \
    static inline vreal library_##name(vreal result, vmask wanted, PARAMETERS_##arity) {           \
        vreal value = SLEEF(sleef_name, ulp)(ARGUMENTS_##arity);                                   \
        result = choose(wanted, value, result);                                                    \
        wanted &= (wrong);                                                                         \
        return any(wanted) ? by_lanes_##arity(result, wanted, scalar_##name, ARGUMENTS_##arity)    \
                           : result;                                                               \
    }
#else
#define FROM_SLEEF(name, arity, ...) FROM_LIBM(name, arity)
#endif

/* clang-format off */
#define NEAR_OVERFLOW(x) between(x, BY_PRECISION(88, 709), BY_PRECISION(90, 711))
#define SQUARE_OVERFLOWS(x) beyond(x, BY_PRECISION(1e19F, 1e154))

FROM_SLEEF(exp, 1, exp, u10, NEAR_OVERFLOW(x))
FROM_SLEEF(exp2, 1, exp2, u10, NO_LANES)
FROM_SLEEF(expm1, 1, expm1, u10, NEAR_OVERFLOW(x))
FROM_SLEEF(log, 1, log, u10, NO_LANES)
FROM_SLEEF(log2, 1, log2, u10, NO_LANES)
FROM_SLEEF(log10, 1, log10, u10, NO_LANES)
FROM_SLEEF(log1p, 1, log1p, u10, beyond(x, BY_PRECISION(1e37F, 1e306)) | is_tiny(x))
FROM_SLEEF(cbrt, 1, cbrt, u10, NO_LANES)
FROM_SLEEF(sin, 1, sin, u10, NO_LANES)
FROM_SLEEF(cos, 1, cos, u10, NO_LANES)
FROM_SLEEF(tan, 1, tan, u10, is_tiny(x))
FROM_SLEEF(arcsin, 1, asin, u10, NO_LANES)
FROM_SLEEF(arccos, 1, acos, u10, NO_LANES)
FROM_SLEEF(arctan, 1, atan, u10, NO_LANES)
FROM_SLEEF(sinh, 1, sinh, u10, NEAR_OVERFLOW(magnitude(x)))
FROM_SLEEF(cosh, 1, cosh, u10, NEAR_OVERFLOW(magnitude(x)))
FROM_SLEEF(tanh, 1, tanh, u10, between(magnitude(x), 0, BY_PRECISION(0x1p-20F, 0x1p-40)))
FROM_SLEEF(arcsinh, 1, asinh, u10, SQUARE_OVERFLOWS(x) | is_tiny(x))
FROM_SLEEF(arccosh, 1, acosh, u10, SQUARE_OVERFLOWS(x))
FROM_SLEEF(arctanh, 1, atanh, u10, is_tiny(x))
FROM_SLEEF(erf, 1, erf, u10, is_tiny(x))
FROM_SLEEF(erfc, 1, erfc, u15, between(x, BY_PRECISION(9, 26), BY_PRECISION(11, 28)))
FROM_SLEEF(gamma, 1, tgamma, u10, is_tiny(x) | beyond(x, BY_PRECISION(30, 165)))
FROM_SLEEF(gammaln, 1, lgamma, u10, less(x, splat(0)) | is_tiny(x) | SQUARE_OVERFLOWS(x))
FROM_SLEEF(power, 2, pow, u10, beyond(result, LARGEST / 2) | beyond(y, BY_PRECISION(1e30F, 1e290)))
FROM_SLEEF(arctan2, 2, atan2, u10,
          is_tiny(x) | is_tiny(y) | is_tiny(result) | SQUARE_OVERFLOWS(x) | SQUARE_OVERFLOWS(y))
FROM_SLEEF(hypot, 2, hypot, u05, is_tiny(x) | is_tiny(y) | SQUARE_OVERFLOWS(x) | SQUARE_OVERFLOWS(y))
FROM_LIBM(sinc, 1)
FROM_LIBM(logaddexp, 2)
FROM_LIBM(logaddexp2, 2)
FROM_LIBM(fmod, 2)
FROM_LIBM(remainder, 2)
FROM_LIBM(floor_divide, 2)
/* clang-format on */

#endif
