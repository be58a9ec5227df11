/* The hooks of styles and array types, and the order in which they are asked. */
#include <string.h>

#include "support/graphs.h"

/* Each test fills in the hooks that it needs. */
static fc_style_type style;
static fc_array_type type;
static char calls[32];
static fc_status answer;

static void start(void) {
    style = (fc_style_type){.size = sizeof style, .name = "labelled"};
    type = (fc_array_type){.size = sizeof type, .name = "labelled vector", .style = &style};
    memset(calls, 0, sizeof calls);
    answer = FC_DECLINED;
}

static fc_status called(char hook) {
    calls[strlen(calls)] = hook;
    return answer;
}

static const fc_expr *labelled(const fc_expr *values, const char *label) {
    return adopted(fc_array_typed(&type, fc_expr_array(values), label, strlen(label) + 1, NULL));
}

static fc_status label_result(fc_style self, const fc_expr *tree, fc_array **result,
                              fc_error *error) {
    (void)self;
    const fc_array *first = fc_expr_find(tree, &type);
    const char *label = first ? fc_array_state(first) : "mixed";
    fc_array *values;
    if (fc_default_similar(tree, &values, error)) return error->status;
    *result = fc_array_typed(&type, values, label, strlen(label) + 1, error);
    fc_array_release(values);
    return *result ? FC_OK : error->status;
}

static fc_status own_loop(fc_style self, const fc_expr *destination, const fc_expr *tree,
                          fc_error *error) {
    (void)self;
    const fc_view *out = fc_expr_view(destination);
    const fc_expr *ready = fc_preprocess(destination, tree);
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < out->shape.lengths[0] && !status; i++)
        status =
            fc_expr_read(ready, &i, out->dtype, (char *)out->data + i * out->strides[0], error);
    return status;
}

static void assert_label(const fc_expr *tree, const char *label, const double *values,
                         size_t count) {
    const fc_expr *result = materialized(tree);
    assert_ptr_equal(fc_array_type_of(fc_expr_array(result)), &type);
    assert_string_equal(fc_array_state(fc_expr_array(result)), label);
    assert_doubles(result, values, count);
}

TEST(the_labelled_vector) {
    start();
    style.similar = label_result;
    for (int round = 0; round < 2; round++, style.copyto = own_loop) {
        const fc_expr *p = labelled(VECTOR(20, 25, 30), "room-temperature");
        const fc_expr *q = labelled(VECTOR(1, 1, 1), "other");
        assert_label(fc_add(p, NUMBER(273.15)), "room-temperature",
                     DOUBLES(293.15, 298.15, 303.15));
        assert_label(fc_add(fc_multiply(p, NUMBER(2)), NUMBER(1)), "room-temperature",
                     DOUBLES(41, 51, 61));
        assert_label(fc_add(fc_add(NUMBER(1), fc_negative(fc_negative(q))), p), "other",
                     DOUBLES(22, 27, 32));
        assert_label(fc_restyle(VECTOR(1, 2), fc_expr_style(p)), "mixed", DOUBLES(1, 2));
        assert_conforms(p);
        assert_survives_no_memory(fc_add(p, q));
    }
}

static fc_status note_copy(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error) {
    (void)self, (void)tree, (void)result, (void)error;
    return called('c');
}

static fc_status note_similar(fc_style self, const fc_expr *tree, fc_array **result,
                              fc_error *error) {
    called('s');
    return label_result(self, tree, result, error);
}

static fc_status note_style_loop(fc_style self, const fc_expr *destination, const fc_expr *tree,
                                 fc_error *error) {
    (void)self, (void)destination, (void)tree, (void)error;
    return called('S');
}

static fc_status note_type_loop(const fc_expr *destination, const fc_expr *tree, fc_error *error) {
    (void)destination, (void)tree;
    return fc_fail(error, called('T'), "the type's own words");
}

TEST(hooks_that_decline_are_asked_in_order) {
    start();
    style.copy = note_copy;
    style.similar = note_similar;
    style.copyto = note_style_loop;
    type.copyto = note_type_loop;
    const fc_expr *p = labelled(VECTOR(1, 2), "p");
    assert_label(fc_add(p, p), "p", DOUBLES(2, 4));
    fc_error error = {.message = "untouched"};
    assert_int_equal(fc_assign(p, NUMBER(7), &error), FC_OK);
    assert_string_equal(error.message, "untouched");
    assert_doubles(p, DOUBLES(7, 7));
    assert_string_equal(calls, "csSTST");
}

