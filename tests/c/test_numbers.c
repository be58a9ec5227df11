/* Operators on weak numbers follow Python. Every expected text is what Python prints. */
#include <math.h>
#include <string.h>

#include "expr/number.h"
#include "support/graphs.h"

static const fc_expr *n(int64_t value) { return fc_int(test_graph, value); }
static const fc_expr *f(double value) { return fc_num(test_graph, value); }
static const fc_expr *to_the(int64_t base, int64_t power) { return fc_power(n(base), n(power)); }
static const fc_expr *truth(bool value) { return fc_weak(test_graph, FC_BOOL, &value); }

static const fc_expr *z(double real, double imag) {
    return fc_weak(test_graph, FC_COMPLEX128, (double[]){real, imag});
}

static void assert_is(const fc_expr *x, const char *expected) {
    char text[80];
    assert_non_null(x->number);
    assert_string_equal(fc_number_text(x->number, text, sizeof text), expected);
}

TEST(integers_grow_past_64_bits) {
    assert_is(to_the(10, 20), "100000000000000000000");
    assert_is(fc_subtract(n(INT64_MIN), n(1)), "-9223372036854775809");
    assert_is(fc_abs(n(INT64_MIN)), "9223372036854775808");
    assert_is(fc_floor_divide(to_the(10, 400), to_the(10, 399)), "10");
    assert_is(fc_floor_divide(to_the(-3, 51), to_the(7, 20)), "-26991262");
    assert_is(fc_remainder(to_the(10, 30), n(-7)), "-6");
    assert_is(fc_left_shift(n(-1), n(70)), "-1180591620717411303424");
    assert_is(fc_right_shift(n(-5), to_the(10, 30)), "-1");
    assert_is(fc_bitwise_and(fc_negative(to_the(2, 70)), fc_invert(to_the(2, 70))),
              "-2361183241434822606848");
    assert_is(fc_power(n(-1), fc_add(to_the(10, 400), n(1))), "-1");
}

static const fc_expr *random_integer(void) {
    const fc_expr *x = n(random_between(-3, 3));
    for (ptrdiff_t i = random_between(0, 10); i > 0; i--)
        x = fc_add(fc_left_shift(x, n(random_between(1, 64))), n((int32_t)random_bits()));
    return x;
}

TEST(big_integers_keep_their_identities) {
    for (int i = 0; i < 300; i++) {
        const fc_expr *a = random_integer(), *b = fc_bitwise_or(random_integer(), n(1));
        const fc_expr *rest = fc_remainder(a, b), *bits = n(random_between(0, 200));
        assert_is(fc_equal(fc_add(fc_multiply(fc_floor_divide(a, b), b), rest), a), "True");
        assert_is(fc_less(fc_abs(rest), fc_abs(b)), "True");
        assert_is(fc_greater_equal(fc_multiply(rest, b), n(0)), "True");
        assert_is(
            fc_equal(fc_subtract(fc_bitwise_or(a, b), fc_bitwise_and(a, b)), fc_bitwise_xor(a, b)),
            "True");
        assert_is(fc_equal(fc_right_shift(a, bits), fc_floor_divide(a, fc_power(n(2), bits))),
                  "True");
    }
}

TEST(huge_numbers_are_refused) {
    assert_failed(fc_power(n(9), to_the(9, 9)), FC_ERROR_OVERFLOW, "too large");
    assert_failed(fc_left_shift(n(1), to_the(10, 30)), FC_ERROR_OVERFLOW, "too large");
    assert_failed(fc_add(to_the(10, 400), f(1)), FC_ERROR_OVERFLOW, "convert to float");
    assert_failed(fc_divide(to_the(10, 400), n(3)), FC_ERROR_OVERFLOW, "too large");
    assert_failed(fc_power(f(10), n(400)), FC_ERROR_OVERFLOW, "too large");
    assert_is(fc_multiply(f(1e308), n(10)), "inf");

    char digits[1000];
    fc_number number;
    memset(digits, '9', sizeof digits);
    assert_int_equal(fc_number_set_digits(&number, digits, sizeof digits, 10, NULL),
                     FC_ERROR_OVERFLOW);
    assert_int_equal(fc_number_set_digits(&number, "Ff_ff", 5, 16, NULL), FC_OK);
    assert_is(fc_number_node(test_graph, &number), "65535");
}

TEST(division_rounds_once) {
    assert_is(to_the(10, -3), "0.001");
    assert_is(fc_divide(n(7), n(2)), "3.5");
    assert_is(fc_divide(n(0), n(-2)), "-0.0");
    assert_is(fc_divide(to_the(10, 400), to_the(10, 399)), "10.0");
    assert_is(fc_divide(n(9007199254740993), n(3)), "3002399751580331.0");
    assert_is(fc_divide(n(3), to_the(2, 1075)), "1e-323");
    assert_is(fc_floor_divide(n(1), f(0.2)), "4.0");
    assert_is(fc_remainder(f(-1), f(3)), "2.0");
    assert_is(fc_remainder(f(6), f(-3)), "-0.0");
}

