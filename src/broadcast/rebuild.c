/* Building a tree again over other leaves. */
#include "broadcast/views.h"
#include "core/context.h"
#include "expr/call.h"
#include "expr/walk.h"

typedef struct rebuilder {
    fc_graph *graph;
    fc_replacer *replace;
    void *data;
    fc_arena arena;
    fc_walk walk;
    const fc_expr **results; /* by position in the walk */
} rebuilder;

static const fc_expr *result_of(const rebuilder *r, const fc_expr *node) {
    return r->results[fc_walk_position(&r->walk, node)];
}

static const fc_expr *rebuild_leaf(const rebuilder *r, const fc_expr *leaf) {
    const fc_expr *other = r->replace && !fc_is_stretcher(leaf) ? r->replace(leaf, r->data) : NULL;
    if (other && other != leaf) return fc_own_node(r->graph, other, "rebuild: the replacer");
    return leaf->graph == r->graph ? leaf : fc_label(fc_leaf_copy(r->graph, leaf), leaf->label);
}

static const fc_expr *rebuild_view(const fc_expr *view, const fc_expr *x) {
    const fc_view_step *step = view->as.array.step;
    if (step->placement) return fc_view_again(view, x);
    if (step->request->kind == FC_VIEW_REAL) return fc_real(x);
    if (step->request->kind == FC_VIEW_IMAG) return fc_imag(x);
    if (step->request->axes && x->shape.rank != step->request->source.rank)
        return fc_refuse(x->graph, FC_ERROR_AXIS,
                         "rebuild: a leaf that is transposed by its axes must keep its rank of %d",
                         step->request->source.rank);
    return fc_styled_view(x, step->request);
}

static const fc_expr *rebuild_user(rebuilder *r, const fc_expr *node) {
    const fc_expr **operands = FC_ARENA_NEW(&r->arena, const fc_expr *, node->operand_count);
    if (!operands) return fc_no_node(NULL);
    bool same = node->graph == r->graph;
    for (size_t i = 0; i < node->operand_count; i++) {
        operands[i] = result_of(r, node->operands[i]);
        same &= operands[i] == node->operands[i];
    }
    if (same) return node;
    if (node->kind == FC_EXPR_REDUCTION) {
        fc_reduce_options options = fc_reduce_options_of(node);
        if (node->as.reduction.whole) options.axes = NULL;
        return fc_reduce(node->as.reduction.reduction, operands[0], &options);
    }
    fc_call call = fc_call_of(node);
    call.graph = r->graph;
    call.operands = operands;
    return fc_broadcasted(&call);
}

static const fc_expr *rebuild_node(rebuilder *r, const fc_expr *node) {
    const fc_expr *origin = fc_origin(node);
    if (origin) {
        const fc_expr *x = result_of(r, origin);
        if (x == origin) return node;
        return node->restyled ? fc_restyle(x, node->style) : rebuild_view(node, x);
    }
    bool leaf = node->kind == FC_EXPR_ARRAY || node->kind == FC_EXPR_NUMBER;
    return leaf ? rebuild_leaf(r, node) : rebuild_user(r, node);
}

static const fc_expr *rebuild(rebuilder *r, const fc_expr *tree) {
    if (!fc_walk_trees(&r->walk, &r->arena, &tree, 1, &(fc_walk_options){.origins = true}))
        return fc_no_node(NULL);
    r->results = FC_ARENA_NEW(&r->arena, const fc_expr *, r->walk.count);
    if (!r->results) return fc_no_node(NULL);
    for (uint32_t i = 0; i < r->walk.count; i++) {
        r->results[i] = rebuild_node(r, r->walk.nodes[i]);
        if (fc_failed(r->results[i])) return r->results[i];
    }
    return result_of(r, tree);
}

const fc_expr *fc_expr_rebuild(fc_graph *graph, const fc_expr *tree, fc_replacer *replace,
                               void *data) {
    fc_error error;
    if (fc_expr_status(tree, &error)) return fc_error_node(graph, &error);
    if (!graph) return fc_no_node(NULL);
    char buffer[FC_WALK_BYTES];
    rebuilder r = {graph, replace, data,
                   .arena = fc_arena_over(buffer, sizeof buffer, &graph->context->allocator)};
    const fc_expr *result = rebuild(&r, tree);
    fc_arena_free(&r.arena);
    return result;
}
