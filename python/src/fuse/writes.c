/* Assignments to elements and `+=`. A statement may have one such effect, which is checked where it
 * stands and takes place at the statement's end. */
#include "region.h"

static bool add_effect(run *r, effect added) {
    if (r->effect.kind) return decline(r, REASON_WRITES, NULL);
    r->effect = added;
    return true;
}

static bool stretches_to(const value *source, const value *target) {
    if (source->rank > target->rank) return false;
    const ptrdiff_t *lengths = target->lengths + (target->rank - source->rank);
    for (int axis = 0; axis < source->rank; axis++)
        if (source->lengths[axis] != 1 && source->lengths[axis] != lengths[axis]) return false;
    return true;
}

/* Gives the target new elements. One that is pending just becomes another pending array. */
static value *assign(run *r, value *target, value *source) {
    if (!target->is_writable || !stretches_to(source, target))
        return decline(r, REASON_ERROR, NULL);
    if (!target->elements) return decline(r, REASON_EMPTY, NULL);
    /* Views must see the change. */
    if ((is_window(target) || target->has_windows) && !settle(r, &target, 1)) return NULL;
    if (target->kind == VALUE_MEMORY)
        return add_effect(r, (effect){EFFECT_ASSIGN, target, source, NULL}) ? target : NULL;
    value *changed = cast_like(r, source, target->dtype, target);
    if (!changed) return NULL;
    changed->is_named = true;
    return add_effect(r, (effect){EFFECT_BECOME, target, changed, NULL}) ? target : NULL;
}

value *write_result(run *r, value *out, value *result) {
    if (result->kind == VALUE_SELECTION && !settle_selection(r, result)) return NULL;
    if (out->kind == VALUE_SELECTION && !settle_selection(r, out)) return NULL;
    if (!is_array_value(out)) return decline(r, REASON_OPERAND, out);
    if (!fc_can_cast(result->dtype, out->dtype, FC_CASTING_SAME_KIND))
        return decline(r, REASON_ERROR, NULL);
    return assign(r, out, result);
}

value *operate_in_place(run *r, const step *s, value *target, value *operand) {
    value *operands[] = {target, operand};
    if (target->kind == VALUE_NUMBER) return operate(r, s, operands, 2);
    value *result = elementwise(r, (fc_op)s->number, operands, 2);
    if (!result) return NULL;
    /* `x[index] += y` changes a copy, which only the assignment after it can see. */
    bool is_copy = target->kind == VALUE_SELECTION ||
                   (target->kind == VALUE_MEMORY && target->is_fresh && !target->is_named);
    if (!is_copy) return write_result(r, target, result);
    bool fits = target->kind == VALUE_SELECTION || have_one_shape(result, target);
    if (!fits || !fc_can_cast(result->dtype, target->dtype, FC_CASTING_SAME_KIND))
        return decline(r, REASON_ERROR, NULL);
    if (target->kind != VALUE_SELECTION) return cast_like(r, result, target->dtype, target);
    value *whole = cast_like(r, result->operands[0], target->dtype, result->operands[0]);
    return whole ? select_by_mask(r, whole, result->operands[1]) : NULL;
}

/* ---- x[index] = source ---- */

bool converts_plainly(const value *source, fc_dtype dtype) {
    if (is_complex_dtype(source->dtype)) return is_complex_dtype(dtype);
    if (source->kind != VALUE_NUMBER || !is_integer_dtype(dtype)) return true;
    return source->dtype == dtype || source->dtype == FC_BOOL ||
           (is_weak_integer(source) && fits_dtype(source, dtype));
}

static bool store_in_container(run *r, value *target, value *key, value *source) {
    PyObject *container = target->kind == VALUE_OBJECT ? target->object : Py_None;
    ptrdiff_t position = 0;
    if (PyDict_CheckExact(container)
            ? !is_plain_key(r, key)
            : !PyList_CheckExact(container) || !read_integer(key, &position))
        return decline(r, REASON_LOOKUP, target);
    if (r->effect.kind == EFFECT_ASSIGN && r->effect.target == source) {
        const value *held = load_from_container(r, target, key);
        if (held && held->object == source->object) return true; /* `arrays[key] += x` */
    }
    /* What is replaced stays alive to the end of the run, so that no destructor runs within it. */
    if (!load_from_container(r, target, key) && PyErr_Occurred()) return false;
    source->is_named = true;
    return add_effect(r, (effect){EFFECT_SET_ITEM, target, source, key});
}

