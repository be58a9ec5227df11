/* What the routines do in C alone. tests/python/test_routines.py compares their values with NumPy.
 */
#include <stdio.h>

#include "fusecast/routines.h"
#include "support/arrays.h"

#define ROUTINE(name, ...) fc_routine(test_graph, name, FC_ARGUMENTS(__VA_ARGS__))
#define INTEGER(n) FC_VALUE(fc_int(test_graph, n))
#define LIST(...) list_of(FC_ARGUMENTS(__VA_ARGS__))

static fc_argument list_of(const fc_argument *items, size_t count) {
    return (fc_argument){.items = items, .count = count};
}

static const fc_expr *above(const fc_expr *x, double bound) {
    return ROUTINE("getitem", FC_VALUE(x), FC_VALUE(fc_greater(x, fc_num(test_graph, bound))));
}

static void assert_not_computed(const fc_expr *tree, fc_status status, const char *words) {
    fc_error error;
    assert_null(fc_materialize(tree, &error));
    assert_error(&error, status, words);
}

TEST(a_length_that_has_changed_is_refused) {
    double values[] = {1, 5, 2, 7};
    const fc_expr *x = fc_wrap(test_graph, FC_FLOAT64, values, FC_SHAPE(4));
    const fc_expr *some = above(x, 4), *none = above(x, 9), *mean = fc_reduce(FC_MEAN, some, NULL);
    const fc_expr *counts = ROUTINE("bincount", FC_VALUE(fc_cast(x, FC_INT32)));
    values[1] = 6;
    ASSERT_GIVES(some, FC_FLOAT64, 6, 7);
    values[0] = 11;
    assert_not_computed(some, FC_ERROR_VALUE, "build the tree again");
    assert_not_computed(none, FC_ERROR_VALUE, "build the tree again");
    assert_not_computed(counts, FC_ERROR_VALUE, "build the tree again");
    ASSERT_GIVES(mean, FC_FLOAT64, 8);
    values[0] = values[3] = 0;
    assert_not_computed(some, FC_ERROR_VALUE, "build the tree again");
    assert_not_computed(counts, FC_ERROR_VALUE, "build the tree again");
}

TEST(a_plan_runs_routines_on_new_arrays) {
    const fc_expr *x = fc_wrap(test_graph, FC_FLOAT64, NULL, FC_SHAPE(3));
    const fc_expr *i = fc_wrap(test_graph, FC_INT32, NULL, FC_SHAPE(3));
    const fc_expr *y = fc_wrap(test_graph, FC_FLOAT64, NULL, FC_SHAPE(3));
    const fc_expr *taken = ROUTINE("take", FC_VALUE(x), FC_VALUE(i));
    const fc_expr *source =
        ROUTINE("cumsum", FC_VALUE(fc_add(taken, fc_reduce(FC_SUM, above(x, 2), NULL))));
    const fc_expr *inputs[] = {x, i, y};
    fc_error error;
    fc_plan *plan =
        fc_prepare(&(fc_assignment){y, source, FC_CASTING_SAME_KIND}, 1, inputs, 3, &error);
    assert_non_null(plan);
    double a[] = {1, 2, 10}, b[3];
    assert_int_equal(fc_plan_run(plan, (void *[]){a, (int32_t[]){2, -3, 1}, b}, &error), FC_OK);
    assert_memory_equal(b, ((double[]){20, 31, 43}), sizeof b);
    assert_int_equal(fc_plan_run(plan, (void *[]){a, (int32_t[]){2, -3, 1}, a}, &error), FC_OK);
    assert_memory_equal(a, b, sizeof b);
    fc_plan_run(plan, (void *[]){a, (int32_t[]){0, 3, 1}, b}, &error);
    assert_error(&error, FC_ERROR_INDEX, "index 3");
    fc_plan_free(plan);

    assert_null(
        fc_prepare(&(fc_assignment){y, above(x, 0), FC_CASTING_SAME_KIND}, 1, inputs, 3, &error));
    assert_error(&error, FC_ERROR_UNSUPPORTED, "cannot be prepared");
}

static const fc_expr *negated(const fc_expr *leaf, void *graph) {
    return fc_expr_view(leaf) ? fc_negative(fc_expr_rebuild(graph, leaf, NULL, NULL)) : NULL;
}

