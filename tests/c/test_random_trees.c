/* Random trees over random shapes and strides, against the naive evaluator. */
#include <math.h>
#include <stdlib.h>

#include "fusecast/fusecast.h"
#include "support/naive.h"
#include "support/testing.h"

enum { MOST_TERMS = 400, MOST_DESTINATIONS = 3 };

/* One subtree, both ways. */
typedef struct term {
    const fc_expr *node;
    table expected;
} term;

typedef struct trial {
    fc_graph *graph;
    table space; /* only its shape */
    fc_dtype favourite;
    bool tidy, reduces;
    term terms[MOST_TERMS];
    int term_count;
    const fc_expr *leaves[MOST_TERMS];
    void *data[MOST_TERMS];
    size_t leaf_count;
} trial;

static bool one_in(int n) { return random_between(1, n) == 1; }

#define ANY_OF(type, ...)                                                                          \
    ((type[]){__VA_ARGS__}[random_between(0, COUNT_OF(((type[]){__VA_ARGS__})) - 1)])

static fc_dtype random_dtype(const trial *t) {
    return one_in(4) ? ANY_OF(fc_dtype, FC_UINT8, FC_INT16, FC_INT32, FC_FLOAT32, FC_FLOAT64)
                     : t->favourite;
}

static table random_space(ptrdiff_t most) {
    table space = {.rank = (int)random_between(most < 100 ? 0 : 1, NAIVE_RANK - 1)};
    int first = (int)random_between(0, NAIVE_RANK);
    for (int i = 0; i < space.rank; i++) {
        ptrdiff_t length = ANY_OF(ptrdiff_t, 1, 2, 3, 4, random_between(1, 70), most / 3 + 1);
        if (i == space.rank - 1 || length > most) length = random_between((most + 1) / 2, most);
        space.lengths[(first + i) % space.rank] = length;
        most /= length;
    }
    return space;
}

