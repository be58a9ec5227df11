/* A store in a file without a name. The file is made at the first write. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "platform/platform.h"
#include "stores/boxes.h"
#include "stores/store.h"

typedef struct temporary {
    fc_file file;
    fc_lock writing; /* the file is created once, and a write may put back the gaps that it read */
    const fc_context *context; /* only compared */
    fc_allocator allocator;
    size_t item_size;
    ptrdiff_t strides[FC_CONFIG_RANK];
} temporary;

static fc_status move_run(const void *data, ptrdiff_t first, ptrdiff_t count, void *values,
                          bool writes, fc_error *error) {
    temporary *self = (temporary *)data;
    uint64_t offset = (uint64_t)first * self->item_size;
    size_t bytes = (size_t)count * self->item_size;
    return writes ? fc_platform_write_file(&self->file, offset, values, bytes, error)
                  : fc_platform_read_file(&self->file, offset, values, bytes, error);
}

static fc_status move_box(temporary *self, fc_box box, void *values, bool writes, fc_error *error) {
    fc_line line = {move_run, self, self->item_size, false};
    return fc_move_box(&line, 0, self->strides, box, values, writes, error);
}

static fc_status read_box(void *data, fc_box box, void *values, fc_error *error) {
    return move_box(data, box, values, false, error);
}

static fc_status write_box(void *data, fc_box box, const void *values, fc_error *error) {
    temporary *self = data;
    fc_platform_lock(&self->writing);
    fc_status status = move_box(self, box, (void *)values, true, error);
    fc_platform_unlock(&self->writing);
    return status;
}

static void release(void *data) {
    temporary *self = data;
    fc_platform_close_file(&self->file);
    self->allocator.release(self->allocator.data, self, sizeof *self);
}

fc_array *fc_array_temporary(const fc_context *context, fc_dtype dtype, fc_shape shape,
                             fc_error *error) {
    const fc_allocator *allocator = fc_context_allocator(context);
    temporary *self = allocator->allocate(allocator->data, sizeof *self, _Alignof(temporary));
    if (!self) return fc_out_of_memory(error), NULL;
    *self = (temporary){.context = context, .allocator = *allocator};
    fc_store store = {sizeof store,       dtype,
                      .shape = shape,     .concurrent = true,
                      .data = self,       .read = read_box,
                      .write = write_box, .release = release};
    fc_array *array = fc_array_store(context, &store, error);
    if (!array) return release(self), NULL;
    self->item_size = fc_item_size(dtype);
    fc_dense_strides(shape, 1, self->strides);
    return array;
}

bool fc_is_temporary_of(const fc_array *array, const fc_context *context) {
    const fc_store *store = fc_store_of(array);
    return store->read == read_box && ((const temporary *)store->data)->context == context;
}

void fc_temporary_empty(const fc_array *array) {
    temporary *self = fc_store_of(array)->data;
    fc_platform_close_file(&self->file);
}
