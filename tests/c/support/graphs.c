#include "support/graphs.h"

#include <math.h>

fc_context *test_context;
fc_graph *test_graph;
tally test_counts;

int open_test_graph(void **state) {
    (void)state;
    test_counts = (tally){0};
    test_context = counting_context(&test_counts);
    test_graph = fc_graph_new(test_context);
    return test_graph ? 0 : -1;
}

int close_test_graph(void **state) {
    (void)state;
    fc_graph_free(test_graph);
    fc_context_free(test_context);
    /* A context's own memory is counted only as it is freed, so the measure is an unused one. */
    tally unused = {0};
    fc_context_free(counting_context(&unused));
    return test_counts.live_bytes == unused.live_bytes ? 0 : -1;
}

void use_graph_rules(unsigned rules) {
    fc_graph_free(test_graph);
    fc_graph_options options = {sizeof options, test_context, .rules = rules};
    test_graph = fc_graph_new_with(&options);
}

void assert_succeeds(fc_status status, const fc_error *error) {
    if (status != FC_OK) fail_msg("%s", error->message);
}

static const fc_expr *adopted_by(fc_graph *graph, fc_array *array) {
    assert_non_null(array);
    const fc_expr *leaf = fc_operand(graph, array);
    fc_array_release(array);
    return leaf;
}

const fc_expr *adopted(fc_array *array) { return adopted_by(test_graph, array); }

const fc_expr *doubles_leaf(fc_shape shape, const double *values, size_t count) {
    assert_int_equal(fc_shape_size(shape), count);
    return adopted(fc_array_from(test_context, FC_FLOAT64, values, shape, NULL));
}

const fc_expr *counting(fc_shape shape) {
    ptrdiff_t count = fc_shape_size(shape);
    double *values = fc_graph_allocate(test_graph, (size_t)count * sizeof *values);
    for (ptrdiff_t i = 0; i < count; i++) values[i] = (double)i;
    return fc_wrap(test_graph, FC_FLOAT64, values, shape);
}

const fc_expr *of_dtype(fc_dtype dtype) { return fc_wrap(test_graph, dtype, NULL, FC_SHAPE(2)); }

const fc_expr *materialized(const fc_expr *tree) {
    fc_error error;
    fc_array *array = fc_materialize(tree, &error);
    if (!array) fail_msg("%s", error.message);
    return adopted_by(fc_expr_graph(tree), array);
}

static const double *dense_values(const fc_expr *tree, fc_dtype dtype) {
    fc_error error;
    assert_succeeds(fc_expr_status(tree, &error), &error);
    const fc_expr *out = adopted_by(fc_expr_graph(tree),
                                    fc_array_empty(test_context, dtype, fc_expr_shape(tree), NULL));
    assert_succeeds(fc_default_copyto(out, tree, &error), &error);
    return fc_expr_view(out)->data;
}

static void assert_same_doubles(const double *actual, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (actual[i] != expected[i] && !(isnan(actual[i]) && isnan(expected[i])))
            fail_msg("value %zu is %.17g, not %.17g", i, actual[i], expected[i]);
}

void assert_doubles(const fc_expr *tree, const double *expected, size_t count) {
    const double *actual = dense_values(tree, FC_FLOAT64);
    assert_int_equal(fc_shape_size(fc_expr_shape(tree)), count);
    assert_same_doubles(actual, expected, count);
}

void assert_elements(const fc_expr *tree, fc_dtype dtype, const double *values, size_t count,
                     int line) {
    const double *actual = dense_values(materialized(tree), FC_FLOAT64);
    if (fc_expr_dtype(tree) != dtype)
        fail_msg("line %d: the dtype is %s", line, fc_dtype_name(fc_expr_dtype(tree)));
    assert_int_equal(fc_shape_size(fc_expr_shape(tree)), count);
    for (size_t i = 0; i < count; i++) {
        bool same = actual[i] == values[i] && !signbit(actual[i]) == !signbit(values[i]);
        if (!same && !(isnan(actual[i]) && isnan(values[i])))
            fail_msg("line %d: element %zu is %.17g, not %.17g", line, i, actual[i], values[i]);
    }
}

void assert_equal_trees(const fc_expr *actual, const fc_expr *expected) {
    const double *got = dense_values(actual, FC_COMPLEX128);
    const double *wanted = dense_values(expected, FC_COMPLEX128);
    assert_shape(fc_expr_shape(actual), fc_expr_shape(expected));
    assert_int_equal(fc_expr_dtype(actual), fc_expr_dtype(expected));
    assert_same_doubles(got, wanted, 2 * (size_t)fc_shape_size(fc_expr_shape(actual)));
}

void assert_style_named(fc_style style, const char *name) {
    char text[32];
    assert_string_equal(fc_style_text(style, text, sizeof text), name);
}

void assert_failed(const fc_expr *tree, fc_status status, const char *words) {
    fc_error error = {0};
    fc_expr_status(tree, &error);
    assert_error(&error, status, words);
    assert_int_equal(fc_expr_kind_of(tree), FC_EXPR_ERROR);
}

void assert_tree_refused(const fc_expr *tree, fc_status status, const char *words) {
    fc_error error;
    assert_null(fc_materialize(tree, &error));
    assert_error(&error, status, words);
}

void assert_conforms(const fc_expr *sample) {
    fc_error error;
    assert_succeeds(fc_check_conformance(sample, &error), &error);
}

void assert_survives_no_memory(const fc_expr *tree) {
    size_t live_bytes = test_counts.live_bytes;
    for (size_t nth = 1;; nth++) {
        fc_error error;
        test_counts.failing = test_counts.allocations + nth;
        fc_array *result = fc_materialize(tree, &error);
        bool reached = test_counts.allocations >= test_counts.failing;
        test_counts.failing = 0;
        if (!result) assert_error(&error, FC_ERROR_MEMORY, "");
        fc_array_release(result);
        assert_int_equal(test_counts.live_bytes, live_bytes);
        if (result && !reached) return;
    }
}
