/* What a run over stores reads, holds, reports and refuses. */
#include <math.h>
#include <string.h>

#include "stores/passes.h"
#include "support/stores.h"

static mock_store x_mock;
static mock_store y_mock;
static mock_store z_mock;

static const fc_expr *store(mock_store *mock, mock_store like, const fc_expr *values) {
    *mock = like;
    return mock_leaf(mock, values);
}

#define CHUNKS(...) ((mock_store){.chunks = {__VA_ARGS__}})

static const fc_expr *zeros(fc_shape shape) {
    return adopted(fc_array_zeros(test_context, FC_FLOAT64, shape, NULL));
}

/* The value of a formula over `x` and `y`. */
static const fc_expr *formula(const char *text, const fc_expr *x, const fc_expr *y) {
    fc_error error;
    fc_formula *parsed = fc_formula_parse(test_context, text, strlen(text), &error);
    assert_non_null(parsed);
    const fc_expr *operands[8] = {0};
    for (size_t i = 0; i < fc_formula_name_count(parsed); i++) {
        const char *name = fc_formula_name(parsed, i);
        if (!name[1] && *name >= 'x') operands[i] = *name == 'x' ? x : y;
    }
    const fc_program *program = fc_formula_bind(parsed, test_graph, operands, NULL, &error);
    fc_formula_free(parsed);
    if (!program) return fc_error_node(test_graph, &error);
    if (!program->pass_count) return program->values[0];
    fc_array *result = NULL;
    assert_succeeds(fc_program_materialize(program, &result, &error), &error);
    return adopted(result);
}

static void assign(const fc_expr *destination, const fc_expr *source) {
    fc_error error;
    assert_succeeds(fc_assign(destination, source, &error), &error);
}

static void assert_close(const fc_expr *actual, const fc_expr *expected) {
    assert_shape(fc_expr_shape(actual), fc_expr_shape(expected));
    assert_int_equal(fc_expr_dtype(actual), fc_expr_dtype(expected));
    ASSERT_GIVES(
        formula("allclose(x, y, rtol=1e-13, atol=1e-13, equal_nan=True)", actual, expected),
        FC_BOOL, 1);
}

TEST(each_formula_takes_as_few_passes_as_it_can) {
    static const struct {
        const char *text;
        int passes;
    } cases[] = {
        {"(x - mean(x, axis=0)) / std(x, axis=0)", 2},
        {"sum(x, axis=0)[:3] + sum(x) + max(x, axis=0)[0] - max(x, axis=0)[0]", 0},
        {"sum(sum(x, axis=0)) + max(min(x, axis=1)) + var(x)", 1},
        {"t = exp((x - max(x, axis=1, keepdims=True)) / 9); t / sum(t, axis=1, keepdims=True)", 1},
        {"x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]", 1},
        {"x - x[0] - x[::-1]", 1},
        {"nanmean(where(x % 7 == 0, nan, x), axis=0)", 1},
        {"nanstd(where(x % 7 == 0, nan, x))", 2},
        {"average(x, weights=x + 1) + count_nonzero(x % 3)", 1},
        {"mean(x[x % 3 == 0])", 1},
        {"histogram(x, 5, (0, 2000))[0]", 1},
        {"cumsum(x / 7, axis=0)", 1},
        {"median(x, axis=1)", 1},
        {"x[[3, 90, -1]]", 1},
        {"ravel(x)[5::3] + 1", 1},
        {"var(x, dtype=int64)", 2},
        {"x[:0] + sum(x[:0], axis=0)", 0}};
    fc_context_set_store_budget(test_context, 20000);
    const fc_expr *values = counting(FC_SHAPE(200, 12));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const fc_expr *x = store(&x_mock, CHUNKS(7, 5), values);
        assert_close(materialized(formula(cases[i].text, x, NULL)),
                     formula(cases[i].text, values, NULL));
        if (cases[i].passes && x_mock.most_reads != cases[i].passes)
            fail_msg("%s read a chunk %d times", cases[i].text, x_mock.most_reads);
        use_graph_rules(0);
        values = counting(FC_SHAPE(200, 12));
    }
}