TEST(zero_is_no_divisor) {
    assert_failed(fc_divide(n(1), n(0)), FC_ERROR_ZERO_DIVISION, "division by zero");
    assert_failed(fc_floor_divide(f(1), n(0)), FC_ERROR_ZERO_DIVISION, "division by zero");
    assert_failed(fc_remainder(n(1), truth(false)), FC_ERROR_ZERO_DIVISION, "division by zero");
    assert_failed(fc_divide(n(1), z(0, 0)), FC_ERROR_ZERO_DIVISION, "division by zero");
    assert_failed(to_the(0, -1), FC_ERROR_ZERO_DIVISION, "negative");
}

TEST(integers_compare_exactly_with_floats) {
    assert_is(fc_greater(n(9007199254740993), f(0x1p53)), "True");
    assert_is(fc_equal(f(0x1p70), to_the(2, 70)), "True");
    assert_is(fc_less(to_the(10, 400), f(INFINITY)), "True");
    assert_is(fc_less_equal(n(1), f(NAN)), "False");
    assert_is(fc_not_equal(n(1), f(NAN)), "True");
}

TEST(bools_are_integers) {
    assert_is(fc_add(truth(true), truth(true)), "2");
    assert_is(fc_invert(truth(true)), "False");
    assert_is(fc_bitwise_xor(truth(true), truth(true)), "False");
    assert_is(fc_logical_and(f(0.5), n(2)), "True");
    assert_is(fc_logical_or(f(0), n(0)), "False");
    assert_is(fc_logical_not(z(0, 1)), "False");
}

TEST(complex_numbers) {
    assert_is(fc_power(z(0, 1), n(2)), "(-1+0j)");
    assert_is(fc_power(z(0, 2), n(-1)), "-0.5j");
    assert_is(fc_divide(z(1e200, 1e200), z(1e200, -1e200)), "1j");
    assert_is(fc_subtract(n(1), fc_negative(z(2, 3))), "(3+3j)");
    assert_is(fc_abs(z(3, 4)), "5.0");
    assert_is(fc_imag(fc_power(f(-4), f(0.5))), "2.0");
    assert_failed(fc_less(z(1, 0), n(2)), FC_ERROR_TYPE, "ordered");
    assert_failed(fc_bitwise_and(f(1), n(2)), FC_ERROR_TYPE, "integers");
    assert_failed(fc_left_shift(n(1), n(-1)), FC_ERROR_VALUE, "negative shift");
}

TEST(elements_load_and_store) {
    assert_is(fc_weak(test_graph, FC_INT8, &(int8_t){-128}), "-128");
    assert_is(fc_weak(test_graph, FC_UINT64, &(uint64_t){UINT64_MAX}), "18446744073709551615");
    assert_is(fc_weak(test_graph, FC_BOOL, &(uint8_t){7}), "True");
    assert_is(fc_weak(test_graph, FC_FLOAT16, &(uint16_t){0xc100}), "-2.5");
    assert_is(fc_weak(test_graph, FC_COMPLEX64, (float[]){1, -0.5F}), "(1-0.5j)");

    static const struct {
        double value;
        int8_t stored;
    } casts[] = {{-2.9, -2}, {1e300, 127}, {-INFINITY, -128}, {NAN, 0}};
    int8_t element;
    for (size_t i = 0; i < COUNT_OF(casts); i++) {
        assert_int_equal(fc_number_store(f(casts[i].value)->number, FC_INT8, &element, NULL),
                         FC_OK);
        assert_int_equal(element, casts[i].stored);
    }
    assert_int_equal(fc_number_store(n(-129)->number, FC_INT8, &element, NULL), FC_ERROR_OVERFLOW);
}

TEST(a_parameter_is_not_judged_by_its_first_value) {
    double step = 0, y = 7;
    const fc_expr *p = fc_parameter(test_graph, FC_FLOAT64, &step);
    fc_assignment assignment = {fc_wrap(test_graph, FC_FLOAT64, &y, FC_SCALAR_SHAPE),
                                fc_add(fc_divide(n(1), p), n(1)), FC_CASTING_SAME_KIND};
    assert_false(fc_expr_is_constant(assignment.source));
    assert_int_equal(fc_assign_all(&assignment, 1, NULL), FC_ERROR_ZERO_DIVISION);
    assert_true(y == 7);

    fc_plan *plan = fc_prepare(&assignment, 1, &p, 1, NULL);
    assert_int_equal(fc_plan_run(plan, (void *[]){&step}, NULL), FC_ERROR_ZERO_DIVISION);
    step = 0.25;
    assert_int_equal(fc_plan_run(plan, (void *[]){&step}, NULL), FC_OK);
    assert_true(y == 5);
    fc_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(integers_grow_past_64_bits),
        GRAPH_TEST(big_integers_keep_their_identities),
        GRAPH_TEST(huge_numbers_are_refused),
        GRAPH_TEST(division_rounds_once),
        GRAPH_TEST(zero_is_no_divisor),
        GRAPH_TEST(integers_compare_exactly_with_floats),
        GRAPH_TEST(bools_are_integers),
        GRAPH_TEST(complex_numbers),
        GRAPH_TEST(elements_load_and_store),
        GRAPH_TEST(a_parameter_is_not_judged_by_its_first_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
