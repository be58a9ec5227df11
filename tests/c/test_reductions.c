/* Reductions through the whole engine, at sizes past one block. */
#include <math.h>

#include "support/arrays.h"

enum { A = 37, B = 5, C = 611 };

static const fc_expr *sum_along(const fc_expr *x, unsigned mask) {
    int axes[FC_MAX_RANK], count = 0;
    for (int axis = 0; axis < FC_MAX_RANK; axis++)
        if (mask >> axis & 1) axes[count++] = axis;
    return fc_reduce(
        FC_SUM, x, &(fc_reduce_options){sizeof(fc_reduce_options), axes, count, .keepdims = true});
}

/* Whole numbers below 2**bits: their sums pass what the float holds, and are exact in int64. */
static void check_sums(fc_dtype dtype, int bits, fc_shape shape, double epsilon) {
    const fc_expr *magnitudes = fc_abs(noise(FC_FLOAT64, shape));
    const fc_expr *whole =
        materialized(fc_cast(fc_floor(fc_multiply(magnitudes, NUMBER(ldexp(1, bits)))), FC_INT64));
    const fc_expr *x = materialized(fc_cast(whole, dtype));
    const fc_expr *by_columns = fc_transpose(materialized(fc_transpose(x, NULL)), NULL);
    for (unsigned mask = 1; mask < 1U << shape.rank; mask++) {
        const fc_expr *exact = sum_along(whole, mask);
        const int64_t *wanted = data_of(materialized(exact));
        for (int order = 0; order < 2; order++) {
            const fc_expr *sums = sum_along(order ? by_columns : x, mask);
            const int64_t *got = data_of(materialized(fc_cast(sums, FC_INT64)));
            for (ptrdiff_t i = fc_shape_size(fc_expr_shape(sums)); i-- > 0;)
                if (fabs((double)(got[i] - wanted[i])) > epsilon * (double)wanted[i])
                    fail_msg("axes %u: sum %td is off by %g", mask, i,
                             (double)(got[i] - wanted[i]));
        }
    }
}

TEST(float32_sums_are_rounded_once_along_any_axes) {
    check_sums(FC_FLOAT32, 24, FC_SHAPE(A, B, C), 0x1p-24);
    check_sums(FC_FLOAT32, 24, FC_SHAPE(50000, 2), 0x1p-24);
}

TEST(float64_sums_are_within_two_roundings_along_any_axes) {
    check_sums(FC_FLOAT64, 46, FC_SHAPE(A, B, C), 0x1p-52);
    check_sums(FC_FLOAT64, 46, FC_SHAPE(50000, 2), 0x1p-52);
}

TEST(a_float32_sum_down_columns_does_not_stall) {
    const fc_expr *x = filled(FC_FLOAT32, 1, FC_SHAPE(1001, 2));
    assert_assigned(SLICED(x, FC_AT(0)), NUMBER(0x1p24));
    assert_everywhere(fc_reduce_axis(FC_SUM, x, 0), 16778216);
}

TEST(a_deviation_survives_a_large_mean) {
    const fc_expr *x = filled(FC_FLOAT64, 1e9, FC_SHAPE(20000, 3));
    assert_assigned(SLICED(x, EVERY(2)), NUMBER(1e9 + 1));
    assert_everywhere(fc_reduce_axis(FC_STD, x, 0), 0.5);
    assert_everywhere(fc_reduce(FC_STD, x, NULL), 0.5);
}

TEST(the_first_nan_or_extreme_wins_across_blocks_and_threads) {
    fc_context_set_threads(test_context, 4);
    const fc_expr *x = filled(FC_FLOAT64, 0, FC_SHAPE(400, 500));
    double(*values)[500] = data_of(x);
    values[390][1] = values[7][499] = 1;
    assert_everywhere(fc_reduce(FC_ARGMAX, x, NULL), 7 * 500 + 499);
    assert_everywhere(fc_reduce(FC_ARGMAX, fc_transpose(x, NULL), NULL), 400 + 390);
    values[399][2] = values[300][3] = NAN;
    assert_everywhere(fc_reduce(FC_ARGMIN, x, NULL), 300 * 500 + 3);
    assert_everywhere(fc_isnan(fc_reduce(FC_MAX, x, NULL)), 1);
}

