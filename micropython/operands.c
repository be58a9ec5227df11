/* Finding the elements of buffers, ulab's arrays and lists. */
#include "binding.h"

enum { PY_LSHIFT = PY_RSHIFT - 1, PY_ADD = PY_RSHIFT + 1 };

static size_t set_c_order(layout *at) {
    size_t bytes = fc_dtype_size(at->dtype);
    for (int axis = at->shape.rank - 1; axis >= 0; axis--) {
        at->strides[axis] = (ptrdiff_t)bytes;
        if (at->shape.lengths[axis] < 0 ||
            __builtin_mul_overflow(bytes, at->shape.lengths[axis], &bytes))
            raise_new(NAME_ValueError, "a length is negative, or the shape is too large");
    }
    return bytes;
}

bool is_in_c_order(const layout *at) {
    layout dense = *at;
    set_c_order(&dense);
    for (int axis = 0; axis < at->shape.rank; axis++) {
        if (at->shape.lengths[axis] > 1 && at->strides[axis] != dense.strides[axis]) return false;
    }
    return true;
}

array *new_array(fc_dtype dtype, fc_shape shape) {
    array *a = new_object(TYPE_ARRAY, sizeof *a);
    a->at = (layout){.dtype = dtype, .shape = dimensions_like(shape)};
    a->at.bytes = set_c_order(&a->at);
    a->at.owner = py_bytearray_over(allocate(a->at.bytes), a->at.bytes);
    return a;
}

char *address_of(const layout *at, bool *writable) {
    py_buffer buffer;
    *writable = py_get_buffer(at->owner, &buffer, true);
    if ((!*writable && !py_get_buffer(at->owner, &buffer, false)) || buffer.bytes < at->bytes)
        raise_new(NAME_ValueError, "a buffer has become too short for its shape");
    return (char *)buffer.data + at->offset;
}

/* ---- Elements ---- */

object element_at(const char *address, fc_dtype dtype) {
    union {
        uint64_t bits;
        float real;
    } element = {0};
    size_t size = fc_dtype_size(dtype);
    memcpy(&element, address, size);
    if (dtype == FC_FLOAT32) return py_float(element.real);
    if (dtype == FC_BOOL) return py_bool(element.bits != 0);
    /* A word may have only 32 bits, so the integer is put together from its top down. */
    unsigned top = size == 1 ? 0 : 8 * (unsigned)size - 16, top_bits = size == 1 ? 8 : 16;
    intptr_t first = (intptr_t)(element.bits >> top);
    if (fc_dtype_kind(dtype) == 'i' && first >> (top_bits - 1)) first -= (intptr_t)1 << top_bits;
    object integer = py_int(first);
    for (; top; top -= 16) {
        object digit = py_int((uint16_t)(element.bits >> (top - 16)));
        integer = py_binary(PY_ADD, py_binary(PY_LSHIFT, integer, py_int(16)), digit);
    }
    return integer;
}

object array_or_number(array *a) {
    bool writable;
    return a->at.shape.rank ? a : element_at(address_of(&a->at, &writable), a->at.dtype);
}

/* ---- Lists ---- */

#define LIST_INTEGER (FC_HAS_DTYPE(FC_INT64) ? FC_INT64 : FC_INT32)

/* Without `to`, it only raises `*dtype` to what the items need. */
static char *read_items(object x, const dimensions *shape, int axis, fc_dtype *dtype, char *to) {
    if (axis < shape->rank ? !is_sequence(x) || length_of(x) != (size_t)shape->lengths[axis]
                           : !is_number(x))
        raise_new(NAME_ValueError, "a list must hold numbers, or lists of equal lengths");
    if (axis < shape->rank) {
        for (ptrdiff_t i = 0; i < shape->lengths[axis]; i++)
            to = read_items(py_item(x, py_int(i)), shape, axis + 1, dtype, to);
        return to;
    }
    if (py_type_is_named(x, NAME_float)) *dtype = FC_FLOAT32;
    if (py_type_is_named(x, NAME_int) && *dtype == FC_BOOL) *dtype = LIST_INTEGER;
    if (!to) return NULL;
    float real = *dtype == FC_FLOAT32 ? py_to_float(x) : 0;
    int64_t integer = *dtype == FC_FLOAT32 ? 0 : integer_of(x);
    if (*dtype == FC_INT32 && integer != (int32_t)integer)
        raise_new(NAME_OverflowError, "an integer in a list needs more than 32 bits");
    memcpy(to, *dtype == FC_FLOAT32 ? (void *)&real : &integer, fc_dtype_size(*dtype));
    return to + fc_dtype_size(*dtype);
}

