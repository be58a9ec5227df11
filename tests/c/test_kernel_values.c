/* The edge values of the element-wise functions. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "platform/platform.h"
#include "support/references.h"
#include "support/testing.h"

typedef struct real_case {
    fc_op op;
    fc_dtype dtype;
    long double expected, operands[3];
} real_case;

static long double apply_real(fc_op op, fc_dtype dtype, long double x, long double y) {
    return apply_kernel(op, dtype, (number){x, 0}, (number){y, 0}, (number){0}).re;
}

static void check(fc_op op, fc_dtype dtype, long double x, long double y, long double got,
                  long double expected) {
    if (!is_same_part(got, expected))
        fail_msg("%s(%.21Lg, %.21Lg) in %s is %.21Lg, not %.21Lg", fc_op_name(op), x, y,
                 fc_dtype_name(dtype), got, expected);
}

static void check_cases(const real_case *cases, size_t count) {
    for (const real_case *c = cases; c < cases + count; c++) {
        const long double *in = c->operands;
        number got = apply_kernel(c->op, c->dtype, (number){in[0], 0}, (number){in[1], 0},
                                  (number){in[2], 0});
        check(c->op, c->dtype, in[0], in[1], got.re, c->expected);
    }
}

TEST(integers_wrap_and_never_trap) {
    static const real_case cases[] = {
        {FC_ADD, FC_UINT8, 0, {255, 1}},
        {FC_ADD, FC_INT64, INT64_MIN, {INT64_MAX, 1}},
        {FC_MULTIPLY, FC_UINT16, 1, {65535, 65535}},
        {FC_NEGATIVE, FC_INT32, INT32_MIN, {INT32_MIN}},
        {FC_ABSOLUTE, FC_INT64, INT64_MIN, {INT64_MIN}},
        {FC_FLOOR_DIVIDE, FC_INT32, 0, {7, 0}},
        {FC_REMAINDER, FC_UINT64, 0, {7, 0}},
        {FC_FLOOR_DIVIDE, FC_INT32, INT32_MIN, {INT32_MIN, -1}},
        {FC_FLOOR_DIVIDE, FC_INT64, INT64_MIN, {INT64_MIN, -1}},
        {FC_FMOD, FC_INT64, 0, {INT64_MIN, -1}},
        {FC_REMAINDER, FC_INT64, -2, {7, -3}},
        {FC_REMAINDER, FC_INT64, 2, {-7, 3}},
        {FC_LEFT_SHIFT, FC_INT64, 0, {1, 64}},
        {FC_LEFT_SHIFT, FC_INT32, 0, {1, -1}},
        {FC_RIGHT_SHIFT, FC_UINT32, 0, {UINT32_MAX, 32}},
        {FC_RIGHT_SHIFT, FC_INT64, -1, {-5, 200}},
        {FC_POWER, FC_INT64, 4052555153018976267, {3, 39}},
        {FC_POWER, FC_INT16, 1, {0, 0}},
        {FC_RECIPROCAL, FC_INT32, 0, {0}},
        {FC_RECIPROCAL, FC_INT32, -1, {-1}},
        {FC_GCD, FC_INT64, 6, {-12, 18}},
        {FC_LCM, FC_INT64, 36, {-12, 18}},
        {FC_BITWISE_COUNT, FC_UINT64, 64, {UINT64_MAX}},
        {FC_BITWISE_COUNT, FC_INT32, 1, {-4}},
        {FC_GREATER, FC_UINT64, 1, {0x1p63, 1}},
        {FC_CLIP, FC_INT16, 2, {5, 9, 2}},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(a_negative_integer_exponent_is_refused) {
    int32_t bases[40] = {0};
    int32_t exponents[40] = {[39] = -1};
    fc_kernel_function *power = fc_kernels()->function(FC_POWER, FC_INT32).run;
    assert_true(power(39, bases, (const void *[]){bases, exponents}, 0));
    assert_false(power(40, bases, (const void *[]){bases, exponents}, 0));
    assert_false(power(40, bases, (const void *[]){bases, &exponents[39]}, 2));
}

TEST(any_nonzero_byte_is_true) {
    static const real_case cases[] = {
        {FC_EQUAL, FC_BOOL, 1, {2, 255}},     {FC_LESS, FC_BOOL, 0, {1, 2}},
        {FC_BITWISE_AND, FC_BOOL, 1, {1, 2}}, {FC_BITWISE_XOR, FC_BOOL, 0, {1, 2}},
        {FC_ADD, FC_BOOL, 1, {128, 128}},     {FC_INVERT, FC_BOOL, 0, {2}},
        {FC_WHERE, FC_BOOL, 1, {2, 4, 0}},    {FC_WHERE, FC_FLOAT64, 5, {128, 5, 6}},
        {FC_WHERE, FC_FLOAT16, 5, {2, 5, 6}}, {FC_FLOOR, FC_BOOL, 1, {7}},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(floats_follow_numpy) {
    static const real_case cases[] = {
        {FC_DIVIDE, FC_FLOAT64, 1, {49, 49}},
        {FC_FLOOR_DIVIDE, FC_FLOAT64, 4, {1, 0.2}},
        {FC_FLOOR_DIVIDE, FC_FLOAT64, -1, {-1, INFINITY}},
        {FC_FLOOR_DIVIDE, FC_FLOAT32, -INFINITY, {-1, 0}},
        {FC_FLOOR_DIVIDE, FC_FLOAT32, -0.0, {-0.0, 3}},
        {FC_REMAINDER, FC_FLOAT64, -0.0, {6, -3}},
        {FC_REMAINDER, FC_FLOAT64, 1, {-1e-30, 1}},
        {FC_REMAINDER, FC_FLOAT32, INFINITY, {-1, INFINITY}},
        {FC_MAXIMUM, FC_FLOAT64, NAN, {1, NAN}},
        {FC_MAXIMUM, FC_FLOAT64, NAN, {NAN, 1}},
        {FC_MINIMUM, FC_FLOAT32, NAN, {1, NAN}},
        {FC_FMAX, FC_FLOAT64, 1, {NAN, 1}},
        {FC_FMIN, FC_FLOAT32, 1, {1, NAN}},
        {FC_CLIP, FC_FLOAT64, NAN, {1, NAN, 2}},
        {FC_SIGN, FC_FLOAT64, 0, {-0.0}},
        {FC_HEAVISIDE, FC_FLOAT64, 0.5, {-0.0, 0.5}},
        {FC_RINT, FC_FLOAT64, 2, {2.5}},
        {FC_CEIL, FC_FLOAT32, -0.0, {-0.5}},
        {FC_NEXTAFTER, FC_FLOAT64, -DBL_TRUE_MIN, {0, -1}},
        {FC_NEXTAFTER, FC_FLOAT32, FLT_MAX, {INFINITY, 0}},
        {FC_NEXTAFTER, FC_FLOAT16, -1 + 0x1p-11, {-1, 0}},
        {FC_SPACING, FC_FLOAT64, -DBL_EPSILON, {-1}},
        {FC_SPACING, FC_FLOAT32, NAN, {INFINITY}},
        {FC_SPACING, FC_FLOAT16, 0x1p-11, {-1}},
        {FC_LDEXP, FC_FLOAT64, 0x1p1023, {DBL_TRUE_MIN, 2097}},
        {FC_LDEXP, FC_FLOAT64, DBL_TRUE_MIN, {1 + DBL_EPSILON, -1075}},
        {FC_LDEXP, FC_FLOAT32, 0, {FLT_MAX, INT64_MIN}},
        {FC_SINC, FC_FLOAT64, 0, {-3}},
        {FC_TANH, FC_FLOAT64, 1.1319210967852997e-16, {1.1319210967852997e-16}},
        {FC_LOGADDEXP2, FC_FLOAT64, 0x3p-1074, {0, -1073}},
        {FC_LOGADDEXP2, FC_FLOAT64, 1e200, {1e200, 0.3}},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(results_that_a_float_can_hold_are_exact) {
    for (fc_dtype dtype = FC_FLOAT32; dtype <= FC_FLOAT64; dtype++) {
        int64_t power_of_ten = 1;
        for (int n = 0; n <= 10; n++, power_of_ten *= 10) {
            long double ten_to_the_n = (long double)power_of_ten;
            const real_case cases[] = {
                {FC_POWER, dtype, ten_to_the_n, {10, n}},
                {FC_LOG10, dtype, n, {ten_to_the_n}},
                {FC_EXP2, dtype, ldexpl(1, -9 * n), {-9 * n}},
                {FC_LOG2, dtype, 9 * n, {ldexpl(1, 9 * n)}},
                {FC_CBRT, dtype, -n, {-n * n * n}},
                {FC_POWER, dtype, -n * n * n, {-n, 3}},
                {FC_HYPOT, dtype, 5 * n, {3 * n, 4 * n}},
            };
            check_cases(cases, COUNT_OF(cases));
        }
    }
}

/* Zeros with their signs, infinities and NaN come out just where C's long double gives them. */
static void check_special(fc_op op, fc_dtype dtype, long double x, long double y) {
    long double truth = real_reference(op, x, y);
    truth = dtype == FC_FLOAT32 ? (float)truth : (double)truth;
    long double got = apply_real(op, dtype, x, y);
    if (op == FC_SINC) truth += 0;
    if (!isnormal(truth) || !isnormal(got)) check(op, dtype, x, y, got, truth);
}

