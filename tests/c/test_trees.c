/* Printing, walking, searching and rebuilding trees. */
#include <string.h>

#include "support/graphs.h"

static const fc_array_type tagged = {sizeof tagged, .name = "tagged"};

static void assert_text(const fc_expr *tree, size_t size, const char *expected) {
    char text[200];
    assert_string_equal(fc_expr_text(tree, text, size), expected);
}

static const fc_expr *tagged_leaf(void) {
    fc_array *array =
        fc_array_typed(&tagged, fc_expr_array(materialized(VECTOR(1, 2))), NULL, 0, NULL);
    const fc_expr *leaf = fc_operand(test_graph, array);
    fc_array_release(array);
    return leaf;
}

/* A tree of 2**depth paths. */
static const fc_expr *doubled(const fc_expr *x, int depth) {
    while (depth--) x = fc_add(x, x);
    return x;
}

TEST(a_tree_prints) {
    const fc_expr *a = fc_label(counting(FC_SHAPE(2, 3)), "a"), *b = fc_label(VECTOR(1), "b");
    const fc_expr *tree = fc_add(fc_multiply(a, b), fc_label(fc_num(test_graph, 1), "c"));
    assert_text(tree, 200, "add(multiply(a, b), c): dense(2) float64 (2,3)");
    assert_text(tree, 40, "add(multiply...: dense(2) float64 (2,3)");
    assert_text(tree, 8, "add(...");
    assert_text(tree, 1, "");
    assert_text(fc_power(fc_cast(tagged_leaf(), FC_INT8), fc_num(test_graph, 2)), 200,
                "power(int8(tagged float64[2]), 2.0): dense(1) float64 (2,)");
    fc_reduce_options options = {sizeof options, (int[]){-1, 0}, 2, true, 1, FC_FLOAT32};
    assert_text(
        fc_reduce(FC_STD, fc_transpose(a, NULL), &options), 200,
        "std(view(a), axis=(0,1), keepdims=True, ddof=1, dtype=float32): dense(2) float32 (1,1)");
    assert_text(fc_invert(a), 200, "error: invert is not defined for float64");
    assert_text(fc_label(VECTOR(1), "ééééé"), 7, "é...");
}

TEST(a_long_tree_prints_as_far_as_it_fits) {
    static char text[8000];
    const fc_expr *x = fc_label(VECTOR(1), "x");
    assert_non_null(strstr(fc_expr_text(doubled(x, 200), text, sizeof text), "...: dense(1)"));
    for (int i = 0; i < 1000; i++) x = fc_sin(x);
    assert_int_equal(strlen(fc_expr_text(x, text, sizeof text)),
                     5001 + strlen(": dense(1) float64 (1,)"));
}

typedef struct trail {
    const fc_expr *nodes[8];
    size_t count, most;
} trail;

static fc_status record(const fc_expr *node, void *data) {
    trail *t = data;
    t->nodes[t->count++ % COUNT_OF(t->nodes)] = node;
    return t->count == t->most ? FC_DECLINED : FC_OK;
}

TEST(a_walk_visits_each_node_once) {
    const fc_expr *b = VECTOR(2), *a = VECTOR(1), *product = fc_multiply(a, b);
    const fc_expr *expected[] = {a, b, product, fc_add(product, a)};
    trail whole = {0}, part = {.most = 2}, deep = {0};
    assert_int_equal(fc_expr_walk(expected[3], record, &whole, NULL), FC_OK);
    assert_int_equal(whole.count, 4);
    assert_memory_equal(whole.nodes, expected, sizeof expected);
    assert_int_equal(fc_expr_walk(expected[3], record, &part, NULL), FC_DECLINED);
    assert_int_equal(part.count, 2);
    assert_int_equal(fc_expr_walk(doubled(a, 20000), record, &deep, NULL), FC_OK);
    assert_int_equal(deep.count, 20001);
}

