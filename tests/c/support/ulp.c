#include "support/ulp.h"

#include <math.h>

#include "support/references.h"
#include "support/testing.h"

enum { BATCH = 250 };

typedef struct format {
    int digits, least_exponent, greatest_exponent;
} format;

static format format_of(fc_dtype dtype) {
    if (dtype == FC_FLOAT16) return (format){11, -14, 15};
    return fc_part_size(dtype) == 4 ? (format){24, -126, 127} : (format){53, -1022, 1023};
}

static double uniform(void) { return (double)(random_bits() >> 11) * 0x1p-53; }
static double either_sign(double x) { return random_bits() & 1 ? x : -x; }

static double in_binades(int least, int greatest) {
    return either_sign(ldexp(1 + uniform(), (int)random_between(least, greatest)));
}

/* Zeros, poles, branch points, and the edges of overflow and underflow. */
static double landmark(format f) {
    const double ln2 = log(2);
    const double right_angle = acos(0);
    switch (random_between(0, 6)) {
    case 0: return 1;
    case 1: return (double)random_between(1, 12) / 4;
    case 2: return (double)random_between(1, 180);
    case 3: return right_angle * (double)random_between(1, 8);
    case 4: return right_angle * (double)random_between(1, 1 << random_between(4, 22));
    case 5: return ln2 * (double)(f.greatest_exponent + random_between(-1, 2));
    default: return ln2 * (double)(f.digits - f.least_exponent);
    }
}

static double random_argument(format f) {
    switch (random_between(0, 7)) {
    case 0: return in_binades(f.least_exponent - f.digits, f.greatest_exponent);
    case 1: return in_binades(-f.digits - 4, 24);
    case 2: return in_binades(-7, 5);
    case 3: return either_sign(uniform());
    case 4: return either_sign(4 * uniform());
    case 5: return either_sign((f.digits - f.least_exponent) * uniform());
    case 6: return either_sign(landmark(f) * (1 + in_binades(-f.digits - 2, -3)));
    default:
        return random_bits() % 4 ? either_sign(landmark(f))
                                 : in_binades(f.greatest_exponent - 2, f.greatest_exponent);
    }
}

static number random_number(fc_dtype dtype) {
    format f = format_of(dtype);
    double re = random_argument(f);
    return (number){re, fc_is_complex(dtype) ? random_argument(f) : 0};
}

/* Most pairs of unrelated numbers would give 0, 1 or infinity. */
static number random_partner(fc_op op, fc_dtype dtype, number x) {
    if (fc_is_complex(dtype)) {
        if (random_bits() % 4 == 0) return (number){(long double)random_between(-99, 99), 0};
        long double distance = hypotl(x.re - 1, x.im);
        if (distance > 0 && distance < 0.1L) return (number){in_binades(-2, 5) / distance, 0};
        double re = in_binades(-6, 4);
        return (number){re, random_bits() % 4 ? in_binades(-6, 4) : 0};
    }
    if (random_bits() & 1) return random_number(dtype);
    if (op != FC_POWER) return (number){x.re * in_binades(-3, 2), 0};
    long double reach = format_of(dtype).greatest_exponent * 1.05 / log2l(fabsl(x.re));
    long double y = reach * either_sign(uniform());
    return (number){x.re < 0 ? rintl(y) : y, 0};
}

static long double ulp_at(long double size, format f) {
    int exponent = size > 0 ? ilogbl(size) : f.least_exponent;
    return ldexpl(1, (exponent < f.least_exponent ? f.least_exponent : exponent) - f.digits + 1);
}

/* Infinity counts as the number after the largest. */
static double real_error(long double got, long double truth, long double scale, format f) {
    if (isnan(got) || isnan(truth)) return isnan(got) && isnan(truth) ? 0 : INFINITY;
    long double top = ldexpl(1, f.greatest_exponent + 1);
    long double miss = fmaxl(-top, fminl(got, top)) - fmaxl(-top, fminl(truth, top));
    return (double)(fabsl(miss) / ulp_at(fminl(scale, top * 0.75L), f));
}