TEST(a_slice_reads_only_what_it_needs) {
    const fc_expr *x = store(&x_mock, CHUNKS(10, 10), counting(FC_SHAPE(100, 100)));
    ASSERT_GIVES(materialized(formula("x[:2, 1:9:4] + 1", x, NULL)), FC_FLOAT64, 2, 6, 102, 106);
    assert_int_equal(x_mock.elements_read, 4);
    ASSERT_GIVES(materialized(formula("sum(x, axis=1)[1:2]", x, NULL)), FC_FLOAT64, 14950);
    assert_int_equal(x_mock.elements_read, 104);
    fc_context_set_store_budget(test_context, 4000);
    ASSERT_GIVES(materialized(formula("x[[0, 99], [1, 2]]", x, NULL)), FC_FLOAT64, 1, 9902);
    assert_int_equal(x_mock.elements_read, 304);
}

TEST(memory_does_not_follow_the_stores) {
    static const char *const texts[] = {"x + y.T", "x - mean(y, axis=0)", "cumsum(x) + ravel(y)",
                                        "roll(x, 3, axis=1) - y", "x[y % 2 == 0]"};
    enum { BUDGET = 300000 };
    fc_shape shape = FC_SHAPE(600, 600);
    const fc_expr *values = counting(shape);
    const fc_expr *x = store(&x_mock, CHUNKS(1, 600), values);
    const fc_expr *y = store(&y_mock, CHUNKS(2, 600), values);
    fc_context_set_memory_cap(test_context, BUDGET);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const fc_expr *tree = formula(texts[i], x, y);
        const fc_expr *z =
            adopted(fc_array_temporary(test_context, FC_FLOAT64, fc_expr_shape(tree), NULL));
        size_t before = test_counts.peak_bytes = test_counts.live_bytes;
        assign(z, tree);
        assert_in_range(test_counts.peak_bytes - before, 1, 3 * BUDGET);
        if (i == 0) assert_int_equal(x_mock.most_reads + y_mock.most_reads, 2);
        fc_context_set_memory_cap(test_context, SIZE_MAX);
        assert_equal_trees(z, formula(texts[i], values, values));
        fc_context_set_memory_cap(test_context, BUDGET);
    }
    assert_tree_refused(formula("median(x)", x, y), FC_ERROR_MEMORY, "memory cap");
    assert_tree_refused(formula("x[int64(y[0])]", x, y), FC_ERROR_MEMORY, "in memory, whole");
}

TEST(many_rows_or_columns_are_picked_without_the_whole_table) {
    static const char *const texts[] = {"x[:, [0, 5, 5, 2, 1]]", "(x + 1)[x[:, 0] % 3 > 0] + 1"};
    const fc_expr *values = materialized(fc_cast(counting(FC_SHAPE(300000, 9)), FC_INT32));
    const fc_expr *x =
        adopted(fc_array_temporary(test_context, FC_INT32, fc_expr_shape(values), NULL));
    assign(x, formula("x // 9 + x", values, NULL));
    values = materialized(x);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        fc_context_set_memory_cap(test_context, 4 << 20);
        const fc_expr *picked = materialized(formula(texts[i], x, NULL));
        fc_context_set_memory_cap(test_context, SIZE_MAX);
        ASSERT_GIVES(fc_reduce(FC_ALL, fc_equal(picked, formula(texts[i], values, NULL)), NULL),
                     FC_BOOL, 1);
    }
}

TEST(results_share_a_pass_and_may_swap) {
    fc_context_set_store_budget(test_context, 3000);
    const fc_expr *values = counting(FC_SHAPE(30, 20));
    const fc_expr *x = store(&x_mock, CHUNKS(4, 4), values);
    const fc_expr *y = store(&y_mock, CHUNKS(6, 2), zeros(FC_SHAPE(30, 20)));
    const fc_expr *z = store(&z_mock, CHUNKS(6, 2), zeros(FC_SHAPE(30, 20)));
    fc_error error;
    assert_succeeds(
        fc_assign_all((fc_assignment[]){{y, fc_negative(x), 0}, {z, fc_square(x), 0}}, 2, &error),
        &error);
    assert_int_equal(x_mock.most_reads, 1);
    assert_succeeds(fc_assign_all((fc_assignment[]){{y, z, 0}, {z, y, 0}}, 2, &error), &error);
    assert_equal_trees(mock_values(&y_mock), fc_square(values));
    assert_equal_trees(mock_values(&z_mock), fc_negative(values));
    assert_equal_trees(formula("x[1:] = x[:-1]; y += x; y[1] + x[2]", x, y),
                       formula("x[1]**2 + x[0] + x[1]", values, NULL));
}

