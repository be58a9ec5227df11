/* A reduction of pieces is the reduction of the whole. */
#include <math.h>

#include "fusecast/reduction.h"
#include "support/graphs.h"

static const fc_expr *in_pieces(const fc_expr *node, bool cut_rows, bool cut_columns) {
    const fc_expr *x = fc_expr_operand(node, 0);
    const ptrdiff_t rows[] = {0, cut_rows ? 1 : 0, 4}, columns[] = {0, cut_columns ? 3 : 0, 4};
    fc_reduction_state halves[] = {fc_reduction_start(node), fc_reduction_start(node)};
    for (int i = 1; i >= !cut_rows; i--)
        for (int j = 1; j >= !cut_columns; j--) {
            const fc_expr *piece = fc_slice(x, FC_INDICES(FC_SLICE(rows[i], rows[i + 1], 1),
                                                          FC_SLICE(columns[j], columns[j + 1], 1)));
            halves[j] = fc_reduction_add(halves[j], piece, (ptrdiff_t[]){rows[i], columns[j]});
            halves[j].value = materialized(halves[j].value);
            if (halves[j].extra) halves[j].extra = materialized(halves[j].extra);
            if (halves[j].residue) halves[j].residue = materialized(halves[j].residue);
        }
    return fc_reduction_finish(fc_reduction_merge(halves[1], halves[0]));
}

static void assert_close(const fc_expr *actual, const fc_expr *expected) {
    assert_int_equal(fc_expr_dtype(actual), fc_expr_dtype(expected));
    assert_shape(fc_expr_shape(actual), fc_expr_shape(expected));
    const fc_expr *distance = fc_abs(fc_subtract(fc_cast(actual, FC_COMPLEX128), expected));
    bool single = fc_expr_dtype(actual) == FC_FLOAT32;
    const fc_expr *close = fc_less(distance, fc_num(test_graph, single ? 1e-6 : 1e-14));
    const fc_expr *both_nan = fc_logical_and(fc_isnan(actual), fc_isnan(expected));
    ASSERT_GIVES(fc_reduce(FC_ALL, fc_logical_or(close, both_nan), NULL), FC_BOOL, 1);
}

TEST(a_variance_far_from_zero_keeps_its_digits) {
    const fc_expr *x =
        fc_reshape(VECTOR(1, 2, 2, 0, 1, 3, 1, 1, 2, 0, 1, 3, 0, 1, 2, 2), FC_SHAPE(4, 4));
    const fc_expr *far = fc_reduce(FC_VAR, fc_add(x, fc_num(test_graph, 1e7)), NULL);
    assert_close(in_pieces(far, true, true), fc_reduce(FC_VAR, x, NULL));
}

TEST(pieces_in_any_order_give_the_whole) {
    const fc_expr *plain = VECTOR(1, 2, -1, 2, -1, 2, 1, 1, 2, -1, 1, -1, 0, 1, 2, 2);
    const fc_expr *gaps = VECTOR(1, 2, -1, NAN, -1, NAN, 1, 1, 2, -1, 1, -1, 0, NAN, 2, 2);
    const fc_expr *operands[] = {plain,
                                 gaps,
                                 fc_cast(plain, FC_INT8),
                                 fc_cast(plain, FC_FLOAT32),
                                 fc_cast(plain, FC_BOOL),
                                 fc_cast(plain, FC_COMPLEX128)};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        for (fc_reduction r = FC_SUM; fc_reduction_name(r); r++)
            for (int axis = -1; axis < 2; axis++) {
                const fc_expr *x = fc_reshape(operands[i], FC_SHAPE(4, 4));
                fc_reduce_options options = {sizeof options, axis < 0 ? NULL : &axis, 1, i % 2,
                                             .ddof = r == FC_VAR};
                const fc_expr *node = fc_reduce(r, x, &options);
                assert_close(in_pieces(node, axis != 1, axis != 0), node);
            }
}

/* Threads merge in a reducer's kernel, and pieces by the join of the same row. */
TEST(threads_and_pieces_agree_on_ties_and_special_values) {
    enum { LENGTH = 1 << 18 };
    static double values[LENGTH];
    static const double special[] = {NAN, INFINITY, -INFINITY, -1, 0, 2};
    static const fc_dtype dtypes[] = {FC_BOOL, FC_FLOAT32, FC_FLOAT64, FC_COMPLEX128};
    for (size_t round = 0; round < 24; round++) {
        for (size_t i = 0; i < LENGTH; i++) values[i] = 1;
        for (int i = 0; i < 4; i++)
            values[random_between(0, LENGTH - 1)] = special[random_between((int)round % 3, 5)];
        const fc_expr *x =
            fc_cast(fc_wrap(test_graph, FC_FLOAT64, values, FC_SHAPE(LENGTH)), dtypes[round % 4]);
        for (fc_reduction r = FC_SUM; fc_reduction_name(r); r++) {
            if (r == FC_PROD || r == FC_VAR || r == FC_STD) continue; /* their order matters */
            const fc_expr *node = fc_reduce(r, x, NULL);
            fc_reduction_state pieces = fc_reduction_start(node);
            for (ptrdiff_t end = LENGTH, start; end > 0; end = start) {
                start = end - LENGTH / 4;
                pieces = fc_reduction_add(pieces, fc_slice(x, FC_INDICES(FC_SLICE(start, end, 1))),
                                          &start);
            }
            const fc_expr *whole = materialized(node),
                          *merged = materialized(fc_reduction_finish(pieces));
            ASSERT_GIVES(fc_logical_or(fc_equal(whole, merged),
                                       fc_logical_and(fc_isnan(whole), fc_isnan(merged))),
                         FC_BOOL, 1);
        }
    }
}

TEST(misuse_is_an_error_node) {
    const fc_expr *x = VECTOR(1, 2);
    assert_failed(fc_reduction_finish(fc_reduction_start(x)), FC_ERROR_VALUE, "no reduction");
    fc_reduction_state sum = fc_reduction_start(fc_reduce(FC_SUM, x, NULL));
    assert_failed(fc_reduction_finish(sum), FC_ERROR_VALUE, "before any piece");
    assert_failed(fc_reduction_add(sum, fc_cast(x, FC_INT8), NULL).value, FC_ERROR_VALUE, "dtype");
    fc_reduce_options whole = {sizeof whole, .dtype = FC_INT32};
    assert_failed(fc_reduction_start(fc_reduce(FC_VAR, x, &whole)).value, FC_ERROR_UNSUPPORTED,
                  "integer dtype");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_variance_far_from_zero_keeps_its_digits),
        GRAPH_TEST(pieces_in_any_order_give_the_whole),
        GRAPH_TEST(threads_and_pieces_agree_on_ties_and_special_values),
        GRAPH_TEST(misuse_is_an_error_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
