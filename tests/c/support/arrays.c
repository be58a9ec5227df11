#include "support/arrays.h"

#include <string.h>

const fc_expr *filled(fc_dtype dtype, double value, fc_shape shape) {
    const fc_expr *leaf = adopted(fc_array_empty(test_context, dtype, shape, NULL));
    assert_assigned(leaf, fc_cast(NUMBER(value), dtype));
    return leaf;
}

const fc_expr *noise(fc_dtype dtype, fc_shape shape) {
    const fc_expr *leaf = filled(FC_FLOAT64, 0, shape);
    double *values = data_of(leaf);
    for (ptrdiff_t i = fc_shape_size(shape); i-- > 0;)
        values[i] = (double)(random_bits() >> 11) * 0x1p-52 - 1;
    return dtype == FC_FLOAT64 ? leaf : materialized(fc_cast(leaf, dtype));
}

const fc_expr *repeated(fc_dtype dtype, const void *value, fc_shape shape) {
    static const ptrdiff_t zeros[FC_MAX_RANK];
    return fc_wrap_view(test_graph, &(fc_view){(void *)value, dtype, FC_READ_ONLY, shape, zeros});
}

void *data_of(const fc_expr *leaf) { return fc_expr_view(leaf)->data; }

double first_of(const fc_expr *tree) {
    return *(double *)data_of(materialized(fc_cast(tree, FC_FLOAT64)));
}

const fc_expr *reduced_keeping(fc_reduction reduction, const fc_expr *x, int axis) {
    return fc_reduce(reduction, x,
                     &(fc_reduce_options){sizeof(fc_reduce_options), &axis, 1, .keepdims = true});
}

void assert_assigned(const fc_expr *destination, const fc_expr *source) {
    fc_error error;
    assert_succeeds(fc_assign(destination, source, &error), &error);
}

void assert_assignment_refused(const fc_expr *destination, const fc_expr *source, fc_status status,
                               const char *words) {
    fc_error error;
    assert_int_equal(fc_assign(destination, source, &error), status);
    assert_error(&error, status, words);
}

void assert_everywhere(const fc_expr *tree, double value) {
    const double *values = data_of(materialized(fc_cast(tree, FC_FLOAT64)));
    for (ptrdiff_t i = fc_shape_size(fc_expr_shape(tree)); i-- > 0;)
        if (values[i] != value) fail_msg("element %td is %.17g, not %.17g", i, values[i], value);
}

void assert_same_bits(const fc_expr *actual, const fc_expr *expected) {
    const char *got = data_of(materialized(actual));
    const char *wanted = data_of(materialized(expected));
    assert_shape(fc_expr_shape(actual), fc_expr_shape(expected));
    assert_int_equal(fc_expr_dtype(actual), fc_expr_dtype(expected));
    ptrdiff_t size = (ptrdiff_t)fc_dtype_size(fc_expr_dtype(actual));
    ptrdiff_t bytes = size * fc_shape_size(fc_expr_shape(actual));
    if (memcmp(got, wanted, (size_t)bytes) == 0) return;
    ptrdiff_t first = 0;
    while (got[first] == wanted[first]) first++;
    char text[200];
    fail_msg("element %td differs in %s", first / size, fc_expr_text(actual, text, sizeof text));
}
