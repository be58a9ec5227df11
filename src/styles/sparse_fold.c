/* Reducing the stored entries of a sparse array. Lines of about the same count are packed into a
 * dense table, and the fused engine reduces its rows, so dtypes, NaN and accuracy are the engine's.
 *
 *   line   5 . . 7 . . . . 2 .       row   5 0 7 2 0       and 5 more zeros, merged in as one
 *
 * A row has a zero in the place of the line's first gap, since the order matters to a position and
 * to a product that overflows. */
#include "styles/sparse.h"

typedef struct folder {
    const fc_context *context;
    fc_lines lines;
    fc_reduction reduction;
    fc_reduce_options options;
    fc_dtype dtype; /* of the result */
    char *results;  /* one for each line */
} folder;

static ptrdiff_t count_in(const fc_lines *lines, ptrdiff_t line) {
    return fc_line_start(lines, line + 1) - fc_line_start(lines, line);
}

/* Table n takes the lines whose count needs n bits. */
static int table_of(const fc_lines *lines, ptrdiff_t line) {
    int bits = 0;
    for (ptrdiff_t count = count_in(lines, line); count; count >>= 1) bits++;
    return bits;
}

typedef struct table {
    int number;
    ptrdiff_t rows, width;
} table;

/* How many entries of a line come before its first gap. */
static ptrdiff_t first_gap(const fc_lines *lines, ptrdiff_t line) {
    ptrdiff_t start = fc_line_start(lines, line), count = count_in(lines, line), i = 0;
    while (i < count && fc_entry_at(lines, start + i).index == i) i++;
    return i;
}

static void pack(const fc_lines *lines, table t, char *row) {
    const char *values = lines->sparse.values;
    size_t size = lines->item_size;
    for (ptrdiff_t line = 0; line < lines->place.lengths[0]; line++) {
        if (table_of(lines, line) != t.number) continue;
        ptrdiff_t start = fc_line_start(lines, line), count = count_in(lines, line);
        ptrdiff_t gap = count < lines->place.lengths[1] ? first_gap(lines, line) : count;
        for (ptrdiff_t i = 0; i < count; i++)
            fc_copy_item(row + (size_t)(i + (i >= gap)) * size,
                         values + (size_t)fc_entry_at(lines, start + i).source * size, size);
        row += (size_t)t.width * size;
    }
}

static bool finds_position(const folder *f) {
    return f->reduction == FC_ARGMIN || f->reduction == FC_ARGMAX;
}

static void unpack(const folder *f, table t, const char *result) {
    const fc_lines *lines = &f->lines;
    size_t size = fc_dtype_size(f->dtype);
    for (ptrdiff_t line = 0; line < lines->place.lengths[0]; line++) {
        if (table_of(lines, line) != t.number) continue;
        fc_copy_item(f->results + (size_t)line * size, result, size);
        result += size;
        int64_t *position = finds_position(f) ? (int64_t *)f->results + line : NULL;
        if (position && *position > first_gap(lines, line))
            *position =
                fc_entry_at(lines, fc_line_start(lines, line) + (ptrdiff_t)*position - 1).index;
    }
}

static const fc_expr *reduce_rows(const folder *f, const fc_expr *rows) {
    fc_graph *graph = fc_expr_graph(rows);
    fc_shape shape = fc_expr_shape(rows);
    fc_reduce_options options = f->options;
    options.axes = &(int){1};
    options.axis_count = 1;
    options.keepdims = true;
    const fc_expr *node = fc_reduce(f->reduction, rows, &options);
    bool counts = f->reduction == FC_MEAN || f->reduction == FC_VAR || f->reduction == FC_STD;
    if (!counts || fc_expr_status(node, NULL)) return node;

    /* Any number of zeros has the sum, the mean and the spread of one. */
    const fc_expr *zero = fc_cast(fc_int(graph, 0), fc_expr_dtype(rows));
    fc_reduction_state start = fc_reduction_start(node);
    fc_reduction_state zeros = fc_reduction_add(start, fc_broadcast_to(zero, FC_SHAPE(1, 1)), NULL);
    zeros.count = f->lines.place.lengths[1] - shape.lengths[1];
    return fc_reduction_finish(fc_reduction_merge(fc_reduction_add(start, rows, NULL), zeros));
}

static fc_status fold_table(const folder *f, table t, fc_error *error) {
    fc_array *rows =
        fc_array_zeros(f->context, f->lines.sparse.dtype, FC_SHAPE(t.rows, t.width), error);
    if (!rows) return error->status;
    pack(&f->lines, t, fc_array_data(rows));
    fc_graph *graph = fc_graph_new(f->context);
    fc_array *results = fc_materialize(reduce_rows(f, fc_operand(graph, rows)), error);
    fc_status status = results ? FC_OK : error->status;
    if (results) unpack(f, t, fc_array_data(results));
    fc_array_release(results);
    fc_graph_free(graph);
    fc_array_release(rows);
    return status;
}

static fc_status fold_lines(const folder *f, fc_error *error) {
    enum { TABLES = 8 * sizeof(ptrdiff_t) };
    table tables[TABLES] = {0};
    const fc_lines *lines = &f->lines;
    for (ptrdiff_t line = 0; line < lines->place.lengths[0]; line++) {
        table *t = &tables[table_of(lines, line)];
        ptrdiff_t count = count_in(lines, line);
        ptrdiff_t width = count + (count < lines->place.lengths[1]);
        if (width > t->width) t->width = width;
        t->rows++;
    }
    fc_status status = FC_OK;
    for (int i = 0; i < TABLES && !status; i++) {
        tables[i].number = i;
        if (tables[i].rows) status = fold_table(f, tables[i], error);
    }
    return status;
}

static fc_status fold_rearranged(folder *f, fc_place place, fc_error *error) {
    ptrdiff_t bytes = (ptrdiff_t)fc_arranged_size(&f->lines, &place);
    fc_array *memory = fc_array_empty(f->context, FC_UINT8, FC_SHAPE(bytes), error);
    if (!memory) return error->status;
    f->lines = fc_arrange_lines(&f->lines, &place, fc_array_data(memory));
    fc_status status = fold_lines(f, error);
    fc_array_release(memory);
    return status;
}

fc_status fc_fold_entries(const fc_context *context, const fc_sparse *sparse,
                          const fc_expr *reduction, int kept_axis, fc_array *result,
                          fc_error *error) {
    folder f = {context, fc_stored_lines(sparse), .options = {.size = sizeof f.options},
                .dtype = fc_array_dtype(result), .results = fc_array_data(result)};
    fc_expr_reduction(reduction, &f.reduction, &f.options);
    if (kept_axis < 0) {
        fc_place one_line = {0, {1, fc_shape_size(sparse->shape)}, {0, 1}};
        if (finds_position(&f) || f.reduction == FC_PROD)
            return fold_rearranged(&f, one_line, error);
        /* The order does not matter, so the entries of all lines can pass for those of one. */
        f.lines.sparse.format = FC_SPARSE_VECTOR;
        f.lines.place = one_line;
        return fold_lines(&f, error);
    }
    if (sparse->format == (kept_axis ? FC_SPARSE_CSC : FC_SPARSE_CSR)) return fold_lines(&f, error);
    const fc_place *own = &f.lines.place;
    fc_place across = {0, {own->lengths[1], own->lengths[0]}, {own->steps[1], own->steps[0]}};
    return fold_rearranged(&f, across, error);
}
