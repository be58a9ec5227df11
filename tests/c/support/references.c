#include "support/references.h"

#include <complex.h>
#include <math.h>

#define PI 3.14159265358979323846264338327950288L
#define LN2 0.693147180559945309417232121458176568L
#define LN10 2.30258509299404568401799145468436421L

enum { MOST_FUNCTIONS = 256 };

typedef long double wide;
typedef long double complex wide_complex;

static wide true_deg2rad(wide x) { return x * PI / 180; }
static wide true_rad2deg(wide x) { return x * 180 / PI; }

static wide sin_pi(wide x) {
    wide turn = remainderl(x, 2);
    return sinl(PI * (fabsl(turn) > 0.5L ? copysignl(1, turn) - turn : turn));
}

static wide true_sinc(wide x) { return x == 0 ? 1 : sin_pi(x) / (PI * x); }

static wide true_logaddexp(wide x, wide y) {
    return isnan(x) || isnan(y) ? x + y
                                : fmaxl(x, y) + (x == y ? LN2 : log1pl(expl(-fabsl(x - y))));
}

static wide true_logaddexp2(wide x, wide y) {
    return isnan(x) || isnan(y) ? x + y
                                : fmaxl(x, y) + (x == y ? 1 : log1pl(exp2l(-fabsl(x - y))) / LN2);
}

static wide (*const real_unary[MOST_FUNCTIONS])(wide) = {
    [FC_EXP] = expl,
    [FC_EXP2] = exp2l,
    [FC_EXPM1] = expm1l,
    [FC_LOG] = logl,
    [FC_LOG2] = log2l,
    [FC_LOG10] = log10l,
    [FC_LOG1P] = log1pl,
    [FC_CBRT] = cbrtl,
    [FC_SIN] = sinl,
    [FC_COS] = cosl,
    [FC_TAN] = tanl,
    [FC_ARCSIN] = asinl,
    [FC_ARCCOS] = acosl,
    [FC_ARCTAN] = atanl,
    [FC_SINH] = sinhl,
    [FC_COSH] = coshl,
    [FC_TANH] = tanhl,
    [FC_ARCSINH] = asinhl,
    [FC_ARCCOSH] = acoshl,
    [FC_ARCTANH] = atanhl,
    [FC_DEG2RAD] = true_deg2rad,
    [FC_RAD2DEG] = true_rad2deg,
    [FC_SINC] = true_sinc,
    [FC_ERF] = erfl,
    [FC_ERFC] = erfcl,
    [FC_GAMMA] = tgammal,
    [FC_GAMMALN] = lgammal,
};

static wide (*const real_binary[MOST_FUNCTIONS])(wide, wide) = {
    [FC_POWER] = powl,
    [FC_ARCTAN2] = atan2l,
    [FC_HYPOT] = hypotl,
    [FC_LOGADDEXP] = true_logaddexp,
    [FC_LOGADDEXP2] = true_logaddexp2,
};

bool has_real_reference(fc_op op) { return real_unary[op] || real_binary[op]; }

wide real_reference(fc_op op, wide x, wide y) {
    return real_unary[op] ? real_unary[op](x) : real_binary[op](x, y);
}

wide error_scale(fc_op op, wide x, wide y, wide truth) {
    bool cancels = (op == FC_LOGADDEXP || op == FC_LOGADDEXP2) && fmaxl(x, y) < 0;
    return cancels ? fmaxl(fabsl(truth), -fmaxl(x, y)) : fabsl(truth);
}

static wide_complex from_parts(wide re, wide im) { return __builtin_complex(re, im); }

/* Long double cannot carry the phase of a larger exponent, here or in the kernels. */
static wide_complex modest_exp(wide_complex z) { return cabsl(z) < 256 ? cexpl(z) : NAN; }

static wide_complex true_product(wide_complex x, wide_complex y) { return x * y; }
static wide_complex true_quotient(wide_complex x, wide_complex y) { return x / y; }
static wide_complex true_power(wide_complex x, wide_complex y) { return modest_exp(y * clogl(x)); }
static wide_complex true_square(wide_complex z) { return z * z; }
static wide_complex true_reciprocal(wide_complex z) { return 1 / z; }
static wide_complex true_absolute(wide_complex z) { return cabsl(z); }
static wide_complex true_angle(wide_complex z) { return cargl(z); }
static wide_complex true_sign(wide_complex z) { return z / cabsl(z); }
static wide_complex true_exp2(wide_complex z) { return modest_exp(z * LN2); }
static wide_complex true_log2(wide_complex z) { return clogl(z) / LN2; }
static wide_complex true_log10(wide_complex z) { return clogl(z) / LN10; }

static wide_complex true_expm1(wide_complex z) {
    return fabsl(creall(z)) < 1 ? 2 * cexpl(z / 2) * csinhl(z / 2) : cexpl(z) - 1;
}

static wide_complex true_log1p(wide_complex z) {
    return cabsl(z) < 0.5L ? 2 * catanhl(z / (2 + z)) : clogl(from_parts(1 + creall(z), cimagl(z)));
}

static wide_complex true_complex_sinc(wide_complex z) {
    wide x = remainderl(creall(z), 2);
    wide y = PI * cimagl(z);
    return from_parts(sin_pi(x) * coshl(y), sin_pi(0.5L - x) * sinhl(y)) / (PI * z);
}

static wide_complex (*const complex_unary[MOST_FUNCTIONS])(wide_complex) = {
    [FC_SQUARE] = true_square,
    [FC_RECIPROCAL] = true_reciprocal,
    [FC_ABSOLUTE] = true_absolute,
    [FC_ANGLE] = true_angle,
    [FC_SIGN] = true_sign,
    [FC_SQRT] = csqrtl,
    [FC_EXP] = cexpl,
    [FC_EXP2] = true_exp2,
    [FC_EXPM1] = true_expm1,
    [FC_LOG] = clogl,
    [FC_LOG2] = true_log2,
    [FC_LOG10] = true_log10,
    [FC_LOG1P] = true_log1p,
    [FC_SIN] = csinl,
    [FC_COS] = ccosl,
    [FC_TAN] = ctanl,
    [FC_ARCSIN] = casinl,
    [FC_ARCCOS] = cacosl,
    [FC_ARCTAN] = catanl,
    [FC_SINH] = csinhl,
    [FC_COSH] = ccoshl,
    [FC_TANH] = ctanhl,
    [FC_ARCSINH] = casinhl,
    [FC_ARCCOSH] = cacoshl,
    [FC_ARCTANH] = catanhl,
    [FC_SINC] = true_complex_sinc,
};

static wide_complex (*const complex_binary[MOST_FUNCTIONS])(wide_complex, wide_complex) = {
    [FC_MULTIPLY] = true_product, [FC_DIVIDE] = true_quotient, [FC_POWER] = true_power};

bool has_complex_reference(fc_op op) { return complex_unary[op] || complex_binary[op]; }

number complex_reference(fc_op op, number x, number y) {
    wide_complex z = from_parts(x.re, x.im);
    wide_complex truth =
        complex_unary[op] ? complex_unary[op](z) : complex_binary[op](z, from_parts(y.re, y.im));
    return (number){creall(truth), cimagl(truth)};
}
