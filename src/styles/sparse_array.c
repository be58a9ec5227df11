/* The sparse array type. */
#include "styles/sparse.h"

static const fc_lines *lines_of(const fc_array *array) {
    return &((const fc_sparse_state *)fc_array_state(array))->lines;
}

static fc_style style_of(const fc_array *self) {
    return fc_sparse_style(fc_array_shape(self).rank);
}

static fc_status read_run(const fc_array *self, fc_run run, void *values, fc_error *error) {
    (void)error;
    fc_expand_run(lines_of(self), run, values);
    return FC_OK;
}

static bool shares(const void *part, fc_dtype dtype, ptrdiff_t count, const fc_view *memory) {
    fc_view view = {.data = (void *)part, .dtype = dtype, .shape = {1, &count}};
    return part && fc_views_may_overlap(&view, memory);
}

static bool touches(const fc_array *self, const fc_view *memory) {
    const fc_lines *lines = lines_of(self);
    const fc_sparse *sparse = &lines->sparse;
    return shares(sparse->values, sparse->dtype, sparse->count, memory) ||
           shares(sparse->indices, sparse->index_dtype, sparse->count, memory) ||
           shares(sparse->starts, sparse->index_dtype, lines->place.lengths[0] + 1, memory);
}

void fc_sparse_release(void *state) {
    for (int part = 0; part < FC_SPARSE_PARTS; part++)
        fc_array_release(((fc_sparse_state *)state)->owned[part]);
}

const fc_array_type fc_sparse_type = {.size = sizeof(fc_array_type),
                                      .name = "sparse",
                                      .style_of = style_of,
                                      .read = read_run,
                                      .touches = touches,
                                      .release = fc_sparse_release};

fc_status fc_sparse_out_of_memory(fc_error *error) {
    return fc_fail(error, FC_ERROR_MEMORY, "out of memory for the entries of a sparse array");
}

fc_array *fc_sparse_new(const fc_context *context, fc_sparse_state *state, fc_error *error) {
    const fc_sparse *sparse = &state->lines.sparse;
    fc_array *array = fc_array_custom(context, &fc_sparse_type, sparse->dtype, sparse->shape, state,
                                      sizeof *state, error);
    if (!array) {
        fc_sparse_release(state);
        return NULL;
    }
    ((fc_sparse_state *)fc_array_state(array))->lines.sparse.shape = fc_array_shape(array);
    return array;
}

const fc_sparse *fc_sparse_of(const fc_array *array) {
    return array && fc_array_type_of(array) == &fc_sparse_type ? &lines_of(array)->sparse : NULL;
}

static bool is_aligned(const void *memory, fc_dtype dtype) {
    size_t alignment = fc_dtype_size(dtype) / (fc_dtype_kind(dtype) == 'c' ? 2 : 1);
    return (uintptr_t)memory % alignment == 0;
}

/* What is wrong with the description itself, or NULL. */
static const char *fault_in(const fc_sparse *sparse) {
    if (!sparse || sparse->size != sizeof *sparse) return "it needs .size = sizeof(fc_sparse)";
    if ((unsigned)sparse->format > FC_SPARSE_CSC) return "its format is unknown";
    bool vector = sparse->format == FC_SPARSE_VECTOR;
    if (sparse->shape.rank != (vector ? 1 : 2) || !sparse->shape.lengths)
        return "a vector has rank 1, and CSR and CSC have rank 2";
    if (fc_shape_size(sparse->shape) < 0) return "its shape is negative or too large";
    if (fc_dtype_size(sparse->dtype) == 0) return "its values have no dtype";
    if (sparse->index_dtype != FC_INT32 && sparse->index_dtype != FC_INT64)
        return "its indices must be int32 or int64";
    if (sparse->count < 0) return "its count is negative";
    if (vector && sparse->starts) return "a vector has no starts";
    if ((!vector && !sparse->starts) || (sparse->count && (!sparse->indices || !sparse->values)))
        return "its starts, indices or values are NULL";
    if (!is_aligned(sparse->starts, sparse->index_dtype) ||
        !is_aligned(sparse->indices, sparse->index_dtype) ||
        !is_aligned(sparse->values, sparse->dtype))
        return "its starts, indices or values are not aligned";
    return NULL;
}

static fc_status check_starts(const fc_lines *lines, fc_error *error) {
    ptrdiff_t count = lines->sparse.count;
    ptrdiff_t last = lines->place.lengths[0];
    if (fc_line_start(lines, 0) != 0 || fc_line_start(lines, last) != count)
        return fc_fail(error, FC_ERROR_VALUE,
                       "sparse starts run from %td to %td, not from 0 to the count, %td",
                       fc_line_start(lines, 0), fc_line_start(lines, last), count);
    for (ptrdiff_t line = 0; line < last; line++)
        if (fc_line_start(lines, line) > fc_line_start(lines, line + 1))
            return fc_fail(error, FC_ERROR_VALUE, "sparse starts decrease after position %td",
                           line);
    return FC_OK;
}

typedef struct index_order {
    bool unsorted, repeated;
} index_order;

static fc_status check_indices(const fc_lines *lines, index_order *order, fc_error *error) {
    ptrdiff_t width = lines->place.lengths[1];
    for (ptrdiff_t line = 0; line < lines->place.lengths[0]; line++) {
        ptrdiff_t previous = -1;
        ptrdiff_t end = fc_line_start(lines, line + 1);
        for (ptrdiff_t at = fc_line_start(lines, line); at < end; at++) {
            ptrdiff_t index = fc_entry_at(lines, at).index;
            if (index < 0 || index >= width)
                return fc_fail(error, FC_ERROR_INDEX,
                               "sparse index %td, of entry %td, is out of range for length %td",
                               index, at, width);
            order->unsorted |= index < previous;
            order->repeated |= index == previous;
            previous = index;
        }
    }
    return FC_OK;
}

static bool sort_entries(const fc_context *context, fc_sparse_state *state, fc_error *error) {
    const fc_lines stored = state->lines;
    size_t bytes = fc_arranged_size(&stored, &stored.place);
    state->owned[0] = fc_array_empty(context, FC_UINT8, FC_SHAPE((ptrdiff_t)bytes), error);
    if (!state->owned[0]) return false;
    state->lines = fc_arrange_lines(&stored, &stored.place, fc_array_data(state->owned[0]));
    return true;
}

fc_array *fc_sparse_wrap(const fc_context *context, const fc_sparse *sparse, fc_error *error) {
    const char *fault = fault_in(sparse);
    if (fault) {
        fc_fail(error, FC_ERROR_VALUE, "cannot wrap a sparse array: %s", fault);
        return NULL;
    }
    fc_sparse_state state = {.lines = fc_stored_lines(sparse)};
    index_order order = {0};
    if (check_starts(&state.lines, error) || check_indices(&state.lines, &order, error))
        return NULL;
    if (order.unsorted && !sort_entries(context, &state, error)) return NULL;
    if (sparse->dtype == FC_FLOAT16 && !check_indices(&state.lines, &order, NULL) &&
        order.repeated) {
        fc_sparse_release(&state);
        fc_fail(error, FC_ERROR_TYPE, "duplicate sparse entries of float16 cannot be summed");
        return NULL;
    }
    return fc_sparse_new(context, &state, error);
}
