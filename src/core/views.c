#include "core/array.h"
#include "core/dtype.h"
#include "core/layout.h"

static fc_array *view_of(const fc_array *array, const fc_layout *layout, unsigned flags,
                         fc_error *error) {
    fc_view view = array->view;
    if (layout->offset) view.data = (char *)view.data + layout->offset;
    view.flags |= flags;
    view.shape = fc_layout_shape(layout);
    view.strides = layout->strides;
    return fc_array_over(array, &view, error);
}

fc_array *fc_array_slice(const fc_array *array, const fc_index *indices, size_t count,
                         fc_error *error) {
    fc_layout layout;
    if (fc_check_strided(array, error) ||
        fc_layout_slice(array->view.shape, array->view.strides, indices, count, &layout, error))
        return NULL;
    return view_of(array, &layout, 0, error);
}

fc_array *fc_array_transpose(const fc_array *array, const int *axes, fc_error *error) {
    fc_layout layout;
    if (fc_check_strided(array, error) ||
        fc_layout_transpose(array->view.shape, array->view.strides, axes, &layout, error))
        return NULL;
    return view_of(array, &layout, 0, error);
}

fc_array *fc_array_reshape(const fc_array *array, fc_shape shape, fc_error *error) {
    fc_layout layout;
    if (fc_check_strided(array, error) ||
        fc_layout_reshape(array->view.shape, array->view.strides, fc_item_size(array->view.dtype),
                          shape, &layout, error))
        return NULL;
    return view_of(array, &layout, 0, error);
}

fc_array *fc_array_broadcast_to(const fc_array *array, fc_shape shape, fc_error *error) {
    fc_layout layout;
    if (fc_check_strided(array, error) ||
        fc_layout_broadcast_to(array->view.shape, array->view.strides,
                               fc_item_size(array->view.dtype), shape, 0, &layout, error))
        return NULL;
    return view_of(array, &layout, FC_READ_ONLY, error);
}
