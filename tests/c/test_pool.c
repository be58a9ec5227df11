/* The thread pool on its own: sharing, contention, signals, failing threads and fork. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "platform/platform.h"

enum { WORKERS = 4, ITEMS = 2000, CALLERS = 8 };

/* Workers share out items. Plain counters let ThreadSanitizer check the pool's ordering. */
typedef struct tally {
    atomic_int next, arrived;
    int company; /* how many must have arrived before any starts */
    int seats[WORKERS], items[ITEMS];
    sigset_t masks[WORKERS];
    void (*interruption)(struct tally *); /* run by the caller before its share */
    pid_t child;
} tally;

static void count_items(void *job, int worker) {
    tally *t = job;
    t->seats[worker]++;
    pthread_sigmask(SIG_BLOCK, NULL, &t->masks[worker]);
    atomic_fetch_add(&t->arrived, 1);
    while (atomic_load(&t->arrived) < t->company) sched_yield();
    if (worker == 0 && t->interruption) t->interruption(t);
    for (int item; (item = atomic_fetch_add(&t->next, 1)) < ITEMS;) t->items[item]++;
}

static bool counts_each_item_once(tally *t, int workers) {
    fc_platform_execute(NULL, workers, count_items, t);
    bool right = t->seats[0] == 1;
    for (int i = 1; i < WORKERS; i++) right &= t->seats[i] <= (i < workers);
    for (int i = 0; i < ITEMS; i++) right &= t->items[i] == 1;
    return right;
}

static bool all_workers_join_in(void) {
    return counts_each_item_once(&(tally){.company = WORKERS}, WORKERS);
}

static bool succeeded(pid_t child) {
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool holds_in_a_child(bool (*check)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!check());
    }
    return succeeded(child);
}

static void workers_come_whether_new_spinning_or_asleep(void **state) {
    (void)state;
    assert_true(all_workers_join_in());
    assert_true(all_workers_join_in());
    usleep(20000);
    assert_true(all_workers_join_in());
}

static void *call_repeatedly(void *all_right) {
    for (int i = 0; i < 200; i++)
        if (!counts_each_item_once(&(tally){0}, 1 + i % WORKERS))
            atomic_store((atomic_bool *)all_right, false);
    return NULL;
}

static void callers_contend_for_the_pool(void **state) {
    (void)state;
    atomic_bool all_right = true;
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, call_repeatedly, &all_right), 0);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    assert_true(all_right);
}

static bool works_alone(void) {
    tally t = {0};
    return counts_each_item_once(&t, WORKERS) && t.arrived == 1;
}

static void call_again(tally *t) {
    (void)t;
    assert_true(works_alone());
}

static void a_caller_who_finds_it_busy_works_alone(void **state) {
    (void)state;
    assert_true(counts_each_item_once(&(tally){.interruption = call_again}, 2));
}

static void workers_block_signals_but_not_faults(void **state) {
    (void)state;
    tally t = {.company = WORKERS};
    assert_true(counts_each_item_once(&t, WORKERS));
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(sigismember(&t.masks[i], SIGUSR1), i > 0);
        assert_false(sigismember(&t.masks[i], SIGSEGV));
    }
}

/* The linker sends the pool's calls of fc_system_start_worker here. */
static bool threads_can_start = true;
bool really_start_worker(uintptr_t *thread) __asm__("__real_fc_system_start_worker");
bool start_worker(uintptr_t *thread) __asm__("__wrap_fc_system_start_worker");
bool start_worker(uintptr_t *thread) { return threads_can_start && really_start_worker(thread); }

static bool works_alone_until_threads_can_start(void) {
    threads_can_start = false;
    bool alone = works_alone();
    threads_can_start = true;
    return alone && all_workers_join_in();
}

static void work_finishes_when_no_thread_can_start(void **state) {
    (void)state;
    assert_true(holds_in_a_child(works_alone_until_threads_can_start));
}

/* qemu-user 7.2 aborts when the child of a threaded process starts a thread. */
static void skip_if_emulated(void) {
#ifdef TEST_EMULATED
    skip();
#endif
}

static void a_child_starts_workers_of_its_own(void **state) {
    (void)state;
    skip_if_emulated();
    assert_true(holds_in_a_child(all_workers_join_in));
    assert_true(all_workers_join_in());
}

static void *fork_and_check(void *right) {
    *(bool *)right = holds_in_a_child(all_workers_join_in);
    return NULL;
}

static void fork_on_another_thread(tally *t) {
    (void)t;
    bool right = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fork_and_check, &right), 0);
    pthread_join(thread, NULL);
    assert_true(right);
}

static void another_thread_may_fork_during_a_job(void **state) {
    (void)state;
    skip_if_emulated();
    tally t = {.company = WORKERS, .interruption = fork_on_another_thread};
    assert_true(counts_each_item_once(&t, WORKERS));
}

static void fork_here(tally *t) { t->child = fork(); }

static void a_job_that_forks_finishes_in_both_processes(void **state) {
    (void)state;
    skip_if_emulated();
    tally t = {.company = WORKERS, .interruption = fork_here};
    bool right = counts_each_item_once(&t, WORKERS) && all_workers_join_in();
    if (t.child == 0) _exit(!right);
    assert_true(right);
    assert_true(succeeded(t.child));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_finishes_when_no_thread_can_start),
        cmocka_unit_test(workers_come_whether_new_spinning_or_asleep),
        cmocka_unit_test(callers_contend_for_the_pool),
        cmocka_unit_test(a_caller_who_finds_it_busy_works_alone),
        cmocka_unit_test(workers_block_signals_but_not_faults),
        cmocka_unit_test(a_child_starts_workers_of_its_own),
        cmocka_unit_test(another_thread_may_fork_during_a_job),
        cmocka_unit_test(a_job_that_forks_finishes_in_both_processes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