static const fc_expr *softmax_of(const fc_expr *x, const fc_expr *(*settle)(const fc_expr *)) {
    const fc_expr *e = fc_exp(fc_subtract(x, settle(reduced_keeping(FC_MAX, x, -1))));
    return fc_divide(e, settle(reduced_keeping(FC_SUM, e, -1)));
}

static const fc_expr *as_it_is(const fc_expr *x) { return x; }

TEST(rows_that_fit_a_block_are_reduced_where_they_are_computed) {
    static const ptrdiff_t lengths[] = {2, 5, 9, 100, 1024, 1025};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(3, 71, lengths[i]));
        const fc_expr *expected = softmax_of(x, materialized);
        assert_same_bits(softmax_of(x, as_it_is), expected);
        for (int axis = 0; axis < 3; axis++) {
            assert_same_bits(fc_reduce_axis(FC_MIN, softmax_of(x, as_it_is), axis),
                             fc_reduce_axis(FC_MIN, expected, axis));
        }
    }
}

TEST(a_sum_of_negative_zeros_is_zero_however_few_they_are) {
    for (ptrdiff_t terms = 1; terms <= 5; terms++) {
        const fc_expr *x = fc_multiply(filled(FC_FLOAT32, -1, FC_SHAPE(300, 1)),
                                       filled(FC_FLOAT32, 0, FC_SHAPE(terms)));
        assert_everywhere(fc_signbit(fc_reduce_axis(FC_SUM, x, 1)), 0);
    }
}

TEST(empty_arrays_give_empty_results_and_identities) {
    const ptrdiff_t huge = (ptrdiff_t)1 << 40;
    const fc_expr *none = filled(FC_FLOAT64, 0, FC_SHAPE(0, 20000));
    assert_shape(fc_expr_shape(materialized(fc_sin(none))), FC_SHAPE(0, 20000));
    assert_shape(fc_expr_shape(materialized(fc_reduce_axis(FC_MAX, none, 1))), FC_SHAPE(0));
    assert_everywhere(fc_add(fc_reduce_axis(FC_SUM, none, 0), NUMBER(3)), 3);
    assert_everywhere(fc_reduce_axis(FC_ALL, none, 0), 1);
    assert_everywhere(fc_isnan(fc_reduce_axis(FC_MEAN, none, 0)), 1);
    assert_everywhere(fc_reduce(FC_SUM, fc_reduce_axis(FC_PROD, none, 0), NULL), 20000);
    assert_everywhere(fc_add(filled(FC_FLOAT64, 2, FC_SHAPE(9, 20000)), sum_along(none, 1)), 2);
    assert_everywhere(fc_reduce(FC_PROD, filled(FC_INT8, 0, FC_SHAPE(huge, 0, 3)), NULL), 1);
    assert_tree_refused(fc_reduce_axis(FC_MIN, none, 0), FC_ERROR_VALUE, "min");
}

TEST(all_32_axes_may_be_in_use) {
    ptrdiff_t twos[FC_MAX_RANK], lengths[FC_MAX_RANK];
    for (int axis = 0; axis < FC_MAX_RANK; axis++) {
        twos[axis] = 2;
        lengths[axis] = axis % 3 == 1 || axis == 0 ? 2 : 1;
    }
    const fc_expr *x = noise(FC_FLOAT64, (fc_shape){FC_MAX_RANK, lengths});
    const fc_expr *compact = fc_reshape(x, (fc_shape){12, twos});
    const fc_expr *result =
        fc_subtract(fc_transpose(x, NULL), fc_transpose(sum_along(x, 1U << 31 | 1), NULL));
    const fc_expr *expected =
        fc_transpose(fc_subtract(compact, sum_along(compact, 1U << 11 | 1)), NULL);
    assert_same_bits(fc_reshape(materialized(result), (fc_shape){12, twos}), expected);
}