TEST(special_values_are_those_of_c) {
    static const double edges[] = {0,   -0.0, 1,       -1,       2,        -2,        -3,
                                   0.5, -0.5, 0x1p100, -0x1p100, INFINITY, -INFINITY, NAN};
    for (fc_op op = FC_ADD; fc_op_name(op); op++) {
        if (!has_real_reference(op)) continue;
#ifdef _WIN32
        if (op == FC_GAMMA) continue; /* MinGW's tgammal, the reference, is wrong at its poles */
#endif
        size_t pairs = fc_op_arity(op) == 2 ? COUNT_OF(edges) * COUNT_OF(edges) : COUNT_OF(edges);
        for (size_t i = 0; i < pairs; i++)
            for (fc_dtype dtype = FC_FLOAT32; dtype <= FC_FLOAT64; dtype++)
                check_special(op, dtype, edges[i % COUNT_OF(edges)], edges[i / COUNT_OF(edges)]);
    }
}

TEST(large_arguments_that_sleef_gets_wrong_are_mended) {
    static const struct {
        fc_op op;
        double x;
    } cases[] = {
        {FC_SINH, 710},
        {FC_COSH, -710},
        {FC_ARCSINH, 1e200},
        {FC_ARCCOSH, 1e200},
        {FC_LOG1P, 1e308},
        {FC_EXP, 709.782712893384},
        {FC_EXPM1, 709.782712893384},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        long double got = apply_real(cases[i].op, FC_FLOAT64, cases[i].x, 0);
        assert_true(fabsl(got / real_reference(cases[i].op, cases[i].x, 0) - 1) <= DBL_EPSILON);
    }
}

