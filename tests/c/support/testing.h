/* cmocka, and what most tests need beside it. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fusecast/context.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Under a sanitizer, line counters or an emulator, where the largest sizes would take minutes. */
#if defined(NDEBUG) && !defined(TEST_EMULATED)
#define IS_SLOW_BUILD false
#else
#define IS_SLOW_BUILD true
#endif

/* The same sequence in every run. */
uint64_t random_bits(void);
/* From `low` to `high`, both included. */
ptrdiff_t random_between(ptrdiff_t low, ptrdiff_t high);

void assert_shape(fc_shape actual, fc_shape expected);
/* The message holds `words`. */
void assert_error(const fc_error *error, fc_status status, const char *words);

/* What a context has allocated, not counting itself. */
typedef struct tally {
    size_t allocations, live_bytes, peak_bytes;
    size_t failing; /* the allocation that fails, counting from 1; 0 for none */
} tally;

/* `counts` must outlive the context and its arrays. */
fc_context *counting_context(tally *counts);

/* Runs a group of tests on a thread with a stack of 256 KB, and returns its result. */
int run_on_a_small_stack(const struct CMUnitTest *tests, size_t count);

#endif
