/* Asserts the error bounds of docs/functions.md. Given a number of samples, and perhaps the names
 * of functions, it prints that page's table instead, and on stderr where a bound is broken. */
#include <stdio.h>
#include <stdlib.h>

#include "support/testing.h"
#include "support/ulp.h"

enum { QUICK_SAMPLES = 1500 };

static double bound_for(fc_dtype dtype) {
    if (fc_is_complex(dtype)) return 4;
    return dtype == FC_FLOAT32 ? 2 : 1;
}

static bool is_within_bound(fc_op op, fc_dtype dtype, worst_error worst) {
    if (worst.ulps <= bound_for(dtype)) return true;
    fprintf(stderr, "%s %s: %.3g ULP at (%.17Lg, %.17Lg), (%.17Lg, %.17Lg)\n", fc_op_name(op),
            fc_dtype_name(dtype), worst.ulps, worst.x.re, worst.x.im, worst.y.re, worst.y.im);
    return false;
}

/* They are glibc's long double functions. Those of musl and MinGW are no judge. */
static void need_references(void) {
#ifndef __GLIBC__
    skip();
#endif
}

TEST(every_function_is_within_its_bound) {
    need_references();
    int broken = 0;
    for (fc_op op = FC_ADD; fc_op_name(op); op++)
        for (fc_dtype dtype = FC_FLOAT16; dtype <= FC_COMPLEX128; dtype++)
            if (has_reference(op, dtype))
                broken += !is_within_bound(op, dtype, measure_error(op, dtype, QUICK_SAMPLES));
    assert_int_equal(broken, 0);
}

TEST(whole_powers_are_within_the_bound_of_power) {
    need_references();
    int broken = 0;
    for (fc_dtype dtype = FC_FLOAT32; dtype <= FC_FLOAT64; dtype++)
        for (int n = -FC_LARGEST_WHOLE_POWER; n <= FC_LARGEST_WHOLE_POWER; n++)
            if (fc_is_multiplied_out(n))
                broken +=
                    !is_within_bound(FC_POWER, dtype, measure_whole_power(dtype, n, QUICK_SAMPLES));
    assert_int_equal(broken, 0);
}

static bool print_row(fc_op op, long samples) {
    if (!has_reference(op, FC_FLOAT64) && !has_reference(op, FC_COMPLEX128)) return true;
    bool within = true;
    printf("| `%s` |", fc_op_name(op));
    for (fc_dtype dtype = FC_FLOAT16; dtype <= FC_COMPLEX128; dtype++) {
        if (has_reference(op, dtype)) {
            worst_error worst =
                measure_error(op, dtype, fc_is_float(dtype) ? samples : samples / 10);
            within &= is_within_bound(op, dtype, worst);
            printf(" %.2f", worst.ulps);
        }
        printf(" |");
    }
    printf("\n");
    return within;
}

static bool print_table(long samples, char **names) {
    bool within = true;
    puts("| Function | float16 | float32 | float64 | complex64 | complex128 "
         "|\n|---|--:|--:|--:|--:|--:|");
    for (fc_op op = FC_ADD; !*names && fc_op_name(op); op++) within &= print_row(op, samples);
    for (; *names; names++)
        within &= fc_op_named(*names) != FC_NO_OP && print_row(fc_op_named(*names), samples);
    return within;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return print_table(strtol(argv[1], NULL, 10), argv + 2) ? EXIT_SUCCESS : EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_is_within_its_bound),
        cmocka_unit_test(whole_powers_are_within_the_bound_of_power)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
