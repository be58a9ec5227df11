/* Prepared plans: what they keep, and what each run checks again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/arrays.h"

enum { N = 5000 };

#define INPUTS(...) (const fc_expr *[]){__VA_ARGS__}, COUNT_OF(((const fc_expr *[]){__VA_ARGS__}))
#define ARGUMENTS(...) ((void *[]){__VA_ARGS__})

static const fc_expr *layout(fc_dtype dtype, fc_shape shape) {
    return fc_wrap(test_graph, dtype, NULL, shape);
}

static const fc_expr *int_parameter(int64_t value) {
    return fc_parameter(test_graph, FC_INT64, &value);
}

static fc_plan *prepared_all(const fc_assignment *assignments, size_t count,
                             const fc_expr *const *inputs, size_t input_count) {
    fc_error error;
    fc_plan *plan = fc_prepare(assignments, count, inputs, input_count, &error);
    if (!plan) fail_msg("%s", error.message);
    use_graph_rules(0);
    return plan;
}

/* Frees the test's graph, and starts another. */
static fc_plan *prepared(const fc_expr *destination, const fc_expr *source,
                         const fc_expr *const *inputs, size_t count) {
    return prepared_all(&(fc_assignment){destination, source, FC_CASTING_SAME_KIND}, 1, inputs,
                        count);
}

static void assert_runs(const fc_plan *plan, void *const *arguments) {
    fc_error error;
    assert_succeeds(fc_plan_run(plan, arguments, &error), &error);
}

static void assert_run_refused(const fc_plan *plan, void *const *arguments, fc_status status,
                               const char *words) {
    fc_error error;
    assert_int_equal(fc_plan_run(plan, arguments, &error), status);
    assert_error(&error, status, words);
}

TEST(a_plan_runs_on_new_data_without_allocating) {
    for (ptrdiff_t n = 2; n < 100000; n *= 30) {
        const fc_expr *x = layout(FC_FLOAT64, FC_SHAPE(n, 3));
        const fc_expr *y = layout(FC_FLOAT64, FC_SHAPE(n, 3));
        fc_plan *plan = prepared(y, fc_add(x, VECTOR(1, 2, 3)), INPUTS(x, y));
        for (int run = 0; run < 2; run++) {
            x = noise(FC_FLOAT64, FC_SHAPE(n, 3));
            y = filled(FC_FLOAT64, 0, FC_SHAPE(n, 3));
            test_counts.allocations = 0;
            assert_runs(plan, ARGUMENTS(data_of(x), data_of(y)));
            assert_int_equal(test_counts.allocations, 0);
            assert_same_bits(y, fc_add(x, VECTOR(1, 2, 3)));
        }
        fc_plan_free(plan);
    }
}

/* Has everything that a graph keeps on a node's behalf. */
static const fc_expr *of_every_kind(const fc_expr *x) {
    const fc_expr *range = fc_arange(test_graph, FC_FLOAT64, 0, 50, 1);
    const fc_expr *scalar = fc_scalar(test_graph, FC_FLOAT32, &(float){1.5F});
    const fc_expr *stretched = fc_broadcast_to(fc_sin(range), FC_SHAPE(50, 50));
    const fc_expr *big = fc_power(fc_int(test_graph, 10), fc_int(test_graph, 20));
    const fc_expr *tree = fc_multiply(fc_transpose(x, NULL), fc_broadcast_to(scalar, FC_SHAPE(50)));
    tree = fc_add(tree, fc_divide(SLICED(x, EVERY(-1), FC_AT(3)), big));
    tree = fc_add(fc_expr_flatten(tree), fc_reduce_axis(FC_STD, fc_label(x, "x"), 0));
    return fc_add(fc_power(tree, fc_int(test_graph, 2)), stretched);
}

TEST(a_plan_outlives_its_graph) {
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(50, 50));
    const fc_expr *y = layout(FC_FLOAT64, FC_SHAPE(50, 50));
    fc_plan *plan = prepared(y, of_every_kind(x), INPUTS(y, x));
    x = noise(FC_FLOAT64, FC_SHAPE(50, 50));
    y = filled(FC_FLOAT64, 0, FC_SHAPE(50, 50));
    assert_runs(plan, ARGUMENTS(data_of(y), data_of(x)));
    assert_same_bits(y, of_every_kind(x));
    assert_runs(plan, ARGUMENTS(data_of(x), data_of(x)));
    assert_same_bits(x, y);
    fc_plan_free(plan);
}