TEST(the_loop_of_the_style_comes_before_that_of_the_type) {
    start();
    style.copyto = note_style_loop;
    type.copyto = note_type_loop;
    answer = FC_OK;
    const fc_expr *p = labelled(VECTOR(1, 2), "p");
    assert_int_equal(fc_assign(p, NUMBER(7), NULL), FC_OK);
    style.copyto = NULL;
    assert_int_equal(fc_assign(p, NUMBER(7), NULL), FC_OK);
    assert_int_equal(fc_assign(p, VECTOR(1, 2, 3), NULL), FC_ERROR_SHAPE);
    assert_string_equal(calls, "ST");
    assert_doubles(p, DOUBLES(1, 2));
}

TEST(an_unknown_destination_leaves_the_style_of_the_tree) {
    start();
    style.kind = FC_FREE_STYLE;
    style.copyto = note_style_loop;
    const fc_expr *y = VECTOR(0, 0);
    assert_int_equal(fc_assign(y, labelled(VECTOR(1, 2), "p"), NULL), FC_OK);
    assert_int_equal(fc_assign(labelled(y, "y"), VECTOR(3, 4), NULL), FC_OK);
    assert_string_equal(calls, "S");
    assert_doubles(y, DOUBLES(3, 4));
}

static fc_status first_element_only(fc_style self, const fc_expr *tree, fc_array **result,
                                    fc_error *error) {
    (void)self;
    return fc_default_copy(fc_slice(tree, FC_INDICES(FC_SLICE(0, 1, 1))), result, error);
}

TEST(only_copy_may_size_the_result) {
    start();
    const fc_expr *tree = fc_negative(labelled(VECTOR(1, 2), "p"));
    style.similar = first_element_only;
    assert_tree_refused(tree, FC_ERROR_STYLE, "gave float64 (1,) for a tree of float64 (2,)");
    style.copy = first_element_only;
    assert_doubles(materialized(tree), DOUBLES(-1));
}

TEST(failing_hooks_are_named) {
    start();
    const fc_expr *p = labelled(VECTOR(1, 2), "p");
    style.copy = note_copy;
    answer = FC_OK;
    assert_tree_refused(p, FC_ERROR_STYLE, "`copy` of labelled returned FC_OK but no array");
    answer = FC_ERROR_USER;
    assert_tree_refused(p, FC_ERROR_USER, "`copy` of labelled failed and gave no reason");
    style.copy = NULL;
    style.similar = label_result;
    type.copyto = note_type_loop;
    assert_tree_refused(p, FC_ERROR_USER, "the type's own words");
}

static const fc_expr *cancel_negations(fc_style self, const fc_call *call) {
    (void)self;
    fc_call inner;
    bool twice = call->op == FC_NEGATIVE && fc_expr_call(call->operands[0], &inner) &&
                 inner.op == FC_NEGATIVE;
    return twice ? inner.operands[0] : NULL;
}

static fc_status vectors_only(fc_style self, const fc_call *call, fc_shape *shape,
                              fc_error *error) {
    (void)self;
    if (fc_default_instantiate(call, shape, error)) return error->status;
    return shape->rank == 1 ? FC_OK : fc_fail(error, FC_ERROR_SHAPE, "only vectors");
}

TEST(broadcasted_answers_and_instantiate_checks) {
    start();
    style.broadcasted = cancel_negations;
    style.instantiate = vectors_only;
    const fc_expr *p = labelled(VECTOR(1, 2), "p");
    assert_ptr_equal(fc_negative(fc_negative(p)), p);
    assert_doubles(fc_negative(p), DOUBLES(-1, -2));
    assert_tree_refused(fc_add(p, fc_reshape(VECTOR(1, 2), FC_SHAPE(2, 1))), FC_ERROR_SHAPE,
                        "only vectors");
}

