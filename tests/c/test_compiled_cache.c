/* The cache of code: when it is filled, its bounds, its pages, threads, forks and refusals. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/compiled.h"

enum { LENGTH = 100, CACHED_LOOPS = 1024 };

static _Atomic int sealed;
static bool refuses;

/* Stands in for libc's, to count executable pages and to play a system that forbids them. */
int mprotect(void *address, size_t bytes, int protection) { /* NOLINT(readability-inconsistent-*) */
    if (protection & PROT_EXEC) {
        if (protection & PROT_WRITE) abort();
        errno = EACCES;
        if (refuses) return -1;
        sealed++;
    }
    return (int)syscall(SYS_mprotect, address, bytes, protection);
}

static size_t bytes_of_loops(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    size_t total = 0;
    for (char line[500], *end; fgets(line, sizeof line, maps);) {
        if (!strstr(line, " r-xp ") || strpbrk(line, "/[")) continue;
        size_t low = strtoull(line, &end, 16);
        total += strtoull(end + 1, NULL, 16) - low;
    }
    fclose(maps);
    return total;
}

/* Each divisor needs a loop of its own. */
typedef struct division {
    int32_t x[LENGTH], quotients[LENGTH];
    int32_t divisor;
    fc_plan *plan;
} division;

static void prepare_division(division *d, const fc_context *context, int32_t divisor) {
    fc_graph *graph = fc_graph_new(context);
    for (int i = 0; i < LENGTH; i++) d->x[i] = i * 100003;
    const fc_expr *x = fc_wrap(graph, FC_INT32, d->x, FC_SHAPE(LENGTH));
    fc_assignment assignment = {fc_wrap(graph, FC_INT32, d->quotients, FC_SHAPE(LENGTH)),
                                fc_floor_divide(x, fc_int(graph, divisor)), FC_CASTING_NO};
    d->divisor = divisor;
    d->plan = fc_prepare(&assignment, 1, NULL, 0, NULL);
    fc_graph_free(graph);
}

static bool runs_rightly(division *d) {
    bool right = fc_plan_run(d->plan, NULL, NULL) == FC_OK;
    for (int i = 0; i < LENGTH; i++) right &= d->quotients[i] == d->x[i] / d->divisor;
    return right;
}

static bool divides_rightly(const fc_context *context, int32_t divisor) {
    division d;
    prepare_division(&d, context, divisor);
    bool right = runs_rightly(&d);
    fc_plan_free(d.plan);
    return right;
}

TEST(never_maps_no_code) {
    fc_context_set_compiling(test_context, FC_COMPILE_NEVER);
    int before = sealed;
    assert_false(fc_can_compile(test_context));
    assert_true(divides_rightly(test_context, 7));
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(300000));
    materialized(fc_multiply(fc_add(x, x), fc_sqrt(x)));
    assert_int_equal(sealed, before);
}

TEST(small_work_is_compiled_only_once_it_has_added_up) {
    need_compiled_loops();
    const fc_expr *x = noise(FC_FLOAT32, FC_SHAPE(4000)), *y = noise(FC_FLOAT32, FC_SHAPE(4000));
    const fc_expr *tree = fc_maximum(fc_add(fc_square(x), x), fc_negative(x));
    fc_context_set_compiling(test_context, FC_COMPILE_BY_COST);
    int before = sealed;
    assert_assigned(y, tree);
    assert_int_equal(sealed, before);
    for (int i = 0; i < 100; i++) assert_assigned(y, tree);
    assert_int_equal(sealed, before + 1);
}

TEST(numbers_and_lengths_are_arguments) {
    need_compiled_loops();
    const fc_expr *x = noise(FC_FLOAT64, FC_SHAPE(1000));
    int before = sealed;
    for (int i = 3; i < 50; i++)
        materialized(fc_add(fc_multiply(SLICED(x, FROM(i)), NUMBER(i)), NUMBER(-i)));
    assert_int_equal(sealed, before + 1);
}

TEST(the_cache_is_bounded_and_keeps_what_is_in_use) {
    need_compiled_loops();
    enum { HELD = CACHED_LOOPS + 200 };
    size_t before = bytes_of_loops();
    division *held = calloc(HELD, sizeof *held);
    for (int i = 0; i < HELD; i++) {
        prepare_division(&held[i], test_context, 3 + 2 * i);
        assert_true(divides_rightly(test_context, 10001 + i));
    }
    assert_in_range(bytes_of_loops() - before, 0, CACHED_LOOPS * (size_t)sysconf(_SC_PAGESIZE));
    for (int i = 0; i < HELD; i++) {
        assert_true(runs_rightly(&held[i]));
        fc_plan_free(held[i].plan);
    }
    free(held);
}

static void *divide_by_many(void *context) {
    for (int32_t divisor = 20000; divisor < 21500; divisor++) {
        if (!divides_rightly(context, divisor)) return context;
    }
    return NULL;
}

static void assert_child_succeeds(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(threads_compile_while_one_forks) {
    need_compiled_loops();
    fc_context *context = fc_context_new(NULL);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, divide_by_many, context);
    /* Only the system's own allocator, run natively, is sure to work in such a child. */
    for (int i = 0; i < (IS_SLOW_BUILD ? 0 : 10); i++) {
        pid_t child = fork();
        if (!child) _exit(!divides_rightly(context, 30001 + i));
        assert_child_succeeds(child);
    }
    for (int i = 0; i < 3; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    fc_context_free(context);
}

TEST(a_system_that_refuses_code_gets_kernels) {
    need_compiled_loops();
    pid_t child = fork();
    refuses = !child;
    if (!child) _exit(!divides_rightly(test_context, 40001) || fc_can_compile(test_context));
    assert_child_succeeds(child);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(never_maps_no_code),
        GRAPH_TEST(a_system_that_refuses_code_gets_kernels),
        GRAPH_TEST(small_work_is_compiled_only_once_it_has_added_up),
        GRAPH_TEST(numbers_and_lengths_are_arguments),
        GRAPH_TEST(the_cache_is_bounded_and_keeps_what_is_in_use),
        GRAPH_TEST(threads_compile_while_one_forks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
