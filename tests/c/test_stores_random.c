/* Seeded random formulas over random stores, against the same formulas in memory. */
#include <stdlib.h>
#include <string.h>

#include "support/stores.h"

enum { MOST_RANK = 3, MOST_LEAVES = 64 };

/* The same tree over stores and over memory. */
typedef struct pair {
    const fc_expr *stored, *plain;
} pair;

static mock_store mocks[MOST_LEAVES + 2];
static pair leaves[MOST_LEAVES];
static int leaf_count;
static bool concurrent;

static bool one_in(int n) { return random_between(1, n) == 1; }

static const fc_expr *random_store(mock_store *mock, const fc_expr *values) {
    fc_shape shape = fc_expr_shape(values);
    *mock = (mock_store){.lends = one_in(3), .concurrent = concurrent};
    bool has_chunks = !one_in(3);
    for (int axis = 0; has_chunks && axis < shape.rank; axis++)
        mock->chunks[axis] = random_between(1, shape.lengths[axis] + 1);
    return mock_leaf(mock, values);
}

/* Small whole numbers, so that sums are exact in any order. */
static const fc_expr *random_values(fc_shape shape) {
    fc_array *array = fc_array_empty(test_context, FC_INT64, shape, NULL);
    int64_t *values = fc_array_data(array);
    for (ptrdiff_t i = 0; i < fc_shape_size(shape); i++) values[i] = random_between(-9, 9);
    return adopted(array);
}

static bool have_one_shape(fc_shape a, fc_shape b) {
    return a.rank == b.rank &&
           (!a.rank || !memcmp(a.lengths, b.lengths, (size_t)a.rank * sizeof(ptrdiff_t)));
}

static pair random_leaf(fc_shape shape) {
    for (int i = 0; i < leaf_count; i++)
        if (have_one_shape(fc_expr_shape(leaves[i].plain), shape) && one_in(2)) return leaves[i];
    const fc_expr *values = random_values(shape);
    if (leaf_count == MOST_LEAVES || one_in(6)) return (pair){values, values};
    leaves[leaf_count] = (pair){random_store(&mocks[leaf_count], values), values};
    return leaves[leaf_count++];
}

static pair random_tree(fc_shape shape, int depth);

static fc_shape copy_of(fc_shape shape, ptrdiff_t *lengths) {
    for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = shape.lengths[axis];
    return (fc_shape){shape.rank, lengths};
}

static const fc_expr *integer(ptrdiff_t value) { return fc_int(test_graph, value); }

static pair combined(fc_op op, pair a, pair b) {
    return (pair){fc_apply(op, (const fc_expr *[]){a.stored, b.stored}, 2),
                  fc_apply(op, (const fc_expr *[]){a.plain, b.plain}, 2)};
}

static pair random_call(fc_shape shape, int depth) {
    static const fc_op ops[] = {FC_ADD, FC_SUBTRACT, FC_MULTIPLY, FC_MAXIMUM};
    ptrdiff_t lengths[MOST_RANK];
    fc_shape other = copy_of(shape, lengths);
    for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = one_in(4) ? 1 : lengths[axis];
    if (other.rank && one_in(4))
        other =
            (fc_shape){other.rank - 1, lengths + !(fc_graph_rules(test_graph) & FC_ALIGN_LEADING)};
    pair first = random_tree(shape, depth);
    return combined(ops[random_between(0, 3)], first, random_tree(other, depth));
}

/* One slice, or a stencil of two. */
static pair random_slices(fc_shape shape, int depth) {
    ptrdiff_t lengths[MOST_RANK];
    fc_index indices[2][MOST_RANK];
    bool drops = shape.rank < MOST_RANK && one_in(3);
    int rank = shape.rank + drops;
    for (int axis = 0; axis < rank; axis++) {
        ptrdiff_t count = axis < shape.rank ? shape.lengths[axis] : 1;
        ptrdiff_t step = one_in(4) ? 2 : 1;
        ptrdiff_t spare = random_between(0, 2);
        ptrdiff_t reach = (count - 1) * step;
        lengths[axis] = reach + 1 + spare;
        for (int i = 0; i < 2; i++) {
            ptrdiff_t low = random_between(0, spare);
            indices[i][axis] = axis == shape.rank ? FC_AT(low)
                               : one_in(5)
                                   ? FC_SLICE(low + reach, low ? low - 1 : FC_OMITTED, -step)
                                   : FC_SLICE(low, low + reach + 1, step);
        }
    }
    pair given = random_tree((fc_shape){rank, lengths}, depth);
    pair views[2];
    for (int i = 0; i < 2; i++) {
        views[i].stored = fc_slice(given.stored, indices[i], (size_t)rank);
        views[i].plain = fc_slice(given.plain, indices[i], (size_t)rank);
    }
    return one_in(2) ? views[0] : combined(FC_SUBTRACT, views[0], views[1]);
}

