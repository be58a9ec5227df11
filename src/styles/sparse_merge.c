/* Computing a sparse result. The lines of the sparse operands are merged, the values of all
 * operands at the merged entries are gathered into blocks, and the fused engine computes each
 * block. */
#include "styles/sparse.h"

enum { BLOCK = 2048, LARGEST_ITEM = 16 };
enum { STARTS, INDICES, VALUES };

/* Reads one sparse source, line by line. */
typedef struct cursor {
    fc_lines lines;
    bool spreads;      /* its one element is the whole of the result's line */
    ptrdiff_t at, end; /* among its entries */
    ptrdiff_t index;   /* of the next, or PTRDIFF_MAX */
    char *block;
} cursor;

typedef struct merger {
    fc_sparse_tree *tree;
    cursor *cursors;
    size_t cursor_count;
    char **blocks; /* by source */

    /* The block: where its entries lie, and what the tree gives there. */
    ptrdiff_t size, filled;
    ptrdiff_t *lines, *indices;
    char *values;
    bool *nonzero;
    fc_assignment assignments[2];

    fc_sparse result;
    ptrdiff_t capacity;
    fc_sparse_state state;
} merger;

static void *part(const merger *m, int which) { return fc_array_data(m->state.owned[which]); }

static void store_index(const fc_sparse *sparse, void *indices, ptrdiff_t at, ptrdiff_t index) {
    if (sparse->index_dtype == FC_INT32)
        ((int32_t *)indices)[at] = (int32_t)index;
    else
        ((int64_t *)indices)[at] = index;
}

/* ---- Blocks ---- */

static bool varies(const fc_source *source) { return fc_expr_shape(source->node).rank > 0; }

static void gather_dense(const merger *m, const fc_source *source, char *block) {
    size_t size = fc_dtype_size(fc_expr_dtype(source->node));
    const ptrdiff_t *steps = source->place.steps;
    for (ptrdiff_t i = 0; i < m->filled; i++)
        fc_copy_item(block + (size_t)i * size,
                     source->data + m->lines[i] * steps[0] + m->indices[i] * steps[1], size);
}

/* Until the end, `starts[line + 1]` is where the line ends, or 0 if it is empty. */
static void keep_nonzeros(merger *m) {
    size_t size = fc_dtype_size(m->result.dtype);
    void *starts = part(m, STARTS);
    void *indices = part(m, INDICES);
    char *values = part(m, VALUES);
    ptrdiff_t count = m->result.count;
    for (ptrdiff_t i = 0; i < m->filled; i++) {
        store_index(&m->result, indices, count, m->indices[i]);
        fc_copy_item(values + (size_t)count * size, m->values + (size_t)i * size, size);
        count += m->nonzero[i];
        store_index(&m->result, starts, m->lines[i] + 1, count);
    }
    m->result.count = count;
}

static fc_status compute_block(merger *m, fc_error *error) {
    for (size_t i = 0; i < m->tree->source_count; i++) {
        const fc_source *source = &m->tree->sources[i];
        if (!varies(source)) continue;
        if (!source->lines) gather_dense(m, source, m->blocks[i]);
        /* The last block is padded with an entry that is there, and so cannot fail on its own. */
        size_t size = fc_dtype_size(fc_expr_dtype(source->node));
        for (ptrdiff_t spare = m->filled; spare < m->size; spare++)
            fc_copy_item(m->blocks[i] + (size_t)spare * size, m->blocks[i], size);
    }
    fc_status status = fc_assign_all(m->assignments, 2, error);
    if (status == FC_OK) keep_nonzeros(m);
    m->filled = 0;
    return status;
}

/* ---- Merging ---- */

static ptrdiff_t next_index(const cursor *c) {
    return c->at < c->end ? fc_entry_at(&c->lines, c->at).index : PTRDIFF_MAX;
}

static void take_entry(cursor *c, ptrdiff_t index, ptrdiff_t slot) {
    static const char zero[LARGEST_ITEM];
    char *value = c->block + (size_t)slot * c->lines.item_size;
    if (c->index != index) {
        fc_copy_item(value, zero, c->lines.item_size);
    } else if (c->spreads) {
        fc_take_value(&c->lines, c->at, c->end, value);
        c->index++;
    } else {
        c->at = fc_take_value(&c->lines, c->at, c->end, value);
        c->index = next_index(c);
    }
}

