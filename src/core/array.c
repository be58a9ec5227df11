#include "core/array.h"

#include <stdatomic.h>
#include <string.h>

#include "core/arena.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"

/* A header for `view`, then `payload` bytes at `alignment`, to which `state` is left pointing.
 * Without strides the view is in C order, in units of `unit`. */
static fc_array *new_array(const fc_allocator *allocator, const fc_view *view, size_t unit,
                           size_t payload, size_t alignment, fc_error *error) {
    size_t rank = (size_t)view->shape.rank, bytes;
    size_t header = fc_round_up(sizeof(fc_array) + 2 * rank * sizeof(ptrdiff_t), alignment);
    fc_array *array = NULL;
    if (!__builtin_add_overflow(header, payload, &bytes) && bytes <= PTRDIFF_MAX)
        array = allocator->allocate(allocator->data, bytes, alignment);
    if (!array) {
        fc_fail(error, FC_ERROR_MEMORY, "out of memory for an array of %zu bytes", payload);
        return NULL;
    }
    ptrdiff_t *lengths = array->lengths_and_strides, *strides = lengths + rank;
    for (size_t axis = 0; axis < rank; axis++) {
        lengths[axis] = view->shape.lengths[axis];
        if (view->strides) strides[axis] = view->strides[axis];
    }
    if (!view->strides) fc_dense_strides(view->shape, unit, strides);
    array->view = *view;
    array->view.shape.lengths = lengths;
    array->view.strides = strides;
    array->indirect = false;
    array->type = NULL;
    array->state = (char *)array + header;
    array->storage = NULL;
    atomic_init(&array->references, 1);
    array->allocator = *allocator;
    array->bytes = bytes;
    return array;
}

static fc_array *new_with_state(const fc_allocator *allocator, const fc_view *view, size_t unit,
                                const void *state, size_t state_size, fc_error *error) {
    fc_array *array = new_array(allocator, view, unit, state_size, _Alignof(max_align_t), error);
    if (!array) return NULL;
    if (state_size == 0)
        array->state = NULL;
    else if (state)
        memcpy(array->state, state, state_size);
    else
        memset(array->state, 0, state_size);
    return array;
}

fc_array *fc_array_dense(const fc_context *context, fc_dtype dtype, fc_shape shape,
                         const ptrdiff_t *strides, fc_error *error) {
    ptrdiff_t elements = 0;
    if (fc_check_dtype(dtype, error)) return NULL;
    size_t item_size = fc_item_size(dtype);
    if (fc_check_shape(shape, item_size, &elements, error)) return NULL;
    fc_view view = {.dtype = dtype, .shape = shape, .strides = strides};
    fc_array *array = new_array(fc_context_allocator(context), &view, item_size,
                                (size_t)elements * item_size, FC_ARRAY_ALIGNMENT, error);
    if (!array) return NULL;
    array->view.data = array->state;
    array->state = NULL;
    return array;
}

fc_array *fc_array_wrap(const fc_context *context, const fc_view *view, fc_error *error) {
    ptrdiff_t elements = 0;
    if (fc_check_view(view, &elements, error)) return NULL;
    if (!view->data && elements > 0) {
        fc_fail(error, FC_ERROR_VALUE, "the view has no data");
        return NULL;
    }
    return new_with_state(fc_context_allocator(context), view, fc_item_size(view->dtype), NULL, 0,
                          error);
}

static fc_array *share(const fc_array *storage, const fc_view *view, const void *state,
                       size_t state_size, fc_error *error) {
    fc_array *array = new_with_state(&storage->allocator, view, 0, state, state_size, error);
    if (!array) return NULL;
    /* A plain view adds nothing to its own storage, so views of views form no chain. */
    array->storage =
        fc_array_retain(storage->storage && !storage->type ? storage->storage : storage);
    return array;
}

fc_array *fc_array_over(const fc_array *storage, const fc_view *view, fc_error *error) {
    return share(storage, view, NULL, 0, error);
}

fc_status fc_check_strided(const fc_array *array, fc_error *error) {
    if (!array) return fc_fail(error, FC_ERROR_VALUE, "the array is NULL");
    if (array->indirect)
        return fc_fail(error, FC_ERROR_TYPE, "a %s has no strided memory", array->type->name);
    return FC_OK;
}

static fc_status check_type(const fc_array_type *type, fc_error *error) {
    if (type && type->size == sizeof *type && type->name) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE, "an fc_array_type needs its size and name");
}

fc_array *fc_array_typed(const fc_array_type *type, const fc_array *storage, const void *state,
                         size_t state_size, fc_error *error) {
    if (check_type(type, error) || fc_check_strided(storage, error)) return NULL;
    fc_array *array = share(storage, &storage->view, state, state_size, error);
    if (array) array->type = type;
    return array;
}

fc_array *fc_array_custom(const fc_context *context, const fc_array_type *type, fc_dtype dtype,
                          fc_shape shape, const void *state, size_t state_size, fc_error *error) {
    if (check_type(type, error) || fc_check_dtype(dtype, error) ||
        fc_check_shape(shape, 1, NULL, error))
        return NULL;
    fc_view view = {.dtype = dtype, .shape = shape};
    fc_array *array =
        new_with_state(fc_context_allocator(context), &view, 1, state, state_size, error);
    if (!array) return NULL;
    array->indirect = true;
    array->type = type;
    return array;
}

fc_array *fc_array_retain(const fc_array *array) {
    fc_array *shared = (fc_array *)array;
    if (shared) atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void fc_array_release(fc_array *array) {
    while (array && atomic_fetch_sub_explicit(&array->references, 1, memory_order_acq_rel) == 1) {
        fc_array *storage = array->storage;
        if (array->type && array->type->release) array->type->release(array->state);
        array->allocator.release(array->allocator.data, array, array->bytes);
        array = storage;
    }
}

fc_dtype fc_array_dtype(const fc_array *array) { return array ? array->view.dtype : FC_NO_DTYPE; }

fc_shape fc_array_shape(const fc_array *array) {
    return array ? array->view.shape : FC_SCALAR_SHAPE;
}

const fc_view *fc_array_view(const fc_array *array) {
    return array && !array->indirect ? &array->view : NULL;
}

void *fc_array_data(const fc_array *array) { return array ? array->view.data : NULL; }

const fc_array_type *fc_array_type_of(const fc_array *array) { return array ? array->type : NULL; }

void *fc_array_state(const fc_array *array) { return array ? array->state : NULL; }
