/* fc_prepare_formula: each run does what fc_evaluate would, without allocating. */
#include <string.h>

#include "fusecast/fusecast.h"
#include "support/testing.h"

enum { LONGEST = 3000 };
typedef struct buffers {
    double x[LONGEST], y[LONGEST];
} buffers;

static buffers planned, direct;

static void fill(void) {
    for (int i = 0; i < LONGEST; i++) {
        planned.x[i] = (double)random_between(-9, 9);
        planned.y[i] = (double)random_between(1, 9);
    }
    direct = planned;
}

#define OPERANDS(x, y, length, n, k)                                                               \
    FC_BINDINGS(FC_BUFFER("x", FC_FLOAT64, x, FC_SHAPE(length)),                                   \
                FC_BUFFER("y", FC_FLOAT64, y, FC_SHAPE(length)), FC_INTEGER("n", n),               \
                FC_NUMBER("k", k))

static const char *const formulas[] = {
    "y[...] = k*x + n",
    "y[n:] += k*x[:-n]",
    "t = x*k; x[...] = y - mean(y[n:]); y[...] = t + x",
    "x[1:] = x[:-1] / n; y -= x[n]",
    "y[...] = roll(x, n) + cumsum(x)",
    "y[...] = percentile(x, k)",
    "y[...] = len(x[x > k])",
};

TEST(runs_agree_with_evaluating_whatever_changes) {
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        fill();
        fc_error error;
        fc_plan *plan =
            fc_prepare_formula(NULL, formulas[i], OPERANDS(planned.x, planned.y, 9, 1, 1), &error);
        if (!plan) fail_msg("%s: %s", formulas[i], error.message);
        ptrdiff_t length = 9, n = 1;
        for (int run = 0; run < 60; run++) {
            fill();
            if (run % 4 == 1) length = random_between(5, LONGEST - 1);
            if (run % 3 == 1) n = random_between(1, 4);
            double k = (double)random_between(0, 5) / 2;
            bool overlapping = run % 5 == 4;
            double *y = overlapping ? planned.x + 1 : planned.y;
            double *same_y = overlapping ? direct.x + 1 : direct.y;
            if (fc_plan_run_with(plan, OPERANDS(planned.x, y, length, n, k), &error) ||
                fc_evaluate(NULL, formulas[i], OPERANDS(direct.x, same_y, length, n, k), NULL,
                            &error))
                fail_msg("%s: %s", formulas[i], error.message);
            assert_memory_equal(&planned, &direct, sizeof planned);
        }
        fc_plan_free(plan);
    }
}

TEST(runs_stop_allocating_and_nothing_leaks) {
    tally counts = {0};
    fc_context *context = counting_context(&counts);
    size_t context_bytes = counts.live_bytes;
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        fill();
        fc_plan *plan = fc_prepare_formula(context, formulas[i],
                                           OPERANDS(planned.x, planned.y, LONGEST, 1, 1), NULL);
        size_t settled = 0;
        for (ptrdiff_t run = 0; run < 200; run++) {
            if (run == 100) settled = counts.allocations;
            ptrdiff_t length = LONGEST - 29 * (run % 100), n = 1 + run % 4;
            assert_int_equal(
                fc_plan_run_with(plan, OPERANDS(planned.x, planned.y, length, n, 0.5), NULL),
                FC_OK);
        }
        assert_int_equal(counts.allocations, settled);
        fc_plan_free(plan);
        assert_int_equal(counts.live_bytes, context_bytes);
    }
    fc_context_free(context);
}

