/* Subscripts of arrays. A basic index only moves an address and some strides. */
#include "region.h"

static value *view_into(run *r, value *x) {
    value *view = new_value(&r->values, VALUE_MEMORY);
    if (!view) return NULL;
    x->is_named = true;
    view->owner = x->owner;
    view->dtype = x->dtype;
    view->data = x->data;
    view->is_writable = x->is_writable;
    r->gain += GAIN_VIEW;
    return view;
}

value *new_view_of(run *r, value *x) {
    if (!settle(r, &x, 1)) return NULL;
    /* A view of a memory map is a memory map, which only NumPy can make. */
    value *view = x->is_mapped ? decline(r, REASON_ARGUMENTS, x) : view_into(r, x);
    if (!view) return NULL;
    copy_shape(view, x);
    memcpy(view->strides, x->strides, sizeof view->strides);
    return view;
}

value *transposed(run *r, value *x) {
    value *view = new_view_of(r, x);
    for (int axis = 0; view && axis < x->rank; axis++) {
        view->lengths[axis] = x->lengths[x->rank - 1 - axis];
        view->strides[axis] = x->strides[x->rank - 1 - axis];
    }
    return view;
}

/* ---- Basic indices ---- */

static bool is_bound(const value *x) {
    ptrdiff_t unused = 0;
    return is_none(x) || read_integer(x, &unused);
}

static bool is_basic_slice(const value *x) {
    return x->kind == VALUE_SLICE && is_bound(x->items[0]) && is_bound(x->items[1]) &&
           (x->count < 3 || is_bound(x->items[2]));
}

static void add_axis(value *view, ptrdiff_t length, ptrdiff_t stride) {
    view->lengths[view->rank] = length;
    view->strides[view->rank++] = stride;
    view->elements *= length;
}

static bool add_slice(value *view, const value *slice, ptrdiff_t length, ptrdiff_t stride) {
    ptrdiff_t by = 1;
    if (slice->count == 3) read_integer(slice->items[2], &by);
    if (by == 0 || by > INT32_MAX || by < INT32_MIN) return false;
    ptrdiff_t start = by < 0 ? PTRDIFF_MAX : 0, stop = by < 0 ? PTRDIFF_MIN : PTRDIFF_MAX;
    read_integer(slice->items[0], &start);
    read_integer(slice->items[1], &stop);
    length = PySlice_AdjustIndices(length, &start, &stop, by);
    if (length) view->offset += start * stride;
    add_axis(view, length, length ? stride * by : stride);
    return true;
}

typedef struct index_counts {
    int integers, slices, new_axes, ellipses;
} index_counts;

static bool count_basic_items(run *r, value *const *items, int count, index_counts *counts) {
    for (int i = 0; i < count; i++) {
        ptrdiff_t unused = 0;
        if (read_integer(items[i], &unused))
            counts->integers++;
        else if (is_none(items[i]))
            counts->new_axes++;
        else if (items[i]->object == Py_Ellipsis)
            counts->ellipses++;
        else if (open_value(&r->values, items[i]) && is_basic_slice(items[i]))
            counts->slices++;
        else
            return false;
    }
    return true;
}

/* `skipped` is how many axes the ellipsis stands for, or else follow the last item. */
static bool apply_items(value *view, const value *x, value *const *items, int count, int skipped) {
    int axis = 0;
    for (int i = 0; i < count; i++) {
        ptrdiff_t position = 0;
        if (read_integer(items[i], &position)) {
            if (position < 0) position += x->lengths[axis];
            if (position < 0 || position >= x->lengths[axis]) return false;
            view->offset += position * x->strides[axis++];
        } else if (items[i]->kind == VALUE_SLICE) {
            if (!add_slice(view, items[i], x->lengths[axis], x->strides[axis])) return false;
            axis++;
        } else if (is_none(items[i])) {
            add_axis(view, 1, 0);
        } else {
            for (; skipped > 0; skipped--, axis++)
                add_axis(view, x->lengths[axis], x->strides[axis]);
        }
    }
    for (; axis < x->rank; axis++) add_axis(view, x->lengths[axis], x->strides[axis]);
    return true;
}

