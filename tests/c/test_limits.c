/* The largest trees and arrays, on a thread with a small stack. */
#define _DEFAULT_SOURCE
#include <string.h>

#include "support/arrays.h"
#include "support/pages.h"

enum { NODE_LIMIT = 100000 };

static const ptrdiff_t past_32_bits = ((ptrdiff_t)1 << 32) + 5;

typedef const fc_expr *tree_builder(const fc_expr *x, int size);

static const fc_expr *long_chain(const fc_expr *x, int size) {
    const fc_expr *tree = x;
    for (int i = 1; i < size; i++) tree = i % 2 ? fc_add(tree, x) : fc_subtract(tree, x);
    return tree;
}

static const fc_expr *deep_on_the_right(const fc_expr *x, int size) {
    const fc_expr *tree = x;
    for (int i = 0; i < size / 3; i++) tree = fc_minimum(fc_add(x, NUMBER(i)), tree);
    return tree;
}

static const fc_expr *each_used_twice(const fc_expr *x, int size) {
    for (int i = 0; i < size; i++) x = fc_maximum(x, x);
    return x;
}

static const fc_expr *nested_reductions(const fc_expr *x, int size) {
    const fc_expr *tree = x;
    for (int i = 0; i < size / 2; i++) tree = fc_minimum(x, reduced_keeping(FC_MAX, tree, i % 2));
    return tree;
}

static const fc_expr *many_reductions(const fc_expr *x, int size) {
    const fc_expr *tree = x;
    for (int i = 0; i < size / 4; i++)
        tree = fc_minimum(tree, reduced_keeping(FC_MAX, fc_add(x, NUMBER(i)), 1));
    return tree;
}

/* Each has the value of `x`, given an odd size and the same number everywhere in `x`. */
static tree_builder *const builders[] = {long_chain, deep_on_the_right, each_used_twice,
                                         nested_reductions, many_reductions};

/* Returns the peak of memory. */
static size_t check_tree(tree_builder *build, int size, fc_shape shape) {
    use_graph_rules(0);
    test_counts.peak_bytes = 0;
    const fc_expr *x = filled(FC_FLOAT64, 3, shape), *y = filled(FC_FLOAT64, 0, shape);
    const fc_expr *tree = build(x, size);
    assert_assigned(y, tree);
    assert_everywhere(y, 3);
    return test_counts.peak_bytes;
}

TEST(the_largest_trees_run_in_memory_that_follows_their_size) {
    int largest = (IS_SLOW_BUILD ? NODE_LIMIT / 10 : NODE_LIMIT) - 21;
    for (size_t i = 0; i < COUNT_OF(builders); i++) {
        size_t tenth = check_tree(builders[i], largest / 10, FC_SHAPE(2, 3));
        assert_in_range(check_tree(builders[i], largest, FC_SHAPE(2, 3)), 0, 12 * tenth);
    }
}

TEST(deep_trees_run_on_threads_and_can_be_inspected) {
    fc_context_set_threads(test_context, 3);
    for (size_t i = 0; i < COUNT_OF(builders); i++) {
        check_tree(builders[i], 101, FC_SHAPE(200, 200));
        const fc_expr *x = filled(FC_FLOAT64, 3, FC_SHAPE(2, 3));
        const fc_expr *tree = builders[i](x, 6001);
        char text[100];
        double element = 0;
        assert_in_range(strlen(fc_explain(tree)), 100, 20000);
        assert_non_null(strstr(fc_expr_text(tree, text, sizeof text), "..."));
        assert_int_equal(fc_expr_read(tree, (ptrdiff_t[]){1, 2}, FC_FLOAT64, &element, NULL),
                         FC_OK);
        assert_true(element == 3);
        assert_everywhere(fc_expr_flatten(fc_transpose(tree, NULL)), 3);
        assert_everywhere(fc_expr_rebuild(test_graph, tree, NULL, NULL), 3);
        fc_plan *plan = fc_prepare(&(fc_assignment){x, tree, 0}, 1, &x, 1, NULL);
        assert_int_equal(fc_plan_run(plan, (void *[]){data_of(x)}, NULL), FC_OK);
        fc_plan_free(plan);
        assert_everywhere(x, 3);
    }
}

