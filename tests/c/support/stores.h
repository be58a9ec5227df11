/* Stores over memory, which count how they are used. */
#ifndef TESTS_SUPPORT_STORES_H
#define TESTS_SUPPORT_STORES_H

#include <pthread.h>

#include "fusecast/store.h"
#include "support/graphs.h"

typedef struct mock_store {
    /* What to be like. */
    ptrdiff_t chunks[4]; /* zeros for none */
    const void *shares;
    bool lends, concurrent, in_order;
    int failing_read; /* counting from 1; 0 for none */

    fc_array *values;
    /* The most calls that have touched any one chunk. */
    int most_reads, most_writes;
    ptrdiff_t elements_read;
    int reads, loans;
    int used_elsewhere; /* calls from another thread than its maker's */

    pthread_t maker;
    ptrdiff_t next_written;
    int *counts;
} mock_store;

/* A leaf of the test's graph that starts with the values of `tree`. `mock` must outlive the graph.
 */
const fc_expr *mock_leaf(mock_store *mock, const fc_expr *tree);
/* What it has now, as a leaf in memory. */
const fc_expr *mock_values(const mock_store *mock);

#endif