TEST(leading_alignment_matches_a_reduction_with_the_first_axes) {
    for (ptrdiff_t n = 3; n <= 300; n *= 10) {
        use_graph_rules(FC_ALIGN_LEADING);
        const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(n, n, 2));
        const fc_expr *weighted = fc_multiply(x, noise(FC_FLOAT64, FC_SHAPE(n)));
        const fc_expr *kept = materialized(reduced_keeping(FC_MAX, materialized(weighted), 2));
        assert_same_bits(fc_subtract(x, fc_reduce_axis(FC_MAX, weighted, 2)), fc_subtract(x, kept));
        const fc_expr *by_row = fc_reduce_axis(FC_MIN, fc_reduce_axis(FC_MAX, weighted, 2), 1);
        assert_same_bits(fc_subtract(x, by_row),
                         fc_subtract(x, materialized(reduced_keeping(FC_MIN, kept, 1))));
    }
}

static fc_status count_up(void *result, const void *const *operands, void *data, fc_error *error) {
    (void)operands, (void)error;
    *(double *)result = (*(double *)data)++;
    return FC_OK;
}

TEST(an_impure_function_keeps_c_order_under_any_layout_and_reduction) {
    enum { ROWS = 90, COLUMNS = 1500 };
    fc_context_set_threads(test_context, 4);
    double calls = 0;
    fc_signature signature = {FC_FLOAT64, (fc_dtype[]){FC_FLOAT64}, .scalar = count_up};
    fc_function function = {sizeof function, "count_up", 1, true, &signature, 1, &calls};
    const fc_expr *x = fc_transpose(filled(FC_FLOAT64, 0, FC_SHAPE(COLUMNS, ROWS)), NULL);
    const fc_expr *counted = fc_apply_function(test_graph, &function, &x, 1);
    const fc_expr *expected =
        fc_reshape(adopted(fc_array_arange(NULL, FC_FLOAT64, 0, ROWS * COLUMNS, 1, NULL)),
                   FC_SHAPE(ROWS, COLUMNS));
    assert_assigned(x, counted);
    assert_same_bits(x, expected);
    for (unsigned mask = 1; mask < 4; mask++) {
        calls = 0;
        assert_same_bits(fc_add(x, sum_along(counted, mask)), fc_add(x, sum_along(expected, mask)));
        assert_true(calls == ROWS * COLUMNS);
    }
}

TEST(natural_strides_follow_the_larger_operands) {
    const fc_expr *by_rows = filled(FC_FLOAT32, 0, FC_SHAPE(4, 3, 2));
    const fc_expr *by_columns = fc_transpose(filled(FC_FLOAT32, 0, FC_SHAPE(2, 3, 4)), NULL);
    ptrdiff_t strides[3];
    fc_natural_strides(fc_sin(by_rows), strides);
    assert_shape((fc_shape){3, strides}, FC_SHAPE(24, 8, 4));
    fc_natural_strides(fc_add(by_columns, SLICED(by_rows, FC_AT(0))), strides);
    assert_shape((fc_shape){3, strides}, FC_SHAPE(4, 16, 48));
    fc_natural_strides(fc_reduce_axis(FC_SUM, by_columns, 1), strides);
    assert_shape((fc_shape){2, strides}, FC_SHAPE(4, 16));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(float32_sums_are_rounded_once_along_any_axes),
        GRAPH_TEST(float64_sums_are_within_two_roundings_along_any_axes),
        GRAPH_TEST(a_float32_sum_down_columns_does_not_stall),
        GRAPH_TEST(a_deviation_survives_a_large_mean),
        GRAPH_TEST(the_first_nan_or_extreme_wins_across_blocks_and_threads),
        GRAPH_TEST(rows_that_fit_a_block_are_reduced_where_they_are_computed),
        GRAPH_TEST(a_sum_of_negative_zeros_is_zero_however_few_they_are),
        GRAPH_TEST(empty_arrays_give_empty_results_and_identities),
        GRAPH_TEST(all_32_axes_may_be_in_use),
        GRAPH_TEST(leading_alignment_matches_a_reduction_with_the_first_axes),
        GRAPH_TEST(an_impure_function_keeps_c_order_under_any_layout_and_reduction),
        GRAPH_TEST(natural_strides_follow_the_larger_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