TEST(nodes_tell_what_they_are) {
    const fc_expr *x = counting(FC_SHAPE(2, 3)), *two = fc_int(test_graph, 2),
                  *square = fc_power(x, two);
    fc_call call;
    assert_true(fc_expr_call(square, &call));
    assert_true(call.op == FC_POWER && call.count == 2 && call.operands[1] == two);
    assert_false(fc_expr_call(x, &call));
    assert_null(fc_expr_operand(square, 2));
    assert_null(fc_expr_view(square));
    assert_true(fc_expr_is_constant(fc_sin(two)) && !fc_expr_is_constant(square));
    assert_true(fc_expr_is_pure(square));

    fc_reduction reduction;
    fc_reduce_options options = {.size = sizeof options};
    assert_true(fc_expr_reduction(fc_reduce_axis(FC_MEAN, x, -1), &reduction, &options));
    assert_true(reduction == FC_MEAN && options.axis_count == 1 && options.axes[0] == 1);
}

TEST(the_leftmost_leaf_of_a_type_is_found) {
    const fc_expr *right = tagged_leaf(), *left = tagged_leaf();
    const fc_expr *tree = fc_add(fc_multiply(VECTOR(1), doubled(left, 500)), right);
    assert_ptr_equal(fc_expr_find(tree, &tagged), fc_expr_array(left));
    assert_null(fc_expr_find(fc_sin(VECTOR(1)), &tagged));
}

TEST(a_tree_reads_its_operands_when_it_is_evaluated) {
    double values[] = {1, 2};
    const fc_expr *tree =
        fc_add(fc_wrap(test_graph, FC_FLOAT64, values, FC_SHAPE(2)), fc_int(test_graph, 10));
    ASSERT_GIVES(tree, FC_FLOAT64, 11, 12);
    values[1] = 5;
    ASSERT_GIVES(tree, FC_FLOAT64, 11, 15);
}

typedef struct swap {
    const fc_expr *from, *to;
    int asked;
} swap;

static const fc_expr *replace(const fc_expr *leaf, void *data) {
    swap *s = data;
    s->asked++;
    return leaf == s->from ? s->to : NULL;
}

static const fc_expr *differences(const fc_expr *x) {
    return fc_subtract(fc_slice(x, FC_INDICES(FC_SLICE(1, FC_OMITTED, 1))),
                       fc_slice(x, FC_INDICES(FC_SLICE(FC_OMITTED, -1, 1))));
}

TEST(a_rebuilt_tree_takes_views_of_its_new_leaves) {
    swap s = {VECTOR(1, 2, 4), fc_square(VECTOR_OF(FC_INT8, int8_t, 1, 2, 3, 4)), 0};
    ASSERT_GIVES(fc_expr_rebuild(test_graph, differences(s.from), replace, &s), FC_INT8, 3, 5, 7);
    assert_int_equal(s.asked, 1);

    const fc_expr *total = fc_reduce(FC_SUM, s.from, NULL);
    s.to = counting(FC_SHAPE(2, 2));
    ASSERT_GIVES(fc_expr_rebuild(test_graph, total, replace, &s), FC_FLOAT64, 6);
    assert_ptr_equal(fc_expr_rebuild(test_graph, total, NULL, NULL), total);

    const fc_expr *pushed = differences(fc_negative(s.from));
    assert_failed(fc_expr_rebuild(test_graph, pushed, replace, &s), FC_ERROR_SHAPE,
                  "must keep its shape");
    s.to = VECTOR(0, 10, 30);
    ASSERT_GIVES(fc_expr_rebuild(test_graph, pushed, replace, &s), FC_FLOAT64, -10, -20);
    s.to = VECTOR(1);
    ASSERT_GIVES(fc_expr_rebuild(test_graph, doubled(s.from, 1000), replace, &s), FC_FLOAT64,
                 0x1p1000);
}

TEST(a_rebuilt_tree_outlives_the_first_graph) {
    fc_graph *first = fc_graph_new(NULL);
    fc_array *array = fc_array_arange(NULL, FC_FLOAT32, 0, 3, 1, NULL);
    const fc_expr *x = differences(fc_square(fc_label(fc_operand(first, array), "x")));
    x = fc_add(fc_multiply(x, fc_scalar(first, FC_INT8, &(int8_t){2})), fc_num(first, 0.5));
    const fc_expr *copy =
        fc_expr_rebuild(test_graph, fc_broadcast_to(x, FC_SHAPE(2, 2)), NULL, NULL);
    swap s = {fc_num(first, 1), fc_num(first, 2), 0};
    assert_failed(fc_expr_rebuild(test_graph, s.from, replace, &s), FC_ERROR_VALUE,
                  "another graph");
    fc_array_release(array);
    fc_graph_free(first);
    ASSERT_GIVES(copy, FC_FLOAT32, 2.5, 6.5, 2.5, 6.5);
}