bool take_view(run *r, value *x, value *index, value **view, bool *is_element) {
    *view = NULL;
    if (!open_value(&r->values, index)) return false;
    value *const *items = index->kind == VALUE_TUPLE ? index->items : &index;
    int count = index->kind == VALUE_TUPLE ? index->count : 1;
    index_counts counts = {0};
    if (!count_basic_items(r, items, count, &counts)) return !PyErr_Occurred();
    int skipped = x->rank - counts.integers - counts.slices;
    if (skipped < 0 || counts.ellipses > 1) return decline(r, REASON_ERROR, NULL);
    if (x->rank - counts.integers + counts.new_axes > MOST_AXES)
        return decline(r, REASON_OPERAND, x);
    *is_element = counts.integers == x->rank && count == x->rank;
    *view = view_into(r, x);
    if (*is_element) r->gain += GAIN_ELEMENT - GAIN_VIEW;
    if (!*view) return false;
    if (!apply_items(*view, x, items, count, skipped)) return decline(r, REASON_ERROR, NULL);
    if (x->kind == VALUE_MEMORY) {
        (*view)->data += (*view)->offset;
        return true;
    }
    make_window(*view, x, index);
    return ((*view)->rank && (*view)->elements && x->height < TALLEST_TREE) || settle(r, view, 1);
}

/* ---- Other indices ---- */

bool is_mask_for(const value *index, const value *x) {
    return is_array_value(index) && index->dtype == FC_BOOL && x->rank && x->elements &&
           !x->is_mapped && have_one_shape(index, x);
}

/* Under a mask we compute every element, so one that picks few is quicker in NumPy. */
bool is_sparse_mask(run *r, value *mask, bool is_worth_a_pass) {
    enum { FEWEST_ELEMENTS = 4096, ELEMENTS_FOR_EACH_PICKED = 32 };
    if (mask->elements < FEWEST_ELEMENTS || mask->is_dense) return false;
    ptrdiff_t picked = 0;
    if (mask->object) {
        picked = PyArray_CountNonzero((PyArrayObject *)mask->object);
    } else if (is_worth_a_pass) {
        recipe counting = {FC_NO_OP, FC_SUM, .axes = (uint8_t)((1U << mask->rank) - 1)};
        const value *count = reduce(r, mask, counting);
        if (count) picked = count->integer;
    } else {
        return false;
    }
    mask->is_dense = picked >= mask->elements / ELEMENTS_FOR_EACH_PICKED;
    return !mask->is_dense;
}

static bool is_plain_item(run *r, value *item) {
    return open_value(&r->values, item) &&
           (is_array_value(item) || item->kind == VALUE_SELECTION || item->kind == VALUE_NUMBER ||
            is_none(item) || item->object == Py_Ellipsis || is_basic_slice(item));
}

bool is_plain_index(run *r, value *index) {
    if (index->kind != VALUE_TUPLE) return is_plain_item(r, index);
    for (int i = 0; i < index->count; i++)
        if (!is_plain_item(r, index->items[i])) return false;
    return true;
}

value *select_by_mask(run *r, value *x, value *mask) {
    value *selection = new_value(&r->values, VALUE_SELECTION);
    if (!selection) return NULL;
    selection->operands[selection->count++] = x;
    selection->operands[selection->count++] = mask;
    selection->dtype = x->dtype;
    r->has_pending = true;
    return selection;
}

static value *element_at(value *view) {
    const char *data = view->data;
    view->kind = VALUE_NUMBER;
    view->owner = NULL;
    if (view->dtype == FC_FLOAT64)
        memcpy(&view->real, data, sizeof view->real);
    else
        memcpy(&view->element, data, fc_dtype_size(view->dtype));
    return view;
}

value *load_item(run *r, value *x, value *index) {
    if (x->kind == VALUE_SELECTION && !settle_selection(r, x)) return NULL;
    if (!is_array_value(x)) return load_from_container(r, x, index);
    if (is_mask_for(index, x) && !is_sparse_mask(r, index, false))
        return select_by_mask(r, x, index);
    value *view = NULL;
    bool is_element = false;
    if (!take_view(r, x, index, &view, &is_element)) return NULL;
    if (view && is_element) return element_at(view);
    if (view && !x->is_mapped) return view;
    if (!is_plain_index(r, index)) return decline(r, REASON_OPERAND, index);
    value *items = view ? NULL : look_up_items(r, x, index);
    if (items || PyErr_Occurred()) return items;
    return delegate(r, host.get_item, (value *[]){x, index}, 2, NULL);
}
