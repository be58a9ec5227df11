/* The sparse styles: who wins, and whether a result is sparse. */
#include "styles/sparse.h"

static fc_style at_rank(fc_style self, int rank) {
    (void)self;
    return fc_sparse_style(rank);
}

static fc_status matrix_beats_vector(fc_graph *graph, fc_style left, fc_style right,
                                     fc_style *winner, fc_error *error) {
    (void)graph, (void)error;
    if (right.type != fc_sparse_style(1).type) return FC_DECLINED;
    *winner = left;
    return FC_OK;
}

static const fc_expr *viewed(fc_style self, const fc_expr *view, const int *axes) {
    (void)self, (void)axes;
    int rank = fc_expr_shape(view).rank;
    return rank == 1 || rank == 2 ? fc_restyle(view, fc_sparse_style(rank)) : NULL;
}

/* Stretching a sparse row over a matrix repeats its entries in every row. Where the row is smaller
 * as a dense one, this makes it so, in the hope that it only scales. Declines if none is. */
static fc_status expand_stretched(fc_sparse_tree *tree, fc_error *error) {
    fc_status status = FC_DECLINED;
    for (size_t i = 0; i < tree->source_count; i++) {
        fc_source *source = &tree->sources[i];
        fc_place *place = &source->place;
        int axis = place->lengths[0] == 1;
        if (!source->lines || place->lengths[!axis] == tree->lengths[!axis] ||
            place->lengths[!axis] != 1 || place->lengths[axis] >= fc_source_reach(tree, source))
            continue;
        fc_run run = {place->first, place->steps[axis], place->lengths[axis]};
        size_t size = source->lines->item_size;
        if ((size_t)run.count <= SIZE_MAX / size)
            source->data = fc_graph_allocate(tree->graph, (size_t)run.count * size);
        if (!source->data) return fc_sparse_out_of_memory(error);
        fc_expand_run(source->lines, run, source->data);
        source->lines = NULL;
        place->steps[axis] = run.count > 1 ? (ptrdiff_t)size : 0;
        status = FC_OK;
    }
    return status;
}

static fc_status choose_sources(fc_sparse_tree *tree, fc_error *error) {
    size_t bytes = tree->source_count * sizeof(fc_source);
    fc_source *as_given = fc_graph_allocate(tree->graph, bytes);
    if (!as_given) return fc_sparse_out_of_memory(error);
    memcpy(as_given, tree->sources, bytes);

    fc_status status = expand_stretched(tree, error);
    if (status == FC_OK) status = fc_check_zeros(tree, error);
    if (status != FC_DECLINED) return status;
    memcpy(tree->sources, as_given, bytes);
    return fc_check_zeros(tree, error);
}

fc_status fc_sparse_result(const fc_expr *root, fc_array **result, fc_error *error) {
    int rank = fc_expr_shape(root).rank;
    /* An impure function must run at the zeros too. */
    if (rank < 1 || rank > 2 || !fc_expr_is_pure(root)) return FC_DECLINED;
    fc_sparse_tree tree;
    fc_status status = fc_list_tree(&tree, root, error);
    if (status == FC_OK) status = choose_sources(&tree, error);
    return status ? status : fc_merge_entries(&tree, result, error);
}

static fc_status copy(fc_style self, const fc_expr *root, fc_array **result, fc_error *error) {
    (void)self;
    fc_status settled = fc_settle_reductions(&root, error);
    if (settled > FC_DECLINED) return settled;
    fc_status status = fc_sparse_result(root, result, error);
    /* Declining would have the reductions computed again. */
    return status == FC_DECLINED && settled == FC_OK ? fc_default_copy(root, result, error)
                                                     : status;
}

static const fc_style_type vector_style = {.size = sizeof(fc_style_type),
                                           .name = "sparse vector",
                                           .kind = FC_RANKED_STYLE,
                                           .at_rank = at_rank,
                                           .reduced = fc_sparse_reduced,
                                           .viewed = viewed,
                                           .copy = copy,
                                           .copyto = fc_sparse_copyto};

static const fc_style_type matrix_style = {.size = sizeof(fc_style_type),
                                           .name = "sparse matrix",
                                           .kind = FC_RANKED_STYLE,
                                           .at_rank = at_rank,
                                           .rule = matrix_beats_vector,
                                           .reduced = fc_sparse_reduced,
                                           .viewed = viewed,
                                           .copy = copy,
                                           .copyto = fc_sparse_copyto};

fc_style fc_sparse_style(int rank) {
    return (fc_style){.type = rank == 1   ? &vector_style
                              : rank == 2 ? &matrix_style
                                          : NULL,
                      .rank = rank};
}
