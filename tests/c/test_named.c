#include "support/graphs.h"

static const fc_expr *recording(void) {
    return fc_named(doubles_leaf(FC_SHAPE(2, 3), DOUBLES(1, 2, 3, 4, 5, 6)),
                    FC_NAMES("time", "channel"));
}

static const fc_expr *by_time(void) { return fc_named(VECTOR(10, 20), FC_NAMES("time")); }
static const fc_expr *by_channel(void) { return fc_named(VECTOR(1, 0, -1), FC_NAMES("channel")); }

/* Returns the result, whose names are checked too. */
static const fc_expr *assert_names(const fc_expr *tree, const char *const *names, size_t count) {
    const fc_expr *result = materialized(tree);
    assert_int_equal(fc_expr_shape(tree).rank, count);
    for (size_t axis = 0; axis < count; axis++) {
        assert_string_equal(fc_expr_names(tree)[axis], names[axis]);
        assert_string_equal(fc_array_names(fc_expr_array(result))[axis], names[axis]);
    }
    return result;
}

TEST(operands_align_by_name_under_every_rule) {
    for (unsigned rules = 0; rules <= (FC_STRICT | FC_ALIGN_LEADING); rules++) {
        use_graph_rules(rules);
        assert_doubles(assert_names(fc_add(by_time(), recording()), FC_NAMES("time", "channel")),
                       DOUBLES(11, 12, 13, 24, 25, 26));
        assert_doubles(assert_names(fc_add(by_channel(), recording()), FC_NAMES("channel", "time")),
                       DOUBLES(2, 5, 2, 5, 2, 5));
        const fc_expr *outer = fc_multiply(fc_add(by_time(), NUMBER(1)), by_channel());
        const fc_expr *result = assert_names(outer, FC_NAMES("time", "channel"));
        assert_doubles(result, DOUBLES(11, 0, -11, 21, 0, -21));
        assert_doubles(fc_add(fc_transpose(recording(), NULL), result),
                       DOUBLES(12, 25, 2, 5, -8, -15));
    }
}

TEST(an_operand_without_names_aligns_by_position) {
    assert_doubles(assert_names(fc_add(VECTOR(1, 0, -1), recording()), FC_NAMES("time", "channel")),
                   DOUBLES(2, 2, 2, 5, 5, 5));
    assert_tree_refused(fc_add(by_channel(), fc_unnamed(recording())), FC_ERROR_SHAPE,
                        "without names has 2 axes, but only 1");
    assert_null(fc_expr_names(fc_unnamed(recording())));
    assert_null(fc_array_names(fc_expr_array(VECTOR(1))));
}

TEST(mistakes_name_the_axis) {
    const fc_expr *x = fc_unnamed(recording());
    assert_tree_refused(fc_add(recording(), fc_named(VECTOR(1, 2, 3), FC_NAMES("time"))),
                        FC_ERROR_SHAPE, "add: axis 'time' has length 2 in one operand and 3");
    assert_tree_refused(fc_named(x, FC_NAMES("time")), FC_ERROR_AXIS, "1 names were given for 2");
    assert_tree_refused(fc_named(x, FC_NAMES("a", "a")), FC_ERROR_AXIS, "two axes are named 'a'");
    assert_tree_refused(fc_named(x, FC_NAMES("a", NULL)), FC_ERROR_VALUE, "axis 1");
    assert_tree_refused(fc_reshape(recording(), FC_SHAPE(6)), FC_ERROR_AXIS, "no name");
}

TEST(names_follow_views_and_reductions) {
    const fc_expr *forms[] = {recording(), materialized(recording()), fc_positive(recording())};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const fc_expr *x = forms[i];
        assert_names(fc_transpose(x, NULL), FC_NAMES("channel", "time"));
        const fc_expr *last = fc_slice(x, FC_INDICES(FC_ELLIPSIS, FC_AT(-1)));
        assert_doubles(assert_names(last, FC_NAMES("time")), DOUBLES(3, 6));
        const fc_expr *mean = fc_reduce_axis(FC_MEAN, x, -1);
        assert_names(mean, FC_NAMES("time"));
        assert_doubles(fc_subtract(x, mean), DOUBLES(-1, 0, 1, -1, 0, 1));
        fc_reduce_options kept = {sizeof kept, (int[]){1}, 1, .keepdims = true};
        assert_equal_trees(fc_subtract(x, fc_reduce(FC_MEAN, x, &kept)), fc_subtract(x, mean));
        assert_doubles(materialized(fc_add(by_time(), fc_reduce(FC_SUM, x, NULL))),
                       DOUBLES(31, 41));
        assert_conforms(x);
    }
}

