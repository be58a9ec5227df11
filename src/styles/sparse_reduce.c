/* Reductions of sparse trees. They stay lazy, under a style that gives way to every other. When a
 * tree is evaluated, each is computed from the stored entries and a dense leaf takes its place. */
#include "styles/sparse.h"

/* ---- One reduction ---- */

/* A view of a reduction moves down to its operand, where new axes may raise the rank past 2. This
 * takes them off, and finds the one longer axis that is not reduced. NULL if there are more. */
static const fc_expr *as_matrix(const fc_expr *x, const fc_reduce_options *options,
                                int *kept_axis) {
    fc_shape shape = fc_expr_shape(x);
    fc_index indices[FC_MAX_RANK];
    int rank = 0;
    int kept = 0;
    *kept_axis = -1;
    for (int axis = 0, next = 0; axis < shape.rank; axis++) {
        bool reduced = next < options->axis_count && options->axes[next] == axis;
        next += reduced;
        indices[axis] = shape.lengths[axis] == 1 ? FC_AT(0) : FC_WHOLE_AXIS;
        if (shape.lengths[axis] == 1) continue;
        if (!reduced) *kept_axis = rank;
        kept += !reduced;
        rank++;
    }
    if (rank > 2 || kept == rank) return NULL;
    return rank == shape.rank ? x : fc_slice(x, indices, (size_t)shape.rank);
}

/* The reduction's value as a leaf. Declines unless its operand gives a sparse array. */
static fc_status compute(const fc_expr **node, fc_error *error) {
    fc_reduce_options options = {.size = sizeof options};
    fc_expr_reduction(*node, NULL, &options);
    const fc_expr *x = fc_expr_operand(*node, 0);
    const fc_expr *refusal = fc_reduction_start(*node).value;
    if (refusal || fc_shape_size(fc_expr_shape(x)) == 0) return FC_DECLINED;
    int kept_axis;
    x = fc_expr_find(x, &fc_sparse_type) ? as_matrix(x, &options, &kept_axis) : NULL;
    if (!x) return FC_DECLINED;
    fc_array *entries = NULL;
    fc_status status = fc_expr_status(x, error);
    if (status == FC_OK) status = fc_sparse_result(x, &entries, error);
    if (status != FC_OK) return status;

    fc_graph *graph = fc_expr_graph(x);
    fc_array *values = NULL;
    status = fc_default_similar(*node, &values, error);
    if (status == FC_OK)
        status = fc_fold_entries(fc_graph_context(graph), fc_sparse_of(entries), *node, kept_axis,
                                 values, error);
    if (status == FC_OK) *node = fc_operand(graph, values);
    fc_array_release(values);
    fc_array_release(entries);
    return status;
}

/* ---- All in a tree ---- */

static const fc_expr *computed_if_sparse(const fc_expr *node, const fc_expr *original, void *data) {
    (void)original, (void)data;
    if (fc_expr_kind_of(node) != FC_EXPR_REDUCTION) return NULL;
    fc_error error;
    fc_status status = compute(&node, &error);
    return status > FC_DECLINED ? fc_error_node(fc_expr_graph(node), &error) : node;
}

fc_status fc_settle_reductions(const fc_expr **root, fc_error *error) {
    fc_rewrite_options options = {sizeof options, .revise = computed_if_sparse,
                                  .styles = FC_DROP_STYLES};
    const fc_expr *settled = fc_expr_rewrite(fc_expr_graph(*root), *root, &options);
    if (settled == *root) return FC_DECLINED;
    *root = settled;
    return fc_expr_status(settled, error);
}

fc_status fc_sparse_copyto(fc_style self, const fc_expr *destination, const fc_expr *tree,
                           fc_error *error) {
    (void)self;
    fc_status status = fc_settle_reductions(&tree, error);
    return status ? status
                  : fc_assign_all(&(fc_assignment){destination, tree, FC_CASTING_UNSAFE}, 1, error);
}

/* ---- The style ---- */

static const fc_style_type reduction_style;

static const fc_expr *in_style(const fc_expr *x) {
    return fc_restyle(x, (fc_style){&reduction_style, .rank = fc_expr_shape(x).rank});
}

const fc_expr *fc_sparse_reduced(fc_style self, fc_reduction reduction, const fc_expr *x,
                                 const fc_reduce_options *options) {
    (void)self;
    return in_style(fc_default_reduced(reduction, x, options));
}

static const fc_expr *viewed(fc_style self, const fc_expr *view, const int *axes) {
    (void)self, (void)axes;
    return in_style(view);
}

static fc_status counts_as_dense(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                 fc_error *error) {
    if (!right.type || right.type == left.type) return FC_DECLINED;
    return fc_style_combine(graph, (fc_style){.rank = left.rank}, right, winner, error);
}

static const fc_style_type reduction_style = {.size = sizeof(fc_style_type),
                                              .name = "reduced sparse",
                                              .kind = FC_RANKED_STYLE,
                                              .rule = counts_as_dense,
                                              .reduced = fc_sparse_reduced,
                                              .viewed = viewed,
                                              .copyto = fc_sparse_copyto};
