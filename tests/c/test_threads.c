/* Evaluation on several threads, and from several. */
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "platform/platform.h"
#include "support/arrays.h"

enum { MOST_WORKERS = 8 };

typedef struct turn {
    fc_work *work;
    void *job;
    int worker;
    bool kept_its_mode;
} turn;

static bool flushes_to_zero(void) {
    volatile float tiny = 0x1p-126F;
    volatile float half = tiny / 2;
    return half == 0;
}

static void *take_turn(void *data) {
    turn *t = data;
    fesetenv(FE_DFL_ENV);
    t->work(t->job, t->worker);
    t->kept_its_mode = fegetround() == FE_TONEAREST && !flushes_to_zero();
    return NULL;
}

/* The last worker has a thread of its own and goes first, so that it does all the work. */
static void execute_elsewhere(void *most_workers, int workers, fc_work *work, void *job) {
    if (workers > *(int *)most_workers) *(int *)most_workers = workers;
    turn t = {work, job, workers - 1, false};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_turn, &t), 0);
    pthread_join(thread, NULL);
    assert_true(t.kept_its_mode);
    work(job, 0);
}

static void execute_alone(void *data, int workers, fc_work *work, void *job) {
    (void)data, (void)workers;
    work(job, 0);
}

static void assert_same_on_any_threads(const fc_expr *tree) {
    fc_context_set_threads(test_context, 1);
    const fc_expr *alone = materialized(tree);
    for (int threads = 2; threads <= MOST_WORKERS; threads += 5) {
        fc_context_set_threads(test_context, threads);
        assert_same_bits(tree, alone);
    }
}

TEST(any_thread_count_gives_the_same_bits) {
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(301, 499));
    const fc_expr *few_rows = fc_reshape(x, FC_SHAPE(7, -1));
    const fc_expr *few_columns = fc_reshape(x, FC_SHAPE(-1, 7));
    assert_same_on_any_threads(
        fc_exp(fc_multiply(fc_transpose(x, NULL), SLICED(x, FC_ELLIPSIS, FC_AT(0)))));
    assert_same_on_any_threads(fc_reduce(FC_SUM, x, NULL));
    assert_same_on_any_threads(fc_reduce(FC_SUM, fc_cast(x, FC_COMPLEX64), NULL));
    assert_same_on_any_threads(fc_reduce(FC_PROD, fc_exp(fc_divide(x, NUMBER(9))), NULL));
    assert_same_on_any_threads(fc_reduce(FC_ARGMAX, fc_rint(x), NULL));
    for (int axis = 0; axis < 2; axis++) {
        assert_same_on_any_threads(fc_reduce_axis(FC_SUM, few_rows, axis));
        assert_same_on_any_threads(fc_reduce_axis(FC_SUM, few_columns, axis));
        assert_same_on_any_threads(fc_divide(x, reduced_keeping(FC_STD, x, axis)));
    }
}

static const fc_expr *mixture(const fc_expr *x) {
    const fc_expr *polynomial = fc_add(fc_multiply(fc_add(x, NUMBER(0.1)), x), NUMBER(0.3));
    return fc_add(fc_sin(fc_divide(NUMBER(7), x)), fc_divide(fc_exp(x), polynomial));
}

TEST(an_element_has_the_same_bits_wherever_it_falls) {
    for (fc_dtype dtype = FC_FLOAT16; dtype <= FC_COMPLEX128; dtype++) {
        const fc_expr *x = noise(dtype, FC_SHAPE(3001));
        const fc_expr *whole = materialized(mixture(x));
        const fc_index parts[] = {FROM(1),  FROM(2990), FC_AT(77),
                                  EVERY(3), EVERY(-1),  FC_SLICE(5, 270, 1)};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            assert_same_bits(mixture(SLICED(x, parts[i])), SLICED(whole, parts[i]));
    }
}

TEST(an_executor_may_leave_out_any_worker_but_the_first) {
    const fc_expr *tree = fc_sin(noise(FC_FLOAT64, FC_SHAPE(200000)));
    const fc_expr *values = materialized(tree), *sum = materialized(fc_reduce(FC_SUM, tree, NULL));
    int most_workers = 0;
    fc_context_set_threads(test_context, 3);
    for (int i = 0; i < 2; i++) {
        fc_context_set_executor(test_context, i ? execute_elsewhere : execute_alone, &most_workers);
        assert_same_bits(tree, values);
        assert_same_bits(fc_reduce(FC_SUM, tree, NULL), sum);
    }
    assert_int_equal(most_workers, 3);
    most_workers = 0;
    materialized(SLICED(tree, UP_TO(1000)));
    assert_int_equal(most_workers, 0);
}

