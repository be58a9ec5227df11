#include "stream_store.h"

#include <stdlib.h>

#include "base/report.h"

typedef struct stream_state {
    FILE *stream;
    const char *name;
    size_t item_size;
    bool is_table;
    table_writer table;
} stream_state;

static fc_status write_box(void *data, fc_box box, const void *values, fc_error *error) {
    stream_state *state = data;
    size_t count = (size_t)fc_shape_size(box.shape);
    if (state->is_table)
        table_write(&state->table, values, count);
    else
        fwrite(values, state->item_size, count, state->stream);
    if (!ferror(state->stream)) return FC_OK;
    system_failure("write", error);
    return blame(state->name, error);
}

static void release(void *data) {
    stream_state *state = data;
    table_writer_free(&state->table);
    free(state);
}

fc_array *stream_store(FILE *stream, output_format format, fc_dtype dtype, fc_shape shape,
                       const char *names, const char *name, fc_error *error) {
    bool is_table = format != FORMAT_NPY;
    fc_npy_header header = layout_of(is_table ? table_dtype(dtype) : dtype, shape);
    if (!is_table && fc_npy_write_header(&header, stream, error) != FC_OK) {
        blame(name, error);
        return NULL;
    }
    stream_state *state = must_have(malloc(sizeof *state));
    *state = (stream_state){stream, name, fc_dtype_size(dtype), .is_table = is_table};
    if (is_table)
        state->table = table_writer_start(header.dtype, shape, names,
                                          format == FORMAT_CSV ? ',' : '\t', stream);
    fc_store store = store_like(&header);
    store.written_in_order = true;
    store.data = state;
    store.write = write_box;
    store.release = release;
    fc_array *array = fc_array_store(NULL, &store, error);
    if (!array) release(state);
    return array;
}