TEST(assignment_matches_names) {
    const fc_expr *y = materialized(recording());
    assert_int_equal(fc_assign(y, by_time(), NULL), FC_OK);
    assert_doubles(y, DOUBLES(10, 10, 10, 20, 20, 20));
    assert_int_equal(fc_assign(fc_transpose(y, NULL), recording(), NULL), FC_OK);
    assert_doubles(y, DOUBLES(1, 2, 3, 4, 5, 6));
    fc_error error;
    assert_int_equal(fc_assign(by_time(), recording(), &error), FC_ERROR_SHAPE);
    assert_error(&error, FC_ERROR_SHAPE, "the destination has no axis 'channel'");

    fc_plan *plan = fc_prepare(&(fc_assignment){y, .source = by_time()}, 1, NULL, 0, &error);
    assert_succeeds(plan ? fc_plan_run(plan, NULL, &error) : error.status, &error);
    fc_plan_free(plan);
    assert_doubles(y, DOUBLES(10, 10, 10, 20, 20, 20));
}

static const fc_array_type tagged_type;

static fc_status tag(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error) {
    (void)self;
    fc_array *values;
    if (fc_default_similar(tree, &values, error)) return error->status;
    *result = fc_array_typed(&tagged_type, values, NULL, 0, error);
    fc_array_release(values);
    return *result ? FC_OK : error->status;
}

static const fc_style_type tagged_style = {sizeof tagged_style, "tagged", .similar = tag};
static const fc_array_type tagged_type = {sizeof tagged_type, "tagged", .style = &tagged_style};

static const fc_array *inner_result(const fc_expr *tree) {
    return fc_array_unnamed(fc_expr_array(materialized(tree)));
}

TEST(the_inner_style_decides_the_result) {
    fc_sparse csr = {
        sizeof csr, FC_SPARSE_CSR,           FC_FLOAT64,        FC_INT32,        FC_SHAPE(3, 2),
        2,          (int32_t[]){0, 1, 1, 2}, (int32_t[]){1, 0}, (double[]){7, 8}};
    const fc_expr *sparse =
        fc_named(adopted(fc_sparse_wrap(test_context, &csr, NULL)), FC_NAMES("channel", "time"));
    const fc_expr *scaled = fc_multiply(by_time(), sparse);
    const fc_expr *result = assert_names(scaled, FC_NAMES("time", "channel"));
    assert_doubles(result, DOUBLES(0, 0, 80, 140, 0, 0));
    assert_int_equal(fc_sparse_of(inner_result(scaled))->count, 2);
    assert_int_equal(fc_sparse_of(inner_result(fc_add(fc_transpose(result, NULL), sparse)))->count,
                     2);
    assert_conforms(result);
    assert_survives_no_memory(scaled);

    const fc_expr *tagged = fc_restyle(VECTOR(1, 2), (fc_style){.type = &tagged_style});
    const fc_expr *sum = fc_add(recording(), fc_named(tagged, FC_NAMES("time")));
    assert_ptr_equal(fc_array_type_of(inner_result(sum)), &tagged_type);
    assert_ptr_equal(fc_array_type_of(inner_result(fc_add(by_time(), tagged))), &tagged_type);

    const fc_expr *range = fc_named(fc_arange(test_graph, FC_INT64, 0, 2, 1), FC_NAMES("time"));
    assert_true(fc_is_range(fc_multiply(range, fc_int(test_graph, 2))));
    assert_doubles(fc_multiply(recording(), range), DOUBLES(0, 0, 0, 4, 5, 6));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(operands_align_by_name_under_every_rule),
        GRAPH_TEST(an_operand_without_names_aligns_by_position),
        GRAPH_TEST(mistakes_name_the_axis),
        GRAPH_TEST(names_follow_views_and_reductions),
        GRAPH_TEST(assignment_matches_names),
        GRAPH_TEST(the_inner_style_decides_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
