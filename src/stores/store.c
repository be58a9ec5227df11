/* The array type of stores. */
#include "stores/store.h"

#include <string.h>

#include "core/array.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"
#include "platform/platform.h"
#include "stores/boxes.h"

typedef struct store_state {
    fc_store store;
    ptrdiff_t chunks[FC_CONFIG_RANK];
    fc_lock writing; /* a write in runs puts back the gaps that it read */
} store_state;

fc_status fc_move_in_runs(const fc_store *store, fc_box box, void *values, bool writes,
                          fc_error *error) {
    store_state *state = (store_state *)store;
    ptrdiff_t steps[FC_CONFIG_RANK];
    fc_dense_strides(store->shape, 1, steps);
    fc_line line = {store->move_run, store->data, fc_item_size(store->dtype),
                    store->written_in_order};
    if (writes) fc_platform_lock(&state->writing);
    fc_status status = fc_move_box(&line, 0, steps, box, values, writes, error);
    if (writes) fc_platform_unlock(&state->writing);
    return status;
}

/* ---- Runs, for what does not go through the splitter ---- */

static void swap_bytes(const fc_store *store, char *values, ptrdiff_t count) {
    size_t size = fc_item_size(fc_part_dtype(store->dtype));
    for (char *end = values + (size_t)count * fc_item_size(store->dtype); values < end;
         values += size) {
        for (size_t i = 0; i < size / 2; i++) {
            char byte = values[i];
            values[i] = values[size - 1 - i];
            values[size - 1 - i] = byte;
        }
    }
}

static fc_status move_run(const fc_store *store, fc_run run, void *values, bool writes,
                          fc_error *error) {
    fc_line line = fc_line_of(store);
    return fc_move_strided(&line, run.first, &run.step, FC_SHAPE(run.count), values, writes, error);
}

static fc_status read_run(const fc_array *self, fc_run run, void *values, fc_error *error) {
    const fc_store *store = self->state;
    fc_status status = move_run(store, run, values, false, error);
    if (!status && store->flags & FC_BYTE_SWAPPED) swap_bytes(store, values, run.count);
    return status;
}

static fc_status write_run(const fc_array *self, fc_run run, const void *values, fc_error *error) {
    const fc_store *store = self->state;
    if (!(store->flags & FC_BYTE_SWAPPED)) return move_run(store, run, (void *)values, true, error);
    fc_buffer swapped = {0};
    size_t bytes = (size_t)run.count * fc_item_size(store->dtype);
    fc_status status = fc_buffer_reserve(&swapped, NULL, bytes, error);
    if (status || !bytes) return status;
    swap_bytes(store, memcpy(swapped.memory, values, bytes), run.count);
    status = move_run(store, run, swapped.memory, true, error);
    fc_buffer_free(&swapped, NULL);
    return status;
}

/* ---- The type ---- */

/* Two stores overlap if they touch one byte: that which they share, or else one of their own. */
static const void *token_of(const fc_array *array) {
    const fc_store *store = array->state;
    return store->shares ? store->shares : array;
}

static bool touches(const fc_array *self, const fc_view *memory) {
    return fc_views_may_overlap(memory, &(fc_view){(void *)token_of(self), FC_UINT8, .flags = 0});
}

static void release(void *state) {
    const fc_store *store = state;
    if (store->release) store->release(store->data);
}

static const fc_array_type store_type = {
    sizeof store_type,  "store",        .read = read_run,           .write = write_run,
    .touches = touches, .serial = true, .engine = fc_run_in_pieces, .release = release};

fc_array *fc_array_store(const fc_context *context, const fc_store *store, fc_error *error) {
    if (!store || store->size != sizeof *store)
        return fc_fail(error, FC_ERROR_VALUE, "an fc_store needs its size"), NULL;
    if (fc_check_dtype(store->dtype, error) ||
        fc_check_shape(store->shape, fc_item_size(store->dtype), NULL, error))
        return NULL;
    store_state state = {.store = *store};
    for (int axis = 0; store->chunks && axis < store->shape.rank; axis++) {
        if (store->chunks[axis] < 1)
            return fc_fail(error, FC_ERROR_VALUE, "a chunk cannot have a length of %td",
                           store->chunks[axis]),
                   NULL;
        state.chunks[axis] =
            fc_lesser(store->chunks[axis], fc_larger(store->shape.lengths[axis], 1));
    }
    fc_array *array = fc_array_custom(context, &store_type, store->dtype, store->shape, &state,
                                      sizeof state, error);
    if (!array) return NULL;
    store_state *own = array->state;
    own->store.shape = array->view.shape;
    if (store->chunks) own->store.chunks = own->chunks;
    if (store->flags & FC_READ_ONLY || (!fc_can_move(store, true) && !store->lend))
        array->view.flags |= FC_READ_ONLY;
    return array;
}

const fc_store *fc_store_of(const fc_array *array) {
    return array && array->type == &store_type ? array->state : NULL;
}

void fc_context_set_store_budget(fc_context *context, size_t bytes) {
    if (context) context->store_budget = bytes;
}

/* ---- A store's elements in another shape ---- */

typedef struct regrouping {
    fc_array *base;
    fc_allocator allocator;
    ptrdiff_t first, steps[FC_CONFIG_RANK];
} regrouping;

static fc_status read_regrouped(void *data, fc_box box, void *values, fc_error *error) {
    const regrouping *self = data;
    fc_line line = fc_line_of(self->base->state);
    return fc_move_box(&line, self->first, self->steps, box, values, false, error);
}

static fc_status write_regrouped(void *data, fc_box box, const void *values, fc_error *error) {
    const regrouping *self = data;
    fc_line line = fc_line_of(self->base->state);
    return fc_move_box(&line, self->first, self->steps, box, (void *)values, true, error);
}

static void release_regrouped(void *data) {
    regrouping *self = data;
    fc_array_release(self->base);
    self->allocator.release(self->allocator.data, self, sizeof *self);
}

fc_array *fc_store_regrouped(const fc_context *context, const fc_array *base, ptrdiff_t first,
                             const ptrdiff_t *steps, fc_shape shape, fc_error *error) {
    const fc_allocator *allocator = fc_context_allocator(context);
    regrouping *self = allocator->allocate(allocator->data, sizeof *self, _Alignof(regrouping));
    if (!self) return fc_out_of_memory(error), NULL;
    *self = (regrouping){fc_array_retain(base), *allocator, first, {0}};
    memcpy(self->steps, steps, (size_t)shape.rank * sizeof *steps);
    const fc_store *under = base->state;
    fc_store store = {sizeof store,
                      under->dtype,
                      under->flags,
                      shape,
                      .written_in_order = under->written_in_order,
                      .concurrent = under->concurrent,
                      .shares = token_of(base),
                      .data = self,
                      .read = read_regrouped,
                      .write = write_regrouped,
                      .release = release_regrouped};
    fc_array *array = fc_array_store(context, &store, error);
    if (!array) release_regrouped(self);
    return array;
}

const fc_array *fc_store_base(const fc_array *array) {
    const fc_store *store = array->state;
    return store->read == read_regrouped ? ((const regrouping *)store->data)->base : array;
}