static fc_status merge_line(merger *m, ptrdiff_t line, fc_error *error) {
    cursor *const end = m->cursors + m->cursor_count;
    const ptrdiff_t width = m->tree->lengths[1];
    ptrdiff_t index = PTRDIFF_MAX;
    for (cursor *c = m->cursors; c < end; c++) {
        ptrdiff_t own_line = c->lines.place.lengths[0] > 1 ? line : 0;
        c->at = fc_line_start(&c->lines, own_line);
        c->end = fc_line_start(&c->lines, own_line + 1);
        c->index = next_index(c);
        if (c->index < index) index = c->index;
    }
    while (index < width) {
        ptrdiff_t slot = m->filled++;
        ptrdiff_t next = PTRDIFF_MAX;
        m->lines[slot] = line;
        m->indices[slot] = index;
        for (cursor *c = m->cursors; c < end; c++) {
            take_entry(c, index, slot);
            if (c->index < next) next = c->index;
        }
        index = next;
        fc_status status = m->filled == m->size ? compute_block(m, error) : FC_OK;
        if (status != FC_OK) return status;
    }
    return FC_OK;
}

/* ---- Setting up ---- */

static bool same_place(const fc_place *a, const fc_place *b) {
    for (int axis = 0; axis < 2; axis++)
        if (a->lengths[axis] != b->lengths[axis] ||
            (a->lengths[axis] > 1 && a->steps[axis] != b->steps[axis]))
            return false;
    return a->first == b->first;
}

static bool add_cursor(merger *m, const fc_source *source, char *block) {
    cursor *c = &m->cursors[m->cursor_count++];
    *c = (cursor){*source->lines, .spreads = source->place.lengths[1] == 1, .block = block};
    if (same_place(&source->place, &source->lines->place)) return true;
    size_t bytes = fc_arranged_size(source->lines, &source->place);
    void *memory = fc_graph_allocate(m->tree->graph, bytes);
    if (memory) c->lines = fc_arrange_lines(source->lines, &source->place, memory);
    return memory;
}

static bool allocate_blocks(merger *m) {
    fc_graph *graph = m->tree->graph;
    size_t size = (size_t)m->size;
    m->cursors = fc_graph_allocate(graph, m->tree->source_count * sizeof(cursor));
    m->blocks = fc_graph_allocate(graph, m->tree->source_count * sizeof(char *));
    m->lines = fc_graph_allocate(graph, size * sizeof(ptrdiff_t));
    m->indices = fc_graph_allocate(graph, size * sizeof(ptrdiff_t));
    m->values = fc_graph_allocate(graph, size * fc_dtype_size(m->result.dtype));
    m->nonzero = fc_graph_allocate(graph, size);
    if (!m->cursors || !m->blocks || !m->lines || !m->indices || !m->values || !m->nonzero)
        return false;
    for (size_t i = 0; i < m->tree->source_count; i++) {
        const fc_source *source = &m->tree->sources[i];
        if (!varies(source)) continue;
        m->blocks[i] = fc_graph_allocate(graph, size * fc_dtype_size(fc_expr_dtype(source->node)));
        if (!m->blocks[i] || (source->lines && !add_cursor(m, source, m->blocks[i]))) return false;
    }
    return true;
}

static const fc_expr *block_leaf(fc_graph *graph, const fc_source *source, void *data) {
    const merger *m = data;
    if (!varies(source)) return fc_dense_leaf(graph, source, 0, 1);
    fc_view view = {.data = m->blocks[source - m->tree->sources],
                    .dtype = fc_expr_dtype(source->node),
                    .flags = source->flags,
                    .shape = {1, &m->size}};
    return fc_wrap_view(graph, &view);
}

