/* Where a value would be invented, or a call would crash or never end. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/graphs.h"

enum { LONG = 1 << 20 };

static const fc_expr *integers(fc_dtype dtype, int64_t start, int64_t stop) {
    return adopted(fc_array_arange(test_context, dtype, start, stop, 1, NULL));
}

static unsigned warnings_of(const fc_expr *tree) {
    fc_take_warnings();
    materialized(tree);
    return fc_take_warnings();
}

TEST(integer_division_by_zero_warns) {
    const fc_op divisions[] = {FC_FLOOR_DIVIDE, FC_REMAINDER, FC_FMOD};
    for (fc_dtype dtype = FC_INT8; dtype <= FC_UINT64; dtype++) {
        const fc_expr *nonzero = integers(dtype, 1, 100);
        const fc_expr *zero_first = integers(dtype, 0, 99);
        for (size_t i = 0; i < COUNT_OF(divisions); i++) {
            const fc_expr *operands[] = {zero_first, nonzero, zero_first, fc_int(test_graph, 0)};
            assert_int_equal(warnings_of(fc_apply(divisions[i], operands, 2)), 0);
            for (int j = 1; j <= 2; j++)
                assert_int_equal(warnings_of(fc_apply(divisions[i], operands + j, 2)),
                                 FC_WARNING_ZERO_DIVISION);
        }
        assert_int_equal(warnings_of(fc_reciprocal(zero_first)), FC_WARNING_ZERO_DIVISION);
    }
    assert_int_equal(fc_take_warnings(), 0);
}

TEST(casts_of_what_is_no_integer_warn) {
    for (fc_dtype from = FC_FLOAT16; from <= FC_COMPLEX128; from++) {
        for (fc_dtype to = FC_INT8; to <= FC_UINT64; to++) {
            unsigned usual = from >= FC_COMPLEX64 ? FC_WARNING_COMPLEX_CAST : 0;
            assert_int_equal(warnings_of(fc_cast(fc_cast(VECTOR(-3.5, 300), from), to)), usual);
            const double invalid[] = {NAN, INFINITY, -INFINITY, 1e30};
            for (size_t i = 0; i < COUNT_OF(invalid); i++)
                assert_int_equal(warnings_of(fc_cast(fc_cast(VECTOR(1, invalid[i]), from), to)),
                                 usual | FC_WARNING_INVALID_CAST);
        }
    }
    assert_int_equal(warnings_of(fc_cast(VECTOR(-0x1p63, 0x1p62), FC_INT64)), 0);
    assert_int_equal(warnings_of(fc_cast(fc_log(VECTOR(-1, 0)), FC_BOOL)), 0);
}

typedef struct errand {
    fc_work *work;
    void *job;
} errand;

static void *run_errand(void *data) {
    const errand *e = data;
    e->work(e->job, 1);
    return NULL;
}

static void on_a_64_kb_stack(void *(*run)(void *), void *data) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    /* Some systems have a larger minimum, and sanitizers need larger frames. */
    if (IS_SLOW_BUILD || pthread_attr_setstacksize(&attributes, 64 << 10) != 0)
        pthread_attr_setstacksize(&attributes, 256 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, run, data), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

/* One helper does all of the job before the caller starts. */
static void leave_it_to_a_helper(void *data, int workers, fc_work *work, void *job) {
    (void)data, (void)workers;
    on_a_64_kb_stack(run_errand, &(errand){work, job});
    work(job, 0);
}

TEST(the_warnings_of_a_worker_reach_the_caller) {
    fc_context_set_threads(test_context, 2);
    fc_context_set_executor(test_context, leave_it_to_a_helper, NULL);
    const fc_expr *x = integers(FC_INT32, 0, LONG);
    const fc_expr *tree = fc_cast(fc_log(fc_floor_divide(x, x)), FC_INT32);
    assert_int_equal(warnings_of(tree), FC_WARNING_ZERO_DIVISION | FC_WARNING_INVALID_CAST);
}

static void *run_softmax(void *data) {
    fc_evaluate(
        NULL, "t = exp(x - max(x, axis=-1, keepdims=True)); x[...] = t / sum(t); x[0] *= sum(x)",
        FC_BINDINGS(FC_BUFFER("x", FC_FLOAT64, data, FC_SHAPE(1024, LONG / 1024))), NULL, NULL);
    return NULL;
}

TEST(a_small_stack_is_enough) {
    double *x = calloc(LONG, sizeof *x);
    on_a_64_kb_stack(run_softmax, x);
    assert_true(x[0] == 1.0 / LONG && x[LONG - 1] == 1.0 / LONG);
    free(x);
}