TEST(a_slice_bound_is_an_argument_of_a_plan_made_without_data) {
    double x[] = {1, 2, 3, 4}, y[4] = {0}, k = 10;
    fc_plan *plan =
        fc_prepare_formula(NULL, "y[n:] += k*x[n:]", OPERANDS(NULL, NULL, 4, 0, 0), NULL);
    for (int64_t n = 1; n < 6; n++)
        assert_int_equal(fc_plan_run(plan, (void *[]){x, y, &n, &k}, NULL), FC_OK);
    assert_memory_equal(y, ((double[]){0, 20, 60, 120}), sizeof y);
    assert_int_equal(fc_plan_run(plan, (void *[]){x, y, NULL, &k}, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_plan_run(plan, (void *[]){NULL, y, &(int64_t){1}, &k}, NULL),
                     FC_ERROR_VALUE);
    fc_plan_free(plan);
}

static fc_status read_constant(const fc_array *self, fc_run run, void *values, fc_error *error) {
    (void)error;
    for (ptrdiff_t i = 0; i < run.count; i++)
        ((double *)values)[i] = *(const double *)fc_array_state(self);
    return FC_OK;
}

static fc_array *constant(double value) {
    static const fc_array_type type = {sizeof type, "constant", .read = read_constant};
    return fc_array_custom(NULL, &type, FC_FLOAT64, FC_SHAPE(3), &value, sizeof value, NULL);
}

TEST(a_custom_array_is_an_argument) {
    fc_array *first = constant(1), *second = constant(10);
    double y[3] = {0};
    fc_plan *plan = fc_prepare_formula(
        NULL, "y += r",
        FC_BINDINGS(FC_BUFFER("y", FC_FLOAT64, y, FC_SHAPE(3)), FC_OPERAND("r", first)), NULL);
    assert_int_equal(fc_plan_run(plan, (void *[]){y, first}, NULL), FC_OK);
    fc_array_release(first);
    assert_int_equal(fc_plan_run(plan, (void *[]){y, NULL}, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_plan_run(plan, (void *[]){y, second}, NULL), FC_OK);
    assert_memory_equal(y, ((double[]){11, 11, 11}), sizeof y);
    fc_array_release(second);
    fc_plan_free(plan);
}

TEST(a_run_that_fails_writes_nothing_and_spoils_nothing) {
    double x[] = {1, 2, 3}, y[] = {0, 0, 0};
    fc_error error;
    assert_null(fc_prepare_formula(NULL, "x + y", OPERANDS(x, y, 3, 0, 0), &error));
    assert_error(&error, FC_ERROR_VALUE, "nowhere to go");
    fc_plan *plan = fc_prepare_formula(NULL, "x += 1; y += x[n]", OPERANDS(x, y, 3, 0, 0), NULL);
    assert_int_not_equal(fc_plan_run_with(plan, OPERANDS(x, y, 3, 3, 0), NULL), FC_OK);
    fc_plan_run_with(plan, FC_BINDINGS(FC_NUMBER("k", 1)), &error);
    assert_error(&error, FC_ERROR_VALUE, "needs 4 bindings");
    fc_binding k = FC_NUMBER("k", 1);
    fc_plan_run_with(plan, FC_BINDINGS(k, k, k, k), &error);
    assert_error(&error, FC_ERROR_NAME, "must be 'x'");
    assert_int_equal(fc_plan_run_with(plan, OPERANDS(x, y, 3, 2, 0), NULL), FC_OK);
    assert_memory_equal(y, ((double[]){4, 4, 4}), sizeof y);
    fc_plan_free(plan);
}

TEST(any_allocation_may_fail) {
    tally counts = {0};
    fc_context *context = counting_context(&counts);
    size_t context_bytes = counts.live_bytes;
    for (size_t failing = 1; counts.allocations >= counts.failing; failing++) {
        counts.allocations = 0;
        counts.failing = failing;
        fc_error error = {0};
        fc_plan *plan =
            fc_prepare_formula(context, formulas[2], OPERANDS(NULL, NULL, 9, 1, 1), &error);
        if (!plan || fc_plan_run_with(plan, OPERANDS(planned.x, planned.y, LONGEST, 2, 1), &error))
            assert_int_equal(error.status, FC_ERROR_MEMORY);
        fc_plan_free(plan);
        assert_int_equal(counts.live_bytes, context_bytes);
    }
    fc_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_agree_with_evaluating_whatever_changes),
        cmocka_unit_test(runs_stop_allocating_and_nothing_leaks),
        cmocka_unit_test(a_slice_bound_is_an_argument_of_a_plan_made_without_data),
        cmocka_unit_test(a_custom_array_is_an_argument),
        cmocka_unit_test(a_run_that_fails_writes_nothing_and_spoils_nothing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
