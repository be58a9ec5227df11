/* Reducing the stored entries of a sparse array. Lines of about the same count are packed into a
 * dense table, with at least one zero for all that a line does not store, and the fused engine
 * reduces its rows. So dtypes, NaN and accuracy are the engine's. */
#include "styles/sparse.h"

typedef struct folder {
    const fc_context *context;
    fc_lines lines;
    fc_reduction reduction;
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

static void pack(const fc_lines *lines, table t, char *row) {
    const char *values = lines->sparse.values;
    size_t size = lines->item_size;
    for (ptrdiff_t line = 0; line < lines->place.lengths[0]; line++) {
        if (table_of(lines, line) != t.number) continue;
        ptrdiff_t start = fc_line_start(lines, line);
        for (ptrdiff_t i = 0, count = count_in(lines, line); i < count; i++)
            fc_copy_item(row + (size_t)i * size,
                         values + (size_t)fc_entry_at(lines, start + i).source * size, size);
        row += (size_t)t.width * size;
    }
}

static void unpack(const folder *f, table t, const char *result) {
    size_t size = fc_dtype_size(f->dtype);
    for (ptrdiff_t line = 0; line < f->lines.place.lengths[0]; line++) {
        if (table_of(&f->lines, line) != t.number) continue;
        fc_copy_item(f->results + (size_t)line * size, result, size);
        result += size;
    }
}

/* A mean divides by the length of a line, not by the width of the table. */
static const fc_expr *reduce_rows(const folder *f, const fc_expr *rows) {
    fc_reduce_options options = {.size = sizeof options, .axes = &(int){1}, .axis_count = 1};
    if (f->reduction == FC_SUM) options.dtype = f->dtype;
    if (f->reduction != FC_MEAN) return fc_reduce(f->reduction, rows, &options);
    options.dtype = f->dtype == FC_FLOAT16 ? FC_FLOAT32 : f->dtype;
    const fc_expr *length = fc_num(fc_expr_graph(rows), (double)f->lines.place.lengths[1]);
    return fc_cast(fc_divide(fc_reduce(FC_SUM, rows, &options), length), f->dtype);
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

static fc_status fold_across(folder *f, fc_error *error) {
    const fc_place *own = &f->lines.place;
    fc_place across = {0, {own->lengths[1], own->lengths[0]}, {own->steps[1], own->steps[0]}};
    ptrdiff_t bytes = (ptrdiff_t)fc_arranged_size(&f->lines, &across);
    fc_array *memory = fc_array_empty(f->context, FC_UINT8, FC_SHAPE(bytes), error);
    if (!memory) return error->status;
    f->lines = fc_arrange_lines(&f->lines, &across, fc_array_data(memory));
    fc_status status = fold_lines(f, error);
    fc_array_release(memory);
    return status;
}

bool fc_can_fold(fc_reduction reduction) {
    return reduction == FC_SUM || reduction == FC_MEAN || reduction == FC_MIN ||
           reduction == FC_MAX || reduction == FC_ANY || reduction == FC_ALL;
}

fc_status fc_fold_entries(const fc_context *context, const fc_sparse *sparse,
                          fc_reduction reduction, int kept_axis, fc_array *result,
                          fc_error *error) {
    folder f = {context, fc_stored_lines(sparse), reduction, fc_array_dtype(result),
                fc_array_data(result)};
    if (kept_axis < 0) {
        f.lines.sparse.format = FC_SPARSE_VECTOR;
        f.lines.place = (fc_place){0, {1, fc_shape_size(sparse->shape)}, {0, 1}};
        return fold_lines(&f, error);
    }
    bool along = sparse->format == (kept_axis ? FC_SPARSE_CSC : FC_SPARSE_CSR);
    return along ? fold_lines(&f, error) : fold_across(&f, error);
}