static double error_at(fc_op op, fc_dtype dtype, number x, number y, number got) {
    format f = format_of(dtype);
    if (!fc_is_complex(dtype)) {
        long double truth = real_reference(op, x.re, y.re);
        return real_error(got.re, truth, error_scale(op, x.re, y.re, truth), f);
    }
    number truth = complex_reference(op, x, y);
    long double size = hypotl(truth.re, truth.im);
    if (!(size < ldexpl(1, f.greatest_exponent))) return 0;
    long double miss = hypotl(got.re - truth.re, got.im - truth.im);
    return isnan(miss) ? INFINITY : (double)(miss / ulp_at(size, f));
}

/* float16 goes through float32, as in a plan. */
static void evaluate(fc_op op, fc_dtype dtype, void *out, const void *x, const void *y) {
    const fc_kernel_set *set = fc_kernels();
    if (dtype != FC_FLOAT16) {
        set->function(op, dtype).run(BATCH, out, (const void *[]){x, y}, 0);
        return;
    }
    float wide[2][BATCH];
    set->cast(dtype, FC_FLOAT32).run(BATCH, wide[0], &x, 0);
    set->cast(dtype, FC_FLOAT32).run(BATCH, wide[1], &y, 0);
    set->function(op, FC_FLOAT32).run(BATCH, wide[0], (const void *[]){wide[0], wide[1]}, 0);
    set->cast(FC_FLOAT32, dtype).run(BATCH, out, (const void *[]){wide[0]}, 0);
}

bool has_reference(fc_op op, fc_dtype dtype) {
    return fc_is_complex(dtype) ? has_complex_reference(op) : has_real_reference(op);
}

worst_error measure_error(fc_op op, fc_dtype dtype, long samples) {
    static _Alignas(16) char x[BATCH * FC_LARGEST_ITEM], y[sizeof x], out[sizeof x];
    worst_error worst = {0};
    for (; samples > 0; samples -= BATCH) {
        for (int i = 0; i < BATCH; i++) {
            put_number(x, i, dtype, random_number(dtype));
            if (fc_op_arity(op) == 1) continue;
            bool relative = op == FC_POWER || !fc_is_complex(dtype);
            put_number(y, i, dtype,
                       relative ? random_partner(op, dtype, get_number(x, i, dtype))
                                : random_number(dtype));
        }
        evaluate(op, dtype, out, x, y);
        for (int i = 0; i < BATCH; i++) {
            worst_error here = {0, get_number(x, i, dtype), get_number(y, i, dtype)};
            here.ulps = error_at(op, dtype, here.x, here.y,
                                 get_number(out, i, kernel_result_dtype(op, dtype)));
            if (here.ulps > worst.ulps) worst = here;
        }
    }
    return worst;
}

worst_error measure_whole_power(fc_dtype dtype, int exponent, long samples) {
    static _Alignas(16) char x[BATCH * FC_LARGEST_ITEM], y[FC_LARGEST_ITEM], out[sizeof x];
    format f = format_of(dtype);
    worst_error worst = {.y = {exponent, 0}};
    put_number(y, 0, dtype, worst.y);
    for (; samples > 0; samples -= BATCH) {
        for (int i = 0; i < BATCH; i++) {
            /* Bases whose powers lie anywhere, or about to overflow or to underflow. */
            double edge =
                i % 2 ? f.greatest_exponent + 1 : f.least_exponent - (i % 4) * f.digits / 2.0;
            double near_edge = either_sign(exp2((edge + 4 * uniform() - 2) / exponent));
            put_number(x, i, dtype, i % 3 ? random_number(dtype) : (number){near_edge, 0});
        }
        fc_kernels()
            ->function(FC_POWER_BY_NUMBER, dtype)
            .run(BATCH, out, (const void *[]){x, y}, 2);
        for (int i = 0; i < BATCH; i++) {
            number base = get_number(x, i, dtype);
            double ulps = error_at(FC_POWER, dtype, base, worst.y, get_number(out, i, dtype));
            if (ulps > worst.ulps) worst = (worst_error){ulps, base, worst.y};
        }
    }
    return worst;
}