TEST(stores_that_share_elements_are_read_before_they_are_written) {
    fc_context_set_store_budget(test_context, 400);
    const fc_expr *values = counting(FC_SHAPE(200));
    const fc_expr *x = store(&x_mock, (mock_store){.shares = &x_mock}, values);
    const fc_expr *y = store(&y_mock, (mock_store){.shares = &x_mock}, values);
    fc_array_release(y_mock.values);
    y_mock.values = fc_array_retain(x_mock.values);
    assign(y, formula("x[::-1]", x, NULL));
    assert_equal_trees(mock_values(&x_mock), formula("x[::-1]", values, NULL));
}

TEST(nothing_is_touched_before_all_is_checked) {
    const fc_expr *x = store(&x_mock, CHUNKS(5), counting(FC_SHAPE(100)));
    const fc_expr *z = store(&z_mock, CHUNKS(5), fc_cast(zeros(FC_SHAPE(100)), FC_INT32));
    const fc_expr *fitting = fc_cast(fc_divide(x, fc_reduce(FC_SUM, fc_sin(x), NULL)), FC_INT32);
    assert_int_equal(fc_assign(z, x, NULL), FC_ERROR_TYPE);
    assert_int_equal(fc_assign(z, formula("int32(x[1:])", x, NULL), NULL), FC_ERROR_SHAPE);
    fc_context_set_work_cap(test_context, 300);
    assert_int_equal(fc_assign(z, fitting, NULL), FC_ERROR_LIMIT);
    fc_context_set_work_cap(test_context, INFINITY);
    fc_context_set_element_cap(test_context, 99);
    assert_tree_refused(fc_reduce(FC_SUM, x, NULL), FC_ERROR_LIMIT, "cap");
    assert_int_equal(x_mock.reads + z_mock.most_writes, 0);

    fc_error error;
    fc_store bad = {sizeof bad, FC_INT8, .shape = FC_SHAPE(4), .chunks = (ptrdiff_t[]){0}};
    assert_null(fc_array_store(NULL, &bad, &error));
    assert_error(&error, FC_ERROR_VALUE, "chunk");
    bad.chunks = NULL;
    assert_int_equal(
        fc_assign(adopted(fc_array_store(NULL, &bad, NULL)), fc_int(test_graph, 1), &error),
        FC_ERROR_VALUE);
    assert_error(&error, FC_ERROR_VALUE, "read-only");
}

/* Pieces this large are computed on another thread. */
enum { CHUNK = 1 << 15, LENGTH = 8 * CHUNK };

static void use_large_pieces(void) {
    fc_context_set_threads(test_context, 3);
    fc_context_set_store_budget(test_context, (size_t)CHUNK * 64);
}

static ptrdiff_t written_so_far(void) {
    int64_t count = 0;
    fc_expr_read(formula("count_nonzero(x)", mock_values(&z_mock), NULL), NULL, FC_INT64, &count,
                 NULL);
    return (ptrdiff_t)count;
}

TEST(a_failure_says_how_much_was_written) {
    use_large_pieces();
    const fc_expr *x =
        store(&x_mock, (mock_store){{CHUNK}, .failing_read = 4}, counting(FC_SHAPE(LENGTH)));
    const fc_expr *z = store(&z_mock, CHUNKS(CHUNK), zeros(FC_SHAPE(LENGTH)));
    fc_error error;
    fc_assign(z, fc_add(x, NUMBER(1)), &error);
    assert_error(&error, FC_ERROR_IO,
                 "on fire\n98304 of the destination's 262144 elements had been written");
    assert_int_equal(written_so_far(), 3 * CHUNK);
    fc_assign(z, formula("2 ** minimum(70000 - int64(x), 3)", x, NULL), &error);
    assert_error(&error, FC_ERROR_VALUE, "\n65536 of");
    assert_false(x_mock.used_elsewhere || z_mock.used_elsewhere);
}

static uint64_t last_done;
static uint64_t last_total;

static bool note_progress(void *limit, uint64_t done, uint64_t total) {
    last_done = done;
    last_total = total;
    return done < *(const uint64_t *)limit;
}

TEST(progress_counts_every_pass_and_can_stop_the_run) {
    use_large_pieces();
    uint64_t limit = UINT64_MAX;
    const fc_expr *x = store(&x_mock, CHUNKS(CHUNK), counting(FC_SHAPE(LENGTH)));
    const fc_expr *z = store(&z_mock, CHUNKS(CHUNK), zeros(FC_SHAPE(LENGTH)));
    const fc_expr *tree = formula("1 + x / sum(x)", x, NULL);
    fc_context_set_progress(test_context, note_progress, &limit);
    materialized(tree);
    assert_true(last_done == (uint64_t)2 * LENGTH && last_total == last_done);
    limit = LENGTH + (2 * CHUNK);
    fc_error error;
    fc_assign(z, tree, &error);
    fc_context_set_progress(test_context, NULL, NULL);
    assert_error(&error, FC_ERROR_CANCELLED, "\n65536 of");
    assert_int_equal(written_so_far(), 2 * CHUNK);
}