TEST(leaves_that_are_no_inputs_are_read_at_each_run) {
    double x[] = {1, 2}, y[2];
    fc_plan *plan = prepared(
        fc_wrap(test_graph, FC_FLOAT64, y, FC_SHAPE(2)),
        fc_multiply(fc_wrap(test_graph, FC_FLOAT64, x, FC_SHAPE(2)), int_parameter(3)), NULL, 0);
    x[1] = 5;
    assert_runs(plan, NULL);
    assert_true(y[0] == 3 && y[1] == 15);
    fc_plan_free(plan);
}

TEST(data_may_be_misaligned_or_overlap_by_any_number_of_bytes) {
    const fc_expr *x = layout(FC_FLOAT32, FC_SHAPE(N));
    const fc_expr *y = layout(FC_FLOAT32, FC_SHAPE(N));
    fc_plan *plan = prepared(y, fc_add(fc_multiply(x, x), NUMBER(1)), INPUTS(x, y));
    const fc_expr *values = noise(FC_FLOAT32, FC_SHAPE(N));
    const void *expected = data_of(materialized(fc_add(fc_multiply(values, values), NUMBER(1))));
    const ptrdiff_t bytes = N * sizeof(float);
    char *memory = fc_graph_allocate(test_graph, 4 * N * sizeof(float));
    const ptrdiff_t shifts[] = {0, 1, -1, 4, -4, 4099, bytes - 4, 4 - bytes, bytes, -bytes};
    for (int misalignment = 0; misalignment < 3; misalignment++) {
        for (size_t i = 0; i < COUNT_OF(shifts); i++) {
            char *in = memory + bytes + misalignment;
            memcpy(in, data_of(values), (size_t)bytes);
            assert_runs(plan, ARGUMENTS(in, in + shifts[i]));
            assert_true(memcmp(in + shifts[i], expected, (size_t)bytes) == 0);
        }
    }
    fc_plan_free(plan);
}

TEST(new_data_may_overlap_a_leaf_that_stays) {
    static double memory[N + 1];
    const fc_expr *y = layout(FC_FLOAT64, FC_SHAPE(N));
    fc_plan *plan = prepared(
        y, fc_add(fc_wrap(test_graph, FC_FLOAT64, memory, FC_SHAPE(N)), NUMBER(1)), INPUTS(y));
    assert_runs(plan, ARGUMENTS(memory + 1));
    assert_everywhere(fc_wrap(test_graph, FC_FLOAT64, memory + 1, FC_SHAPE(N)), 1);
    fc_plan_free(plan);
}

TEST(views_follow_their_input) {
    const fc_expr *x = layout(FC_FLOAT64, FC_SHAPE(N));
    const fc_expr *later = SLICED(x, FROM(1));
    fc_plan *plan = prepared(later, fc_add(later, SLICED(x, UP_TO(-1))), INPUTS(x));
    x = filled(FC_FLOAT64, 1, FC_SHAPE(N));
    assert_runs(plan, ARGUMENTS(data_of(x)));
    assert_everywhere(SLICED(x, FROM(1)), 2);
    fc_plan_free(plan);

    const fc_expr *z = layout(FC_COMPLEX128, FC_SHAPE(2));
    plan = prepared(fc_imag(z), SLICED(fc_real(z), EVERY(-1)), INPUTS(z));
    double parts[] = {1, 0, 2, 0};
    assert_runs(plan, ARGUMENTS(parts));
    assert_true(parts[1] == 2 && parts[3] == 1);
    fc_plan_free(plan);
}