TEST(own_loops_assign_simultaneously) {
    start();
    style.copyto = own_loop;
    const fc_expr *a = labelled(VECTOR(1, 2), "a");
    const fc_expr *b = labelled(VECTOR(10, 20), "b");
    const fc_assignment swap[] = {{a, .source = b}, {b, .source = fc_add(a, b)}};
    assert_int_equal(fc_assign_all(swap, 2, NULL), FC_OK);
    assert_doubles(fc_add(fc_multiply(a, NUMBER(100)), b), DOUBLES(1011, 2022));
    fc_context_set_memory_cap(test_context, 0);
    assert_int_equal(fc_assign_all(swap, 2, NULL), FC_ERROR_MEMORY);
    assert_doubles(a, DOUBLES(10, 20));
}

TEST(hooks_do_not_grow_the_graph) {
    start();
    style.similar = label_result;
    style.copyto = own_loop;
    const fc_expr *p = labelled(VECTOR(1, 2, 3), "p");
    const fc_expr *flipped = fc_slice(p, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    const fc_expr *tree = fc_add(p, flipped);
    size_t live_bytes = test_counts.live_bytes;
    for (int i = 0; i < 201; i++) {
        assert_int_equal(fc_assign(p, flipped, NULL), FC_OK);
        fc_array_release(fc_materialize(tree, NULL));
    }
    assert_int_equal(test_counts.live_bytes, live_bytes);
    assert_doubles(p, DOUBLES(3, 2, 1));
}

TEST(several_results_keep_their_own_styles) {
    start();
    style.similar = label_result;
    const fc_expr *x = VECTOR(1, 2);
    const fc_expr *trees[] = {fc_add(x, x), fc_add(labelled(x, "p"), NUMBER(1)), NUMBER(5)};
    fc_array *results[3];
    assert_int_equal(fc_materialize_all(trees, 3, results, NULL), FC_OK);
    assert_null(fc_array_type_of(results[0]));
    assert_string_equal(fc_array_state(results[1]), "p");
    for (size_t i = 0; i < 3; i++) assert_equal_trees(adopted(results[i]), trees[i]);

    style.copyto = note_style_loop;
    answer = FC_ERROR_USER;
    assert_int_equal(fc_materialize_all(trees, 3, results, NULL), FC_ERROR_USER);
    assert_true(!results[0] && !results[1] && !results[2]);
}

static fc_status careless_loop(fc_style self, const fc_expr *destination, const fc_expr *tree,
                               fc_error *error) {
    (void)self;
    const fc_view *out = fc_expr_view(destination);
    for (ptrdiff_t i = 0; i < out->shape.lengths[0]; i++)
        fc_expr_read(tree, &i, out->dtype, (char *)out->data + i * out->strides[0], error);
    return FC_OK;
}

static fc_style forget_rank(fc_style self, int rank) {
    (void)rank;
    return self;
}

static void assert_does_not_conform(const char *words) {
    fc_error error;
    assert_int_not_equal(fc_check_conformance(labelled(VECTOR(1, 2, 4), "p"), &error), FC_OK);
    assert_error(&error, FC_ERROR_STYLE, words);
}

TEST(conformance_finds_the_usual_mistakes) {
    start();
    style.copyto = careless_loop;
    assert_does_not_conform("labelled does not conform, in y = y[..., ::-1] + x: the values");
    style.copyto = note_style_loop;
    style.at_rank = forget_rank;
    assert_does_not_conform("only a ranked style");
    style.kind = FC_RANKED_STYLE;
    assert_does_not_conform("rank is too small");
    style.size = 0;
    assert_does_not_conform("size is not set");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(the_labelled_vector),
        GRAPH_TEST(hooks_that_decline_are_asked_in_order),
        GRAPH_TEST(the_loop_of_the_style_comes_before_that_of_the_type),
        GRAPH_TEST(an_unknown_destination_leaves_the_style_of_the_tree),
        GRAPH_TEST(only_copy_may_size_the_result),
        GRAPH_TEST(failing_hooks_are_named),
        GRAPH_TEST(broadcasted_answers_and_instantiate_checks),
        GRAPH_TEST(own_loops_assign_simultaneously),
        GRAPH_TEST(hooks_do_not_grow_the_graph),
        GRAPH_TEST(several_results_keep_their_own_styles),
        GRAPH_TEST(conformance_finds_the_usual_mistakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
