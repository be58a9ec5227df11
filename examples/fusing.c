/* What fusion saves: the allocations of `a*b + c` on 10,000 doubles, evaluated in three ways. */
#include <stdio.h>

#include <fusecast/fusecast.h>

enum { LENGTH = 10000 };

typedef struct tally {
    size_t allocations, bytes;
} tally;

static void *count_and_allocate(void *data, size_t bytes, size_t alignment) {
    tally *counts = data;
    counts->allocations++;
    counts->bytes += bytes;
    const fc_allocator *standard = fc_context_allocator(NULL);
    return standard->allocate(standard->data, bytes, alignment);
}

static void release(void *data, void *memory, size_t bytes) {
    (void)data;
    const fc_allocator *standard = fc_context_allocator(NULL);
    standard->release(standard->data, memory, bytes);
}

typedef struct operands {
    const fc_expr *a, *b, *c, *y;
} operands;

typedef bool evaluation(operands in, fc_error *error);

static bool fused(operands in, fc_error *error) {
    fc_array *result = fc_materialize(fc_add(fc_multiply(in.a, in.b), in.c), error);
    bool done = result != NULL;
    fc_array_release(result);
    return done;
}

static bool step_by_step(operands in, fc_error *error) {
    fc_array *t = fc_materialize(fc_multiply(in.a, in.b), error);
    if (!t) return false;
    fc_array *result = fc_materialize(fc_add(fc_operand(fc_expr_graph(in.c), t), in.c), error);
    bool done = result != NULL;
    fc_array_release(result);
    fc_array_release(t);
    return done;
}

static bool assigned(operands in, fc_error *error) {
    return fc_assign(in.y, fc_add(fc_multiply(in.a, in.b), in.c), error) == FC_OK;
}

static bool report(const char *form, evaluation *evaluate) {
    static double a[LENGTH], b[LENGTH], c[LENGTH], y[LENGTH];
    tally counts = {0, 0};
    fc_context *context = fc_context_new(&(fc_allocator){count_and_allocate, release, &counts});

    /* With the graph on the stack, building the tree allocates nothing. */
    char nodes[8192];
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){.size = sizeof(fc_graph_options),
                                                            .context = context,
                                                            .buffer = nodes,
                                                            .buffer_size = sizeof nodes});
    operands in = {fc_wrap(graph, FC_FLOAT64, a, FC_SHAPE(LENGTH)),
                   fc_wrap(graph, FC_FLOAT64, b, FC_SHAPE(LENGTH)),
                   fc_wrap(graph, FC_FLOAT64, c, FC_SHAPE(LENGTH)),
                   fc_wrap(graph, FC_FLOAT64, y, FC_SHAPE(LENGTH))};

    counts = (tally){0, 0}; /* the context itself does not count */
    fc_error error;
    bool done = evaluate(in, &error);
    if (done)
        printf("%-24s %11zu %8zu\n", form, counts.allocations, counts.bytes);
    else
        fprintf(stderr, "%s: %s\n", form, error.message);
    fc_graph_free(graph);
    fc_context_free(context);
    return done;
}

int main(void) {
    printf("%-24s %11s %8s\n", "a*b + c, 10,000 float64", "allocations", "bytes");
    bool done = report("fused", fused) && report("t = a*b, then t + c", step_by_step) &&
                report("assigned into y", assigned);
    return done ? 0 : 1;
}
