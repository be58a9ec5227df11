/* Unloading the shared library ends its threads and leaves no fork handler behind. */
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "fusecast/formula.h"

enum { COUNT = 1 << 19, WORKERS = 2 };

static size_t count_threads(void) {
    glob_t tasks;
    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &tasks), 0);
    size_t count = tasks.gl_pathc;
    globfree(&tasks);
    return count;
}

/* A thread stays in /proc for a moment after it has been joined. */
static void assert_threads_fall_to(size_t count) {
    for (int tries = 0; tries < 5000 && count_threads() > count; tries++) usleep(1000);
    assert_int_equal(count_threads(), count);
}

static void evaluate_with(void *library) {
    static double x[COUNT];
    __typeof__(fc_evaluate) *evaluate;
    *(void **)&evaluate = dlsym(library, "fc_evaluate");
    x[COUNT - 1] = 0;
    fc_binding buffer = FC_BUFFER("x", FC_FLOAT64, x, FC_SHAPE(COUNT));
    assert_int_equal(evaluate(NULL, "x = exp(x * 0) + 1", &buffer, 1, NULL, NULL), FC_OK);
    assert_true(x[COUNT - 1] == 2);
}

static void unloading_ends_the_workers(void **state) {
    (void)state;
#ifndef __GLIBC__
    skip(); /* musl never unloads a library */
#endif
    setenv("FUSECAST_NUM_THREADS", "3", 1);
    for (useconds_t idle = 0; idle <= 10000; idle += 10000) {
        void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
        assert_non_null(library);
        evaluate_with(library);
        size_t with_workers = count_threads();
        usleep(idle);
        assert_int_equal(dlclose(library), 0);
        assert_null(dlopen(SHARED_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
        assert_threads_fall_to(with_workers - WORKERS);
    }

    int status;
    pid_t child = fork();
    if (child == 0) _exit(0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(unloading_ends_the_workers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
