/* What explain says. No leaf here has data. */
#include <string.h>

#include "support/scope.h"

static fc_context *context;
static scope s;

#define LAYOUT(name, dtype, ...) scope_wrap(&s, name, dtype, NULL, FC_SHAPE(__VA_ARGS__))

static void start(unsigned rules) {
    s = scope_new(context, rules);
    LAYOUT("x", FC_FLOAT32, 5);
    LAYOUT("y", FC_FLOAT32, 5, 1);
    LAYOUT("a", FC_FLOAT64, 3, 4);
    LAYOUT("b", FC_FLOAT64, 4, 3);
    LAYOUT("u", FC_FLOAT64, 10000);
    LAYOUT("v", FC_FLOAT64, 10000);
}

static int set_up(void **state) {
    (void)state;
    context = fc_context_new(NULL);
    start(0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    scope_free(&s);
    fc_context_free(context);
    return 0;
}

static void assert_says(const char *text, const char *words) {
    if (!text || !strstr(text, words)) fail_msg("no \"%s\" in:\n%s", words, text ? text : "NULL");
}

static void assert_omits(const char *text, const char *words) {
    if (!text || strstr(text, words)) fail_msg("\"%s\" in:\n%s", words, text ? text : "NULL");
}

TEST(an_outer_product_is_drawn_with_both_remedies) {
    const char *text = scope_explain(&s, "x + y");
    assert_int_equal(s.error.status, FC_OK);
    assert_says(text, "x + y gives float32 (5,5)\n");
    assert_says(text, "          shape   padded    stretched\n"
                      "      x   (5,)    [1]  5    5*  5\n"
                      "      y   (5,1)    5   1    5   5*\n");
    assert_says(text, "Warning: an outer product, which strict broadcasting would refuse");
    assert_says(text, "one to one, write x[:, None], which is (5,1)");
    assert_says(text, "is meant, write x[None, :], which is (1,5)");
    assert_says(text, "float32 (5,5), of style dense(2)");
    assert_says(scope_explain(&s, "2*x + y"), "write (2*x)[:, None]");
    assert_omits(scope_explain(&s, "x[None, :] + y"), "Warning");
}

TEST(the_failing_axis_is_marked) {
    const char *text = scope_explain(&s, "a*2 + b");
    assert_error(&s.error, FC_ERROR_SHAPE, "column 5");
    assert_says(text, "      a*2   (3,4)    3   4\n"
                      "      b     (4,3)    4   3\n"
                      "                     ^\n"
                      "      Axis 0 fails: a*2 has length 3 and b has length 4.\n");
    assert_says(text, "write b.T, which is (3,4)");
    assert_omits(text, "Plan");
    assert_says(scope_explain(&s, "a + x"), "No transpose or new axis");
}

TEST(the_graphs_rules_are_followed) {
    scope_free(&s);
    start(FC_STRICT);
    assert_says(scope_explain(&s, "x + y"), "Error: an outer product");
    assert_int_equal(s.error.status, FC_ERROR_SHAPE);
    scope_free(&s);
    start(FC_ALIGN_LEADING);
    const char *text = scope_explain(&s, "x + y");
    assert_says(text, "at the end");
    assert_says(text, "x   (5,)     5  [1]   5   1\n");
}

TEST(other_faults_come_after_the_steps_that_worked) {
    const char *text = scope_explain(&s, "sqrt(a) + q");
    assert_says(text, "sqrt(a) gives float64 (3,4)\n\nError\n  'q' is not defined");
    assert_says(scope_explain(&s, "~a"), "~a fails\n\nError\n");
    assert_says(scope_explain(&s, "a[...] = b"), "would fit with a transpose");
}

TEST(each_step_has_its_dtype) {
    LAYOUT("p", FC_UINT16, 2);
    LAYOUT("q", FC_INT8, 2);
    scope_set(&s, "k", fc_num(s.graph, 2));
    const char *text = scope_explain(&s, "sum((p + q) * k + y.T.T, axis=(0, 1))");
    assert_says(text, "k  a weak float");
    assert_says(text, "(p + q) gives int32 (2,)");
    assert_says(text, "(p + q) * k gives float64 (2,)");
    assert_says(text, "y.T gives float32 (1,5), a view");
    assert_says(text, "reducing axes 0, 1 of (5,2)");
}

TEST(bytes_are_set_against_step_by_step) {
    assert_says(scope_explain(&s, "u*v + u"), "  fused         80,000 bytes in 1 array\n"
                                              "  step by step  160,000 bytes in 2 arrays\n");
    const char *text = scope_explain(&s, "u += v*2; v -= u");
    assert_says(text, "pass 1 writes 2 arrays");
    assert_omits(text, "pass 2");
    assert_says(text, "  fused         nothing\n  step by step  80,000 bytes in 1 array\n");
}

TEST(what_is_held_or_copied_is_shown_whatever_the_cap) {
    fc_context_set_memory_cap(context, 0);
    const char *text = scope_explain(&s, "t = u*2; u = 0; v = t");
    assert_says(text, "t is held in 80,000 bytes, because an operand of it is overwritten");
    assert_says(text, "80,000 bytes, is past the memory cap of 0 bytes");
    assert_says(scope_explain(&s, "u += u[::-1]"), "copies u[::-1] in 80,000 bytes");
    LAYOUT("table", FC_FLOAT64, 100000, 300);
    assert_says(scope_explain(&s, "table - max(table, axis=0) - max(table, axis=1)[:, None]"),
                "holds ");
}

TEST(a_held_sum_is_called_by_the_reduction_that_needs_it) {
    LAYOUT("p", FC_FLOAT32, 1000000, 3);
    const char *text = scope_explain(&s, "(p - mean(p, axis=0)) / std(p, axis=0)");
    assert_says(text, "holds the sum behind mean(p, axis=0) in 12 bytes");
    assert_says(text, "holds the sum behind std(p, axis=0) in 12 bytes");
    assert_says(text, "12,000,000 bytes in 1 array, and 24 bytes held or copied");
}

TEST(an_axis_that_a_reduction_dropped_is_pointed_out) {
    LAYOUT("square", FC_FLOAT64, 4, 4);
    assert_says(scope_explain(&s, "a - mean(a, axis=1)"), "add keepdims=True");
    assert_says(scope_explain(&s, "square - mean(square, axis=1)"),
                "Warning: mean(square, axis=1) dropped an axis");
    assert_omits(scope_explain(&s, "square - mean(square, axis=0)"), "Warning");
    assert_omits(scope_explain(&s, "square - mean(square, axis=1)[:, None]"), "Warning");
}

TEST(nested_reductions_hold_no_table) {
    LAYOUT("p", FC_FLOAT64, 1000000, 3);
    LAYOUT("c", FC_FLOAT64, 100, 3);
    const char *text = scope_explain(&s, "argmin(sum((p[:, None, :] - c)**2, axis=-1), axis=1)");
    assert_says(text, "fused         8,000,000 bytes in 1 array");
    assert_says(text, "step by step  5,608,000,000 bytes in 4 arrays");
    assert_says(text, "(reduced)");
}

TEST(a_long_formula_is_cut_short_but_not_its_fault) {
    char text[1024];
    for (size_t i = 0; i < 200; i++) text[i] = i % 2 ? '+' : 'x';
    memcpy(text + 200, "y+b", sizeof "y+b");
    const char *explanation = scope_explain(&s, text);
    assert_says(explanation, "and 59 more steps");
    assert_says(explanation, "Warning");
    assert_says(explanation, "Axis 0 fails");
}

TEST(trees_are_explained_by_their_labels) {
    const fc_expr *x = fc_label(s.operands[0], "speed");
    const fc_expr *column = fc_slice(x, FC_INDICES(FC_WHOLE_AXIS, FC_NEW_AXIS));
    const char *text = fc_explain(fc_add(fc_multiply(x, fc_int(s.graph, 2)), column));
    assert_says(text, "t1 = multiply(speed, 2) gives float32 (5,)");
    assert_says(text, "t2 = add(t1, speed_view1) gives float32 (5,5)");
    assert_says(text, "write t1[:, None]");
    assert_says(text, "step by step  120 bytes in 2 arrays");
}

TEST(error_nodes_are_explained) {
    const char *text = fc_explain(fc_sin(fc_add(s.operands[2], s.operands[3])));
    assert_says(text, "t1 = add(x1, x2) fails");
    assert_says(text, "write x2.T");
    assert_says(fc_explain(fc_reduce_axis(FC_SUM, s.operands[0], 3)), "fails\n      axis 3");
}

static fc_status decline_loop(fc_style self, const fc_expr *destination, const fc_expr *tree,
                              fc_error *error) {
    (void)self, (void)destination, (void)tree, (void)error;
    return FC_DECLINED;
}

TEST(the_winning_style_is_named) {
    static const fc_style_type own = {sizeof own, "own", .copyto = decline_loop};
    scope_set(&s, "z", fc_restyle(s.operands[0], (fc_style){.type = &own}));
    const char *text = scope_explain(&s, "z + x");
    assert_says(text, "Result\n  float32 (5,), of style own");
    assert_says(text, "offered to the loop of own");

    scope_set(&s, "x", fc_named(s.operands[0], FC_NAMES("time")));
    scope_set(&s, "y", fc_named(s.operands[1], FC_NAMES("time", "channel")));
    text = scope_explain(&s, "x + y");
    assert_says(text, "x + y gives float32 (5,1)");
    assert_omits(text, "padded");
}

#define IN_SCOPE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCOPE(an_outer_product_is_drawn_with_both_remedies),
        IN_SCOPE(the_failing_axis_is_marked),
        IN_SCOPE(the_graphs_rules_are_followed),
        IN_SCOPE(other_faults_come_after_the_steps_that_worked),
        IN_SCOPE(each_step_has_its_dtype),
        IN_SCOPE(bytes_are_set_against_step_by_step),
        IN_SCOPE(what_is_held_or_copied_is_shown_whatever_the_cap),
        IN_SCOPE(a_held_sum_is_called_by_the_reduction_that_needs_it),
        IN_SCOPE(an_axis_that_a_reduction_dropped_is_pointed_out),
        IN_SCOPE(nested_reductions_hold_no_table),
        IN_SCOPE(a_long_formula_is_cut_short_but_not_its_fault),
        IN_SCOPE(trees_are_explained_by_their_labels),
        IN_SCOPE(error_nodes_are_explained),
        IN_SCOPE(the_winning_style_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
