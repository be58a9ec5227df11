/* Graphs, leaves, error nodes and limits. */
#include <float.h>
#include <math.h>

#include "support/graphs.h"

enum { NODE_LIMIT = 100000 };

TEST(shapes_broadcast) {
    const fc_expr *a = fc_reshape(VECTOR(1, 2, 3, 4, 5, 6), FC_SHAPE(2, 3));
    ASSERT_GIVES(fc_add(a, fc_int(test_graph, 10)), FC_FLOAT64, 11, 12, 13, 14, 15, 16);
    ASSERT_GIVES(fc_add(a, VECTOR(100, 200, 300)), FC_FLOAT64, 101, 202, 303, 104, 205, 306);
    ASSERT_GIVES(fc_add(counting(FC_SHAPE(4)), counting(FC_SHAPE(4))), FC_FLOAT64, 0, 2, 4, 6);
    ASSERT_GIVES(fc_add(fc_reshape(VECTOR(1, 2, 3, 4), FC_SHAPE(4, 1)), VECTOR(10, 20, 30)),
                 FC_FLOAT64, 11, 21, 31, 12, 22, 32, 13, 23, 33, 14, 24, 34);
    assert_failed(fc_add(counting(FC_SHAPE(3, 4)), counting(FC_SHAPE(4, 3))), FC_ERROR_SHAPE,
                  "(3,4)");
    assert_shape(fc_expr_shape(fc_add(counting(FC_SHAPE(5)), counting(FC_SHAPE(5, 1)))),
                 FC_SHAPE(5, 5));
    assert_shape(fc_expr_shape(fc_add(counting(FC_SHAPE(0)), counting(FC_SHAPE(1)))), FC_SHAPE(0));
    assert_failed(fc_add(counting(FC_SHAPE(0)), counting(FC_SHAPE(3))), FC_ERROR_SHAPE, "(0,)");
}

/* The values lie between 1 and 2, where one ULP is DBL_EPSILON. */
static void assert_ends_with(const fc_expr *tree, const double last[3]) {
    const double *values = fc_expr_view(materialized(tree))->data;
    values += fc_shape_size(fc_expr_shape(tree)) - 3;
    for (int i = 0; i < 3; i++) assert_true(fabs(values[i] - last[i]) <= DBL_EPSILON);
}

TEST(any_function_broadcasts) {
    const fc_expr *x = fc_reshape(VECTOR(1, 2, 3, 4), FC_SHAPE(4, 1)), *y = VECTOR(10, 20, 30);
    assert_ends_with(fc_arctan2(y, fc_num(test_graph, 1)),
                     (double[]){1.4711276743037347, 1.5208379310729538, 1.5374753309166493});
    assert_shape(fc_expr_shape(fc_arctan2(y, x)), FC_SHAPE(4, 3));
    assert_ends_with(fc_arctan2(y, x),
                     (double[]){1.1902899496825317, 1.373400766945016, 1.4382447944982226});
}

TEST(a_graph_has_its_rules) {
    use_graph_rules(FC_STRICT);
    assert_failed(fc_add(counting(FC_SHAPE(5)), counting(FC_SHAPE(5, 1))), FC_ERROR_SHAPE, "(5,1)");
    assert_shape(fc_expr_shape(fc_add(counting(FC_SHAPE(4, 1)), counting(FC_SHAPE(1, 3)))),
                 FC_SHAPE(4, 3));
    use_graph_rules(FC_ALIGN_LEADING);
    assert_int_equal(fc_graph_rules(test_graph), FC_ALIGN_LEADING);
    ASSERT_GIVES(fc_add(counting(FC_SHAPE(2, 3)), VECTOR(10, 20)), FC_FLOAT64, 10, 11, 12, 23, 24,
                 25);
    assert_failed(fc_add(counting(FC_SHAPE(2, 3)), counting(FC_SHAPE(3))), FC_ERROR_SHAPE, "add");
}

