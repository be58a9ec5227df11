/* Fusecast on one thread against loops compiled for this CPU, and what a second thread gives.
 * Each call writes into an existing array, by a prepared plan or planning afresh.
 * Prints a Markdown table. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "by_hand.h"
#include "fusecast/fusecast.h"
#include "timing.h"

enum { OPERANDS = 3 };

typedef const fc_expr *builder(const fc_expr *a, const fc_expr *b, const fc_expr *c);

static const fc_expr *muladd(const fc_expr *a, const fc_expr *b, const fc_expr *c) {
    return fc_add(fc_multiply(a, b), c);
}

static const fc_expr *sum(const fc_expr *a, const fc_expr *b, const fc_expr *unused) {
    (void)unused;
    return fc_add(a, b);
}

static const fc_expr *poly(const fc_expr *x, const fc_expr *unused, const fc_expr *also_unused) {
    (void)unused, (void)also_unused;
    fc_graph *graph = fc_expr_graph(x);
    const fc_expr *y = fc_num(graph, 0.1);
    for (int i = 2; i <= 9; i++) y = fc_add(fc_multiply(y, x), fc_num(graph, i / 10.0));
    return y;
}

static const fc_expr *image(const fc_expr *pixels, const fc_expr *mean, const fc_expr *deviation) {
    return fc_divide(fc_subtract(pixels, mean), deviation);
}

static const fc_expr *where(const fc_expr *a, const fc_expr *b, const fc_expr *c) {
    const fc_expr *half = fc_num(fc_expr_graph(a), 0.5);
    return fc_where(fc_greater(a, half), fc_multiply(a, b), fc_subtract(c, a));
}

static const fc_expr *gauss(const fc_expr *a, const fc_expr *b, const fc_expr *c) {
    fc_graph *graph = fc_expr_graph(a);
    const fc_expr *spread = fc_multiply(fc_multiply(fc_num(graph, 2), c), c);
    const fc_expr *bell = fc_exp(fc_divide(fc_negative(fc_square(fc_subtract(a, b))), spread));
    return fc_divide(bell, fc_multiply(c, fc_num(graph, 2.5066282746310002)));
}

static const fc_expr *shared(const fc_expr *a, const fc_expr *b, const fc_expr *c) {
    const fc_expr *line = muladd(a, b, c), *gap = fc_subtract(a, b);
    const fc_expr *first =
        fc_add(fc_multiply(line, gap), fc_multiply(line, fc_subtract(fc_multiply(b, c), a)));
    return fc_subtract(first, fc_multiply(gap, muladd(c, c, b)));
}

static const fc_expr *hash(const fc_expr *k, const fc_expr *unused, const fc_expr *also_unused) {
    (void)unused, (void)also_unused;
    fc_graph *graph = fc_expr_graph(k);
    const fc_expr *mixed = fc_bitwise_xor(k, fc_right_shift(k, fc_int(graph, 15)));
    const fc_expr *spread = muladd(mixed, fc_int(graph, 40503), fc_left_shift(k, fc_int(graph, 3)));
    return fc_bitwise_and(spread, fc_int(graph, 1023));
}

static const fc_expr *grey(const fc_expr *p, const fc_expr *unused, const fc_expr *also_unused) {
    (void)unused, (void)also_unused;
    static const int weights[] = {77, 150, 29};
    fc_graph *graph = fc_expr_graph(p);
    const fc_expr *total = NULL;
    for (int i = 0; i < 3; i++) {
        const fc_expr *channel = fc_slice(p, FC_INDICES(FC_ELLIPSIS, FC_AT(i)));
        const fc_expr *term = fc_multiply(fc_int(graph, weights[i]), fc_cast(channel, FC_UINT16));
        total = total ? fc_add(total, term) : term;
    }
    return fc_right_shift(total, fc_int(graph, 8));
}

/* The inside of a cube, moved by `by` along `axis`. */
static const fc_expr *inside(const fc_expr *cube, int axis, ptrdiff_t by) {
    ptrdiff_t end = fc_expr_shape(cube).lengths[0] - 1;
    fc_index indices[] = {FC_SLICE(1, end, 1), FC_SLICE(1, end, 1), FC_SLICE(1, end, 1)};
    indices[axis] = FC_SLICE(1 + by, end + by, 1);
    return fc_slice(cube, indices, 3);
}

