/* Plans from formulas and from calls: each run does what fc_evaluate would, without allocating. */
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
    "y[...] = len(x[x > k])",
    "x[...] = abs(x); y[...] = argmax(x[x > 0])",
    "y[...] = k + k",
    "y[...] = roll(x, n) + cumsum(x)",
    "y[...] = percentile(x, k)",
};

typedef const fc_expr *const *leaves;

static ptrdiff_t integer_in(const fc_expr *tree) {
    int64_t n = 0;
    fc_expr_read(tree, NULL, FC_INT64, &n, NULL);
    return (ptrdiff_t)n;
}

#define FROM(start) FC_SLICE(start, FC_OMITTED, 1)
#define UPTO(stop) FC_SLICE(FC_OMITTED, stop, 1)

static const fc_expr *part(const fc_expr *x, fc_index index) { return fc_slice(x, &index, 1); }

/* The formula that `data` points at, in calls. */
static void build(fc_graph *g, leaves operands, void *data) {
    const fc_expr *x = operands[0], *y = operands[1], *n = operands[2], *k = operands[3];
    const char *formula = *(const char *const *)data;
    if (formula == formulas[0]) {
        fc_add_statement(g, y, fc_add(fc_multiply(k, x), n));
    } else if (formula == formulas[1]) {
        const fc_expr *tail = part(y, FROM(integer_in(n)));
        fc_add_statement(g, tail, fc_add(tail, fc_multiply(k, part(x, UPTO(-integer_in(n))))));
    } else if (formula == formulas[2]) {
        fc_array *memory = fc_array_empty(fc_graph_context(g), FC_FLOAT64, fc_expr_shape(x), NULL);
        const fc_expr *t = fc_operand(g, memory), *tail = part(y, FROM(integer_in(n)));
        fc_array_release(memory);
        fc_add_statement(g, t, fc_multiply(x, k));
        fc_add_statement(g, x, fc_subtract(y, fc_reduce(FC_MEAN, tail, NULL)));
        fc_add_statement(g, y, fc_add(t, x));
    } else if (formula == formulas[3]) {
        fc_add_statement(g, part(x, FROM(1)), fc_divide(part(x, UPTO(-1)), n));
        fc_add_statement(g, y, fc_subtract(y, part(x, FC_AT(integer_in(n)))));
    } else if (formula == formulas[4]) {
        fc_add_statement(g, y, fc_int(g, integer_in(fc_reduce(FC_SUM, fc_greater(x, k), NULL))));
    } else if (formula == formulas[5]) {
        fc_add_statement(g, x, fc_abs(x));
        const fc_expr *chosen = fc_routine(
            g, "getitem", FC_ARGUMENTS(FC_VALUE(x), FC_VALUE(fc_greater(x, fc_int(g, 0)))));
        fc_add_statement(g, y, fc_reduce(FC_ARGMAX, chosen, NULL));
    } else {
        fc_array *twice = fc_materialize(fc_add(k, k), NULL);
        fc_add_statement(g, y, fc_operand(g, twice));
        fc_array_release(twice);
    }
}

enum { IN_CALLS = 7, RECIPES = COUNT_OF(formulas) + IN_CALLS };

static const char *formula_of(size_t recipe) { return formulas[recipe % COUNT_OF(formulas)]; }

/* Each formula from its text, and then the first few from calls. */
static fc_plan *prepare(const fc_context *context, size_t recipe, const fc_binding *bindings,
                        size_t count, fc_error *error) {
    if (recipe < COUNT_OF(formulas))
        return fc_prepare_formula(context, formulas[recipe], bindings, count, error);
    return fc_prepare_calls(context, build, (void *)&formulas[recipe - COUNT_OF(formulas)],
                            bindings, count, error);
}

TEST(runs_agree_with_evaluating_whatever_changes) {
    for (size_t i = 0; i < RECIPES; i++) {
        fill();
        fc_error error;
        fc_plan *plan = prepare(NULL, i, OPERANDS(planned.x, planned.y, 9, 1, 1), &error);
        if (!plan) fail_msg("%s: %s", formula_of(i), error.message);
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
                fc_evaluate(NULL, formula_of(i), OPERANDS(direct.x, same_y, length, n, k), NULL,
                            &error))
                fail_msg("%s: %s", formula_of(i), error.message);
            assert_memory_equal(&planned, &direct, sizeof planned);
        }
        fc_plan_free(plan);
    }
}

