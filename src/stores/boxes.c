#include "stores/boxes.h"

#include "broadcast/hooks.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/layout.h"

fc_status fc_buffer_reserve(fc_buffer *buffer, const fc_context *context, size_t bytes,
                            fc_error *error) {
    if (bytes <= buffer->bytes) return FC_OK;
    fc_buffer_free(buffer, context);
    const fc_allocator *allocator = fc_context_allocator(context);
    buffer->memory = allocator->allocate(allocator->data, bytes, FC_ARRAY_ALIGNMENT);
    if (!buffer->memory)
        return fc_fail(error, FC_ERROR_MEMORY, "out of memory for a piece of %zu bytes", bytes);
    buffer->bytes = bytes;
    return FC_OK;
}

void fc_buffer_free(fc_buffer *buffer, const fc_context *context) {
    const fc_allocator *allocator = fc_context_allocator(context);
    if (buffer->memory) allocator->release(allocator->data, buffer->memory, buffer->bytes);
    *buffer = (fc_buffer){0};
}

fc_status fc_copy_view(const fc_context *context, const fc_view *to, const fc_view *from,
                       fc_error *error) {
    char buffer[2048];
    fc_graph *graph = fc_graph_new_with(
        &(fc_graph_options){sizeof(fc_graph_options), context, 0, buffer, sizeof buffer});
    fc_status status = fc_default_copyto(fc_wrap_view(graph, to), fc_wrap_view(graph, from), error);
    fc_graph_free(graph);
    return status;
}

/* ---- Calling the store ---- */

static fc_status outcome(fc_status status, const fc_error *report, const char *function,
                         fc_error *error) {
    return fc_hook_outcome(status == FC_DECLINED ? FC_ERROR_USER : status, report, function,
                           "a store", error);
}

static fc_status read_or_write(const fc_store *store, const fc_region *region, void *values,
                               bool writes, fc_error *error) {
    const char *name = writes ? "write" : "read";
    if (!fc_can_move(store, writes))
        return fc_fail(error, FC_ERROR_VALUE, "a store has no `%s`, and does not lend", name);
    fc_error report;
    fc_box box = fc_region_box(region);
    fc_blank(&report);
    fc_status status = store->move_run ? fc_move_in_runs(store, box, values, writes, &report)
                       : writes        ? store->write(store->data, box, values, &report)
                                       : store->read(store->data, box, values, &report);
    return outcome(status, &report, name, error);
}

static void lay_out(fc_part *part, void *memory) {
    const fc_store *store = part->store;
    fc_shape shape = fc_region_shape(&part->region);
    fc_dense_strides(shape, fc_item_size(store->dtype), part->strides);
    part->view =
        (fc_view){memory, store->dtype, store->flags & FC_BYTE_SWAPPED, shape, part->strides};
}

static fc_status borrow(fc_part *part, bool to_write, fc_error *error) {
    const fc_store *store = part->store;
    if (!store->lend) return FC_DECLINED;
    fc_error report;
    lay_out(part, NULL);
    part->loan = NULL;
    fc_status status = store->lend(store->data, fc_region_box(&part->region), to_write, &part->view,
                                   part->strides, &part->loan, fc_blank(&report));
    part->is_lent = status == FC_OK;
    return fc_hook_outcome(status, &report, "lend", "a store", error);
}

fc_status fc_part_allocate(fc_part *part, const fc_context *context, fc_error *error) {
    size_t elements = (size_t)fc_shape_size(fc_region_shape(&part->region));
    fc_status status = fc_buffer_reserve(&part->buffer, context,
                                         elements * fc_item_size(part->store->dtype), error);
    lay_out(part, part->buffer.memory);
    return status;
}

fc_status fc_part_open(fc_part *part, const fc_context *context, bool to_write, fc_error *error) {
    fc_status status = borrow(part, to_write, error);
    if (status != FC_DECLINED) return status;
    status = fc_part_allocate(part, context, error);
    if (status || to_write) return status;
    return read_or_write(part->store, &part->region, part->view.data, false, error);
}

fc_status fc_part_close(fc_part *part, bool written, fc_error *error) {
    const fc_store *store = part->store;
    if (!part->is_lent)
        return written ? read_or_write(store, &part->region, part->view.data, true, error) : FC_OK;
    part->is_lent = false;
    if (!store->take_back) return FC_OK;
    fc_error report;
    fc_status status = store->take_back(store->data, fc_region_box(&part->region), written,
                                        part->loan, fc_blank(&report));
    return outcome(status, &report, "take_back", error);
}

fc_status fc_move_region(const fc_store *store, const fc_region *region, void *values, bool writes,
                         fc_error *error) {
    fc_part part = {store, *region, .is_lent = false};
    fc_status status = fc_can_move(store, writes) ? FC_DECLINED : borrow(&part, writes, error);
    if (status == FC_DECLINED) return read_or_write(store, region, values, writes, error);
    if (status) return status;

    fc_context alone = fc_default_context;
    alone.threads = 1;
    fc_view own = {values, store->dtype, store->flags & FC_BYTE_SWAPPED, part.view.shape, NULL};
    status = fc_copy_view(&alone, writes ? &part.view : &own, writes ? &own : &part.view, error);
    fc_status closed = fc_part_close(&part, writes && !status, status ? NULL : error);
    return status ? status : closed;
}