TEST(the_leftmost_error_travels_up) {
    const fc_expr *a = counting(FC_SHAPE(3, 4)), *b = counting(FC_SHAPE(4, 3));
    const fc_expr *right = fc_invert(a), *left = fc_add(a, b);
    const fc_expr *tree = fc_reduce(FC_SUM, fc_transpose(fc_where(a, left, right), NULL), NULL);
    assert_ptr_equal(tree, left);
    assert_ptr_equal(fc_expr_operand(tree, 1), b);
    fc_error error;
    assert_null(fc_materialize(tree, &error));
    assert_error(&error, FC_ERROR_SHAPE, "(3,4)");
}

TEST(misuse_is_an_error_node) {
    const fc_expr *x = VECTOR(1);
    assert_failed(fc_add(x, NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_sin(NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_cast(NULL, FC_INT8), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_transpose(NULL, NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_reduce(FC_SUM, NULL, NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_operand(test_graph, NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_weak(test_graph, FC_INT8, NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_broadcasted(NULL), FC_ERROR_VALUE, "NULL");
    assert_failed(fc_add(fc_num(NULL, 1), x), FC_ERROR_MEMORY, "out of memory");
    assert_failed(fc_apply(FC_ADD, &x, 1), FC_ERROR_TYPE, "add takes 2 operands, not 1");
    assert_failed(fc_apply(FC_NO_OP, &x, 1), FC_ERROR_VALUE, "no function");
    assert_failed(fc_wrap(test_graph, FC_INT8, NULL, FC_SHAPE(-2, -3)), FC_ERROR_VALUE, "negative");
    assert_int_not_equal(fc_expr_status(fc_cast(x, (fc_dtype)99), NULL), FC_OK);
    assert_int_not_equal(fc_expr_status(fc_wrap(test_graph, FC_NO_DTYPE, NULL, FC_SHAPE(1)), NULL),
                         FC_OK);
    assert_failed(fc_error_node(test_graph, &(fc_error){.message = "mine"}), FC_ERROR_USER, "mine");

    fc_graph *other = fc_graph_new(NULL);
    assert_failed(fc_add(x, fc_num(other, 1)), FC_ERROR_VALUE, "different graphs");
    fc_graph_free(other);
}

TEST(leaves_copy_their_scalars_and_shapes) {
    double value = 2;
    ptrdiff_t lengths[] = {2, 3};
    const fc_expr *sum =
        fc_add(fc_weak(test_graph, FC_FLOAT64, &value), fc_scalar(test_graph, FC_FLOAT64, &value));
    const fc_view *view =
        fc_expr_view(fc_wrap_const(test_graph, FC_INT16, NULL, (fc_shape){2, lengths}));
    value = 0;
    lengths[0] = 9;
    ASSERT_GIVES(sum, FC_FLOAT64, 4);
    assert_shape(view->shape, FC_SHAPE(2, 3));
    assert_shape((fc_shape){2, view->strides}, FC_SHAPE(6, 2));
    assert_int_equal(view->flags, FC_READ_ONLY);
}

TEST(a_graph_in_a_buffer_allocates_only_when_it_is_full) {
    tally counts = {0};
    fc_context *context = counting_context(&counts);
    char buffer[2049];
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){
        sizeof(fc_graph_options), context, .buffer = buffer + 1, .buffer_size = sizeof buffer - 1});
    const fc_expr *x = fc_wrap(graph, FC_FLOAT64, NULL, FC_SHAPE(3));
    x = fc_add(fc_multiply(x, fc_num(graph, 2)), x);
    assert_int_equal(counts.allocations, 0);
    for (int i = 0; i < 20; i++) x = fc_sin(x);
    assert_int_equal(fc_expr_status(x, NULL), FC_OK);
    assert_int_equal(counts.allocations, 1);
    assert_ptr_equal(fc_graph_context(graph), context);
    fc_graph_free(graph);
    assert_int_equal(counts.live_bytes, 0);
    fc_context_free(context);
}

static const fc_expr *a_bit_of_everything(fc_graph *graph, const fc_array *array) {
    const fc_expr *x = fc_label(fc_operand(graph, array), "x");
    for (int i = 0; i < 40; i++) {
        const fc_expr *level = fc_round(fc_reduce_axis(FC_STD, x, 0), fc_int(graph, 2));
        x = fc_where(fc_less(fc_cast(x, FC_UINT8), fc_int(graph, 300)), x, level);
    }
    return fc_expr_rebuild(graph, fc_transpose(x, NULL), NULL, NULL);
}

/* Buffers of many sizes move the failures to different places in the builders. */
TEST(any_allocation_may_fail) {
    fc_array *array = fc_array_zeros(NULL, FC_FLOAT64, FC_SHAPE(2, 3), NULL);
    static char buffer[8192];
    for (size_t size = 0; size < sizeof buffer; size += 208) {
        fc_status status = FC_ERROR_MEMORY;
        for (size_t failing = 1; status != FC_OK; failing++) {
            tally counts = {.failing = failing};
            fc_context *context = counting_context(&counts);
            fc_graph *graph = fc_graph_new_with(
                &(fc_graph_options){sizeof(fc_graph_options), context, 0, buffer, size});
            status = fc_expr_status(a_bit_of_everything(graph, array), NULL);
            assert_true(status == FC_OK || status == FC_ERROR_MEMORY);
            fc_graph_free(graph);
            assert_int_equal(counts.live_bytes, 0);
            fc_context_free(context);
        }
    }
    fc_array_release(array);
}

TEST(ranks_and_sizes_have_limits) {
    ptrdiff_t ones[FC_MAX_RANK + 1], huge = (ptrdiff_t)1 << (4 * sizeof huge - 1);
    for (size_t i = 0; i < COUNT_OF(ones); i++) ones[i] = 1;
    const fc_expr *deepest = counting((fc_shape){FC_MAX_RANK, ones});
    ASSERT_GIVES(fc_transpose(fc_reduce_axis(FC_VAR, deepest, -1), NULL), FC_FLOAT64, 0);
    assert_failed(fc_wrap(test_graph, FC_INT8, NULL, (fc_shape){FC_MAX_RANK + 1, ones}),
                  FC_ERROR_LIMIT, "rank 33");
    assert_failed(fc_slice(deepest, FC_INDICES(FC_NEW_AXIS)), FC_ERROR_LIMIT, "rank 33");
    assert_failed(fc_wrap(test_graph, FC_FLOAT64, NULL, FC_SHAPE(huge, huge)), FC_ERROR_LIMIT,
                  "overflows");

    const fc_expr *table = fc_add(fc_wrap(test_graph, FC_INT8, NULL, FC_SHAPE(huge, 1)),
                                  fc_wrap(test_graph, FC_INT8, NULL, FC_SHAPE(huge)));
    assert_int_equal(fc_expr_status(table, NULL), FC_OK);
    assert_failed(fc_cast(table, FC_FLOAT64), FC_ERROR_LIMIT, "overflows");
}

TEST(a_graph_holds_100000_nodes) {
    const fc_expr *x = VECTOR(1), *two = fc_int(test_graph, 2);
    /* What a power expands to does not count. */
    for (int count = 2; count < NODE_LIMIT; count++)
        x = count % 100 ? fc_add(x, x) : fc_power(x, two);
    assert_int_equal(fc_expr_status(x, NULL), FC_OK);
    assert_failed(fc_sin(x), FC_ERROR_LIMIT, "100000 nodes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(shapes_broadcast),
        GRAPH_TEST(any_function_broadcasts),
        GRAPH_TEST(a_graph_has_its_rules),
        GRAPH_TEST(the_leftmost_error_travels_up),
        GRAPH_TEST(misuse_is_an_error_node),
        GRAPH_TEST(leaves_copy_their_scalars_and_shapes),
        GRAPH_TEST(a_graph_in_a_buffer_allocates_only_when_it_is_full),
        GRAPH_TEST(any_allocation_may_fail),
        GRAPH_TEST(ranks_and_sizes_have_limits),
        GRAPH_TEST(a_graph_holds_100000_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
