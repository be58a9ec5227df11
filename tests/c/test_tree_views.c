/* A view of a lazy tree has the values of the same view of its result. */
#include "support/arrays.h"

enum { RANK = 4 };

static const fc_expr *small_integers(fc_shape shape) {
    const fc_expr *leaf = counting(shape);
    double *values = fc_expr_view(leaf)->data;
    for (ptrdiff_t i = 0; i < fc_shape_size(shape); i++) values[i] = (double)random_between(1, 9);
    return leaf;
}

static const fc_expr *random_reduction(const fc_expr *x) {
    static const fc_reduction exact[] = {FC_SUM, FC_MAX, FC_ARGMIN};
    int axes[FC_MAX_RANK], rank = fc_expr_shape(x).rank;
    fc_reduce_options options = {sizeof options, axes, .keepdims = random_between(0, 1)};
    for (int axis = 0; axis < rank; axis++)
        if (random_between(0, 2) == 0) axes[options.axis_count++] = axis;
    fc_reduction reduction = exact[random_between(0, 2)];
    if (reduction == FC_ARGMIN && options.axis_count != 1) options.axes = NULL;
    return fc_reduce(reduction, x, &options);
}

/* A tree of small integers, whose sums are exact in any order. Its nodes are shared at random. */
static const fc_expr *random_tree(void) {
    const fc_expr *nodes[12] = {fc_int(test_graph, 2)};
    ptrdiff_t count = 1, lengths[RANK];
    while (count < 4) {
        int rank = (int)random_between(0, RANK);
        for (int axis = 0; axis < rank; axis++) lengths[axis] = random_between(0, 3) ? 3 : 1;
        nodes[count++] = small_integers((fc_shape){rank, lengths});
    }
    for (ptrdiff_t end = random_between(5, COUNT_OF(nodes)); count < end;) {
        const fc_expr *last = nodes[count - 1], *other = nodes[random_between(0, count - 1)];
        const fc_expr *node = random_between(0, 2) ? fc_add(last, other) : random_reduction(last);
        if (fc_expr_status(node, NULL) == FC_OK) nodes[count++] = node;
    }
    return nodes[count - 1];
}

typedef struct views {
    const fc_expr *lazy, *solid;
} views;

static views random_slice(views of) {
    fc_shape shape = fc_expr_shape(of.lazy);
    fc_index indices[2 * FC_MAX_RANK + 1];
    size_t count = 0;
    for (int axis = 0; axis <= shape.rank; axis++) {
        if (random_between(0, 5) == 0) indices[count++] = FC_NEW_AXIS;
        if (axis == shape.rank) break;
        ptrdiff_t at = random_between(0, shape.lengths[axis] - 1), step = random_between(1, 2);
        fc_index choices[] = {FC_WHOLE_AXIS, FC_AT(at), FC_SLICE(at, FC_OMITTED, step),
                              FC_SLICE(FC_OMITTED, FC_OMITTED, -step)};
        indices[count++] = choices[random_between(0, 3)];
    }
    return (views){fc_slice(of.lazy, indices, count), fc_slice(of.solid, indices, count)};
}

static views random_transpose(views of) {
    int axes[FC_MAX_RANK] = {0};
    for (int axis = 0; axis < fc_expr_shape(of.lazy).rank; axis++) {
        ptrdiff_t other = random_between(0, axis);
        axes[axis] = axes[other];
        axes[other] = axis;
    }
    return (views){fc_transpose(of.lazy, axes), fc_transpose(of.solid, axes)};
}

static views random_broadcast(views of) {
    fc_shape shape = fc_expr_shape(of.lazy);
    ptrdiff_t lengths[FC_MAX_RANK] = {2};
    int first = !(fc_graph_rules(test_graph) & FC_ALIGN_LEADING);
    lengths[shape.rank] = 2;
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[first + axis] =
            shape.lengths[axis] == 1 ? random_between(1, 2) : shape.lengths[axis];
    fc_shape target = {shape.rank + 1, lengths};
    return (views){fc_broadcast_to(of.lazy, target), fc_broadcast_to(of.solid, target)};
}

/* Merges some neighbouring axes, which the leaves may not allow. */
static views random_reshape(views of) {
    fc_shape shape = fc_expr_shape(of.lazy);
    ptrdiff_t lengths[FC_MAX_RANK] = {1};
    int rank = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (random_between(0, 2)) lengths[rank++] = 1;
        lengths[rank - 1] *= shape.lengths[axis];
    }
    const fc_expr *lazy = fc_reshape(of.lazy, (fc_shape){rank, lengths});
    if (fc_expr_status(lazy, NULL) == FC_OK)
        return (views){lazy, fc_reshape(materialized(of.solid), (fc_shape){rank, lengths})};
    assert_failed(lazy, FC_ERROR_SHAPE, "need a copy");
    return of;
}

