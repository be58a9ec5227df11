/* What styles cost: a custom style against plain arrays, and sparse matrices as they grow. */
#include <fusecast/fusecast.h>
#include <stdio.h>
#include <stdlib.h>

#include "timing.h"

enum { ELEMENTS = 1000000, SIDE = 1000000 };

static fc_error error;

static fc_array *checked(fc_array *array) {
    if (array) return array;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static const fc_expr *operand(fc_graph *g, fc_array *array) {
    const fc_expr *leaf = fc_operand(g, checked(array));
    fc_array_release(array);
    return leaf;
}

/* Builds `a*b + 2*a` and materializes it, so that resolving the styles is timed too. */
typedef struct job {
    const fc_context *context;
    const fc_array *a, *b;
} job;

static void run_job(void *data) {
    const job *j = data;
    fc_graph *g = fc_graph_new(j->context);
    const fc_expr *a = fc_operand(g, j->a);
    const fc_expr *product = fc_multiply(a, fc_operand(g, j->b));
    fc_array_release(
        checked(fc_materialize(fc_add(product, fc_multiply(fc_num(g, 2), a)), &error)));
    fc_graph_free(g);
}

/* ---- A style that leaves the loop to the engine ---- */

static const fc_array_type tagged_type;

static fc_status similar(fc_style self, const fc_expr *tree, fc_array **result, fc_error *report) {
    (void)self;
    fc_array *values;
    if (fc_default_similar(tree, &values, report)) return report->status;
    *result = fc_array_typed(&tagged_type, values, fc_array_state(fc_expr_find(tree, &tagged_type)),
                             sizeof(int), report);
    fc_array_release(values);
    return *result ? FC_OK : report->status;
}

static const fc_style_type tagged_style = {sizeof tagged_style, "tagged", .similar = similar};
static const fc_array_type tagged_type = {sizeof tagged_type, "tagged", .style = &tagged_style};

static void time_custom_style(void) {
    fc_array *a = checked(fc_array_linspace(NULL, FC_FLOAT64, 0, 1, ELEMENTS, &error));
    fc_array *b = checked(fc_array_linspace(NULL, FC_FLOAT64, 1, 2, ELEMENTS, &error));
    fc_array *tagged = checked(fc_array_typed(&tagged_type, a, &(int){1}, sizeof(int), &error));
    timed each[] = {{run_job, &(job){NULL, a, b}, 0}, {run_job, &(job){NULL, tagged, b}, 0}};
    time_side_by_side(each, 2, 1.0);
    printf("a*b + 2*a on %d float64: plain %.3f ms, custom style %.3f ms, ratio %.2f\n", ELEMENTS,
           1e3 * each[0].seconds, 1e3 * each[1].seconds, each[1].seconds / each[0].seconds);
    fc_array_release(tagged);
    fc_array_release(b);
    fc_array_release(a);
}

/* ---- Sparse matrices ---- */

typedef struct meter {
    size_t live, peak;
} meter;

static void *metered_allocate(void *data, size_t bytes, size_t alignment) {
    meter *m = data;
    m->live += bytes;
    if (m->live > m->peak) m->peak = m->live;
    const fc_allocator *plain = fc_context_allocator(NULL);
    return plain->allocate(plain->data, bytes, alignment);
}

static void metered_release(void *data, void *memory, size_t bytes) {
    ((meter *)data)->live -= bytes;
    const fc_allocator *plain = fc_context_allocator(NULL);
    plain->release(plain->data, memory, bytes);
}

static void *graph_array(fc_graph *g, fc_dtype dtype, ptrdiff_t count) {
    return fc_expr_view(operand(g, fc_array_empty(NULL, dtype, FC_SHAPE(count), &error)))->data;
}

/* One entry at a random place in each of `count` equal stretches of the matrix. `g` keeps it. */
static const fc_array *random_matrix(fc_graph *g, int32_t count) {
    static uint64_t seed = 1;
    int32_t *starts = graph_array(g, FC_INT32, SIDE + 1);
    int32_t *indices = graph_array(g, FC_INT32, count);
    double *values = graph_array(g, FC_FLOAT64, count);
    uint64_t stretch = (uint64_t)SIDE * SIDE / (uint64_t)count;
    uint64_t row = 0;
    for (int32_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t element = (uint64_t)i * stretch + (seed >> 33) % stretch;
        while (row <= element / SIDE) starts[row++] = i;
        indices[i] = (int32_t)(element % SIDE);
        values[i] = 1 + (double)(seed >> 60);
    }
    while (row <= SIDE) starts[row++] = count;
    fc_sparse csr = {sizeof csr, FC_SPARSE_CSR, FC_FLOAT64, FC_INT32, FC_SHAPE(SIDE, SIDE),
                     count,      starts,        indices,    values};
    return fc_expr_array(operand(g, fc_sparse_wrap(NULL, &csr, &error)));
}

static void time_sparse(void) {
    static const int32_t counts[] = {500000, 5000000};
    fc_graph *g = fc_graph_new(NULL);
    meter meters[2] = {0};
    fc_context *contexts[2];
    job jobs[2];
    timed each[2];
    for (int i = 0; i < 2; i++) {
        contexts[i] =
            fc_context_new(&(fc_allocator){metered_allocate, metered_release, &meters[i]});
        jobs[i] = (job){.context = contexts[i], .a = random_matrix(g, counts[i])};
        jobs[i].b = random_matrix(g, counts[i]);
        each[i] = (timed){run_job, &jobs[i], 0};
    }
    time_side_by_side(each, 2, 2.0);
    for (int i = 0; i < 2; i++) {
        printf("a*b + 2*a on %d x %d CSR, %7d entries each: %6.1f ms, peak %5.1f MB\n", SIDE, SIDE,
               counts[i], 1e3 * each[i].seconds, 1e-6 * (double)meters[i].peak);
        fc_context_free(contexts[i]);
    }
    printf("ten times the entries: %.1f times the time, %.1f times the memory\n",
           each[1].seconds / each[0].seconds, (double)meters[1].peak / (double)meters[0].peak);
    fc_graph_free(g);
}

int main(void) {
    time_custom_style();
    time_sparse();
    return 0;
}