TEST(each_run_checks_the_destinations_and_the_cap) {
    fc_context_set_memory_cap(test_context, 0);
    const fc_expr *a = layout(FC_INT32, FC_SHAPE(2)), *b = layout(FC_INT32, FC_SHAPE(2));
    const fc_expr *c = layout(FC_INT32, FC_SHAPE(2));
    fc_plan *plan =
        prepared_all((fc_assignment[]){{a, b, 0}, {b, fc_add(a, c), 0}}, 2, INPUTS(a, b, c));
    int32_t data[] = {1, 2, 3, 4, 5, 6};
    assert_run_refused(plan, ARGUMENTS(data, data + 1, data + 4), FC_ERROR_VALUE, "overlap");
    assert_run_refused(plan, ARGUMENTS(data, data + 2, data + 3), FC_ERROR_MEMORY, "cap");
    assert_runs(plan, ARGUMENTS(data, data + 2, data + 4));
    assert_memory_equal(data, ((int32_t[]){3, 4, 6, 8, 5, 6}), sizeof data);
    fc_plan_free(plan);
}

TEST(parameters_stay_weak) {
    const fc_expr *x = layout(FC_FLOAT32, FC_SHAPE(1));
    const fc_expr *dt = fc_parameter(test_graph, FC_FLOAT64, &(double){0});
    const fc_expr *tree = fc_multiply(x, fc_divide(NUMBER(1), fc_negative(dt)));
    assert_int_equal(fc_expr_dtype(tree), FC_FLOAT32);
    fc_plan *plan = prepared(x, tree, INPUTS(x, dt));
    float value = 7;
    assert_runs(plan, ARGUMENTS(&value, &(double){0.3}));
    assert_true(value == 7 * (float)(1 / -0.3));
    assert_run_refused(plan, ARGUMENTS(&value, &(double){0}), FC_ERROR_ZERO_DIVISION, "zero");
    assert_run_refused(plan, ARGUMENTS(&value, NULL), FC_ERROR_VALUE, "argument 1 is NULL");
    fc_plan_free(plan);
}

TEST(a_parameter_that_does_not_fit_writes_nothing) {
    const fc_expr *x = layout(FC_UINT8, FC_SHAPE(2)), *y = layout(FC_UINT8, FC_SHAPE(1));
    const fc_expr *p = int_parameter(1000), *q = int_parameter(-1);
    fc_plan *plan =
        prepared_all((fc_assignment[]){{x, fc_add(x, p), 0}, {y, q, 0}}, 2, INPUTS(x, y, p, q));
    uint8_t data[] = {1, 255, 0};
    assert_run_refused(plan, ARGUMENTS(data, data + 2, &(int64_t){300}, &(int64_t){9}),
                       FC_ERROR_OVERFLOW, "300");
    assert_run_refused(plan, ARGUMENTS(data, data + 2, &(int64_t){1}, &(int64_t){-1}),
                       FC_ERROR_OVERFLOW, "-1");
    assert_runs(plan, ARGUMENTS(data, data + 2, &(int64_t){1}, &(int64_t){9}));
    assert_memory_equal(data, ((uint8_t[]){2, 0, 9}), sizeof data);
    fc_plan_free(plan);
}

TEST(a_parameter_may_not_change_the_kind_of_a_power) {
    const fc_expr *x = layout(FC_INT64, FC_SHAPE(1)), *p = int_parameter(1);
    fc_plan *plan = prepared(x, fc_add(x, fc_power(fc_int(test_graph, 2), p)), INPUTS(x, p));
    int64_t value = 0;
    assert_runs(plan, ARGUMENTS(&value, &(int64_t){10}));
    assert_run_refused(plan, ARGUMENTS(&value, &(int64_t){-1}), FC_ERROR_TYPE, "power");
    assert_int_equal(value, 1024);
    fc_plan_free(plan);
}

TEST(a_plan_may_have_thousands_of_parameters) {
    enum { COUNT = 2000 };
    static const fc_expr *inputs[COUNT + 1];
    static void *arguments[COUNT + 1];
    static int64_t values[COUNT + 1];
    const fc_expr *tree = inputs[0] = layout(FC_INT64, FC_SHAPE(1));
    for (int i = 0; i <= COUNT; i++) {
        if (i) tree = fc_add(tree, inputs[i] = int_parameter(0));
        values[i] = i;
        arguments[i] = &values[i];
    }
    fc_plan *plan = prepared(inputs[0], tree, inputs, COUNT + 1);
    assert_runs(plan, arguments);
    assert_int_equal(values[0], COUNT * (COUNT + 1) / 2);
    fc_plan_free(plan);
}