static fc_status merge_lines(merger *m, fc_error *error) {
    m->size = m->capacity < BLOCK ? m->capacity : BLOCK;
    fc_graph *graph = allocate_blocks(m) ? fc_graph_new(fc_graph_context(m->tree->graph)) : NULL;
    if (!graph) return fc_sparse_out_of_memory(error);
    const fc_expr *root = fc_over_sources(m->tree, graph, block_leaf, NULL, m);
    fc_shape shape = {1, &m->size};
    m->assignments[0] =
        (fc_assignment){fc_wrap(graph, m->result.dtype, m->values, shape), root, FC_CASTING_UNSAFE};
    m->assignments[1] =
        (fc_assignment){fc_wrap(graph, FC_BOOL, m->nonzero, shape), root, FC_CASTING_UNSAFE};

    fc_status status = FC_OK;
    for (ptrdiff_t line = 0; line < m->tree->lengths[0] && !status; line++)
        status = merge_line(m, line, error);
    if (status == FC_OK && m->filled) status = compute_block(m, error);
    fc_graph_free(graph);
    return status;
}

/* ---- The result ---- */

static bool allocate_result(merger *m) {
    const fc_sparse_tree *tree = m->tree;
    ptrdiff_t elements = tree->lengths[0] * tree->lengths[1];
    for (size_t i = 0; i < tree->source_count; i++) {
        ptrdiff_t reach = tree->sources[i].lines ? fc_source_reach(tree, &tree->sources[i]) : 0;
        m->capacity = reach < elements - m->capacity ? m->capacity + reach : elements;
    }
    bool narrow =
        m->capacity <= INT32_MAX && tree->lengths[0] <= INT32_MAX && tree->lengths[1] <= INT32_MAX;
    fc_dtype index_dtype = narrow ? FC_INT32 : FC_INT64;
    m->result = (fc_sparse){.size = sizeof(fc_sparse),
                            .format = tree->format,
                            .dtype = fc_expr_dtype(tree->root),
                            .index_dtype = index_dtype,
                            .shape = fc_expr_shape(tree->root)};
    const fc_context *context = fc_graph_context(tree->graph);
    fc_array **owned = m->state.owned;
    owned[STARTS] = fc_array_zeros(context, index_dtype, FC_SHAPE(tree->lengths[0] + 1), NULL);
    owned[INDICES] = fc_array_empty(context, index_dtype, FC_SHAPE(m->capacity), NULL);
    owned[VALUES] = fc_array_empty(context, m->result.dtype, FC_SHAPE(m->capacity), NULL);
    return owned[STARTS] && owned[INDICES] && owned[VALUES];
}

/* Gives back the room of entries that were shared or came out as zero, if it is worth a copy. */
static bool trim(merger *m, int which) {
    if (m->result.count >= m->capacity - m->capacity / 4) return true;
    fc_array *roomy = m->state.owned[which];
    m->state.owned[which] = fc_array_from(fc_graph_context(m->tree->graph), fc_array_dtype(roomy),
                                          part(m, which), FC_SHAPE(m->result.count), NULL);
    fc_array_release(roomy);
    return m->state.owned[which];
}

static void finish_result(merger *m) {
    void *starts = part(m, STARTS);
    ptrdiff_t end = 0;
    for (ptrdiff_t line = 1; line <= m->tree->lengths[0]; line++) {
        ptrdiff_t stored = fc_stored_index(&m->result, starts, line);
        if (stored > end) end = stored;
        store_index(&m->result, starts, line, end);
    }
    m->result.starts = m->result.format == FC_SPARSE_VECTOR ? NULL : starts;
    m->result.indices = part(m, INDICES);
    m->result.values = part(m, VALUES);
    m->state.lines = fc_stored_lines(&m->result);
}

fc_status fc_merge_entries(fc_sparse_tree *tree, fc_array **result, fc_error *error) {
    merger m = {.tree = tree};
    fc_status status = allocate_result(&m) ? FC_OK : fc_sparse_out_of_memory(error);
    if (status == FC_OK && m.capacity) status = merge_lines(&m, error);
    if (status == FC_OK && !(trim(&m, INDICES) && trim(&m, VALUES)))
        status = fc_sparse_out_of_memory(error);
    if (status != FC_OK) {
        fc_sparse_release(&m.state);
        return status;
    }
    finish_result(&m);
    *result = fc_sparse_new(fc_graph_context(tree->graph), &m.state, error);
    return *result ? FC_OK : FC_ERROR_MEMORY;
}
