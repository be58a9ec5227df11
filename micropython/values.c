/* Errors, arguments, and the plain values that go in and out. */
#include <stdarg.h>

#include "binding.h"
#include "platform/platform.h"

void raise_new(name exception, const char *format, ...) {
    char text[sizeof((fc_error *)0)->message];
    va_list rest;
    va_start(rest, format);
    fc_platform_format(text, sizeof text, format, rest);
    va_end(rest);
    object message = py_string(text, strlen(text));
    py_throw(py_call(py_global(exception), 1, &message));
}

static name exception_for(fc_status status) {
    switch (status) {
    case FC_ERROR_TYPE: return NAME_TypeError;
    case FC_ERROR_OVERFLOW: return NAME_OverflowError;
    case FC_ERROR_ZERO_DIVISION: return NAME_ZeroDivisionError;
    case FC_ERROR_INDEX: return NAME_IndexError;
    case FC_ERROR_SYNTAX: return NAME_SyntaxError;
    case FC_ERROR_NAME: return NAME_NameError;
    case FC_ERROR_MEMORY: return NAME_MemoryError;
    case FC_ERROR_UNSUPPORTED: return NAME_NotImplementedError;
    default: return NAME_ValueError;
    }
}

void raise_error(const fc_error *error) {
    raise_new(exception_for(error->status), "%s", error->message);
}

/* ---- Objects ---- */

void *allocate(size_t bytes) {
    void *memory = py_allocate(bytes ? bytes : 1);
    if (!memory) raise_new(NAME_MemoryError, "the heap has no block of %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

void *new_object(own_type type, size_t bytes) {
    const void **x = allocate(bytes);
    *x = py_own_type(type);
    return x;
}

object new_function(function_body *body, object owner, int detail) {
    function *f = new_object(TYPE_FUNCTION, sizeof *f);
    *f = (function){f->type, body, owner, detail};
    return f;
}

object function_call(object self, size_t count, size_t keyword_count, const object *items) {
    return ((const function *)self)->body(self, (arguments){count, keyword_count, items});
}

void take_arguments(arguments given, const char *names, size_t required, size_t count,
                    object *taken) {
    if (given.count > count) raise_new(NAME_TypeError, "it takes at most %zu arguments", count);
    const object *keywords = given.items + given.count;
    size_t keywords_left = given.keyword_count;
    for (size_t i = 0; i < count; i++, names += strlen(names) + 1) {
        taken[i] = i < given.count ? given.items[i] : NULL;
        for (size_t k = 0; k < given.keyword_count && i >= given.count; k++) {
            if (strcmp(text_of(keywords[2 * k]), names) != 0) continue;
            taken[i] = keywords[2 * k + 1];
            keywords_left--;
        }
        if (taken[i] == py_none()) taken[i] = NULL;
        if (!taken[i] && i < required)
            raise_new(NAME_TypeError, "the argument '%s' is missing", names);
    }
    if (keywords_left) raise_new(NAME_TypeError, "a keyword argument is unknown, or given twice");
}

/* ---- Reading values ---- */

bool is_sequence(object x) {
    return py_type_is_named(x, NAME_tuple) || py_type_is_named(x, NAME_list);
}

bool is_number(object x) {
    return py_type_is_named(x, NAME_int) || py_type_is_named(x, NAME_float) ||
           py_type_is_named(x, NAME_bool);
}

size_t length_of(object x) { return py_low_bits(py_call(py_global(NAME_len), 1, &x)); }

const char *text_of(object string) {
    py_buffer text;
    if (!py_type_is_named(string, NAME_str) || !py_get_buffer(string, &text, false))
        raise_new(NAME_TypeError, "a string is needed");
    return text.data;
}

/* MicroPython hands over one machine word of an integer at a time. */
int64_t integer_of(object x) {
    uint64_t low = (uint32_t)py_low_bits(x);
    object above = py_binary(PY_RSHIFT, py_binary(PY_RSHIFT, x, py_int(16)), py_int(16));
    int32_t high = (int32_t)py_low_bits(above);
    if (!py_is_true(py_binary(PY_EQUAL, above, py_int(high))))
        raise_new(NAME_OverflowError, "an integer needs more than 64 bits");
    return (int64_t)((uint64_t)high << 32 | low);
}

static ptrdiff_t index_of(object x) {
    int64_t index = integer_of(x);
    return index > PTRDIFF_MAX    ? PTRDIFF_MAX
           : index < -PTRDIFF_MAX ? -PTRDIFF_MAX
                                  : (ptrdiff_t)index;
}

fc_dtype dtype_of(object x) {
    const char *text = text_of(x);
    fc_dtype dtype = fc_dtype_named(text);
    if (!dtype)
        raise_new(NAME_TypeError, "'%s' is not a dtype, such as 'uint8' or 'float32'", text);
    if (!FC_HAS_DTYPE(dtype))
        raise_new(NAME_NotImplementedError, "%s is left out of this build", text);
    return dtype;
}

dimensions dimensions_of(object x) {
    if (!is_sequence(x)) return (dimensions){1, {index_of(x)}};
    size_t rank = length_of(x);
    if (rank > FC_CONFIG_RANK)
        raise_new(NAME_ValueError, "an array has at most %d axes", FC_CONFIG_RANK);
    dimensions d = {.rank = (int)rank};
    for (int axis = 0; axis < d.rank; axis++) d.lengths[axis] = index_of(py_item(x, py_int(axis)));
    return d;
}

dimensions dimensions_like(fc_shape shape) {
    dimensions d = {.rank = shape.rank};
    for (int axis = 0; axis < d.rank; axis++) d.lengths[axis] = shape.lengths[axis];
    return d;
}

static ptrdiff_t bound_of(object slice, name part, ptrdiff_t otherwise) {
    object bound = py_attribute(slice, part);
    return bound == py_none() ? otherwise : index_of(bound);
}

static fc_index one_index(object x) {
    if (x == py_none()) return FC_NEW_AXIS;
    if (x == py_global(NAME_Ellipsis)) return FC_ELLIPSIS;
    if (py_type_is_named(x, NAME_int)) return FC_AT(index_of(x));
    if (!py_type_is_named(x, NAME_slice))
        raise_new(NAME_IndexError, "an index is an integer, a slice, None or ...");
    return FC_SLICE(bound_of(x, NAME_start, FC_OMITTED), bound_of(x, NAME_stop, FC_OMITTED),
                    bound_of(x, NAME_step, 1));
}

fc_index *indices_of(object subscript, size_t *count) {
    bool several = py_type_is_named(subscript, NAME_tuple);
    *count = several ? length_of(subscript) : 1;
    fc_index *indices = allocate(*count * sizeof *indices);
    for (size_t i = 0; i < *count; i++)
        indices[i] = one_index(several ? py_item(subscript, py_int((intptr_t)i)) : subscript);
    return indices;
}

/* ---- Giving values ---- */

object describing_attribute(const char *attribute, const dimensions *shape, fc_dtype dtype) {
    if (!strcmp(attribute, "dtype"))
        return py_string(fc_dtype_name(dtype), strlen(fc_dtype_name(dtype)));
    if (!strcmp(attribute, "ndim")) return py_int(shape->rank);
    if (!strcmp(attribute, "size")) return py_int(fc_shape_size(shape_of(shape)));
    if (strcmp(attribute, "shape") != 0) return NULL;
    object lengths[FC_CONFIG_RANK] = {0};
    for (int axis = 0; axis < shape->rank; axis++) lengths[axis] = py_int(shape->lengths[axis]);
    return py_tuple((size_t)shape->rank, lengths);
}