TEST(runs_stop_allocating_and_nothing_leaks) {
    tally counts = {0};
    fc_context *context = counting_context(&counts);
    size_t context_bytes = counts.live_bytes;
    for (size_t i = 0; i < RECIPES; i++) {
        fill();
        fc_plan *plan = prepare(context, i, OPERANDS(planned.x, planned.y, LONGEST, 1, 1), NULL);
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

static void scale_tail(fc_graph *g, leaves operands, void *calls) {
    ++*(int *)calls;
    const fc_expr *tail = part(operands[1], FROM(integer_in(operands[2])));
    fc_add_statement(g, tail, fc_multiply(tail, operands[3]));
}

static void add_integer(fc_graph *g, leaves operands, void *calls) {
    ++*(int *)calls;
    fc_add_statement(g, operands[1], fc_add(operands[1], operands[2]));
}

TEST(a_builder_is_called_again_only_for_a_number_that_it_read) {
    double y[] = {1, 1, 1}, k = 2;
    int64_t n = 1;
    int calls = 0;
    void *arguments[] = {y, y, &n, &k};
    fc_plan *plan = fc_prepare_calls(NULL, scale_tail, &calls, OPERANDS(NULL, NULL, 3, 1, 0), NULL);
    calls = 0;
    assert_int_equal(fc_plan_run(plan, arguments, NULL), FC_OK);
    assert_int_equal(calls, 0);
    n = 2;
    assert_int_equal(fc_plan_run(plan, arguments, NULL), FC_OK);
    assert_int_equal(calls, 1);
    fc_plan_free(plan);

    plan = fc_prepare_calls(NULL, add_integer, &calls, OPERANDS(NULL, NULL, 3, 1, 0), NULL);
    calls = 0;
    assert_int_equal(fc_plan_run(plan, arguments, NULL), FC_OK);
    assert_int_equal(calls, 0);
    assert_memory_equal(y, ((double[]){3, 4, 6}), sizeof y);
    fc_plan_free(plan);
}

static void copy_through(fc_graph *g, leaves operands, void *memory) {
    fc_add_statement(g, operands[1], operands[3]);
    fc_add_statement(g, operands[0], fc_wrap(g, FC_FLOAT64, memory, FC_SHAPE(3)));
}

TEST(an_argument_may_be_memory_that_the_builder_has_too) {
    double x[3] = {0}, y[3] = {0};
    fc_plan *plan = fc_prepare_calls(NULL, copy_through, y, OPERANDS(NULL, NULL, 3, 0, 0), NULL);
    assert_int_equal(fc_plan_run_with(plan, OPERANDS(x, y, 3, 0, 7), NULL), FC_OK);
    assert_memory_equal(x, ((double[]){7, 7, 7}), sizeof x);
    fc_plan_free(plan);
}

static void add_nothing(fc_graph *g, leaves operands, void *data) {
    (void)g, (void)operands, (void)data;
}

TEST(a_fault_in_calls_is_found_before_the_first_write) {
    double x[] = {1, 2, 3}, y[] = {0, 0, 0};
    fc_error error;
    assert_null(fc_prepare_calls(NULL, add_nothing, NULL, NULL, 0, &error));
    assert_error(&error, FC_ERROR_VALUE, "no statement");
    assert_null(fc_prepare_calls(NULL, NULL, NULL, NULL, 0, &error));
    assert_error(&error, FC_ERROR_VALUE, "NULL");
    fc_graph *g = fc_graph_new(NULL);
    assert_int_equal(fc_add_statement(g, fc_int(g, 0), fc_int(g, 0)), FC_ERROR_VALUE);
    fc_graph_free(g);

    fc_plan *plan = prepare(NULL, COUNT_OF(formulas) + 3, OPERANDS(x, y, 3, 1, 0), NULL);
    assert_int_equal(fc_plan_run_with(plan, OPERANDS(x, y, 3, 3, 0), NULL), FC_ERROR_INDEX);
    assert_memory_equal(x, ((double[]){1, 2, 3}), sizeof x);
    fc_plan_free(plan);
}

static void fail_each_allocation(size_t recipe) {
    tally counts = {0};
    fc_context *context = counting_context(&counts);
    size_t context_bytes = counts.live_bytes;
    for (size_t failing = 1; counts.allocations >= counts.failing; failing++) {
        counts.allocations = 0;
        counts.failing = failing;
        fc_error error = {0};
        fc_plan *plan = prepare(context, recipe, OPERANDS(NULL, NULL, 9, 1, 1), &error);
        if (!plan || fc_plan_run_with(plan, OPERANDS(planned.x, planned.y, LONGEST, 2, 1), &error))
            assert_int_equal(error.status, FC_ERROR_MEMORY);
        fc_plan_free(plan);
        assert_int_equal(counts.live_bytes, context_bytes);
    }
    fc_context_free(context);
}

TEST(any_allocation_may_fail) {
    fail_each_allocation(2);
    fail_each_allocation(COUNT_OF(formulas) + 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_agree_with_evaluating_whatever_changes),
        cmocka_unit_test(runs_stop_allocating_and_nothing_leaks),
        cmocka_unit_test(a_slice_bound_is_an_argument_of_a_plan_made_without_data),
        cmocka_unit_test(a_custom_array_is_an_argument),
        cmocka_unit_test(a_run_that_fails_writes_nothing_and_spoils_nothing),
        cmocka_unit_test(a_builder_is_called_again_only_for_a_number_that_it_read),
        cmocka_unit_test(a_fault_in_calls_is_found_before_the_first_write),
        cmocka_unit_test(an_argument_may_be_memory_that_the_builder_has_too),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
