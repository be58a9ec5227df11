/* Whether a tree maps zeros to zero. It is computed with a zero for each sparse operand and with
 * the dense operands as they are, so a NaN or an infinity among those is never missed. */
#include "styles/sparse.h"

enum { MOST_SIGNED_OPERANDS = 3 };

/* As complex128. The first serves any dtype, and the first two give both real zeros. */
static const double signed_zeros[][2] = {{0.0, 0.0}, {-0.0, 0.0}, {0.0, -0.0}, {-0.0, -0.0}};

typedef struct slab {
    ptrdiff_t first, count; /* of the result's lines */
} slab;

static const fc_expr *zero_or_dense(fc_graph *graph, const fc_source *source, void *data) {
    const slab *lines = data;
    if (!source->lines) return fc_dense_leaf(graph, source, lines->first, lines->count);
    return fc_wrap_const(graph, fc_expr_dtype(source->node), signed_zeros, FC_SHAPE(1, 1));
}

/* A failure that depends on values may be at a zero that no element has, so it only declines. */
static fc_status check_all_zero(const fc_expr *x, fc_error *error) {
    bool nonzero = true;
    const fc_expr *answer = fc_wrap(fc_expr_graph(x), FC_BOOL, &nonzero, FC_SCALAR_SHAPE);
    fc_status status = fc_assign(answer, fc_reduce(FC_ANY, x, NULL), error);
    if (status == FC_ERROR_MEMORY || status == FC_ERROR_CANCELLED) return status;
    return status == FC_OK && !nonzero ? FC_OK : FC_DECLINED;
}

static fc_status check_slab(fc_sparse_tree *tree, slab lines, fc_error *error) {
    fc_graph *graph = fc_graph_new(fc_graph_context(tree->graph));
    if (!graph) return fc_sparse_out_of_memory(error);
    fc_status status =
        check_all_zero(fc_over_sources(tree, graph, zero_or_dense, NULL, &lines), error);
    fc_graph_free(graph);
    return status;
}

/* Every zero of `dtype`, along an axis that only this operand has. */
static const fc_expr *every_zero(fc_graph *graph, fc_dtype dtype, size_t operand) {
    char kind = fc_dtype_kind(dtype);
    ptrdiff_t lengths[2 + MOST_SIGNED_OPERANDS] = {kind == 'c' ? 4 : 2, 1, 1, 1, 1};
    fc_shape shape = {3 + (int)operand, lengths};
    return fc_cast(fc_wrap_const(graph, FC_COMPLEX128, signed_zeros, shape), dtype);
}

typedef struct proof {
    slab lines;       /* first, for zero_or_dense */
    ptrdiff_t budget; /* the most elements to compute for one call */
} proof;

/* The graph of a proof is its own, so a call there has a label only if prove_call gave it one. */
static bool is_known_zero(const fc_expr *node) {
    const fc_view *view = fc_expr_view(node);
    return view ? view->data == signed_zeros : fc_expr_call(node, NULL) && fc_expr_label(node);
}

/* Labels a call that is zero for every sign of those of its operands that are. */
static const fc_expr *prove_call(const fc_expr *node, void *data) {
    fc_call call;
    if (!fc_expr_call(node, &call)) return NULL;
    fc_error error;
    const fc_expr **operands = fc_graph_allocate(call.graph, call.count * sizeof *operands);
    if (!operands) return fc_sparse_out_of_memory(&error), fc_error_node(call.graph, &error);
    size_t zeros = 0;
    for (size_t i = 0; i < call.count; i++) {
        operands[i] = call.operands[i];
        if (!is_known_zero(operands[i])) continue;
        if (zeros == MOST_SIGNED_OPERANDS) return NULL;
        operands[i] = every_zero(call.graph, fc_expr_dtype(operands[i]), zeros++);
    }
    if (zeros == 0) return NULL;
    call.operands = operands;
    const fc_expr *trial = fc_broadcasted(&call);
    fc_shape shape = fc_expr_shape(trial);
    if (shape.rank > 2 &&
        fc_shape_size((fc_shape){2, shape.lengths + shape.rank - 2}) > ((proof *)data)->budget)
        return NULL;
    fc_status status = check_all_zero(trial, &error);
    if (status > FC_DECLINED) return fc_error_node(call.graph, &error);
    return status == FC_OK ? fc_label(node, "zero") : NULL;
}

/* `a * row * column` would take every pair of a row and a column. Node by node it does not: once
 * `a * row` is known to be zero, only the sign of that zero is left to try with the column. */
static fc_status prove_by_calls(fc_sparse_tree *tree, ptrdiff_t budget, fc_error *error) {
    fc_graph *graph = fc_graph_new(fc_graph_context(tree->graph));
    if (!graph) return fc_sparse_out_of_memory(error);
    proof p = {{0, tree->lengths[0]}, budget};
    const fc_expr *root = fc_over_sources(tree, graph, zero_or_dense, prove_call, &p);
    fc_status status = fc_expr_status(root, error);
    if (status == FC_OK && !is_known_zero(root)) status = FC_DECLINED;
    fc_graph_free(graph);
    return status;
}

fc_status fc_check_zeros(fc_sparse_tree *tree, fc_error *error) {
    if (tree->lengths[0] == 0 || tree->lengths[1] == 0) return FC_OK;
    ptrdiff_t spanned[2] = {1, 1};
    ptrdiff_t largest = 1;
    for (size_t i = 0; i < tree->source_count; i++) {
        const ptrdiff_t *lengths = tree->sources[i].place.lengths;
        if (tree->sources[i].lines) continue;
        if (lengths[0] > 1) spanned[0] = lengths[0];
        if (lengths[1] > 1) spanned[1] = lengths[1];
        if (lengths[0] * lengths[1] > largest) largest = lengths[0] * lengths[1];
    }
    if (spanned[0] * spanned[1] <= largest) return check_slab(tree, (slab){0, spanned[0]}, error);

    fc_status status = prove_by_calls(tree, largest, error);
    if (status != FC_DECLINED) return status;
    /* Slabs that double in size end the search soon after the first element that is not zero. */
    status = FC_OK;
    for (slab lines = {0, 0}; !status && lines.first < spanned[0]; lines.first += lines.count) {
        ptrdiff_t left = spanned[0] - lines.first;
        lines.count = lines.first < left ? lines.first + 1 : left;
        status = check_slab(tree, lines, error);
    }
    return status;
}