TEST(threads_change_no_bit_and_lose_no_warning) {
    const fc_expr *values = materialized(fc_sin(counting(FC_SHAPE(LENGTH / 64, 64))));
    for (int concurrent = 0; concurrent < 2; concurrent++) {
        use_large_pieces();
        const fc_expr *x =
            store(concurrent ? &x_mock : &y_mock, (mock_store){.concurrent = concurrent}, values);
        const fc_expr *tree = formula("(x - mean(x, axis=0)) / std(x)", x, NULL);
        const fc_expr *by_three = materialized(tree);
        fc_take_warnings();
        materialized(formula("1 // int64(x + 1.9999)", x, NULL));
        assert_int_equal(fc_take_warnings(), FC_WARNING_ZERO_DIVISION);
        fc_context_set_threads(test_context, 1);
        assert_equal_trees(materialized(tree), by_three);
        assert_close(by_three, formula("(x - mean(x, axis=0)) / std(x)", values, NULL));
    }
}

static fc_status count_up(void *result, const void *const *operands, void *calls, fc_error *error) {
    (void)operands, (void)error;
    *(double *)result = (*(double *)calls)++;
    return FC_OK;
}

TEST(an_impure_function_is_called_once_for_each_element_in_order) {
    fc_context_set_store_budget(test_context, 600);
    double calls = 0;
    const fc_dtype operand = FC_FLOAT64;
    const fc_signature signature = {FC_FLOAT64, &operand, count_up, NULL};
    const fc_function next = {sizeof next, "next", 1, true, &signature, 1, &calls};
    const fc_expr *values = counting(FC_SHAPE(20, 10));
    const fc_expr *x = store(&x_mock, CHUNKS(20, 1), values);
    const fc_expr *drawn = fc_apply_function(test_graph, &next, &x, 1);
    assert_equal_trees(materialized(fc_subtract(drawn, fc_reduce_axis(FC_MIN, drawn, 0))),
                       formula("x - x[0]", values, NULL));
    assert_true(calls == 200);
}

TEST(other_ways_to_evaluate_read_a_store_too) {
    const fc_expr *values = counting(FC_SHAPE(6, 5));
    const fc_expr *x = store(&x_mock, CHUNKS(2, 2), values);
    const fc_expr *z = store(&z_mock, (mock_store){.lends = true}, zeros(FC_SHAPE(5, 6)));
    double value = 0;
    assert_int_equal(fc_expr_read(fc_sqrt(x), (ptrdiff_t[]){3, 1}, FC_FLOAT64, &value, NULL),
                     FC_OK);
    assert_true(value == 4);
    fc_plan *plan =
        fc_prepare(&(fc_assignment){z, formula("x[::-1].T + 1", x, NULL), 0}, 1, NULL, 0, NULL);
    assert_int_equal(fc_plan_run(plan, NULL, NULL), FC_OK);
    fc_plan_free(plan);
    assert_equal_trees(mock_values(&z_mock), formula("x[::-1].T + 1", values, NULL));
}

TEST(any_allocation_may_fail) {
    fc_context_set_store_budget(test_context, 2000);
    const fc_expr *x =
        store(&x_mock, (mock_store){{5, 3}, .lends = true}, counting(FC_SHAPE(12, 12)));
    assert_survives_no_memory(
        formula("cumsum(x + x.T, axis=0) - std(x) + reshape(x, (3, 48))[0, :12]", x, NULL));
}

/* ---- The splitter alone, over stores that have no elements to give ---- */

static const fc_expr *layout(fc_shape shape, const ptrdiff_t *chunks) {
    return adopted(fc_array_store(
        test_context, &(fc_store){sizeof(fc_store), FC_FLOAT64, .shape = shape, .chunks = chunks},
        NULL));
}

