/* Each allocation fails in turn: the result is an error, nothing leaks, and nothing is written. */
#include <string.h>

#include "support/arrays.h"

enum { N = 40 };

static double table[N][N];

/* Works in the test's graph, and writes only to `table`, through `y`. */
typedef fc_status scenario(const fc_expr *y, fc_error *error);

static fc_status attempt(scenario *run, size_t failing, fc_error *error) {
    for (int i = 0; i < N * N; i++) table[i / N][i % N] = i % 7;
    fc_graph_free(test_graph);
    assert_int_equal(test_counts.live_bytes, 0);
    test_counts = (tally){.failing = failing};
    test_graph = fc_graph_new(test_context);
    *error = (fc_error){0};
    return run(fc_wrap(test_graph, FC_FLOAT64, table, FC_SHAPE(N, N)), error);
}

static void fail_each_allocation(scenario *run) {
    static double expected[N][N];
    fc_error error;
    assert_succeeds(attempt(run, 0, &error), &error);
    memcpy(expected, table, sizeof table);
    for (size_t failing = test_counts.allocations; failing > 0; failing--) {
        fc_status status = attempt(run, failing, &error);
        if (status != FC_OK) assert_error(&error, FC_ERROR_MEMORY, "");
        for (int i = 0; i < N * N; i++)
            if (table[i / N][i % N] != (status ? i % 7 : expected[i / N][i % N]))
                fail_msg("allocation %zu: element %d is wrong, with status %d", failing, i, status);
    }
}

/* Too large to plan on the stack, with a copy, held and inner reductions, and allocated scratch. */
static const fc_expr *large_tree(const fc_expr *y, const fc_expr *scale) {
    const fc_expr *terms[150];
    const fc_expr *total = fc_add(fc_transpose(y, NULL), fc_reduce_axis(FC_VAR, y, 0));
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const fc_expr *weight = fc_add(scale, NUMBER((double)i));
        total = fc_add(total, terms[i] = fc_multiply(fc_cast(y, FC_INT16), weight));
    }
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        total = fc_maximum(total, i % 10 ? terms[i] : reduced_keeping(FC_SUM, terms[i], 1));
    return total;
}

static fc_status assign_large_tree(const fc_expr *y, fc_error *error) {
    return fc_assign(y, large_tree(y, NUMBER(2)), error);
}

static fc_status assign_two_shapes(const fc_expr *y, fc_error *error) {
    const fc_expr *tree = large_tree(y, NUMBER(2));
    const fc_assignment assignments[] = {{SLICED(y, FC_AT(0)), SLICED(tree, FC_AT(1)), 0},
                                         {SLICED(y, FROM(1)), SLICED(tree, UP_TO(-1)), 0}};
    return fc_assign_all(assignments, 2, error);
}

/* Assigns the sum of the arrays, and releases them. */
static fc_status assign_arrays(const fc_expr *y, fc_array **arrays, size_t count, fc_error *error) {
    const fc_expr *sum = NUMBER(0);
    for (size_t i = 0; i < count; i++) {
        sum = fc_add(sum, fc_unnamed(fc_operand(test_graph, arrays[i])));
        fc_array_release(arrays[i]);
    }
    return fc_assign(y, sum, error);
}

static fc_status materialize_two(const fc_expr *y, fc_error *error) {
    const fc_expr *trees[] = {large_tree(y, NUMBER(2)), fc_reduce(FC_ARGMAX, y, NULL)};
    fc_array *results[2];
    fc_status status = fc_materialize_all(trees, 2, results, error);
    return status ? status : assign_arrays(y, results, 2, error);
}

TEST(building_planning_and_evaluating) {
    fail_each_allocation(assign_large_tree);
    fail_each_allocation(assign_two_shapes);
    fail_each_allocation(materialize_two);
}

static fc_status prepare_and_run_in_place(const fc_expr *y, fc_error *error) {
    const fc_expr *x = fc_wrap(test_graph, FC_FLOAT64, NULL, FC_SHAPE(N, N));
    const fc_expr *scale = fc_parameter(test_graph, FC_FLOAT64, &(double){0});
    fc_plan *plan = fc_prepare(&(fc_assignment){y, large_tree(x, scale), 0}, 1,
                               (const fc_expr *[]){x, scale}, 2, error);
    if (!plan) return error->status;
    fc_status status = fc_plan_run(plan, (void *[]){table, &(double){2}}, error);
    fc_plan_free(plan);
    return status;
}

TEST(prepared_plans) { fail_each_allocation(prepare_and_run_in_place); }

