/* What a hand-written loop uses: fc_preprocess, fc_expr_read and fc_expr_flatten. */
#include <math.h>

#include "support/graphs.h"

static const fc_expr *matrix(void) {
    return doubles_leaf(FC_SHAPE(2, 3), DOUBLES(1, 2, 3, 4, 5, 6));
}

static double read_at(const fc_expr *tree, ptrdiff_t row, ptrdiff_t column) {
    double value;
    fc_error error;
    assert_succeeds(fc_expr_read(tree, (ptrdiff_t[]){row, column}, FC_FLOAT64, &value, &error),
                    &error);
    return value;
}

static void assert_reads_like_the_whole(const fc_expr *tree) {
    const double *whole = fc_expr_view(materialized(fc_cast(tree, FC_FLOAT64)))->data;
    size_t live_bytes = test_counts.live_bytes;
    for (ptrdiff_t i = 0; i < 6; i++) assert_true(read_at(tree, i / 3, i % 3) == whole[i]);
    assert_int_equal(test_counts.live_bytes, live_bytes);
}

TEST(reading_one_element) {
    const fc_expr *x = matrix();
    const fc_expr *column = doubles_leaf(FC_SHAPE(2, 1), DOUBLES(10, 20));
    assert_reads_like_the_whole(x);
    assert_reads_like_the_whole(fc_add(fc_power(x, fc_add(NUMBER(1), NUMBER(1))), column));
    assert_reads_like_the_whole(
        fc_less(x, fc_multiply(fc_arange(test_graph, FC_INT8, 3, 0, -1), NUMBER(2))));
    assert_reads_like_the_whole(fc_subtract(x, fc_reduce_axis(FC_MEAN, x, 0)));
    assert_reads_like_the_whole(fc_divide(x, fc_reduce(FC_SUM, x, NULL)));
    assert_true(read_at(x, -1, -2) == 5);
    const fc_expr *infinite = fc_multiply(x, fc_num(test_graph, -INFINITY));
    const fc_expr *halves = doubles_leaf(FC_SHAPE(2, 1), DOUBLES(0.5, 0.5));
    assert_true(read_at(fc_power(infinite, halves), 1, 1) == INFINITY);

    double value;
    assert_int_equal(fc_expr_read(x, (ptrdiff_t[]){2, 0}, FC_FLOAT64, &value, NULL),
                     FC_ERROR_INDEX);
    assert_int_equal(fc_expr_read(x, NULL, FC_FLOAT64, &value, NULL), FC_ERROR_VALUE);

    use_graph_rules(FC_ALIGN_LEADING);
    assert_reads_like_the_whole(fc_add(matrix(), VECTOR(10, 20)));
}

TEST(preprocess_makes_every_operand_readable) {
    const fc_expr *y = matrix();
    const fc_expr *row = fc_cast(VECTOR(1, 2, 3), FC_FLOAT32);
    const fc_expr *ready = fc_preprocess(y, fc_multiply(materialized(row), NUMBER(2)));
    assert_int_equal(fc_expr_dtype(ready), FC_FLOAT32);
    assert_true(read_at(ready, 1, 2) == 6);
    assert_true(read_at(fc_expr_operand(ready, 0), 1, 2) == 3);
    assert_true(read_at(fc_expr_operand(ready, 1), 1, 2) == 2);
    assert_int_equal(fc_expr_view(fc_expr_operand(ready, 0))->strides[0], 0);
    assert_true(read_at(fc_preprocess(y, fc_reshape(row, FC_SHAPE(1, 1, 3))), 1, 1) == 2);
    assert_int_equal(fc_expr_status(fc_preprocess(y, VECTOR(1, 2)), NULL), FC_ERROR_SHAPE);
}

TEST(preprocess_copies_only_what_overlaps_unsafely) {
    const fc_expr *y = matrix();
    const fc_expr *first_row = fc_slice(y, FC_INDICES(FC_AT(0)));
    const fc_expr *tree = fc_add(fc_add(y, first_row), fc_reduce(FC_MAX, y, NULL));
    const fc_expr *ready = fc_preprocess(y, tree);
    assert_ptr_equal(fc_expr_operand(fc_expr_operand(ready, 0), 0), y);
    double *data = fc_expr_view(y)->data;
    for (ptrdiff_t i = 6; i-- > 0;) data[5 - i] = read_at(ready, (5 - i) / 3, (5 - i) % 3);
    assert_doubles(y, DOUBLES(8, 10, 12, 11, 13, 15));

    fc_context_set_memory_cap(test_context, 0);
    assert_int_equal(fc_expr_status(fc_preprocess(y, fc_add(y, y)), NULL), FC_OK);
    assert_int_equal(fc_expr_status(fc_preprocess(y, first_row), NULL), FC_ERROR_MEMORY);
}

TEST(flatten_gives_one_function_of_the_leaves) {
    const fc_expr *a = matrix();
    const fc_expr *b = VECTOR(10, 20, 30);
    const fc_expr *tree = fc_add(fc_multiply(fc_power(a, NUMBER(2)), b), fc_add(a, NUMBER(1)));
    const fc_expr *flat = fc_expr_flatten(tree);
    fc_call call;
    assert_true(fc_expr_call(flat, &call));
    assert_int_equal(call.count, 2);
    assert_true(call.operands[0] == a && call.operands[1] == b);
    assert_equal_trees(flat, tree);
    assert_equal_trees(fc_expr_flatten(fc_negative(flat)), fc_negative(tree));
    assert_equal_trees(fc_transpose(flat, NULL), fc_transpose(tree, NULL));

    const fc_expr *others[] = {VECTOR(2, 3), NUMBER(100)};
    const fc_expr *again = fc_apply_function(test_graph, call.function, others, 2);
    assert_doubles(again, DOUBLES(403, 904));
    assert_tree_refused(fc_expr_flatten(again), FC_ERROR_LIMIT, "flattened");
}

TEST(flatten_takes_any_number_of_leaves) {
    const fc_expr *sum = VECTOR(0);
    for (int i = 1; i < 100; i++) sum = fc_add(sum, VECTOR(i));
    assert_int_equal(fc_expr_operand_count(fc_expr_flatten(sum)), 100);
    assert_doubles(fc_expr_flatten(sum), DOUBLES(4950));
    const fc_expr *centred = fc_subtract(matrix(), fc_reduce_axis(FC_MEAN, matrix(), 0));
    assert_equal_trees(fc_expr_flatten(centred), centred);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(reading_one_element),
        GRAPH_TEST(preprocess_makes_every_operand_readable),
        GRAPH_TEST(preprocess_copies_only_what_overlaps_unsafely),
        GRAPH_TEST(flatten_gives_one_function_of_the_leaves),
        GRAPH_TEST(flatten_takes_any_number_of_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