static const fc_store_pass *passes_of(const fc_expr *destination, const fc_expr *source) {
    static const fc_budget budget = {16 << 20, 8 << 20, 8 << 20, SIZE_MAX, false};
    fc_task *tasks = NULL;
    fc_store_pass *passes = NULL;
    fc_error error;
    assert_succeeds(fc_split_assignments(test_graph, &(fc_assignment){destination, source, 0}, 1,
                                         &budget, &tasks, &error),
                    &error);
    assert_succeeds(fc_gather_passes(tasks, &budget, &passes, &error), &error);
    return passes;
}

TEST(pieces_cover_whole_chunks_of_all_where_they_can) {
    fc_shape shape = FC_SHAPE(1000000, 30000);
    const fc_expr *x = layout(shape, (ptrdiff_t[]){200, 300});
    const fc_expr *z = layout(shape, (ptrdiff_t[]){300, 200});
    const fc_store_pass *pass =
        passes_of(z, formula("(x - mean(x, axis=0)) / std(x, axis=0)", x, NULL));
    assert_int_equal(pass->task_count, 2);
    assert_int_equal(pass->read_count, 1);
    pass = pass->next;
    assert_null(pass->next);
    assert_shape((fc_shape){2, pass->cuts.lengths}, FC_SHAPE(600, 600));
    assert_false(pass->reads->is_cached);

    pass = passes_of(formula("x[1:-1]", z, NULL), formula("x[2:] - 2*x[1:-1] + x[:-2]", x, NULL));
    assert_int_equal(pass->read_count, 1);
    assert_true(pass->reads->is_cached);
    assert_int_equal(pass->cuts.before[0], 1);
}

TEST(threads_never_share_a_chunk_that_is_written) {
    fc_store like = {sizeof like, FC_FLOAT64, .shape = FC_SHAPE(1 << 24),
                     .chunks = (ptrdiff_t[]){1000}, .concurrent = true};
    const fc_expr *z = adopted(fc_array_store(test_context, &like, NULL));
    assert_true(passes_of(z, fc_negative(z))->cuts.at_once > 1);
    const fc_expr *even = formula("x[::2]", z, NULL);
    assert_int_equal(passes_of(even, formula("x[1::2]", z, NULL))->cuts.at_once, 0);
}

TEST(a_tree_is_split_for_another_runner) {
    const fc_expr *x = layout(FC_SHAPE(9, 4), NULL);
    size_t count = 0;
    const fc_assignment *steps =
        fc_split(formula("(x[1:, ::-1] - max(x)).T", x, NULL), &count, NULL);
    assert_int_equal(count, 2);
    assert_int_equal(fc_expr_kind_of(steps[0].source), FC_EXPR_REDUCTION);
    fc_span spans[2];
    assert_ptr_equal(fc_expr_window(fc_expr_operand(steps[1].source, 1), spans),
                     fc_expr_window(steps[0].destination, spans));
    assert_ptr_equal(fc_expr_window(fc_expr_operand(steps[1].source, 0), spans), fc_expr_array(x));
    assert_true(spans[0].first == 1 && spans[0].step == 1 && spans[0].length == 8 &&
                spans[0].along == 1);
    assert_true(spans[1].first == 3 && spans[1].step == -1 && spans[1].length == 4 &&
                spans[1].along == 0);
    assert_null(fc_expr_window(fc_reshape(x, FC_SHAPE(6, 6)), spans));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(each_formula_takes_as_few_passes_as_it_can),
        GRAPH_TEST(a_slice_reads_only_what_it_needs),
        GRAPH_TEST(memory_does_not_follow_the_stores),
        GRAPH_TEST(many_rows_or_columns_are_picked_without_the_whole_table),
        GRAPH_TEST(results_share_a_pass_and_may_swap),
        GRAPH_TEST(stores_that_share_elements_are_read_before_they_are_written),
        GRAPH_TEST(nothing_is_touched_before_all_is_checked),
        GRAPH_TEST(a_failure_says_how_much_was_written),
        GRAPH_TEST(progress_counts_every_pass_and_can_stop_the_run),
        GRAPH_TEST(threads_change_no_bit_and_lose_no_warning),
        GRAPH_TEST(an_impure_function_is_called_once_for_each_element_in_order),
        GRAPH_TEST(other_ways_to_evaluate_read_a_store_too),
        GRAPH_TEST(any_allocation_may_fail),
        GRAPH_TEST(pieces_cover_whole_chunks_of_all_where_they_can),
        GRAPH_TEST(threads_never_share_a_chunk_that_is_written),
        GRAPH_TEST(a_tree_is_split_for_another_runner),
    };
    return run_on_a_small_stack(tests, COUNT_OF(tests));
}