static fc_status rebuild_tree(const fc_expr *y, fc_error *error) {
    const fc_expr *tree = fc_expr_rebuild(test_graph, large_tree(y, NUMBER(2)), NULL, NULL);
    double element;
    fc_status status = fc_expr_read(tree, (ptrdiff_t[]){1, 2}, FC_FLOAT64, &element, error);
    if (status != FC_OK) return status;
    tree = fc_preprocess(y, fc_transpose(tree, NULL));
    return fc_assign(y, fc_expr_flatten(fc_add(tree, NUMBER(element))), error);
}

TEST(rebuilding_trees) { fail_each_allocation(rebuild_tree); }

static fc_status explain_tree(const fc_expr *y, fc_error *error) {
    (void)y;
    const char *text = fc_explain(large_tree(y, NUMBER(2)));
    if (!text || strstr(text, "out of memory")) return fc_fail(error, FC_ERROR_MEMORY, "no text");
    assert_non_null(strstr(text, "pass"));
    return FC_OK;
}

TEST(explaining) { fail_each_allocation(explain_tree); }

/* A later pass needs memory that the first does not. */
static fc_status evaluate_statements(const fc_expr *y, fc_error *error) {
    (void)y;
    fc_array *result = NULL;
    fc_status status = fc_evaluate(
        test_context, "t = y*2; y[1:] += 1; y[...] = y.T + t[::-1]; y[0] = 0; y - mean(y, axis=0)",
        FC_BINDINGS(FC_BUFFER("y", FC_FLOAT64, table, FC_SHAPE(N, N))), &result, error);
    fc_array_release(result);
    return status;
}

TEST(formulas_of_several_passes) { fail_each_allocation(evaluate_statements); }

static fc_status evaluate_routines(const fc_expr *y, fc_error *error) {
    if (fc_expr_status(y, error)) return error->status;
    static const char text[] =
        "t = cumsum(pad(y*y, ((0, 1), (2, 0)))[1:, 2:], axis=0)[::-1] + nanmedian(y, axis=1)\n"
        "y[...] = roll(t, 1) + sum(y[y > 2][::2]) + histogram(y, [0, 2, 9])[0][[1]] + "
        "concatenate([y[:1], y[1:]])";
    return fc_evaluate(test_context, text, &(fc_binding){"y", *fc_expr_view(y), false}, 1, NULL,
                       error);
}

TEST(routines) { fail_each_allocation(evaluate_routines); }

static fc_status combine_styles(const fc_expr *y, fc_error *error) {
    static int32_t starts[N + 1];
    for (int i = 1; i <= N; i++) starts[i] = 3;
    static const int32_t unsorted[] = {9, 2, 9};
    static const double values[] = {1, 2, 3};
    fc_sparse entries = {sizeof entries, FC_SPARSE_CSR, FC_FLOAT64, FC_INT32, FC_SHAPE(N, N), 3,
                         starts,         unsorted,      values};
    fc_array *matrices[2] = {fc_sparse_wrap(test_context, &entries, error)};
    if (!matrices[0]) return error->status;
    const fc_expr *rows = fc_operand(test_graph, matrices[0]);
    fc_array_release(matrices[0]);
    entries.format = FC_SPARSE_CSC;
    matrices[1] = fc_sparse_wrap(test_context, &entries, error);
    if (!matrices[1]) return error->status;
    const fc_expr *columns = fc_operand(test_graph, matrices[1]);
    fc_array_release(matrices[1]);

    const fc_expr *range = fc_multiply(fc_arange(test_graph, FC_INT32, 0, N, 1), NUMBER(2));
    const fc_expr *named =
        fc_multiply(fc_named(rows, FC_NAMES("i", "j")), fc_named(range, FC_NAMES("i")));
    const fc_expr *trees[] = {
        fc_multiply(fc_add(rows, columns), y), named, fc_cos(columns),
        fc_reduce_axis(FC_SUM, fc_add(named, fc_named(y, FC_NAMES("j", "i"))), 0)};
    fc_array *results[COUNT_OF(trees)];
    fc_status status = fc_materialize_all(trees, COUNT_OF(trees), results, error);
    return status ? status : assign_arrays(y, results, COUNT_OF(trees), error);
}

TEST(styles) { fail_each_allocation(combine_styles); }

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(building_planning_and_evaluating),
        GRAPH_TEST(prepared_plans),
        GRAPH_TEST(rebuilding_trees),
        GRAPH_TEST(explaining),
        GRAPH_TEST(formulas_of_several_passes),
        GRAPH_TEST(routines),
        GRAPH_TEST(styles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
