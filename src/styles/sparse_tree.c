/* A sparse tree as a list of steps, in which each view and each reduction is a leaf of its own. It
 * is listed once, built again for every batch of entries, and examined node by node for zeros. */
#include <stdlib.h>

#include "styles/sparse.h"

typedef struct listed {
    const fc_expr *node;
    size_t position;
} listed;

static int by_address(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const listed *)left)->node;
    uintptr_t b = (uintptr_t)((const listed *)right)->node;
    return (a > b) - (a < b);
}

typedef struct listing {
    listed *nodes; /* NULL while counting */
    size_t count, operands;
} listing;

static fc_status enlist(const fc_expr *node, void *data) {
    listing *c = data;
    if (c->nodes) c->nodes[c->count] = (listed){node, c->count};
    c->count++;
    c->operands += fc_expr_operand_count(node);
    return FC_OK;
}

/* Gives a node to each step that the root reaches. The others are left without. */
static void link_steps(fc_sparse_tree *tree, listed *nodes, size_t *links) {
    qsort(nodes, tree->step_count, sizeof *nodes, by_address);
    memset(tree->steps, 0, tree->step_count * sizeof(fc_step));
    tree->steps[tree->step_count - 1].node = tree->root;
    for (size_t i = tree->step_count; i-- > 0;) {
        fc_step *step = &tree->steps[i];
        if (!step->node || !fc_expr_call(step->node, NULL)) continue;
        step->operands = links;
        for (size_t k = 0; k < fc_expr_operand_count(step->node); k++) {
            const listed key = {.node = fc_expr_operand(step->node, k)};
            const listed *found = bsearch(&key, nodes, tree->step_count, sizeof key, by_address);
            tree->steps[found->position].node = key.node;
            *links++ = found->position;
        }
    }
}

static const fc_lines *sparse_lines(const fc_expr *node) {
    if (fc_expr_kind_of(node) != FC_EXPR_ARRAY || fc_expr_shape(node).rank == 0) return NULL;
    const fc_array *array = fc_expr_find(node, &fc_sparse_type);
    return array ? &((const fc_sparse_state *)fc_array_state(array))->lines : NULL;
}

/* That of the leftmost matrix, whose entries then need no rearranging. */
static fc_sparse_format choose_format(const fc_sparse_tree *tree) {
    if (fc_expr_shape(tree->root).rank == 1) return FC_SPARSE_VECTOR;
    for (size_t i = 0; i < tree->step_count; i++) {
        const fc_expr *node = tree->steps[i].node;
        const fc_lines *lines = node ? sparse_lines(node) : NULL;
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

static fc_status find_sources(fc_sparse_tree *tree, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < tree->step_count && !status; i++) {
        fc_step *step = &tree->steps[i];
        if (!step->node || step->operands || is_scalar_leaf(step->node)) continue;
        step->source = &tree->sources[tree->source_count++];
        *step->source = (fc_source){.node = step->node};
        status = find_source(tree, step->source, error);
    }
    return status;
}

static fc_status list_steps(fc_sparse_tree *tree, const fc_expr *root, fc_error *error) {
    listing all = {0};
    fc_status status = fc_expr_walk(root, enlist, &all, error);
    if (status != FC_OK) return status;
    fc_graph *graph = fc_expr_graph(root);
    *tree = (fc_sparse_tree){.root = root, .graph = graph, .step_count = all.count};
    tree->steps = fc_graph_allocate(graph, all.count * sizeof(fc_step));
    tree->sources = fc_graph_allocate(graph, all.count * sizeof(fc_source));
    tree->operands = fc_graph_allocate(graph, all.operands * sizeof(fc_expr *));
    size_t *links = fc_graph_allocate(graph, all.operands * sizeof(size_t));
    listed *nodes = fc_graph_allocate(graph, all.count * sizeof(listed));
    if (!tree->steps || !tree->sources || !tree->operands || !links || !nodes)
        return fc_sparse_out_of_memory(error);
    status = fc_expr_walk(root, enlist, &(listing){.nodes = nodes}, error);
    if (status == FC_OK) link_steps(tree, nodes, links);
    return status;
}

fc_status fc_list_tree(fc_sparse_tree *tree, const fc_expr *root, fc_error *error) {
    fc_status status = list_steps(tree, root, error);
    if (status != FC_OK) return status;
    tree->format = choose_format(tree);
    fc_sparse result = {.format = tree->format, .shape = fc_expr_shape(root)};
    memcpy(tree->lengths, fc_stored_lines(&result).place.lengths, sizeof tree->lengths);
    return find_sources(tree, error);
}

const fc_expr *fc_build_call(const fc_sparse_tree *tree, const fc_step *step, fc_graph *graph) {
    fc_call call;
    fc_expr_call(step->node, &call);
    call.graph = graph;
    call.operands = tree->operands;
    return fc_broadcasted(&call);
}

const fc_expr *fc_build_steps(fc_sparse_tree *tree, fc_graph *graph, fc_leaf_maker *make,
                              void *data) {
    for (size_t i = 0; i < tree->step_count; i++) {
        fc_step *step = &tree->steps[i];
        if (!step->node) continue;
        if (step->operands) {
            for (size_t k = 0; k < fc_expr_operand_count(step->node); k++)
                tree->operands[k] = tree->steps[step->operands[k]].copy;
            step->copy = fc_build_call(tree, step, graph);
        } else if (step->source) {
            step->copy = make(graph, step->source, data);
        } else {
            step->copy = fc_expr_rebuild(graph, step->node, NULL, NULL);
        }
    }
    return tree->steps[tree->step_count - 1].copy;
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
