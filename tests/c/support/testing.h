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

#endif