static bool count_report(void *reports, uint64_t done, uint64_t total) {
    assert_true(done <= total);
    ++*(int *)reports;
    return true;
}

TEST(progress_follows_the_work_and_not_the_elements) {
    int reports = 0;
    fc_context_set_threads(test_context, 1);
    fc_context_set_progress(test_context, count_report, &reports);
    const fc_expr *x = integers(FC_FLOAT64, 0, 10000);
    for (int i = 0; i < 1000; i++) x = fc_sin(x);
    materialized(x);
    assert_in_range(reports, 4, 100);
}

TEST(work_past_the_cap_is_refused) {
    const fc_expr *x = integers(FC_FLOAT64, 0, 1000);
    const fc_expr *vast = fc_broadcast_to(x, FC_SHAPE(1000000, 1000000, 1000));
    assert_tree_refused(fc_reduce(FC_SUM, vast, NULL), FC_ERROR_LIMIT, "raise the work cap");
    fc_context_set_work_cap(test_context, 1000);
    assert_tree_refused(fc_sin(x), FC_ERROR_LIMIT, "the cap is 1e+03");
    fc_context_set_work_cap(test_context, INFINITY);
    materialized(fc_sin(x));
}

TEST(a_range_of_large_integers_is_exact_or_refused) {
    const int64_t first = 1700000000000000001;
    const fc_expr *range = integers(FC_INT64, first, first + 3);
    assert_doubles(fc_subtract(range, fc_int(test_graph, first)), DOUBLES(0, 1, 2));
    assert_doubles(
        adopted(fc_array_arange(test_context, FC_INT64, INT64_MAX, INT64_MIN, INT64_MIN, NULL)),
        DOUBLES(0x1p63, -1));
    fc_error error;
    assert_null(fc_array_arange(NULL, FC_INT64, (double)first, (double)(first + 3), 1, &error));
    assert_error(&error, FC_ERROR_VALUE, "fc_array_arange_int");
    assert_tree_refused(fc_arange(test_graph, FC_INT64, (double)first, (double)(first + 3), 1),
                        FC_ERROR_VALUE, "rounds");
}

static fc_plan *plan_of_two_statements(double *a, double *b, double *c, double *d) {
    const char *text = "a = b + 1; c = d*2";
    double *data[] = {a, b, c, d};
    const fc_expr *operands[4];
    for (int i = 0; i < 4; i++) operands[i] = fc_wrap(test_graph, FC_FLOAT64, data[i], FC_SHAPE(1));
    fc_formula *formula = fc_formula_parse(NULL, text, strlen(text), NULL);
    const fc_program *program = fc_formula_bind(formula, test_graph, operands, NULL, NULL);
    fc_formula_free(formula);
    assert_int_equal(program->pass_count, 1);
    return fc_prepare(program->passes->assignments, program->passes->count, operands, 4, NULL);
}

TEST(a_plan_of_statements_refuses_an_overlap_that_was_not_bound) {
    double v[] = {1, 2, 3, 4};
    void *apart[] = {v, v + 1, v + 2, v + 3};
    void *d_at_a[] = {v, v + 1, v + 2, v};
    fc_plan *plan = plan_of_two_statements(v, v + 1, v + 2, v + 3);
    assert_int_equal(fc_plan_run(plan, d_at_a, NULL), FC_ERROR_VALUE);
    assert_true(v[0] == 1);
    assert_int_equal(fc_plan_run(plan, apart, NULL), FC_OK);
    assert_true(v[0] == 3 && v[2] == 8);
    fc_plan_free(plan);

    plan = plan_of_two_statements(v, v + 1, v + 2, v);
    assert_int_equal(fc_plan_run(plan, apart, NULL), FC_ERROR_VALUE);
    assert_int_equal(fc_plan_run(plan, d_at_a, NULL), FC_OK);
    assert_true(v[2] == 6);
    fc_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(integer_division_by_zero_warns),
        GRAPH_TEST(casts_of_what_is_no_integer_warn),
        GRAPH_TEST(the_warnings_of_a_worker_reach_the_caller),
        GRAPH_TEST(a_small_stack_is_enough),
        GRAPH_TEST(progress_follows_the_work_and_not_the_elements),
        GRAPH_TEST(work_past_the_cap_is_refused),
        GRAPH_TEST(a_range_of_large_integers_is_exact_or_refused),
        GRAPH_TEST(a_plan_of_statements_refuses_an_overlap_that_was_not_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