/* Fresh memory of any order, steps, direction, alignment and byte order. */
static term random_array(trial *t, fc_dtype dtype, int rank, const ptrdiff_t *lengths) {
    ptrdiff_t strides[NAIVE_RANK];
    int order[NAIVE_RANK] = {0};
    for (int i = 0; i < rank; i++) {
        int other = !t->tidy && one_in(3) ? (int)random_between(0, i) : i;
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
    ptrdiff_t span = (ptrdiff_t)fc_dtype_size(dtype);
    ptrdiff_t offset = !t->tidy && one_in(8) ? 1 : span * random_between(0, 8);
    for (int i = rank - 1; i >= 0; i--) {
        if (!t->tidy && one_in(8)) span = one_in(4) ? span + 1 : span * 2;
        bool reversed = !t->tidy && one_in(8);
        strides[order[i]] = reversed ? -span : span;
        if (reversed) offset += span * (lengths[order[i]] - 1);
        span *= lengths[order[i]];
    }
    char *memory = (char *)naive_new(FC_FLOAT64, 1, (ptrdiff_t[]){span / 8 + 10}).values;
    fc_view view = {memory + offset,
                    dtype,
                    !t->tidy && one_in(10) ? FC_BYTE_SWAPPED : 0,
                    {rank, lengths},
                    strides};
    table values = naive_new(dtype, rank, lengths);
    for (ptrdiff_t i = 0; i < values.size; i++) {
        values.values[i] = naive_convert((double)random_between(-300, 900) / 7, FC_FLOAT64, dtype);
    }
    naive_write(&view, values);
    t->data[t->leaf_count] = view.data;
    return (term){t->leaves[t->leaf_count++] = fc_wrap_view(t->graph, &view), values};
}

static term random_leaf(trial *t, fc_dtype dtype) {
    int skipped = one_in(3) ? (int)random_between(0, t->space.rank) : 0;
    bool whole = one_in(2);
    ptrdiff_t lengths[NAIVE_RANK];
    for (int i = skipped; i < t->space.rank; i++) {
        lengths[i - skipped] = whole || one_in(2) ? t->space.lengths[i] : 1;
    }
    return random_array(t, dtype, t->space.rank - skipped, lengths);
}

static term cast(term x, fc_dtype dtype) {
    if (x.expected.dtype == dtype) return x;
    return (term){fc_cast(x.node, dtype), naive_cast(x.expected, dtype)};
}

static term call(fc_op op, const term *operands, int count) {
    const fc_expr *nodes[3];
    table tables[3];
    for (int i = 0; i < count; i++) nodes[i] = operands[i].node, tables[i] = operands[i].expected;
    return (term){fc_apply(op, nodes, (size_t)count), naive_call(op, tables, count)};
}

/* Only bytes are summed or compared, so that order cannot matter, nor the sign of a zero. */
static term random_reduction(term x, fc_dtype dtype) {
    fc_reduction reduction = ANY_OF(fc_reduction, FC_SUM, FC_SUM, FC_MIN, FC_MAX, FC_ARGMAX);
    x = cast(cast(x, FC_UINT8), dtype);
    int rank = x.expected.rank;
    if (rank == 0) return x;
    unsigned mask = 1U << random_between(0, rank - 1);
    if (reduction != FC_ARGMAX && one_in(2)) mask |= (unsigned)random_between(0, (1 << rank) - 1);
    if (one_in(8)) mask = (1U << rank) - 1;
    int axes[NAIVE_RANK];
    fc_reduce_options options = {sizeof options, .keepdims = true};
    for (int i = 0; i < rank; i++) {
        if ((mask >> i) & 1) axes[options.axis_count++] = i;
    }
    options.axes = options.axis_count < rank ? axes : NULL;
    table expected = naive_cast(naive_reduce(reduction, x.expected, mask), dtype);
    return (term){fc_cast(fc_reduce(reduction, x.node, &options), dtype), expected};
}

static term random_term(trial *t, fc_dtype dtype, int depth);

static term random_call(trial *t, fc_dtype dtype, int depth) {
    bool inexact = fc_dtype_kind(dtype) == 'f';
    term x[3] = {random_term(t, dtype, depth - 1)};
    if (t->reduces && one_in(4)) return random_reduction(x[0], dtype);
    if (one_in(5)) {
        fc_op op = ANY_OF(fc_op, FC_NEGATIVE, FC_ABSOLUTE, FC_SQRT, FC_FLOOR);
        return call(inexact ? op : FC_NEGATIVE, x, 1);
    }
    x[1] = one_in(10) ? x[0] : random_term(t, dtype, one_in(2) ? 0 : depth - 1);
    if (one_in(2)) x[2] = x[0], x[0] = x[1], x[1] = x[2];
    if (one_in(6)) {
        x[0] = call((fc_op)random_between(FC_EQUAL, FC_GREATER_EQUAL), x, 2);
        x[1] = random_term(t, dtype, depth / 2);
        x[2] = random_term(t, dtype, depth / 2);
        return call(FC_WHERE, x, 3);
    }
    fc_op op = ANY_OF(fc_op, FC_ADD, FC_ADD, FC_SUBTRACT, FC_MULTIPLY, FC_MULTIPLY, FC_DIVIDE,
                      FC_MINIMUM, FC_MAXIMUM);
    return call(op == FC_DIVIDE && !inexact ? FC_ADD : op, x, 2);
}

static term random_term(trial *t, fc_dtype dtype, int depth) {
    if (t->term_count && (one_in(depth ? 10 : 3) || t->term_count > MOST_TERMS / 2)) {
        return cast(t->terms[random_between(0, t->term_count - 1)], dtype);
    }
    term x = depth ? random_call(t, random_dtype(t), depth) : random_leaf(t, random_dtype(t));
    t->terms[t->term_count++] = x;
    return cast(x, dtype);
}

/* A destination can be an operand too, as it is or reversed along an axis. */
static term random_destination(trial *t) {
    term x = random_array(t, random_dtype(t), t->space.rank, t->space.lengths);
    if (one_in(2)) t->terms[t->term_count++] = x;
    if (t->space.rank && one_in(6)) {
        const fc_expr *reversed =
            fc_slice(x.node, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
        t->terms[t->term_count++] = (term){reversed, naive_read(fc_expr_view(reversed))};
    }
    return x;
}

static void assert_holds(const fc_expr *destination, const term *source, const table *space) {
    table expected = naive_stretch(source->expected, space->rank, space->lengths);
    table actual = naive_read(fc_expr_view(destination));
    for (ptrdiff_t i = 0; i < actual.size; i++) {
        double x = actual.values[i];
        double y = expected.values[i];
        if ((x == y && !signbit(x) == !signbit(y)) || (isnan(x) && isnan(y))) continue;
        char text[2000];
        fail_msg("element %td is %g, not %g, in %s", i, x, y,
                 fc_expr_text(source->node, text, sizeof text));
    }
}

static void run_trial(const fc_context *context, ptrdiff_t elements, int depth, bool reduces) {
    static trial t;
    t = (trial){.graph = fc_graph_new(context),
                .space = random_space(elements),
                .favourite = ANY_OF(fc_dtype, FC_FLOAT32, FC_FLOAT64, FC_FLOAT64, FC_INT32),
                .tidy = one_in(3),
                .reduces = reduces};
    size_t count = one_in(4) ? (size_t)random_between(2, MOST_DESTINATIONS) : 1;
    fc_assignment assignments[MOST_DESTINATIONS] = {0};
    term sources[MOST_DESTINATIONS];
    for (size_t i = 0; i < count; i++) assignments[i].destination = random_destination(&t).node;
    for (size_t i = 0; i < count; i++) {
        fc_dtype dtype = fc_expr_dtype(assignments[i].destination);
        sources[i] = random_term(&t, dtype, (int)random_between(0, depth));
        assignments[i].source = sources[i].node;
    }

    fc_error error = {0};
    if (one_in(4)) {
        size_t inputs = (size_t)random_between(0, (ptrdiff_t)t.leaf_count);
        fc_plan *plan = fc_prepare(assignments, count, t.leaves, inputs, &error);
        if (plan) fc_plan_run(plan, t.data, &error);
        fc_plan_free(plan);
    } else {
        fc_assign_all(assignments, count, &error);
    }
    if (error.status) fail_msg("%s", error.message);
    for (size_t i = 0; i < count; i++)
        assert_holds(assignments[i].destination, &sources[i], &t.space);
    fc_graph_free(t.graph);
    naive_free_all();
}

/* FUSECAST_TRIALS multiplies the number of trials, for a longer search. */
static void run_trials(long trials, ptrdiff_t elements, int depth, bool reduces) {
    const char *factor = getenv("FUSECAST_TRIALS");
    fc_context *context = fc_context_new(NULL);
    fc_context_set_threads(context, 3);
    for (long i = trials * (factor ? strtol(factor, NULL, 10) : 1); i > 0; i--) {
        run_trial(context, elements, depth, reduces);
    }
    fc_context_free(context);
}

TEST(tiny_arrays) { run_trials(1500, 24, 5, false); }
TEST(one_block) { run_trials(500, 900, 7, false); }
TEST(many_blocks) { run_trials(60, 20000, 4, false); }
TEST(several_threads) { run_trials(10, 150000, 3, false); }
TEST(reductions_of_tiny_arrays) { run_trials(1000, 24, 5, true); }
TEST(reductions_in_one_block) { run_trials(400, 900, 5, true); }
TEST(reductions_across_blocks) { run_trials(60, 30000, 4, true); }
TEST(reductions_on_several_threads) { run_trials(10, 150000, 3, true); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_arrays),
        cmocka_unit_test(one_block),
        cmocka_unit_test(many_blocks),
        cmocka_unit_test(several_threads),
        cmocka_unit_test(reductions_of_tiny_arrays),
        cmocka_unit_test(reductions_in_one_block),
        cmocka_unit_test(reductions_across_blocks),
        cmocka_unit_test(reductions_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