TEST(random_views_of_random_trees) {
    views (*const takers[])(views) = {random_slice, random_transpose, random_broadcast,
                                      random_reshape};
    for (unsigned trial = 0; trial < 2000; trial++) {
        use_graph_rules(trial % 4);
        const fc_expr *tree = random_tree();
        views pair = {tree, materialized(tree)};
        for (int depth = 0; depth < 3; depth++) {
            pair = takers[random_between(0, 3)](pair);
            assert_same_bits(pair.lazy, pair.solid);
        }
        fc_graph *other =
            fc_graph_new_with(&(fc_graph_options){sizeof(fc_graph_options), .rules = trial % 4});
        assert_same_bits(fc_expr_rebuild(other, pair.lazy, NULL, NULL), pair.solid);
        fc_graph_free(other);
    }
}

TEST(a_view_moves_down_to_the_leaves) {
    const fc_expr *column = counting(FC_SHAPE(4, 1)), *row = counting(FC_SHAPE(3));
    const fc_expr *tree = fc_slice(fc_add(fc_square(column), row), FC_INDICES(FC_SLICE(2, 4, 1)));
    ASSERT_GIVES(tree, FC_FLOAT64, 4, 5, 6, 9, 10, 11);
    assert_shape(fc_expr_shape(fc_expr_operand(tree, 0)), FC_SHAPE(2, 1));
    assert_shape(fc_expr_shape(materialized(fc_slice(tree, FC_INDICES(FC_SLICE(0, 0, 1))))),
                 FC_SHAPE(0, 3));
    assert_failed(fc_slice(tree, FC_INDICES(FC_AT(2))), FC_ERROR_INDEX, "out of bounds");
    ASSERT_GIVES(fc_reshape(tree, FC_SHAPE(-1)), FC_FLOAT64, 4, 5, 6, 9, 10, 11);
    ASSERT_GIVES(fc_reshape(fc_negative(counting(FC_SHAPE(2, 2))), FC_SHAPE(-1)), FC_FLOAT64, -0.0,
                 -1, -2, -3);
    const fc_expr *none = fc_reduce_axis(FC_SUM, counting(FC_SHAPE(0, 3)), 0);
    ASSERT_GIVES(fc_slice(none, FC_INDICES(FC_SLICE(1, 3, 1))), FC_FLOAT64, 0, 0);
}

/* With a node for every path, or an axis for every level, this would pass a limit. */
TEST(shared_nodes_stay_shared) {
    const fc_expr *x = counting(FC_SHAPE(3, 4));
    for (int i = 0; i < 2000; i++) {
        fc_reduce_options options = {sizeof options, (int[]){i % 2}, 1, .keepdims = true};
        x = fc_divide(x, fc_reduce(FC_SUM, x, &options));
    }
    assert_shape(fc_expr_shape(fc_transpose(x, NULL)), FC_SHAPE(4, 3));
    assert_shape(fc_expr_shape(fc_slice(x, FC_INDICES(FC_AT(1)))), FC_SHAPE(4));
}

TEST(views_of_leaves_can_be_assigned_to) {
    double parts[] = {1, 2, 3, 4};
    const fc_expr *z = fc_wrap(test_graph, FC_COMPLEX128, parts, FC_SHAPE(2));
    const fc_expr *reversed = fc_slice(z, FC_INDICES(FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
    assert_int_equal(fc_assign(fc_imag(z), fc_real(reversed), NULL), FC_OK);
    assert_memory_equal(parts, ((double[]){1, 3, 3, 1}), sizeof parts);
    assert_int_equal(fc_assign(fc_broadcast_to(z, FC_SHAPE(2)), z, NULL), FC_ERROR_VALUE);
}

static int traced[FC_MAX_RANK];

static const fc_expr *trace(fc_style self, const fc_expr *view, const int *axes) {
    for (int axis = 0; axis < fc_expr_shape(view).rank; axis++) traced[axis] = axes[axis];
    return fc_restyle(view, self);
}

#define ASSERT_TRACED(view, ...)                                                                   \
    do {                                                                                           \
        assert_non_null(fc_expr_style(view).type);                                                 \
        assert_memory_equal(traced, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}));         \
    } while (0)

TEST(a_style_is_told_where_its_axes_went) {
    static const fc_style_type tracing = {sizeof tracing, "tracing", .viewed = trace};
    const fc_expr *x = fc_restyle(counting(FC_SHAPE(2, 3, 4)), (fc_style){.type = &tracing});
    ASSERT_TRACED(fc_slice(x, FC_INDICES(FC_AT(0), FC_NEW_AXIS)), -1, 1, 2);
    ASSERT_TRACED(fc_slice(x, FC_INDICES(FC_ELLIPSIS, FC_NEW_AXIS, FC_WHOLE_AXIS)), 0, 1, -1, 2);
    ASSERT_TRACED(fc_transpose(x, (int[]){-1, 0, 1}), 2, 0, 1);
    ASSERT_TRACED(fc_broadcast_to(x, FC_SHAPE(5, 2, 3, 4)), -1, 0, 1, 2);
    ASSERT_TRACED(fc_reshape(x, FC_SHAPE(6, 4)), -1, -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(random_views_of_random_trees),
        GRAPH_TEST(a_view_moves_down_to_the_leaves),
        GRAPH_TEST(shared_nodes_stay_shared),
        GRAPH_TEST(views_of_leaves_can_be_assigned_to),
        GRAPH_TEST(a_style_is_told_where_its_axes_went),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
