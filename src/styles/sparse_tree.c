/* A sparse tree as element-wise calls over sources. In `a.T * 2 + max(b)` those are the view `a.T`,
 * which is sparse, and the reduction, which is computed now. The calls are then built again over
 * other leaves: blocks of stored entries, or zeros. */
#include <stdlib.h>

#include "styles/sparse.h"

static const fc_lines *sparse_lines(const fc_expr *node) {
    if (fc_expr_kind_of(node) != FC_EXPR_ARRAY || fc_expr_shape(node).rank == 0) return NULL;
    const fc_array *array = fc_expr_find(node, &fc_sparse_type);
    return array ? &((const fc_sparse_state *)fc_array_state(array))->lines : NULL;
}

/* That of the leftmost matrix, whose entries then need no rearranging. */
static fc_sparse_format choose_format(const fc_sparse_tree *tree) {
    if (fc_expr_shape(tree->root).rank == 1) return FC_SPARSE_VECTOR;
    for (size_t i = 0; i < tree->source_count; i++) {
        const fc_expr *node = tree->sources[i].node;
        const fc_lines *lines = sparse_lines(node);
        if (!lines || lines->sparse.shape.rank != 2 || fc_expr_shape(node).rank != 2) continue;
        ptrdiff_t first;
        const ptrdiff_t *steps = fc_expr_steps(node, &first);
        bool transposed = steps[0] && llabs(steps[0]) < llabs(steps[1]);
        return transposed != (lines->sparse.format == FC_SPARSE_CSC) ? FC_SPARSE_CSC
                                                                     : FC_SPARSE_CSR;
    }
    return FC_SPARSE_CSR;
}

static void place_source(const fc_sparse_tree *tree, fc_source *source, const ptrdiff_t *steps) {
    fc_shape shape = fc_expr_shape(source->node);
    bool leading = fc_graph_rules(tree->graph) & FC_ALIGN_LEADING;
    int first_axis = leading && tree->format != FC_SPARSE_VECTOR ? 0 : 2 - shape.rank;
    source->place.lengths[0] = source->place.lengths[1] = 1;
    for (int own = 0; own < shape.rank; own++) {
        if (shape.lengths[own] <= 1 || steps[own] == 0) continue;
        int axis = (first_axis + own) ^ (tree->format == FC_SPARSE_CSC);
        source->place.lengths[axis] = shape.lengths[own];
        source->place.steps[axis] = steps[own];
    }
}

/* Computes a reduction, or an array without strided memory, into memory that the graph keeps. */
static fc_status compute_dense(const fc_expr *node, const fc_view **view, fc_error *error) {
    const fc_expr *dense = fc_restyle(node, (fc_style){.rank = fc_expr_shape(node).rank});
    fc_array *values = NULL;
    fc_status status = fc_default_copy(dense, &values, error);
    if (status != FC_OK) return status;
    const fc_expr *kept = fc_operand(fc_expr_graph(node), values);
    fc_array_release(values);
    *view = fc_expr_view(kept);
    return fc_expr_status(kept, error);
}

static fc_status find_source(const fc_sparse_tree *tree, fc_source *source, fc_error *error) {
    const fc_expr *node = source->node;
    source->lines = sparse_lines(node);
    if (source->lines) {
        place_source(tree, source, fc_expr_steps(node, &source->place.first));
        return FC_OK;
    }
    const fc_view *view = fc_expr_view(node);
    fc_status status = view && view->data ? FC_OK : compute_dense(node, &view, error);
    if (status != FC_OK) return status;
    source->data = view->data;
    source->flags = view->flags;
    place_source(tree, source, view->strides);
    return FC_OK;
}

/* These are rebuilt as they are, since a scalar exponent has rules of its own. */
static bool is_scalar_leaf(const fc_expr *node) {
    if (fc_expr_kind_of(node) == FC_EXPR_NUMBER) return true;
    return fc_expr_view(node) && fc_expr_shape(node).rank == 0 && !fc_expr_style(node).type;
}

static bool is_no_call(const fc_expr *node, void *data) {
    (void)data;
    return !fc_expr_call(node, NULL);
}

/* Only counts while the tree has no room for sources. */
static const fc_expr *note_source(const fc_expr *node, void *data) {
    fc_sparse_tree *tree = data;
    if (is_scalar_leaf(node)) return NULL;
    if (tree->sources) tree->sources[tree->source_count] = (fc_source){.node = node};
    tree->source_count++;
    return NULL;
}

static fc_status note_sources(fc_sparse_tree *tree, fc_error *error) {
    fc_rewrite_options options = {sizeof options, is_no_call, note_source, .data = tree};
    tree->source_count = 0;
    return fc_expr_status(fc_expr_rewrite(tree->graph, tree->root, &options), error);
}

fc_status fc_list_tree(fc_sparse_tree *tree, const fc_expr *root, fc_error *error) {
    *tree = (fc_sparse_tree){.root = root, .graph = fc_expr_graph(root)};
    fc_status status = note_sources(tree, error);
    if (status != FC_OK) return status;
    tree->sources = fc_graph_allocate(tree->graph, tree->source_count * sizeof(fc_source));
    if (!tree->sources) return fc_sparse_out_of_memory(error);
    status = note_sources(tree, error);
    if (status != FC_OK) return status;
    tree->format = choose_format(tree);
    fc_sparse result = {.format = tree->format, .shape = fc_expr_shape(root)};
    memcpy(tree->lengths, fc_stored_lines(&result).place.lengths, sizeof tree->lengths);
    for (size_t i = 0; i < tree->source_count && !status; i++)
        status = find_source(tree, &tree->sources[i], error);
    return status;
}

typedef struct rebuilding {
    fc_graph *graph;
    const fc_source *next; /* the rewriter meets them in the order in which they were noted */
    fc_leaf_maker *make;
    fc_replacer *revise;
    void *data;
} rebuilding;

static const fc_expr *leaf_for_source(const fc_expr *node, void *data) {
    rebuilding *r = data;
    return is_scalar_leaf(node) ? NULL : r->make(r->graph, r->next++, r->data);
}

static const fc_expr *revised(const fc_expr *node, const fc_expr *original, void *data) {
    (void)original;
    const rebuilding *r = data;
    return r->revise ? r->revise(node, r->data) : NULL;
}

const fc_expr *fc_over_sources(const fc_sparse_tree *tree, fc_graph *graph, fc_leaf_maker *make,
                               fc_replacer *revise, void *data) {
    rebuilding r = {graph, tree->sources, make, revise, data};
    fc_rewrite_options options = {sizeof options, is_no_call, leaf_for_source, revised, .data = &r};
    return fc_expr_rewrite(graph, tree->root, &options);
}

const fc_expr *fc_dense_leaf(fc_graph *graph, const fc_source *source, ptrdiff_t first,
                             ptrdiff_t count) {
    const fc_place *place = &source->place;
    ptrdiff_t lengths[2] = {place->lengths[0] > 1 ? count : 1, place->lengths[1]};
    fc_view view = {.data = source->data + first * place->steps[0],
                    .dtype = fc_expr_dtype(source->node),
                    .flags = source->flags,
                    .shape = {fc_expr_shape(source->node).rank ? 2 : 0, lengths},
                    .strides = place->steps};
    return fc_wrap_view(graph, &view);
}

ptrdiff_t fc_source_reach(const fc_sparse_tree *tree, const fc_source *source) {
    ptrdiff_t own = source->place.lengths[0] * source->place.lengths[1];
    ptrdiff_t entries = source->lines->sparse.count;
    return (entries < own ? entries : own) * (tree->lengths[0] * tree->lengths[1] / own);
}