/* Only our own vector maths promises this, and the baseline may use SLEEF's. */
TEST(another_rounding_mode_costs_only_the_last_digits) {
    if (fc_platform_isa() == FC_ISA_BASELINE) skip();
    const fc_op ops[] = {FC_SIN, FC_COS, FC_TAN, FC_SINC, FC_EXP, FC_EXPM1, FC_SINH, FC_CBRT};
    for (size_t i = 0; i < 20 * COUNT_OF(ops); i++) {
        fc_op op = ops[i % COUNT_OF(ops)];
        double x = ldexp(1.37, (int)random_between(-30, 5));
        fesetround(random_bits() & 1 ? FE_UPWARD : FE_DOWNWARD);
        long double got = apply_real(op, FC_FLOAT64, x, 0);
        fesetround(FE_TONEAREST);
        assert_true(fabsl(got / real_reference(op, x, 0) - 1) <= 4 * DBL_EPSILON);
    }
}

TEST(float_remainders_are_exact) {
    check(FC_FMOD, FC_FLOAT64, 1e308, 3e-10, apply_real(FC_FMOD, FC_FLOAT64, 1e308, 3e-10),
          fmod(1e308, 3e-10));
    for (int i = 0; i < 4000; i++) {
        double y = (double)random_between(1, 999) / 1000;
        double x = y * (double)((int64_t)random_bits() >> random_between(6, 63));
        check(FC_FMOD, FC_FLOAT64, x, y, apply_real(FC_FMOD, FC_FLOAT64, x, y), fmod(x, y));
        check(FC_FMOD, FC_FLOAT32, x, y, apply_real(FC_FMOD, FC_FLOAT32, x, y),
              fmodf((float)x, (float)y));
    }
}