static void start_flushing_to_zero(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);
#elif defined(__aarch64__)
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode | 1 << 24));
#else
    skip();
#endif
}

TEST(workers_take_on_the_callers_rounding_and_flushing) {
    const fc_expr *ones = filled(FC_FLOAT64, 1, FC_SHAPE(300000));
    const fc_expr *tiny = filled(FC_FLOAT64, 0x1p-1022, FC_SHAPE(300000));
    int most_workers = 0;
    fc_context_set_threads(test_context, 2);
    fc_context_set_executor(test_context, execute_elsewhere, &most_workers);
    uint64_t usual = fc_platform_float_mode();
    fesetround(FE_UPWARD);
    const fc_expr *rounded = materialized(fc_add(ones, tiny));
    start_flushing_to_zero();
    const fc_expr *flushed = materialized(fc_divide(tiny, NUMBER(3)));
    fc_platform_set_float_mode(usual);
    assert_int_equal(most_workers, 2);
    assert_everywhere(rounded, 1 + 0x1p-52);
    assert_everywhere(flushed, 0);
}

typedef struct watch {
    pthread_t caller;
    uint64_t done, total;
    int calls, cancel_at;
} watch;

static bool note_progress(void *data, uint64_t done, uint64_t total) {
    watch *w = data;
    assert_true(pthread_equal(pthread_self(), w->caller));
    assert_in_range(done, w->done, total);
    w->done = done;
    w->total = total;
    return ++w->calls != w->cancel_at;
}

TEST(progress_counts_up_to_the_total) {
    const fc_expr *y = filled(FC_UINT8, 0, FC_SHAPE(1 << 22));
    watch w = {.caller = pthread_self()};
    fc_context_set_threads(test_context, 1);
    fc_context_set_progress(test_context, note_progress, &w);
    assert_assigned(y, fc_invert(y));
    assert_in_range(w.calls, 4, 64);
    assert_in_range(w.done, 3 << 20, 1 << 22);
    assert_int_equal(w.total, 1 << 22);
}

TEST(work_that_would_take_days_can_be_cancelled) {
    fc_context_set_work_cap(test_context, 1e30F);
    const fc_expr *x = repeated(FC_FLOAT64, &(double){1}, FC_SHAPE(1000, (ptrdiff_t)1 << 40));
    const fc_expr *trees[] = {fc_reduce(FC_SUM, x, NULL), fc_reduce_axis(FC_MAX, x, 1),
                              fc_reduce(FC_ANY, fc_isnan(fc_reduce_axis(FC_VAR, x, 0)), NULL)};
    for (int threads = 1; threads <= 4; threads += 3) {
        fc_context_set_threads(test_context, threads);
        for (size_t i = 0; i < COUNT_OF(trees); i++) {
            watch w = {.caller = pthread_self(), .cancel_at = 2};
            fc_context_set_progress(test_context, note_progress, &w);
            assert_tree_refused(trees[i], FC_ERROR_CANCELLED, "cancelled");
            assert_int_equal(w.calls, 2);
        }
    }
}

static fc_status refuse(void *result, const void *const *operands, void *data, fc_error *error) {
    (void)result, (void)operands;
    atomic_fetch_add((atomic_int *)data, 1);
    return fc_fail(error, FC_ERROR_USER, "no such value");
}

TEST(a_failure_on_any_thread_ends_the_evaluation) {
    fc_context_set_threads(test_context, 4);
    const fc_expr *exponents = filled(FC_INT32, 2, FC_SHAPE(300000));
    ((int32_t *)data_of(exponents))[299990] = -1;
    assert_tree_refused(fc_power(exponents, exponents), FC_ERROR_VALUE, "negative");

    atomic_int calls = 0;
    fc_signature signature = {FC_INT32, (fc_dtype[]){FC_INT32}, .scalar = refuse};
    fc_function function = {sizeof function, "refuse", 1, false, &signature, 1, &calls};
    const fc_expr *tree = fc_apply_function(test_graph, &function, &exponents, 1);
    assert_tree_refused(tree, FC_ERROR_USER, "no such value");
    assert_tree_refused(fc_reduce(FC_SUM, tree, NULL), FC_ERROR_USER, "no such value");
    assert_in_range(calls, 2, 8);
}

