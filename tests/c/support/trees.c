#include "support/trees.h"

#include <math.h>

fc_graph *g;

int open_graph(void **state) {
    (void)state;
    g = fc_graph_new(NULL);
    return g == NULL;
}

int close_graph(void **state) {
    (void)state;
    fc_graph_free(g);
    return 0;
}

void use_rules(unsigned rules) {
    fc_graph_free(g);
    g = fc_graph_new_with(&(fc_graph_options){sizeof(fc_graph_options), .rules = rules});
}

const fc_expr *counting(fc_shape shape) {
    ptrdiff_t count = fc_shape_size(shape);
    double *values = fc_graph_allocate(g, (size_t)count * sizeof *values);
    for (ptrdiff_t i = 0; i < count; i++) values[i] = (double)i;
    return fc_wrap(g, FC_FLOAT64, values, shape);
}

const fc_expr *of_dtype(fc_dtype dtype) { return fc_wrap(g, dtype, NULL, FC_SHAPE(2)); }

const fc_expr *computed(const fc_expr *tree) {
    fc_error error;
    fc_array *array = fc_materialize(tree, &error);
    if (!array) fail_msg("%s", error.message);
    const fc_expr *leaf = fc_operand(fc_expr_graph(tree), array);
    fc_array_release(array);
    return leaf;
}

static const double *as_doubles(const fc_expr *tree) {
    return fc_expr_view(computed(fc_cast(computed(tree), FC_FLOAT64)))->data;
}

void assert_elements(const fc_expr *tree, fc_dtype dtype, const double *values, size_t count,
                     int line) {
    const double *actual = as_doubles(tree);
    if (fc_expr_dtype(tree) != dtype)
        fail_msg("line %d: the dtype is %s", line, fc_dtype_name(fc_expr_dtype(tree)));
    assert_int_equal(fc_shape_size(fc_expr_shape(tree)), count);
    for (size_t i = 0; i < count; i++) {
        bool same = actual[i] == values[i] && !signbit(actual[i]) == !signbit(values[i]);
        if (!same && !(isnan(actual[i]) && isnan(values[i])))
            fail_msg("line %d: element %zu is %.17g, not %.17g", line, i, actual[i], values[i]);
    }
}

void assert_same_trees(const fc_expr *actual, const fc_expr *expected) {
    fc_shape shape = fc_expr_shape(expected);
    assert_elements(actual, fc_expr_dtype(expected), as_doubles(expected),
                    (size_t)fc_shape_size(shape), 0);
    assert_shape(fc_expr_shape(actual), shape);
}

void assert_failed(const fc_expr *tree, fc_status status, const char *words) {
    fc_error error = {0};
    fc_expr_status(tree, &error);
    assert_error(&error, status, words);
    assert_int_equal(fc_expr_kind_of(tree), FC_EXPR_ERROR);
}