TEST(every_kind_of_node_is_rebuilt_read_and_flattened) {
    for (unsigned rules = 0; rules <= (FC_STRICT | FC_ALIGN_LEADING); rules++) {
        use_graph_rules(rules);
        const fc_expr *x = counting(FC_SHAPE(2, 3));
        const fc_expr *rolled = ROUTINE("roll", FC_VALUE(x), INTEGER(1), INTEGER(1));
        const fc_expr *joined = ROUTINE("concatenate", LIST(FC_VALUE(rolled), FC_VALUE(x)));
        const fc_expr *tree = fc_transpose(ROUTINE("cumsum", FC_VALUE(joined), INTEGER(0)), NULL);
        ASSERT_GIVES(tree, FC_FLOAT64, 2, 7, 7, 10, 0, 3, 4, 8, 1, 5, 7, 12);
        assert_same_bits(fc_expr_flatten(fc_add(tree, tree)), fc_add(tree, tree));
        double value = 0;
        assert_int_equal(fc_expr_read(tree, (ptrdiff_t[]){2, -1}, FC_FLOAT64, &value, NULL), FC_OK);
        assert_true(value == 12);

        fc_graph *other =
            fc_graph_new_with(&(fc_graph_options){sizeof(fc_graph_options), .rules = rules});
        const fc_expr *copy = fc_expr_rebuild(other, tree, negated, other);
        assert_same_bits(fc_abs(fc_expr_rebuild(test_graph, copy, NULL, NULL)), tree);
        fc_graph_free(other);
    }
}

static fc_status next_number(void *result, const void *const *operands, void *data,
                             fc_error *error) {
    (void)operands, (void)error;
    *(double *)result = ++*(int *)data;
    return FC_OK;
}

TEST(an_impure_operand_is_computed_once) {
    int calls = 0;
    const fc_signature signature = {FC_FLOAT64, (fc_dtype[]){FC_FLOAT64}, next_number, NULL};
    const fc_function next = {sizeof next, "next", 1, true, &signature, 1, &calls};
    const fc_expr *zeros = VECTOR(0, 0, 0), *x = fc_apply_function(test_graph, &next, &zeros, 1);
    const fc_expr *sum =
        fc_add(ROUTINE("roll", FC_VALUE(x), INTEGER(1)), ROUTINE("cumsum", FC_VALUE(x)));
    ASSERT_GIVES(fc_add(sum, ROUTINE("nanmean", FC_VALUE(x))), FC_FLOAT64, 6, 6, 10);
    assert_int_equal(calls, 3);
}

TEST(misuse_is_an_error_node) {
    const fc_expr *x = VECTOR(1, 2);
    assert_failed(ROUTINE("sort", FC_VALUE(x)), FC_ERROR_NAME, "no routine");
    assert_failed(ROUTINE("sin.reduce", FC_VALUE(x)), FC_ERROR_NAME, "no routine");
    assert_failed(ROUTINE("roll", FC_VALUE(fc_invert(x)), INTEGER(1)), FC_ERROR_TYPE, "invert");
    assert_failed(fc_routine(NULL, "roll", NULL, 0), FC_ERROR_MEMORY, "out of memory");
}

/* Each name is given every mix of odd arguments, and gives a tree or an error node. */
TEST(no_arguments_lead_astray) {
    int computed_count = 0;
    for (size_t n = 0; fc_routine_name(n); n++) {
        char name[40];
        snprintf(name, sizeof name, "%s%s", *fc_routine_name(n) == '.' ? "add" : "",
                 fc_routine_name(n));
        for (int round = 0; round < 300; round++) {
            use_graph_rules(0);
            const fc_expr *vector = VECTOR(0.25, 1, 2), *table = counting(FC_SHAPE(2, 3));
            const fc_argument choices[] = {FC_VALUE(vector),
                                           FC_VALUE(table),
                                           FC_VALUE(counting(FC_SHAPE(0, 2))),
                                           FC_VALUE(counting(FC_SHAPE(0))),
                                           FC_VALUE(fc_cast(vector, FC_INT8)),
                                           FC_VALUE(fc_cast(table, FC_BOOL)),
                                           FC_VALUE(fc_cast(vector, FC_COMPLEX64)),
                                           FC_VALUE(fc_cast(table, FC_FLOAT16)),
                                           FC_VALUE(fc_invert(vector)),
                                           FC_VALUE(fc_num(test_graph, 0.5)),
                                           INTEGER(0),
                                           INTEGER(1),
                                           INTEGER(-3),
                                           LIST(INTEGER(1), INTEGER(0)),
                                           LIST(FC_VALUE(vector), FC_VALUE(vector)),
                                           {.items = &(fc_argument){0}},
                                           {.text = "wrap"},
                                           {.dtype = FC_INT16},
                                           {.index = &FC_ELLIPSIS},
                                           {0}};
            fc_argument arguments[5];
            size_t count = (size_t)random_between(1, round % 2 ? 3 : 5);
            for (size_t i = 0; i < count; i++)
                arguments[i] = choices[random_between(0, COUNT_OF(choices) - 1)];
            const fc_expr *tree = fc_routine(test_graph, name, arguments, count);
            assert_non_null(tree);
            fc_array *result = fc_materialize(tree, NULL);
            computed_count += result != NULL;
            fc_array_release(result);
        }
    }
    assert_true(computed_count > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_length_that_has_changed_is_refused),
        GRAPH_TEST(a_plan_runs_routines_on_new_arrays),
        GRAPH_TEST(every_kind_of_node_is_rebuilt_read_and_flattened),
        GRAPH_TEST(an_impure_operand_is_computed_once),
        GRAPH_TEST(misuse_is_an_error_node),
        GRAPH_TEST(no_arguments_lead_astray),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