static const fc_expr *heat(const fc_expr *rows, const fc_expr *unused, const fc_expr *also_unused) {
    (void)unused, (void)also_unused;
    fc_graph *graph = fc_expr_graph(rows);
    ptrdiff_t n = fc_expr_shape(rows).lengths[1];
    const fc_expr *cube = fc_reshape(rows, FC_SHAPE(n, n, n)), *u = inside(cube, 0, 0);
    const fc_expr *around = inside(cube, 0, 1);
    for (int i = 1; i < 6; i++) around = fc_add(around, inside(cube, i / 2, i % 2 ? -1 : 1));
    return fc_add(
        u, fc_multiply(fc_num(graph, 0.1), fc_subtract(around, fc_multiply(fc_num(graph, 6), u))));
}

typedef struct workload {
    const char *name;
    builder *build;
    hand_loop *by_hand;
    ptrdiff_t rows, columns;
    const char *shapes; /* for each operand: whole, row, column, whole bytes, or whole keys */
} workload;

static const workload workloads[] = {
    {"muladd", muladd, muladd_by_hand, 1, 10000, "www"},
    {"muladd", muladd, muladd_by_hand, 1, 1000000, "www"},
    {"muladd", muladd, muladd_by_hand, 1, 20000000, "www"},
    {"row", sum, row_by_hand, 100, 100, "wrr"},
    {"row", sum, row_by_hand, 300, 300, "wrr"},
    {"row", sum, row_by_hand, 3000, 3000, "wrr"},
    {"outer", sum, outer_by_hand, 100, 100, "crr"},
    {"outer", sum, outer_by_hand, 300, 300, "crr"},
    {"outer", sum, outer_by_hand, 3000, 3000, "crr"},
    {"poly", poly, poly_by_hand, 1, 10000, "www"},
    {"poly", poly, poly_by_hand, 1, 100000, "www"},
    {"image", image, image_by_hand, 1080 * 1920, 3, "brr"},
    {"where", where, where_by_hand, 1, 10000, "www"},
    {"where", where, where_by_hand, 1, 1000000, "www"},
    {"shared", shared, shared_by_hand, 1, 30000, "www"},
    {"hash", hash, hash_by_hand, 1, 200000, "krr"},
    {"grey", grey, grey_by_hand, 1080 * 1920, 3, "brr"},
    {"heat", heat, heat_by_hand, 66 * 66, 66, "wrr"},
};

typedef struct instance {
    const workload *load;
    fc_graph *graph;
    const fc_expr *tree, *destination;
    fc_plan *plan;
    void *in[OPERANDS], *out;
} instance;

static void stop(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(EXIT_FAILURE);
}

static const fc_expr *new_operand(fc_graph *graph, fc_dtype dtype, fc_shape shape, void **data) {
    static uint64_t state = 1;
    fc_array *array = fc_array_empty(NULL, dtype, shape, NULL);
    if (!array) stop("out of memory");
    *data = fc_array_data(array);
    for (ptrdiff_t i = 0; i < fc_shape_size(shape); i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double uniform = (double)(state >> 11) * 0x1p-53;
        if (dtype == FC_UINT8) ((uint8_t *)*data)[i] = (uint8_t)(state >> 56);
        if (dtype == FC_UINT32) ((uint32_t *)*data)[i] = (uint32_t)(state >> 32);
        if (dtype == FC_FLOAT32) ((float *)*data)[i] = (float)uniform;
        if (dtype == FC_FLOAT64) ((double *)*data)[i] = uniform;
    }
    const fc_expr *leaf = fc_operand(graph, array);
    fc_array_release(array);
    return leaf;
}

