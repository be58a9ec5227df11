#include "support/testing.h"

#include <pthread.h>
#include <string.h>

/* SplitMix64. */
uint64_t random_bits(void) {
    static uint64_t counter;
    uint64_t x = counter += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

ptrdiff_t random_between(ptrdiff_t low, ptrdiff_t high) {
    return low + (ptrdiff_t)(random_bits() % (uint64_t)(high - low + 1));
}

void assert_shape(fc_shape actual, fc_shape expected) {
    char texts[2][256];
    assert_string_equal(fc_shape_text(actual, texts[0], sizeof texts[0]),
                        fc_shape_text(expected, texts[1], sizeof texts[1]));
}

void assert_error(const fc_error *error, fc_status status, const char *words) {
    if (error->status != status || !strstr(error->message, words))
        fail_msg("expected error %d with \"%s\", got %d: %s", status, words, error->status,
                 error->message);
}

static void *allocate(void *data, size_t bytes, size_t alignment) {
    tally *counts = data;
    if (++counts->allocations == counts->failing) return NULL;
    const fc_allocator *heap = fc_context_allocator(NULL);
    void *memory = heap->allocate(heap->data, bytes, alignment);
    if (memory) counts->live_bytes += bytes;
    if (counts->live_bytes > counts->peak_bytes) counts->peak_bytes = counts->live_bytes;
    return memory;
}

static void release(void *data, void *memory, size_t bytes) {
    const fc_allocator *heap = fc_context_allocator(NULL);
    ((tally *)data)->live_bytes -= bytes;
    heap->release(heap->data, memory, bytes);
}

fc_context *counting_context(tally *counts) {
    *counts = (tally){0};
    fc_context *context = fc_context_new(&(fc_allocator){allocate, release, counts});
    assert_non_null(context);
    *counts = (tally){0};
    return context;
}

typedef struct group {
    const struct CMUnitTest *tests;
    size_t count;
    int failures;
} group;

static void *run_group(void *data) {
    group *g = data;
    g->failures = _cmocka_run_group_tests("tests", g->tests, g->count, NULL, NULL);
    return NULL;
}

int run_on_a_small_stack(const struct CMUnitTest *tests, size_t count) {
    group g = {tests, count, .failures = 1};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, (size_t)256 * 1024) == 0 &&
        pthread_create(&thread, &attributes, run_group, &g) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return g.failures;
}