TEST(a_restyled_node_keeps_its_values) {
    static const fc_style_type marked = {sizeof marked, .name = "marked"};
    swap s = {VECTOR(1, 2), VECTOR(3), 0};
    const fc_expr *tree = fc_restyle(fc_negative(s.from), (fc_style){.type = &marked});
    ASSERT_GIVES(tree, FC_FLOAT64, -1, -2);
    assert_ptr_equal(fc_expr_style(fc_sin(tree)).type, &marked);
    assert_null(fc_expr_style(fc_transpose(tree, NULL)).type);
    tree = fc_expr_rebuild(test_graph, tree, replace, &s);
    assert_ptr_equal(fc_expr_style(tree).type, &marked);
    ASSERT_GIVES(tree, FC_FLOAT64, -3);
}

static bool is_reduction(const fc_expr *node, void *data) {
    (void)data;
    return fc_expr_kind_of(node) == FC_EXPR_REDUCTION;
}

static const fc_expr *sine_to_negative(const fc_expr *node, const fc_expr *original, void *data) {
    (void)original;
    ++*(int *)data;
    fc_call call;
    return fc_expr_call(node, &call) && call.op == FC_SIN ? fc_negative(call.operands[0]) : NULL;
}

TEST(a_rewrite_revises_each_node_once_and_keeps_what_it_stops_at) {
    const fc_expr *x = VECTOR(0, 0), *y = VECTOR(1, 2);
    const fc_expr *kept = fc_reduce(FC_SUM, fc_cos(fc_sin(x)), NULL);
    const fc_expr *tree = fc_add(doubled(fc_sin(y), 3), kept);
    int visits = 0;
    fc_rewrite_options options = {sizeof options, is_reduction, .revise = sine_to_negative,
                                  .data = &visits};
    const fc_expr *result = fc_expr_rewrite(test_graph, tree, &options);
    assert_int_equal(visits, 7);
    assert_ptr_equal(fc_expr_operand(result, 1), kept);
    ASSERT_GIVES(result, FC_FLOAT64, -6, -14);

    fc_graph *other = fc_graph_new(NULL);
    result = fc_expr_rewrite(other, tree, &options);
    ASSERT_GIVES(fc_expr_rebuild(test_graph, result, NULL, NULL), FC_FLOAT64, -6, -14);
    fc_graph_free(other);
    assert_failed(fc_expr_rewrite(test_graph, tree, NULL), FC_ERROR_VALUE, "needs its size");
}

TEST(a_view_is_a_leaf_of_a_rewrite_unless_it_goes_under_views) {
    const fc_expr *x = VECTOR(1, 2);
    const fc_expr *view = fc_slice(x, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    swap s = {x, VECTOR(3, 4), 0};
    fc_rewrite_options options = {sizeof options, .replace = replace, .data = &s};
    ASSERT_GIVES(fc_expr_rewrite(test_graph, fc_add(view, x), &options), FC_FLOAT64, 5, 5);
    options.under_views = true;
    ASSERT_GIVES(fc_expr_rewrite(test_graph, fc_add(view, x), &options), FC_FLOAT64, 7, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_tree_prints),
        GRAPH_TEST(a_long_tree_prints_as_far_as_it_fits),
        GRAPH_TEST(a_walk_visits_each_node_once),
        GRAPH_TEST(nodes_tell_what_they_are),
        GRAPH_TEST(the_leftmost_leaf_of_a_type_is_found),
        GRAPH_TEST(a_tree_reads_its_operands_when_it_is_evaluated),
        GRAPH_TEST(a_rebuilt_tree_takes_views_of_its_new_leaves),
        GRAPH_TEST(a_rebuilt_tree_outlives_the_first_graph),
        GRAPH_TEST(a_rewrite_revises_each_node_once_and_keeps_what_it_stops_at),
        GRAPH_TEST(a_view_is_a_leaf_of_a_rewrite_unless_it_goes_under_views),
        GRAPH_TEST(a_restyled_node_keeps_its_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