enum { CALLERS = 8, ROUNDS = 4, ROWS = 100, COLUMNS = 400 };

/* Everything that the manual says may be shared. */
typedef struct shared {
    const fc_context *context;
    const fc_array *x;
    const fc_formula *formula;
    const fc_plan *plan;
    const fc_expr *tree;
    double expected[ROWS][COLUMNS];
} shared;

static const fc_expr *centred_sine(const fc_expr *x, const fc_expr *scale) {
    return fc_multiply(fc_sin(fc_subtract(x, fc_reduce_axis(FC_MEAN, x, 0))), scale);
}

static fc_array *by_formula(const shared *s) {
    fc_graph *graph = fc_graph_new(s->context);
    const fc_expr *x = fc_operand(graph, s->x);
    fc_array *result = NULL;
    fc_program_materialize(fc_formula_bind(s->formula, graph, &x, NULL, NULL), &result, NULL);
    fc_graph_free(graph);
    return result;
}

/* In place, the plan is made again for that run. */
static fc_array *by_plan(const shared *s, bool in_place) {
    void *x = fc_array_data(s->x);
    fc_array *y = fc_array_from(s->context, FC_FLOAT64, x, fc_array_shape(s->x), NULL);
    void *arguments[] = {in_place ? fc_array_data(y) : x, fc_array_data(y), &(double){2}};
    fc_plan_run(s->plan, arguments, NULL);
    return y;
}

/* Returns its argument if every result was right. */
static void *call(void *data) {
    const shared *s = data;
    bool right = true;
    for (int round = 0; round < ROUNDS; round++) {
        fc_array *results[] = {by_plan(s, round % 2), by_formula(s), fc_materialize(s->tree, NULL)};
        for (size_t i = 0; i < COUNT_OF(results); i++) {
            const char *bytes = fc_array_data(results[i]);
            right = right && memcmp(bytes, (const char *)s->expected, sizeof s->expected) == 0;
            fc_array_release(results[i]);
        }
    }
    return right ? data : NULL;
}

TEST(eight_callers_share_a_plan_a_formula_a_tree_and_the_pool) {
    static shared s;
    static const char text[] = "sin(x - mean(x, axis=0)) * 2";
    fc_context *context = fc_context_new(NULL);
    fc_context_set_threads(context, 4);
    fc_graph *graph = fc_graph_new(context);
    s.x = fc_expr_array(noise(FC_FLOAT64, FC_SHAPE(ROWS, COLUMNS)));
    const fc_expr *x = fc_operand(graph, s.x);
    const fc_expr *y = fc_wrap(graph, FC_FLOAT64, s.expected, fc_expr_shape(x));
    const fc_expr *scale = fc_parameter(graph, FC_FLOAT64, &(double){0});
    fc_plan *plan = fc_prepare(&(fc_assignment){y, centred_sine(x, scale), 0}, 1,
                               (const fc_expr *[]){x, y, scale}, 3, NULL);
    fc_formula *formula = fc_formula_parse(context, text, sizeof text - 1, NULL);
    s.context = context, s.formula = formula, s.plan = plan;
    s.tree = centred_sine(x, fc_num(graph, 2));
    assert_assigned(y, s.tree);

    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call, &s), 0);
    int right = 0;
    for (int i = 0; i < CALLERS; i++) {
        void *outcome = NULL;
        pthread_join(threads[i], &outcome);
        right += outcome != NULL;
    }
    assert_int_equal(right, CALLERS);
    fc_formula_free(formula);
    fc_plan_free(plan);
    fc_graph_free(graph);
    fc_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(any_thread_count_gives_the_same_bits),
        GRAPH_TEST(an_element_has_the_same_bits_wherever_it_falls),
        GRAPH_TEST(an_executor_may_leave_out_any_worker_but_the_first),
        GRAPH_TEST(workers_take_on_the_callers_rounding_and_flushing),
        GRAPH_TEST(progress_counts_up_to_the_total),
        GRAPH_TEST(work_that_would_take_days_can_be_cancelled),
        GRAPH_TEST(a_failure_on_any_thread_ends_the_evaluation),
        GRAPH_TEST(eight_callers_share_a_plan_a_formula_a_tree_and_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