TEST(a_plan_that_would_grow_with_the_square_of_its_tree_is_refused) {
    if (IS_SLOW_BUILD) skip();
    const fc_expr *x = filled(FC_FLOAT64, 3, FC_SHAPE(2));
    for (int i = 0; i < 40000; i++) {
        x = fc_minimum(x, fc_reduce(FC_MAX, x, NULL));
        if (i == 300) assert_everywhere(x, 3);
    }
    assert_tree_refused(x, FC_ERROR_LIMIT, "store a value");
}

TEST(five_thousand_operands_of_mixed_layouts) {
    enum { COUNT = 5000 };
    const fc_expr *rows = filled(FC_INT32, 1, FC_SHAPE(COUNT, 20, 20));
    const fc_expr *tree = fc_int(test_graph, 0);
    for (int i = 0; i < COUNT; i++) {
        const fc_expr *x = i % 3 ? SLICED(rows, FC_AT(i)) : SLICED(rows, FC_AT(i), FC_AT(0));
        tree = fc_add(tree, i % 2 ? x : fc_transpose(x, NULL));
    }
    assert_everywhere(tree, COUNT);
}

TEST(sizes_that_overflow_or_pass_a_cap_are_refused_before_any_allocation) {
    const ptrdiff_t huge = (ptrdiff_t)1 << 31;
    const fc_expr *column = repeated(FC_UINT8, "", FC_SHAPE(huge, 1));
    const fc_expr *table = fc_add(column, repeated(FC_UINT8, "", FC_SHAPE(huge)));
    assert_tree_refused(fc_add(SLICED(table, FC_ELLIPSIS, FC_NEW_AXIS), table), FC_ERROR_LIMIT,
                        "overflows");
    assert_null(fc_array_empty(test_context, FC_INT16, FC_SHAPE(huge, huge), NULL));

    fc_context_set_element_cap(test_context, 1000000);
    assert_tree_refused(table, FC_ERROR_LIMIT, "cap");
    assert_tree_refused(fc_reduce(FC_MAX, table, NULL), FC_ERROR_LIMIT, "cap");
    assert_in_range(test_counts.peak_bytes, 0, 100000);
}

TEST(positions_and_counts_pass_32_bits) {
    if (IS_SLOW_BUILD) skip();
    const fc_expr *ones = repeated(FC_UINT8, &(uint8_t){1}, FC_SHAPE(past_32_bits));
    assert_everywhere(fc_reduce(FC_SUM, ones, NULL), (double)past_32_bits);
    const ptrdiff_t columns = 1 << 16, rows = columns + 1;
    const fc_expr *column = filled(FC_UINT8, 0, FC_SHAPE(rows, 1));
    const fc_expr *row = filled(FC_UINT8, 0, FC_SHAPE(columns));
    ((uint8_t *)data_of(column))[rows - 1] = ((uint8_t *)data_of(row))[7] = 1;
    assert_everywhere(fc_reduce(FC_ARGMAX, fc_add(column, row), NULL), 0x1p32 + 7);
}

/* Only the pages that are touched take memory. */
TEST(offsets_pass_32_bits) {
    char *memory = map_guarded((size_t)past_32_bits);
    assert_non_null(memory);
    const fc_expr *x = fc_wrap(test_graph, FC_UINT8, memory, FC_SHAPE(past_32_bits));
    const fc_expr *spread = SLICED(x, EVERY(1 << 24));
    assert_assigned(SLICED(x, FROM(-3)), fc_int(test_graph, 7));
    assert_assigned(spread, fc_add(SLICED(spread, EVERY(-1)), SLICED(x, FC_AT(-1))));
    assert_memory_equal(memory + past_32_bits - 6, ((uint8_t[]){0, 7, 0, 7, 7, 7}), 6);
    assert_everywhere(fc_reduce(FC_SUM, spread, NULL), 7 * 257);
    unmap_guarded(memory, (size_t)past_32_bits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(the_largest_trees_run_in_memory_that_follows_their_size),
        GRAPH_TEST(deep_trees_run_on_threads_and_can_be_inspected),
        GRAPH_TEST(a_plan_that_would_grow_with_the_square_of_its_tree_is_refused),
        GRAPH_TEST(five_thousand_operands_of_mixed_layouts),
        GRAPH_TEST(sizes_that_overflow_or_pass_a_cap_are_refused_before_any_allocation),
        GRAPH_TEST(positions_and_counts_pass_32_bits),
        GRAPH_TEST(offsets_pass_32_bits),
    };
    return run_on_a_small_stack(tests, COUNT_OF(tests));
}
