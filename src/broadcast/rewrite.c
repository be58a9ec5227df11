/* The one rewriter of trees. To put `y` for `x` in `sum(x.T * 2) + z`:
 *
 *   node           what becomes of it
 *   x              `replace` answers y
 *   x.T            y.T, with `under_views`; without, it is a leaf, and `replace` is asked for it
 *   2, z           `replace` answers NULL, so they stay
 *   *, sum, +      each has an operand that changed, and is made again by its kind's row
 *
 * The nodes are listed operands first, so this is one loop however deep the tree. */
#include "broadcast/rewrite.h"

#include "broadcast/views.h"
#include "core/context.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/walk.h"

typedef struct rewriter {
    fc_graph *graph;
    const fc_rewrite_options *options;
    bool expand;
    fc_arena arena;
    fc_walk walk;
    const fc_expr **results; /* by position in the walk */
} rewriter;

bool fc_is_no_call(const fc_expr *node, void *data) {
    (void)data;
    return node->kind != FC_EXPR_CALL;
}

static bool stops_at(const fc_expr *node, const void *data) {
    const fc_rewrite_options *options = data;
    return options->stops_at && options->stops_at(node, options->data);
}

static const fc_expr *result_of(const rewriter *r, const fc_expr *node) {
    return r->results[fc_walk_position(&r->walk, r->expand ? fc_expanded(node) : node)];
}

static const fc_expr *replaced(const rewriter *r, const fc_expr *node) {
    const fc_rewrite_options *options = r->options;
    bool asked = options->replace && !(options->under_views && fc_is_internal_leaf(node));
    const fc_expr *other = asked ? options->replace(node, options->data) : NULL;
    if (other && other != node) return fc_own_node(r->graph, other, "rewrite: `replace`");
    if (node->graph == r->graph) return node;
    if (!fc_is_leaf(node) || fc_origin(node)) return fc_expr_rebuild(r->graph, node, NULL, NULL);
    return fc_label(fc_leaf_copy(r->graph, node), node->label);
}

static const fc_expr *same_view_of(const fc_expr *view, const fc_expr *x) {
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

/* Styles have hooks for calls and reductions alone. */
static const fc_expr *made_again(const rewriter *r, const fc_expr *node,
                                 const fc_expr *const *operands) {
    fc_restyling styles = r->options->styles;
    if (node->kind == FC_EXPR_CALL && styles != FC_DROP_STYLES) {
        fc_call call = fc_call_of(node);
        call.graph = r->graph;
        call.operands = operands;
        return styles == FC_ASK_STYLES ? fc_broadcasted(&call)
                                       : fc_default_broadcasted(node->style, &call);
    }
    if (node->kind == FC_EXPR_REDUCTION && styles == FC_ASK_STYLES) {
        fc_reduce_options options = fc_reduce_options_as_given(node);
        return fc_reduce(node->as.reduction.reduction, operands[0], &options);
    }
    const fc_expr *dense = fc_kinds[node->kind].with_operands(r->graph, node, operands);
    return styles == FC_KEEP_STYLES && node->style.type ? fc_restyle(dense, node->style) : dense;
}

static const fc_expr *over_new_operands(rewriter *r, const fc_expr *node) {
    const fc_expr **operands = FC_ARENA_NEW(&r->arena, const fc_expr *, node->operand_count);
    if (!operands) return fc_no_node(NULL);
    bool same = node->graph == r->graph;
    for (size_t i = 0; i < node->operand_count; i++) {
        operands[i] = result_of(r, node->operands[i]);
        same &= operands[i] == node->operands[i];
    }
    return same ? node : made_again(r, node, operands);
}

static const fc_expr *rewritten(rewriter *r, const fc_expr *node) {
    const fc_expr *origin = r->options->under_views ? fc_origin(node) : NULL;
    if ((!origin && fc_is_leaf(node)) || stops_at(node, r->options)) return replaced(r, node);
    if (!origin) return over_new_operands(r, node);
    const fc_expr *x = result_of(r, origin);
    if (x == origin) return node;
    return node->restyled ? fc_restyle(x, node->style) : same_view_of(node, x);
}

static const fc_expr *rewrite_all(rewriter *r, const fc_expr *tree) {
    const fc_rewrite_options *options = r->options;
    fc_walk_options how = {r->expand, stops_at, options, .origins = options->under_views};
    if (!fc_walk_trees(&r->walk, &r->arena, &tree, 1, &how)) return fc_no_node(NULL);
    r->results = FC_ARENA_NEW(&r->arena, const fc_expr *, r->walk.count);
    if (!r->results) return fc_no_node(NULL);
    for (uint32_t i = 0; i < r->walk.count; i++) {
        const fc_expr *result = rewritten(r, r->walk.nodes[i]);
        if (options->revise && !fc_failed(result)) {
            const fc_expr *revised = options->revise(result, r->walk.nodes[i], options->data);
            if (revised) result = fc_own_node(r->graph, revised, "rewrite: `revise`");
        }
        if (fc_failed(result)) return result;
        r->results[i] = result;
    }
    return result_of(r, tree);
}

static const fc_expr *rewrite(fc_graph *graph, const fc_expr *tree,
                              const fc_rewrite_options *options, bool expand) {
    fc_error error;
    if (fc_expr_status(tree, &error)) return fc_error_node(graph, &error);
    if (!graph) return fc_no_node(NULL);
    if (!options || options->size != sizeof *options)
        return fc_refuse(graph, FC_ERROR_VALUE, "an fc_rewrite_options needs its size");
    char buffer[FC_WALK_BYTES];
    rewriter r = {graph, options, expand,
                  .arena = fc_arena_over(buffer, sizeof buffer, &graph->context->allocator)};
    const fc_expr *result = rewrite_all(&r, tree);
    fc_arena_free(&r.arena);
    return result;
}

const fc_expr *fc_expr_rewrite(fc_graph *graph, const fc_expr *tree,
                               const fc_rewrite_options *options) {
    return rewrite(graph, tree, options, false);
}

const fc_expr *fc_rewrite_expanded(fc_graph *graph, const fc_expr *tree,
                                   const fc_rewrite_options *options) {
    return rewrite(graph, tree, options, true);
}

const fc_expr *fc_expr_rebuild(fc_graph *graph, const fc_expr *tree, fc_replacer *replace,
                               void *data) {
    fc_rewrite_options options = {sizeof options, .replace = replace, .under_views = true,
                                  .data = data};
    return rewrite(graph, tree, &options, false);
}