static pair random_regrouping(fc_shape shape, int depth) {
    ptrdiff_t lengths[MOST_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[axis] = shape.lengths[shape.rank - 1 - axis];
    bool is_flat = one_in(4);
    pair given = random_tree(
        is_flat ? FC_SHAPE(fc_shape_size(shape)) : (fc_shape){shape.rank, lengths}, depth);
    if (is_flat || one_in(2))
        return (pair){fc_reshape(given.stored, shape), fc_reshape(given.plain, shape)};
    return (pair){fc_transpose(given.stored, NULL), fc_transpose(given.plain, NULL)};
}

static pair reduced(pair x, const fc_reduce_options *options) {
    static const fc_reduction kinds[] = {FC_SUM,    FC_SUM,    FC_MIN, FC_MAX,
                                         FC_ARGMAX, FC_ARGMIN, FC_ANY, FC_PROD};
    fc_reduction kind = kinds[random_between(0, COUNT_OF(kinds) - 1)];
    return (pair){fc_cast(fc_reduce(kind, x.stored, options), FC_INT64),
                  fc_cast(fc_reduce(kind, x.plain, options), FC_INT64)};
}

static pair random_reduction(fc_shape shape, int depth) {
    int axis = (int)random_between(0, shape.rank);
    fc_reduce_options options = {.size = sizeof options, .axes = &axis, .axis_count = 1};
    if (shape.rank == MOST_RANK || (axis < shape.rank && one_in(2))) {
        options.keepdims = true;
        if (axis == shape.rank) options.axes = NULL;
        pair x = random_tree(shape, depth);
        return combined(FC_SUBTRACT, x, reduced(x, &options));
    }
    ptrdiff_t lengths[MOST_RANK];
    for (int i = 0; i <= shape.rank; i++)
        lengths[i] = i == axis ? random_between(1, 9) : shape.lengths[i - (i > axis)];
    return reduced(random_tree((fc_shape){shape.rank + 1, lengths}, depth), &options);
}

/* Calls a routine whose first argument is each tree in turn. */
static pair routine(const char *name, pair x, fc_argument *arguments, size_t count) {
    pair result;
    arguments[0].value = x.stored;
    result.stored = fc_routine(test_graph, name, arguments, count);
    arguments[0].value = x.plain;
    result.plain = fc_routine(test_graph, name, arguments, count);
    return result;
}

#define ROUTINE(name, x, ...)                                                                      \
    routine(name, x, (fc_argument[]){{0}, __VA_ARGS__},                                            \
            COUNT_OF(((fc_argument[]){{0}, __VA_ARGS__})))

static pair random_join(fc_shape shape, int axis, int depth) {
    ptrdiff_t lengths[MOST_RANK];
    fc_shape part = copy_of(shape, lengths);
    lengths[axis] = random_between(1, shape.lengths[axis] - 1);
    pair a = random_tree(part, depth);
    lengths[axis] = shape.lengths[axis] - lengths[axis];
    pair b = random_tree(part, depth);
    const fc_argument lists[2][2] = {{FC_VALUE(a.stored), FC_VALUE(b.stored)},
                                     {FC_VALUE(a.plain), FC_VALUE(b.plain)}};
    const fc_expr *joined[2];
    for (int i = 0; i < 2; i++)
        joined[i] = fc_routine(
            test_graph, "concatenate",
            FC_ARGUMENTS({.items = lists[i], .count = 2}, FC_KEYWORD("axis", integer(axis))));
    return (pair){joined[0], joined[1]};
}

static pair random_pad(fc_shape shape, int depth) {
    static const char *const modes[] = {"constant", "wrap", "edge", "reflect", "symmetric"};
    ptrdiff_t lengths[MOST_RANK];
    fc_argument widths[MOST_RANK][2];
    fc_argument pairs[MOST_RANK];
    for (int axis = 0; axis < shape.rank; axis++) {
        lengths[axis] = random_between(1, shape.lengths[axis]);
        ptrdiff_t before = random_between(0, shape.lengths[axis] - lengths[axis]);
        widths[axis][0] = FC_VALUE(integer(before));
        widths[axis][1] = FC_VALUE(integer(shape.lengths[axis] - lengths[axis] - before));
        pairs[axis] = (fc_argument){.items = widths[axis], .count = 2};
    }
    return ROUTINE("pad", random_tree((fc_shape){shape.rank, lengths}, depth),
                   {.items = pairs, .count = (size_t)shape.rank},
                   {.text = modes[random_between(0, 4)]});
}

static pair random_take(fc_shape shape, int axis, int depth) {
    ptrdiff_t lengths[MOST_RANK];
    fc_shape table = copy_of(shape, lengths);
    lengths[axis] = random_between(1, 3 * shape.lengths[axis]);
    pair x = random_tree(table, depth);
    pair indices = combined(FC_REMAINDER, random_tree(FC_SHAPE(shape.lengths[axis]), depth / 2),
                            (pair){integer(lengths[axis]), integer(lengths[axis])});
    const fc_argument along = FC_KEYWORD("axis", integer(axis));
    return (pair){fc_routine(test_graph, "take",
                             FC_ARGUMENTS(FC_VALUE(x.stored), FC_VALUE(indices.stored), along)),
                  fc_routine(test_graph, "take",
                             FC_ARGUMENTS(FC_VALUE(x.plain), FC_VALUE(indices.plain), along))};
}

static pair random_routine(fc_shape shape, int depth) {
    int axis = (int)random_between(0, shape.rank - 1);
    const fc_argument along = FC_KEYWORD("axis", integer(axis));
    switch (random_between(0, 5)) {
    case 0: return ROUTINE("cumsum", random_tree(shape, depth), along);
    case 1:
        return ROUTINE("roll", random_tree(shape, depth), FC_VALUE(integer(random_between(-9, 9))),
                       along);
    case 2: return shape.lengths[axis] > 1 ? random_join(shape, axis, depth) : random_leaf(shape);
    case 3: return random_pad(shape, depth);
    case 4: return random_take(shape, axis, depth);
    default: break;
    }
    pair x = random_tree(shape, depth);
    pair middle = ROUTINE("median", x, along, FC_KEYWORD("keepdims", integer(1)));
    return (pair){fc_add(x.stored, fc_greater(x.stored, middle.stored)),
                  fc_add(x.plain, fc_greater(x.plain, middle.plain))};
}

static pair random_tree(fc_shape shape, int depth) {
    if (!depth--) return random_leaf(shape);
    switch (random_between(0, 7)) {
    case 0: return random_leaf(shape);
    case 1:
    case 2: return random_call(shape, depth);
    case 3:
    case 4: return random_slices(shape, depth);
    case 5: return random_regrouping(shape, depth);
    case 6: return random_reduction(shape, depth);
    default: return shape.rank ? random_routine(shape, depth) : random_reduction(shape, depth);
    }
}

/* What has a length of its own can only be a root. */
static pair random_root(fc_shape shape) {
    pair x = random_tree(shape, (int)random_between(0, 3));
    if (!shape.rank || !one_in(5)) return x;
    if (one_in(3)) {
        pair flat = ROUTINE("ravel", combined(FC_REMAINDER, x, (pair){integer(5), integer(5)}),
                            {.text = "C"});
        return ROUTINE("bincount", flat, FC_KEYWORD("minlength", integer(2)));
    }
    if (one_in(2))
        return ROUTINE("quantile", x, FC_VALUE(VECTOR(0, 0.5, 1)), FC_KEYWORD("axis", integer(-1)));
    return (pair){
        fc_routine(test_graph, "getitem",
                   FC_ARGUMENTS(FC_VALUE(x.stored), FC_VALUE(fc_greater(x.stored, integer(0))))),
        fc_routine(test_graph, "getitem",
                   FC_ARGUMENTS(FC_VALUE(x.plain), FC_VALUE(fc_greater(x.plain, integer(0)))))};
}

static void start_case(int number) {
    static const size_t budgets[] = {100, 400, 1500, 6000, 40000};
    use_graph_rules(number % 8 ? 0 : FC_ALIGN_LEADING);
    fc_context_set_store_budget(test_context, budgets[random_between(0, COUNT_OF(budgets) - 1)]);
    fc_context_set_threads(test_context, 2);
    leaf_count = 0;
    concurrent = one_in(3);
}

static fc_shape random_shape(ptrdiff_t *lengths) {
    int rank = (int)random_between(0, MOST_RANK);
    for (int axis = 0; axis < rank; axis++)
        lengths[axis] = random_between(1, rank == 1 ? 60 : rank == 2 ? 14 : 6);
    return (fc_shape){rank, lengths};
}

static int case_count(void) {
    const char *given = getenv("FUSECAST_TEST_SEEDS");
    return given ? (int)strtol(given, NULL, 10) : IS_SLOW_BUILD ? 150 : 1000;
}

TEST(formulas_give_what_they_do_in_memory) {
    for (int number = 0; number < case_count(); number++) {
        start_case(number);
        ptrdiff_t lengths[MOST_RANK];
        fc_shape shape = random_shape(lengths);
        pair roots[2];
        fc_assignment assignments[2];
        size_t count = one_in(3) ? 2 : 1;
        for (size_t i = 0; i < count; i++) {
            roots[i] = random_root(shape);
            roots[i].plain = materialized(roots[i].plain);
            assert_equal_trees(materialized(roots[i].stored), roots[i].plain);
            mock_store *mock = &mocks[MOST_LEAVES + i];
            const fc_expr *zeros = fc_subtract(roots[i].plain, roots[i].plain);
            bool in_order = one_in(4);
            if (in_order) *mock = (mock_store){.in_order = true};
            assignments[i] =
                (fc_assignment){in_order ? mock_leaf(mock, zeros) : random_store(mock, zeros),
                                roots[i].stored, FC_CASTING_SAME_KIND};
        }
        fc_error error;
        assert_succeeds(fc_assign_all(assignments, count, &error), &error);
        for (size_t i = 0; i < count; i++) {
            assert_equal_trees(mock_values(&mocks[MOST_LEAVES + i]), roots[i].plain);
            assert_in_range(mocks[MOST_LEAVES + i].most_writes, 0, 1);
        }
    }
}

TEST(a_destination_may_be_an_operand) {
    for (int number = 0; number < case_count() / 2; number++) {
        start_case(number);
        ptrdiff_t lengths[MOST_RANK];
        fc_shape shape = random_shape(lengths);
        pair source = random_tree(shape, 2);
        if (!leaf_count) continue;
        pair whole = leaves[0];
        fc_shape own = fc_expr_shape(whole.plain);
        if (fc_shape_size(own) < fc_shape_size(shape)) continue;
        pair into = whole;
        if (!have_one_shape(own, shape)) {
            const fc_index first = FC_SLICE(0, fc_shape_size(shape), 1);
            into.stored =
                fc_reshape(fc_slice(fc_reshape(whole.stored, FC_SHAPE(-1)), &first, 1), shape);
            into.plain =
                fc_reshape(fc_slice(fc_reshape(whole.plain, FC_SHAPE(-1)), &first, 1), shape);
        }
        fc_error error;
        assert_succeeds(fc_assign(into.stored, source.stored, &error), &error);
        assert_succeeds(fc_assign(into.plain, source.plain, &error), &error);
        assert_equal_trees(mock_values(&mocks[0]), whole.plain);
    }
}

/* Whatever the chunks and the views, one pass touches a chunk once. */
TEST(no_chunk_is_read_twice) {
    for (int number = 0; number < case_count() / 2; number++) {
        start_case(number);
        ptrdiff_t lengths[MOST_RANK];
        fc_shape shape = random_shape(lengths);
        pair a = random_slices(shape, 0);
        pair b = random_call(shape, 0);
        pair sum = combined(FC_ADD, a, b);
        mock_store *out = &mocks[MOST_LEAVES];
        fc_error error;
        assert_succeeds(fc_assign(random_store(out, random_values(shape)), sum.stored, &error),
                        &error);
        assert_equal_trees(mock_values(out), sum.plain);
        for (int i = 0; i < leaf_count; i++)
            if (mocks[i].chunks[0]) assert_in_range(mocks[i].most_reads, 0, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {GRAPH_TEST(formulas_give_what_they_do_in_memory),
                                       GRAPH_TEST(a_destination_may_be_an_operand),
                                       GRAPH_TEST(no_chunk_is_read_twice)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
