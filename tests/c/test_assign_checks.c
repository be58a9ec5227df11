/* What materialize and assign check, and what they allocate. */
#include "support/graphs.h"

static void assert_not_assigned(const fc_expr *destination, const fc_expr *source, fc_status status,
                                const char *words) {
    fc_error error;
    assert_int_equal(fc_assign(destination, source, &error), status);
    assert_error(&error, status, words);
}

TEST(the_source_stretches_and_the_destination_does_not) {
    const fc_expr *y = doubles_leaf(FC_SHAPE(2, 2), DOUBLES(0, 0, 0, 0));
    const fc_expr *row = VECTOR(1, 2);
    assert_int_equal(fc_assign(y, NUMBER(7), NULL), FC_OK);
    assert_doubles(y, DOUBLES(7, 7, 7, 7));
    assert_not_assigned(row, y, FC_ERROR_SHAPE, "cannot assign (2,2) to (2,)");
    assert_int_equal(fc_assign(y, fc_reshape(row, FC_SHAPE(1, 1, 2)), NULL), FC_OK);
    assert_doubles(y, DOUBLES(1, 2, 1, 2));

    use_graph_rules(FC_ALIGN_LEADING);
    y = doubles_leaf(FC_SHAPE(2, 2), DOUBLES(0, 0, 0, 0));
    assert_int_equal(fc_assign(y, doubles_leaf(FC_SHAPE(2, 1, 1), DOUBLES(1, 2)), NULL), FC_OK);
    assert_doubles(y, DOUBLES(1, 1, 2, 2));
}

TEST(casts_follow_the_mode_and_numbers_stay_weak) {
    uint8_t bytes[2] = {9, 9};
    const fc_expr *y = fc_wrap(test_graph, FC_UINT8, bytes, FC_SHAPE(2));
    assert_not_assigned(y, VECTOR(1, 2), FC_ERROR_TYPE,
                        "float64 to uint8 under casting 'same_kind'");
    assert_not_assigned(y, NUMBER(1.5), FC_ERROR_TYPE, "float64 to uint8");
    assert_not_assigned(y, fc_int(test_graph, 300), FC_ERROR_OVERFLOW, "uint8");
    assert_doubles(y, DOUBLES(9, 9));
    assert_int_equal(fc_assign(y, fc_int(test_graph, 200), NULL), FC_OK);
    assert_doubles(y, DOUBLES(200, 200));
    assert_int_equal(fc_assign_all(&(fc_assignment){y, VECTOR(1.5, 2), FC_CASTING_UNSAFE}, 1, NULL),
                     FC_OK);
    assert_doubles(y, DOUBLES(1, 2));
    assert_int_equal(fc_assign_all(&(fc_assignment){VECTOR(0, 0), y, FC_CASTING_NO}, 1, NULL),
                     FC_ERROR_TYPE);
}

TEST(bad_destinations_are_refused) {
    double data[4] = {0};
    const fc_expr *x = VECTOR(1, 2);
    fc_view repeated = {data, FC_FLOAT64, 0, FC_SHAPE(2), (ptrdiff_t[]){0}};
    assert_not_assigned(fc_wrap_const(test_graph, FC_FLOAT64, data, FC_SHAPE(2)), x, FC_ERROR_VALUE,
                        "read-only");
    assert_not_assigned(fc_wrap_view(test_graph, &repeated), x, FC_ERROR_VALUE, "overlaps itself");
    assert_not_assigned(fc_add(x, x), x, FC_ERROR_VALUE, "must be an array");
    assert_not_assigned(x, fc_add(x, VECTOR(1, 2, 3)), FC_ERROR_SHAPE, "add");
    assert_int_not_equal(fc_assign(NULL, x, NULL), FC_OK);
    assert_null(fc_materialize(NULL, NULL));

    fc_graph *other = fc_graph_new(NULL);
    assert_not_assigned(x, fc_num(other, 1), FC_ERROR_VALUE, "different graphs");
    fc_graph_free(other);

    const fc_assignment both[] = {
        {fc_wrap(test_graph, FC_FLOAT64, data, FC_SHAPE(2)), .source = x},
        {fc_wrap(test_graph, FC_FLOAT64, data + 1, FC_SHAPE(2)), .source = x}};
    fc_error error;
    assert_int_equal(fc_assign_all(both, 2, &error), FC_ERROR_VALUE);
    assert_error(&error, FC_ERROR_VALUE, "destinations 0 and 1 overlap");
    assert_true(data[0] == 0);
}

TEST(materialize_allocates_once_and_assign_never) {
    const fc_expr *x = VECTOR(1, 2);
    /* Enough rounds to leave the graph's memory at every degree of fullness. */
    for (int round = 0; round < 300; round++) {
        const fc_expr *tree = fc_add(x, NUMBER(10));
        size_t before = test_counts.allocations;
        fc_array *result = fc_materialize(tree, NULL);
        assert_true(((double *)fc_array_data(result))[1] == 12 + 10 * round);
        fc_array_release(result);
        assert_int_equal(fc_assign(x, tree, NULL), FC_OK);
        assert_int_equal(test_counts.allocations, before + 1);
    }
}

TEST(the_element_cap_comes_before_the_allocation) {
    const fc_expr *huge = fc_broadcast_to(VECTOR(1), FC_SHAPE(1000, 1000));
    fc_context_set_element_cap(test_context, 999999);
    size_t before = test_counts.allocations;
    assert_tree_refused(huge, FC_ERROR_LIMIT, "1000000 elements passes the cap of 999999");
    assert_int_equal(test_counts.allocations, before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(the_source_stretches_and_the_destination_does_not),
        GRAPH_TEST(casts_follow_the_mode_and_numbers_stay_weak),
        GRAPH_TEST(bad_destinations_are_refused),
        GRAPH_TEST(materialize_allocates_once_and_assign_never),
        GRAPH_TEST(the_element_cap_comes_before_the_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