static instance set_up(const workload *load, const fc_context *context) {
    instance it = {.load = load, .graph = fc_graph_new(context)};
    fc_dtype dtype = load->shapes[0] == 'b' ? FC_FLOAT32 : FC_FLOAT64;
    const fc_expr *leaves[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        char kind = load->shapes[i];
        fc_shape shape = FC_SHAPE(kind == 'r' ? 1 : load->rows, kind == 'c' ? 1 : load->columns);
        leaves[i] = new_operand(it.graph,
                                kind == 'b'   ? FC_UINT8
                                : kind == 'k' ? FC_UINT32
                                              : dtype,
                                shape, &it.in[i]);
    }
    if (load->build == gauss) leaves[2] = fc_add(leaves[2], fc_num(it.graph, 0.5));
    it.tree = load->build(leaves[0], leaves[1], leaves[2]);
    it.destination = new_operand(it.graph, fc_expr_dtype(it.tree), fc_expr_shape(it.tree), &it.out);
    return it;
}

static void run_fused(void *data) {
    const instance *it = data;
    fc_error error;
    if (fc_assign(it->destination, it->tree, &error)) stop(error.message);
}

static void run_prepared(void *data) {
    const instance *it = data;
    fc_error error;
    if (fc_plan_run(it->plan, NULL, &error)) stop(error.message);
}

static void run_by_hand(void *data) {
    const instance *it = data;
    it->load->by_hand(it->load->rows, it->load->columns, it->out, it->in);
}

static void compare(const workload *load, const fc_context *context) {
    instance it = set_up(load, context);
    fc_array *fused = fc_materialize(it.tree, NULL);
    run_by_hand(&it);
    ptrdiff_t elements = fc_shape_size(fc_expr_shape(it.tree));
    size_t bytes = (size_t)elements * fc_dtype_size(fc_expr_dtype(it.tree));
    if (!fused || memcmp(fc_array_data(fused), it.out, bytes) != 0) stop("the results differ");
    fc_array_release(fused);

    it.plan = fc_prepare(&(fc_assignment){it.destination, it.tree, 0}, 1, NULL, 0, NULL);
    timed each[] = {{run_by_hand, &it, 0}, {run_prepared, &it, 0}, {run_fused, &it, 0}};
    time_side_by_side(each, 3, 0.4);
    double loop = each[0].seconds;
    printf("| %s | %td | %.1f | %.2f | %.2f |\n", load->name, elements, 1e6 * loop,
           each[1].seconds / loop, each[2].seconds / loop);
    fc_plan_free(it.plan);
    fc_graph_free(it.graph);
}

static void compare_threads(const fc_context *one, const fc_context *two) {
    static const workload load = {"gauss", gauss, NULL, 1, 1000000, "www"};
    instance alone = set_up(&load, one);
    instance together = set_up(&load, two);
    timed both[] = {{run_fused, &alone, 0}, {run_fused, &together, 0}};
    time_side_by_side(both, 2, 1);
    printf("\nA second thread makes gauss %.2f times as fast.\n",
           both[0].seconds / both[1].seconds);
    fc_graph_free(alone.graph);
    fc_graph_free(together.graph);
}

int main(void) {
    fc_context *one = fc_context_new(NULL);
    fc_context *two = fc_context_new(NULL);
    if (!one || !two) stop("out of memory");
    fc_context_set_threads(one, 1);
    fc_context_set_threads(two, 2);
    printf(
        "| %s | Elements | Loop, µs | Prepared ÷ loop | Assign ÷ loop |\n|---|--:|--:|--:|--:|\n",
        fc_instruction_set());
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) compare(&workloads[i], one);
    compare_threads(one, two);
    fc_context_free(one);
    fc_context_free(two);
    return 0;
}
