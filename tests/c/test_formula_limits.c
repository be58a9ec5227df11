/* Formulas at and past their limits, on a small stack, and when memory runs out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/scope.h"

enum { MIB = 1 << 20 };

static char text[2 * MIB];
static size_t length;

static void put(const char *piece, size_t times) {
    size_t size = strlen(piece);
    for (; times; times--, length += size) memcpy(text + length, piece, size + 1);
}

#define PUT(...) (length += (size_t)snprintf(text + length, sizeof text - length, __VA_ARGS__))

typedef struct job {
    double value;
    bool explained;
    fc_error error;
} job;

/* Every name that the formula needs is the array [1.0]. */
static void evaluate_into(job *j) {
    double one = 1;
    fc_formula *formula = fc_formula_parse(NULL, text, length, &j->error);
    if (!formula) return;
    fc_graph *graph = fc_graph_new(NULL);
    size_t count = fc_formula_name_count(formula);
    const fc_expr **operands = (const fc_expr **)fc_graph_allocate(graph, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        operands[i] = fc_formula_name_use(formula, i) & FC_NAME_REQUIRED
                          ? fc_wrap(graph, FC_FLOAT64, &one, FC_SHAPE(1))
                          : NULL;

    const fc_program *program = fc_formula_bind(formula, graph, operands, NULL, &j->error);
    fc_array *result;
    if (program && fc_program_materialize(program, &result, &j->error) == FC_OK) {
        j->value = *(double *)fc_array_data(result);
        fc_array_release(result);
    }
    const char *explanation;
    fc_explain_formula(formula, graph, operands, NULL, &explanation, NULL);
    j->explained = explanation && strlen(explanation) < 20000;
    fc_graph_free(graph);
    fc_formula_free(formula);
}

static job evaluate_text(void) {
    job j = {0};
    evaluate_into(&j);
    length = 0;
    return j;
}

static void assert_text_gives(double value) {
    job j = evaluate_text();
    if (j.error.status) fail_msg("%s", j.error.message);
    if (j.value != value) fail_msg("%g is not %g", j.value, value);
    assert_true(j.explained);
}

static void assert_text_is_past(const char *limit) {
    job j = evaluate_text();
    assert_error(&j.error, FC_ERROR_LIMIT, limit);
}

static void put_nested(const char *opening, size_t depth) {
    put(opening, depth);
    put("x", 1);
    put(")", depth);
}

TEST(nesting_stops_at_2000) {
    put_nested("(", 2000);
    assert_text_gives(1);
    put_nested("x + abs(", 2000);
    assert_text_gives(2001);
    put_nested("sum(", 2000);
    assert_text_gives(1);
    put_nested("(", 2001);
    assert_text_is_past("2000");
    put("x[", MIB / 2);
    assert_text_is_past("2000");
}

TEST(a_chain_of_operators_is_not_nesting) {
    put("x + ", 9999);
    put("x", 1);
    assert_text_gives(10000);
    put("-", 5001);
    put("x", 1);
    assert_text_gives(-1);
    put("x**", 5000);
    put("x", 1);
    assert_text_gives(1);
    put("0 if x < 0 else ", 3000);
    put("x", 1);
    assert_text_gives(1);
}

TEST(text_stops_at_one_mebibyte) {
    put("x", 1);
    put(" ", MIB - 1);
    assert_text_gives(1);
    put("x", 1);
    put(" ", MIB);
    assert_text_is_past("1 MiB");
    put("0.", 1);
    put("0", MIB / 2);
    PUT("5e%d", MIB / 2);
    assert_text_gives(0.5);
    put("9", MIB);
    assert_int_equal(evaluate_text().error.status, FC_ERROR_OVERFLOW);
}

TEST(nodes_stop_at_100000) {
    put("x+", 100000);
    put("x", 1);
    assert_text_is_past("100000 nodes");
    put("~", MIB);
    assert_text_is_past("100000 nodes");
}

/* Binds a chain of 2,000 additions and then `times` of `use`, in which # counts up. */
static fc_status bind_reusing(size_t cap, const char *use, int times) {
    put("t = x", 1);
    put("+x", 2000);
    for (int i = 0; i < times; i++) {
        put(";", 1);
        for (const char *c = use; *c; c++) *c == '#' ? PUT("%d", i) : PUT("%c", *c);
    }
    fc_context *context = fc_context_new(NULL);
    fc_context_set_element_cap(context, cap);
    scope s = scope_new(context, 0);
    scope_wrap(&s, "x", FC_FLOAT64, (double[4]){0}, FC_SHAPE(4));
    scope_wrap(&s, "y", FC_FLOAT64, (double[4]){0}, FC_SHAPE(4));
    scope_bind(&s, text);
    fc_status status = s.error.status;
    scope_free(&s);
    fc_context_free(context);
    length = 0;
    return status;
}

TEST(under_a_cap_each_use_of_a_temporary_counts) {
    assert_int_equal(bind_reusing(4, "y[:] = y[::-1] + t", 40), FC_OK);
    assert_int_equal(bind_reusing(4, "y[:] = y[::-1] + t", 60), FC_ERROR_LIMIT);
    assert_int_equal(bind_reusing(SIZE_MAX, "y[:] = y[::-1] + t", 60), FC_OK);
    assert_int_equal(bind_reusing(4, "y += t * #", 60), FC_OK);
    assert_int_equal(bind_reusing(4, "y += sum(t * #)", 60), FC_ERROR_LIMIT);
}

TEST(results_stop_at_1000) {
    put("x,", 1000);
    fc_formula *formula = fc_formula_parse(NULL, text, length, NULL);
    assert_non_null(formula);
    fc_formula_free(formula);
    put("x", 1);
    assert_text_is_past("1000 results");
}

TEST(rank_stops_at_32) {
    put("x[", 1);
    put("None,", 31);
    put("]", 1);
    assert_text_gives(1);
    put("x[", 1);
    put("None,", 32);
    put("]", 1);
    assert_text_is_past("32");
    put("x.reshape(", 1);
    put("1,", 1000);
    put(")", 1);
    assert_text_is_past("32");
}

TEST(operands_have_no_limit_of_their_own) {
    for (int i = 0; i < 5000; i++) PUT("%sx%d", i ? " + " : "", i);
    assert_text_gives(5000);
}

TEST(statements_that_each_use_the_last_twice_stay_linear) {
    put("t0 = x\n", 1);
    for (int i = 0; i < 60; i++) PUT("t%d = t%d + t%d\n", i + 1, i, i);
    assert_text_gives(0x1p60);
    put("x[...] = x + x\n", 600);
    assert_text_gives(0x1p600);
    for (int i = 0; i < 500; i++) PUT("t%d = x + 0; x += 1\n", i);
    for (int i = 0; i < 500; i++) PUT("+ t%d", i);
    assert_text_gives(500.0 * 501 / 2);
}

TEST(each_allocation_may_fail) {
    put("t = a*2; u = b[::-1] + sum(a, axis=0); a += 1; b[:] = t + a", 1);
    for (int i = 0; i < 40; i++) PUT("\nv%d = ((u + %d.5)); u = v%d - t", i, i, i);
    put("\nu + b", 1);
    length = 0;
    for (size_t failing = 1;; failing++) {
        double a[] = {1, 2}, b[] = {3, 4};
        tally counts;
        fc_context *context = counting_context(&counts);
        scope s = scope_new(context, 0);
        scope_wrap(&s, "a", FC_FLOAT64, a, FC_SHAPE(2));
        scope_wrap(&s, "b", FC_FLOAT64, b, FC_SHAPE(2));
        counts.failing = counts.allocations + failing;

        const fc_program *program = scope_explain(&s, text) ? scope_bind(&s, text) : NULL;
        fc_array *result = NULL;
        if (program) fc_program_materialize(program, &result, &s.error);
        bool failed = counts.allocations >= counts.failing;
        assert_int_equal(s.error.status, failed ? FC_ERROR_MEMORY : FC_OK);
        assert_true(a[0] == (failed ? 1 : 2) && b[0] == (failed ? 3 : 4));
        fc_array_release(result);
        scope_free(&s);
        assert_int_equal(counts.live_bytes, 0);
        fc_context_free(context);
        if (!failed) break;
    }
}

TEST(missing_arguments_are_errors) {
    fc_error error;
    const char *explanation;
    fc_formula *formula = fc_formula_parse(NULL, "x", 1, NULL);
    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *x = fc_int(graph, 1);
    assert_null(fc_formula_bind(NULL, graph, &x, NULL, &error));
    assert_error(&error, FC_ERROR_VALUE, "formula is NULL");
    assert_null(fc_formula_bind(formula, graph, NULL, NULL, &error));
    assert_error(&error, FC_ERROR_VALUE, "operands are NULL");
    assert_null(fc_formula_bind(formula, graph, &x, &(fc_bind_options){0}, &error));
    assert_error(&error, FC_ERROR_VALUE, "needs its size");
    assert_null(fc_formula_bind(formula, NULL, &x, NULL, &error));
    assert_int_equal(error.status, FC_ERROR_MEMORY);
    assert_int_equal(fc_program_assign(NULL, NULL, FC_CASTING_SAME_KIND, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_program_materialize(NULL, NULL, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_evaluate(NULL, NULL, NULL, 0, NULL, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_explain_formula(NULL, graph, &x, NULL, &explanation, NULL), FC_ERROR_VALUE);
    assert_non_null(strstr(fc_explain(NULL), "NULL"));
    fc_graph_free(graph);
    fc_formula_free(formula);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nesting_stops_at_2000),
        cmocka_unit_test(a_chain_of_operators_is_not_nesting),
        cmocka_unit_test(text_stops_at_one_mebibyte),
        cmocka_unit_test(nodes_stop_at_100000),
        cmocka_unit_test(under_a_cap_each_use_of_a_temporary_counts),
        cmocka_unit_test(results_stop_at_1000),
        cmocka_unit_test(rank_stops_at_32),
        cmocka_unit_test(operands_have_no_limit_of_their_own),
        cmocka_unit_test(statements_that_each_use_the_last_twice_stay_linear),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(missing_arguments_are_errors),
    };
    return run_on_a_small_stack(tests, COUNT_OF(tests));
}
