/* The axes, dtypes and edge cases of reductions, as NumPy has them. */
#include <math.h>

#include "support/arrays.h"

#define REDUCE(reduction, x, ...)                                                                  \
    fc_reduce(reduction, x, &(fc_reduce_options){.size = sizeof(fc_reduce_options), __VA_ARGS__})
#define AXES(...) .axes = (int[]){__VA_ARGS__}, .axis_count = COUNT_OF(((int[]){__VA_ARGS__}))

static const fc_expr *whole(fc_reduction reduction, const fc_expr *x) {
    return fc_reduce(reduction, x, NULL);
}

TEST(result_dtypes) {
    static const struct {
        fc_reduction reduction;
        fc_dtype operand, result;
    } rows[] = {
        {FC_SUM, FC_BOOL, FC_INT64},           {FC_SUM, FC_UINT8, FC_UINT64},
        {FC_PROD, FC_INT16, FC_INT64},         {FC_SUM, FC_FLOAT16, FC_FLOAT16},
        {FC_MAX, FC_UINT8, FC_UINT8},          {FC_MEAN, FC_INT8, FC_FLOAT64},
        {FC_MEAN, FC_COMPLEX64, FC_COMPLEX64}, {FC_VAR, FC_COMPLEX64, FC_FLOAT32},
        {FC_STD, FC_FLOAT16, FC_FLOAT16},      {FC_ANY, FC_FLOAT64, FC_BOOL},
        {FC_ARGMAX, FC_FLOAT16, FC_INT64},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(fc_expr_dtype(whole(rows[i].reduction, of_dtype(rows[i].operand))),
                         rows[i].result);
}

TEST(axes_are_chosen_as_in_numpy) {
    const fc_expr *x = counting(FC_SHAPE(2, 3, 2));
    ASSERT_GIVES(whole(FC_SUM, x), FC_FLOAT64, 66);
    ASSERT_GIVES(REDUCE(FC_SUM, x, AXES(-1, 0)), FC_FLOAT64, 14, 22, 30);
    ASSERT_GIVES(fc_reduce_axis(FC_MEAN, x, 1), FC_FLOAT64, 2, 3, 8, 9);
    ASSERT_GIVES(whole(FC_ARGMAX, x), FC_INT64, 11);
    assert_shape(fc_expr_shape(REDUCE(FC_MIN, x, AXES(1), .keepdims = true)), FC_SHAPE(2, 1, 2));
    assert_same_bits(REDUCE(FC_PROD, x, .axes = (int[]){0}, .axis_count = 0), x);

    assert_failed(fc_reduce_axis(FC_SUM, x, 3), FC_ERROR_AXIS, "axis 3");
    assert_failed(REDUCE(FC_SUM, x, AXES(0, -3)), FC_ERROR_VALUE, "twice");
    assert_failed(REDUCE(FC_ARGMIN, x, AXES(0, 1)), FC_ERROR_TYPE, "one axis");
    assert_failed(REDUCE(FC_MAX, x, .dtype = FC_INT8), FC_ERROR_TYPE, "no dtype");
    assert_failed(REDUCE(FC_MEAN, x, .ddof = 1), FC_ERROR_TYPE, "no ddof");
    assert_failed(fc_reduce(FC_SUM, x, &(fc_reduce_options){0}), FC_ERROR_VALUE, "size");
    assert_failed(whole((fc_reduction)11, x), FC_ERROR_VALUE, "no reduction");
}

TEST(a_number_reduces_like_a_vector_of_one) {
    ASSERT_GIVES(fc_reduce_axis(FC_SUM, fc_int(test_graph, 3), 0), FC_INT64, 3);
    ASSERT_GIVES(whole(FC_ARGMAX, fc_num(test_graph, NAN)), FC_INT64, 0);
    ASSERT_GIVES(whole(FC_STD, fc_int(test_graph, 3)), FC_FLOAT64, 0);
    assert_failed(fc_reduce_axis(FC_MEAN, fc_int(test_graph, 3), 0), FC_ERROR_AXIS, "axis 0");
}

TEST(empty_operands) {
    const fc_expr *x = counting(FC_SHAPE(0, 2));
    ASSERT_GIVES(fc_reduce_axis(FC_SUM, x, 0), FC_FLOAT64, 0, 0);
    ASSERT_GIVES(whole(FC_PROD, x), FC_FLOAT64, 1);
    ASSERT_GIVES(whole(FC_ALL, x), FC_BOOL, 1);
    ASSERT_GIVES(whole(FC_MEAN, x), FC_FLOAT64, NAN);
    ASSERT_GIVES(whole(FC_STD, x), FC_FLOAT64, NAN);
    assert_shape(fc_expr_shape(materialized(fc_reduce_axis(FC_MAX, x, 1))), FC_SHAPE(0));
    assert_failed(fc_reduce_axis(FC_MAX, x, 0), FC_ERROR_VALUE, "no elements");
    assert_failed(whole(FC_ARGMIN, x), FC_ERROR_VALUE, "no elements");
}

TEST(a_dtype_may_be_asked_for) {
    const fc_expr *x = VECTOR_OF(FC_UINT8, uint8_t, 200, 100, 0);
    ASSERT_GIVES(whole(FC_SUM, x), FC_UINT64, 300);
    ASSERT_GIVES(REDUCE(FC_SUM, x, .dtype = FC_UINT8), FC_UINT8, 44);
    ASSERT_GIVES(REDUCE(FC_MEAN, x, .dtype = FC_UINT8), FC_UINT8, 14);
    ASSERT_GIVES(REDUCE(FC_SUM, x, .dtype = FC_BOOL), FC_BOOL, 1);
    ASSERT_GIVES(REDUCE(FC_PROD, x, .dtype = FC_BOOL), FC_BOOL, 0);
    ASSERT_GIVES(REDUCE(FC_SUM, VECTOR(1.9, 1.9), .dtype = FC_INT8), FC_INT8, 2);
    assert_failed(REDUCE(FC_STD, x, .keepdims = true, .dtype = FC_INT8), FC_ERROR_TYPE, "int8");
    assert_int_not_equal(fc_expr_status(REDUCE(FC_SUM, x, .dtype = (fc_dtype)99), NULL), FC_OK);
}

TEST(float16_goes_through_float32) {
    const fc_expr *x = materialized(fc_cast(VECTOR(60000, 60000, 59904, 59904), FC_FLOAT16));
    ASSERT_GIVES(whole(FC_MEAN, x), FC_FLOAT16, 59968);
    ASSERT_GIVES(whole(FC_STD, x), FC_FLOAT16, 48);
    ASSERT_GIVES(whole(FC_MIN, x), FC_FLOAT16, 59904);
    ASSERT_GIVES(whole(FC_ARGMIN, x), FC_INT64, 2);
    ASSERT_GIVES(whole(FC_SUM, x), FC_FLOAT16, INFINITY);
}

TEST(variance_takes_two_passes) {
    const fc_expr *x = VECTOR(1e9, 1e9 + 1, 1e9, 1e9 + 1);
    ASSERT_GIVES(whole(FC_STD, x), FC_FLOAT64, 0.5);
    ASSERT_GIVES(REDUCE(FC_VAR, x, .ddof = 1), FC_FLOAT64, 1.0 / 3);
    ASSERT_GIVES(REDUCE(FC_VAR, x, .ddof = 5), FC_FLOAT64, INFINITY);
    ASSERT_GIVES(whole(FC_VAR, VECTOR_OF(FC_UINT8, uint8_t, 0, 200)), FC_FLOAT64, 10000);
    const fc_expr *z = fc_wrap(test_graph, FC_COMPLEX64, (float[]){3, 4, -3, -4}, FC_SHAPE(2));
    ASSERT_GIVES(whole(FC_STD, z), FC_FLOAT32, 5);
}

TEST(reductions_stand_anywhere_under_any_rules) {
    for (unsigned rules = 0; rules <= (FC_STRICT | FC_ALIGN_LEADING); rules++) {
        use_graph_rules(rules);
        const fc_expr *x = fc_reshape(VECTOR(1, 10, 3, 30), FC_SHAPE(2, 2));
        ASSERT_GIVES(fc_reduce_axis(FC_STD, x, 0), FC_FLOAT64, 1, 10);
        ASSERT_GIVES(fc_reduce_axis(FC_STD, x, 1), FC_FLOAT64, 4.5, 13.5);
        const fc_expr *centred = fc_subtract(x, REDUCE(FC_MEAN, x, AXES(0), .keepdims = true));
        ASSERT_GIVES(fc_divide(centred, REDUCE(FC_STD, x, AXES(0), .keepdims = true)), FC_FLOAT64,
                     -1, -1, 1, 1);
    }
}

static fc_status next_ticket(void *result, const void *const *operands, void *data,
                             fc_error *error) {
    (void)operands, (void)error;
    *(double *)result = ++*(double *)data;
    return FC_OK;
}

TEST(an_impure_operand_is_read_once) {
    double tickets = 0;
    fc_signature signature = {FC_FLOAT64, (fc_dtype[]){FC_FLOAT64}, next_ticket, NULL};
    fc_function ticket = {sizeof ticket, "ticket", 1, true, &signature, 1, &tickets};
    const fc_expr *x = counting(FC_SHAPE(3));
    x = fc_apply_function(test_graph, &ticket, &x, 1);
    assert_false(fc_expr_is_pure(x));
    ASSERT_GIVES(whole(FC_MEAN, x), FC_FLOAT64, 2);
    assert_failed(whole(FC_VAR, x), FC_ERROR_VALUE, "impure");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(result_dtypes),
        GRAPH_TEST(axes_are_chosen_as_in_numpy),
        GRAPH_TEST(a_number_reduces_like_a_vector_of_one),
        GRAPH_TEST(empty_operands),
        GRAPH_TEST(a_dtype_may_be_asked_for),
        GRAPH_TEST(float16_goes_through_float32),
        GRAPH_TEST(variance_takes_two_passes),
        GRAPH_TEST(reductions_stand_anywhere_under_any_rules),
        GRAPH_TEST(an_impure_operand_is_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