static bool store_under_mask(run *r, value *target, value *mask, value *source) {
    if (source->kind == VALUE_SELECTION) source = source->operands[0];
    if (source->dtype != target->dtype) source = cast_like(r, source, target->dtype, target);
    value *merged = source ? elementwise(r, FC_WHERE, (value *[]){mask, source, target}, 3) : NULL;
    return merged && assign(r, target, merged);
}

static bool can_merge(run *r, const value *target, value *mask, const value *source) {
    if (!is_mask_for(mask, target) || !converts_plainly(source, target->dtype)) return false;
    if (source->kind == VALUE_NUMBER) return !is_sparse_mask(r, mask, false);
    /* A cast of the elements outside the mask could warn. */
    return source->kind == VALUE_SELECTION && have_same_elements(source->operands[1], mask) &&
           fc_can_cast(source->dtype, target->dtype, FC_CASTING_SAME_KIND);
}

static bool is_whole_slice(const value *x) {
    return x->kind == VALUE_SLICE && is_none(x->items[0]) && is_none(x->items[1]) &&
           (x->count == 2 || is_none(x->items[2]));
}

bool store_item(run *r, value *target, value *index, value *source) {
    if (target->kind == VALUE_SELECTION && !settle_selection(r, target)) return false;
    if (!is_array_value(target)) return store_in_container(r, target, index, source);
    if (can_merge(r, target, index, source)) return store_under_mask(r, target, index, source);
    if (source->kind == VALUE_SELECTION && !settle_selection(r, source)) return false;
    if (!is_array_value(source) && source->kind != VALUE_NUMBER)
        return decline(r, REASON_OPERAND, source);

    bool is_plain_cast = converts_plainly(source, target->dtype);
    bool is_whole = is_whole_slice(index) || index->object == Py_Ellipsis;
    if (is_plain_cast && is_whole && target->kind == VALUE_PENDING && !r->effect.kind &&
        !target->has_windows && !is_window(target))
        return assign(r, target, source);
    value *view = NULL;
    bool is_element = false;
    if (!settle(r, &target, 1) || !take_view(r, target, index, &view, &is_element)) return false;
    /* `x[index] += y` has written through the view, and now assigns it to itself. */
    if (view && source->kind == VALUE_MEMORY && is_same_view(view, source) && view->is_writable)
        return true;
    /* Along one axis NumPy copies in place, and with unequal strides reads what it has written. */
    bool is_copied_in_place =
        view && view->rank == 1 && source->kind == VALUE_MEMORY && may_overlap(view, source);
    if (view && is_plain_cast && source->rank <= view->rank && !is_copied_in_place)
        return assign(r, view, source);
    if (!is_plain_cast && is_complex_dtype(source->dtype)) return decline(r, REASON_VALUES, NULL);
    if (!is_plain_index(r, index)) return decline(r, REASON_OPERAND, index);
    return add_effect(r, (effect){EFFECT_SET_ITEM, target, source, index});
}

/* ---- At the end of the statement ---- */

static bool set_item(run *r, const effect *e) {
    if (!settle(r, (value *[]){e->target, e->index, e->source}, 3)) return false;
    if (e->target->kind == VALUE_MEMORY && !(may_use_numpy(r) && overwrite(r, e->target, NULL)))
        return false;
    PyObject *target = object_of_value(e->target), *index = object_of_value(e->index);
    PyObject *source = object_of_value(e->source);
    r->gain -= COST_DELEGATING;
    return target && index && source && PyObject_SetItem(target, index, source) == 0;
}

/* One element needs no plan. Returns its bytes, or NULL. */
static const void *ready_element(const effect *e, double *real) {
    if (e->target->rank || e->source->kind != VALUE_NUMBER) return NULL;
    if (e->source->dtype == e->target->dtype) return &e->source->element;
    return e->target->dtype == FC_FLOAT64 && read_real(e->source, real) ? real : NULL;
}

static bool write_elements(run *r, const effect *e) {
    double real = 0;
    const void *element = ready_element(e, &real);
    if (!element) {
        r->has_fused = true;
        r->gain += GAIN_VIEW;
        return overwrite(r, e->target, e->source);
    }
    if (r->has_pending && !overwrite(r, e->target, NULL)) return false;
    memcpy(e->target->data, element, fc_dtype_size(e->target->dtype));
    return true;
}

bool commit_effect(run *r) {
    const effect *e = &r->effect;
    if (e->kind == EFFECT_BECOME && e->target->kind == VALUE_PENDING) {
        e->target->became = e->source;
        return true;
    }
    bool done = e->kind == EFFECT_SET_ITEM ? set_item(r, e) : write_elements(r, e);
    r->has_written |= done;
    return done;
}
