/* A store in a file without a name. The file is made at the first write. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "platform/platform.h"
#include "stores/store.h"

typedef struct temporary {
    fc_file file;              /* the store's writes take turns, so it is created once */
    const fc_context *context; /* only compared */
    fc_allocator allocator;
    size_t item_size;
} temporary;

static fc_status move_run(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                          fc_error *error) {
    temporary *self = data;
    uint64_t offset = (uint64_t)first * self->item_size;
    size_t bytes = (size_t)count * self->item_size;
    return writes ? fc_platform_write_file(&self->file, offset, values, bytes, error)
                  : fc_platform_read_file(&self->file, offset, values, bytes, error);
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
    fc_store store = {sizeof store,       dtype,        .shape = shape,
                      .concurrent = true, .data = self, .move_run = move_run,
                      .release = release};
    fc_array *array = fc_array_store(context, &store, error);
    if (!array) return release(self), NULL;
    self->item_size = fc_item_size(dtype);
    return array;
}

bool fc_is_temporary_of(const fc_array *array, const fc_context *context) {
    const fc_store *store = fc_store_of(array);
    return store->move_run == move_run && ((const temporary *)store->data)->context == context;
}

void fc_temporary_empty(const fc_array *array) {
    temporary *self = fc_store_of(array)->data;
    fc_platform_close_file(&self->file);
}