TEST(a_single_exponent_takes_numpys_shortcuts) {
    static const double bases[] = {-INFINITY, -0.0, 0.1, NAN};
    const double exponents[] = {2, 0.5, -1, 1, 0};
    for (size_t e = 0; e < COUNT_OF(exponents); e++) {
        double got[COUNT_OF(bases)];
        fc_kernels()
            ->function(FC_POWER_BY_NUMBER, FC_FLOAT64)
            .run(COUNT_OF(bases), got, (const void *[]){bases, &exponents[e]}, 2);
        for (size_t i = 0; i < COUNT_OF(bases); i++) {
            double x = bases[i];
            check(FC_POWER, FC_FLOAT64, x, exponents[e], got[i],
                  (double[]){x * x, sqrt(x), 1 / x, x, 1}[e]);
        }
    }
}

TEST(complex_numbers_follow_numpy) {
    static const struct {
        fc_op op;
        number expected, x, y;
    } cases[] = {
        {FC_DIVIDE, {1, 0}, {1e200, 1e200}, {1e200, 1e200}},
        {FC_DIVIDE, {0, 1}, {-0x1p1023, 0x1p1023}, {0x1p1023, 0x1p1023}},
        {FC_DIVIDE, {INFINITY, NAN}, {1, 0}, {0, 0}},
        {FC_ABSOLUTE, {0x5p700, 0}, {0x3p700, 0x4p700}, {0, 0}},
        {FC_ABSOLUTE, {0x5p-1074, 0}, {0x3p-1074, 0x4p-1074}, {0, 0}},
        {FC_ABSOLUTE, {INFINITY, 0}, {NAN, -INFINITY}, {0, 0}},
        {FC_SQRT, {0, -2}, {-4, -0.0}, {0, 0}},
        {FC_POWER, {0, 2}, {1, 1}, {2, 0}},
        {FC_POWER, {1, 0}, {0, 0}, {0, 0}},
        {FC_POWER, {NAN, NAN}, {0, 0}, {-1, 0}},
        {FC_EXP, {1, -0.0}, {0, -0.0}, {0, 0}},
        {FC_LOG, {-INFINITY, 0}, {0, 0}, {0, 0}},
        {FC_SIGN, {0, -1}, {3, -INFINITY}, {0, 0}},
        {FC_LESS, {1, 0}, {1, 2}, {1, 3}},
        {FC_LESS, {0, 0}, {0, NAN}, {1, 3}},
        {FC_MAXIMUM, {0, NAN}, {5, 5}, {0, NAN}},
        {FC_FMAX, {5, 5}, {5, 5}, {9, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        number x = cases[i].x;
        number got = apply_kernel(cases[i].op, FC_COMPLEX128, x, cases[i].y, x);
        check(cases[i].op, FC_COMPLEX128, x.re, x.im, got.re, cases[i].expected.re);
        check(cases[i].op, FC_COMPLEX128, x.re, x.im, got.im, cases[i].expected.im);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_wrap_and_never_trap),
        cmocka_unit_test(a_negative_integer_exponent_is_refused),
        cmocka_unit_test(any_nonzero_byte_is_true),
        cmocka_unit_test(floats_follow_numpy),
        cmocka_unit_test(results_that_a_float_can_hold_are_exact),
        cmocka_unit_test(special_values_are_those_of_c),
        cmocka_unit_test(large_arguments_that_sleef_gets_wrong_are_mended),
        cmocka_unit_test(another_rounding_mode_costs_only_the_last_digits),
        cmocka_unit_test(float_remainders_are_exact),
        cmocka_unit_test(a_single_exponent_takes_numpys_shortcuts),
        cmocka_unit_test(complex_numbers_follow_numpy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