TEST(empty_inputs_need_no_data) {
    const fc_expr *x = layout(FC_FLOAT64, FC_SHAPE(0, 2)), *y = layout(FC_FLOAT64, FC_SHAPE(2));
    fc_plan *plan = prepared(y, fc_reduce_axis(FC_PROD, x, 0), INPUTS(x, y));
    double products[2] = {0};
    assert_runs(plan, ARGUMENTS(NULL, products));
    assert_true(products[0] == 1 && products[1] == 1);
    fc_plan_free(plan);
}

static void assert_not_prepared(const fc_expr *destination, const fc_expr *source,
                                const fc_expr *const *inputs, size_t count, fc_status status,
                                const char *words) {
    fc_error error;
    assert_null(fc_prepare(&(fc_assignment){destination, source, 0}, 1, inputs, count, &error));
    assert_error(&error, status, words);
}

TEST(bad_arguments_are_refused) {
    const fc_expr *x = layout(FC_FLOAT64, FC_SHAPE(3)), *y = layout(FC_FLOAT64, FC_SHAPE(3));
    const fc_expr *misfit = fc_add(x, layout(FC_FLOAT64, FC_SHAPE(2)));
    fc_graph *other = fc_graph_new(NULL);
    const fc_expr *foreign = fc_wrap(other, FC_FLOAT64, NULL, FC_SHAPE(3));
    assert_null(fc_prepare(NULL, 0, NULL, 0, NULL));
    assert_not_prepared(y, NULL, INPUTS(y), FC_ERROR_VALUE, "NULL");
    assert_not_prepared(y, misfit, INPUTS(x, y), FC_ERROR_SHAPE, "(2,)");
    assert_not_prepared(y, x, INPUTS(x, misfit), FC_ERROR_SHAPE, "(2,)");
    assert_not_prepared(y, x, NULL, 2, FC_ERROR_VALUE, "NULL");
    assert_not_prepared(y, x, INPUTS(y), FC_ERROR_VALUE, "must be an input");
    assert_not_prepared(y, x, INPUTS(x, y, x), FC_ERROR_VALUE, "twice");
    assert_not_prepared(y, x, INPUTS(y, SLICED(x, FROM(1))), FC_ERROR_VALUE, "input 1");
    assert_not_prepared(y, x, INPUTS(x, y, NUMBER(1)), FC_ERROR_VALUE, "input 2");
    assert_not_prepared(y, x, INPUTS(x, y, foreign), FC_ERROR_VALUE, "input 2");
    assert_not_prepared(layout(FC_INT8, FC_SHAPE(3)), x, INPUTS(x), FC_ERROR_TYPE, "same_kind");
    assert_assignment_refused(VECTOR(1, 2, 3), x, FC_ERROR_VALUE, "no data");
    fc_graph_free(other);

    fc_plan *plan = prepared(y, x, INPUTS(x, y));
    double data[3];
    assert_run_refused(NULL, NULL, FC_ERROR_VALUE, "NULL");
    assert_run_refused(plan, NULL, FC_ERROR_VALUE, "NULL");
    assert_run_refused(plan, ARGUMENTS(NULL, data), FC_ERROR_VALUE, "argument 0 is NULL");
    fc_plan_free(plan);
    fc_plan_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_plan_runs_on_new_data_without_allocating),
        GRAPH_TEST(a_plan_outlives_its_graph),
        GRAPH_TEST(leaves_that_are_no_inputs_are_read_at_each_run),
        GRAPH_TEST(data_may_be_misaligned_or_overlap_by_any_number_of_bytes),
        GRAPH_TEST(new_data_may_overlap_a_leaf_that_stays),
        GRAPH_TEST(views_follow_their_input),
        GRAPH_TEST(each_run_checks_the_destinations_and_the_cap),
        GRAPH_TEST(parameters_stay_weak),
        GRAPH_TEST(a_parameter_that_does_not_fit_writes_nothing),
        GRAPH_TEST(a_parameter_may_not_change_the_kind_of_a_power),
        GRAPH_TEST(a_plan_may_have_thousands_of_parameters),
        GRAPH_TEST(empty_inputs_need_no_data),
        GRAPH_TEST(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