static layout layout_of_list(object list) {
    dimensions shape = {0};
    for (object x = list; x && is_sequence(x); x = length_of(x) ? py_item(x, py_int(0)) : NULL) {
        if (shape.rank == FC_CONFIG_RANK)
            raise_new(NAME_ValueError, "an array has at most %d axes", FC_CONFIG_RANK);
        shape.lengths[shape.rank++] = (ptrdiff_t)length_of(x);
    }
    fc_dtype dtype = fc_shape_size(shape_of(&shape)) ? FC_BOOL : FC_FLOAT32;
    read_items(list, &shape, 0, &dtype, NULL);
    array *copy = new_array(dtype, shape_of(&shape));
    bool writable;
    read_items(list, &shape, 0, &dtype, address_of(&copy->at, &writable));
    return copy->at;
}

/* ---- Buffers ---- */

static fc_dtype dtype_of_typecode(int code) {
    enum { BYTEARRAY = 1, LONG = sizeof(long) == 8 ? FC_INT64 : FC_INT32 };
    static const char codes[] = {BYTEARRAY, 'b', 'B', 'h', 'H', 'i', 'I',
                                 'l',       'L', 'q', 'Q', 'f', 'd'};
    static const uint8_t dtypes[] = {FC_UINT8,  FC_INT8,    FC_UINT8,  FC_INT16, FC_UINT16,
                                     FC_INT32,  FC_UINT32,  LONG,      LONG + 1, FC_INT64,
                                     FC_UINT64, FC_FLOAT32, FC_FLOAT64};
    const char *found = memchr(codes, code, sizeof codes);
    if (!found)
        raise_new(NAME_TypeError, "a buffer has the type code '%c', which is no dtype here", code);
    return (fc_dtype)dtypes[found - codes];
}

/* ulab's buffer starts at the first element, but may hold the others in any order. Only its own
 * struct tells bools from uint8, so that is read if it agrees with all else that we know. */
static void read_ulab_layout(layout *at, int typecode) {
    const struct {
        const void *type;
        uint8_t typecode, item_size, is_bool, rank;
    } *head = at->owner;
    at->shape = dimensions_of(py_attribute(at->owner, NAME_shape));
    memcpy(at->strides, dimensions_of(py_attribute(at->owner, NAME_strides)).lengths,
           sizeof at->strides);
    if (head->typecode != typecode || head->item_size != fc_dtype_size(at->dtype) ||
        head->rank != at->shape.rank)
        raise_new(NAME_TypeError, "this ndarray is not laid out as ulab's are");
    if (head->is_bool) at->dtype = FC_BOOL;
}

layout layout_of(object operand) {
    if (has_type(operand, TYPE_ARRAY)) return ((const array *)operand)->at;
    if (is_sequence(operand)) return layout_of_list(operand);
    py_buffer buffer;
    bool from_ulab = py_type_is_named(operand, NAME_ndarray);
    if (py_type_is_named(operand, NAME_str) || !py_get_buffer(operand, &buffer, false)) {
        if (from_ulab)
            raise_new(
                NAME_ValueError,
                "ulab hides the memory of this view: pass its copy(), or slice in the formula");
        raise_new(NAME_TypeError, "an operand must be a number, a list, or have a buffer");
    }
    layout at = {operand, dtype_of_typecode(buffer.typecode), .bytes = buffer.bytes};
    at.strides[0] = (ptrdiff_t)fc_dtype_size(at.dtype);
    at.shape = (dimensions){1, {(ptrdiff_t)buffer.bytes / at.strides[0]}};
    if (from_ulab) read_ulab_layout(&at, buffer.typecode);
    return at;
}

object module_view(const function *self, arguments given) {
    (void)self;
    object taken[3];
    take_arguments(given, "buffer\0shape\0dtype", 1, 3, taken);
    array *view = new_object(TYPE_ARRAY, sizeof *view);
    layout *at = &view->at;
    *at = layout_of(taken[0]);
    if (!taken[1] && !taken[2]) return view;
    if (!is_in_c_order(at))
        raise_new(NAME_ValueError,
                  "only elements that lie in order can take another shape or dtype");
    size_t bytes = set_c_order(at);
    if (taken[2]) at->dtype = dtype_of(taken[2]);
    at->shape = taken[1] ? dimensions_of(taken[1]) : (dimensions){1, {-1}};
    for (int axis = 0; axis < at->shape.rank; axis++) {
        if (at->shape.lengths[axis] != -1) continue;
        at->shape.lengths[axis] = 1;
        size_t others = set_c_order(at);
        at->shape.lengths[axis] = others ? (ptrdiff_t)(bytes / others) : 0;
    }
    size_t needed = set_c_order(at);
    if (needed != bytes)
        raise_new(NAME_ValueError, "the buffer has %zu bytes, and that shape of %s needs %zu",
                  bytes, fc_dtype_name(at->dtype), needed);
    return view;
}
