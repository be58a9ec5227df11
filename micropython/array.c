/* The type Array: a result, or a shape over someone's buffer. */
#include "binding.h"

static object nested_lists(const layout *at, int axis, const char *address) {
    if (axis == at->shape.rank) return element_at(address, at->dtype);
    object list = py_list();
    for (ptrdiff_t i = 0; i < at->shape.lengths[axis]; i++) {
        py_append(list, nested_lists(at, axis + 1, address + i * at->strides[axis]));
    }
    return list;
}

static object to_list(const function *self, arguments given) {
    take_arguments(given, "", 0, 0, NULL);
    const layout *at = &((const array *)self->owner)->at;
    bool writable;
    return nested_lists(at, 0, address_of(at, &writable));
}

void array_attribute(object self, size_t interned, object *result) {
    if (*result) return; /* it is being set or deleted */
    const layout *at = &((const array *)self)->at;
    const char *attribute = text_of(py_interned(interned));
    *result = !strcmp(attribute, "tolist") ? new_function(to_list, self, 0)
                                           : describing_attribute(attribute, &at->shape, at->dtype);
}

object array_unary(int op, object self) {
    const layout *at = &((const array *)self)->at;
    if (op == PY_BOOL)
        raise_new(NAME_ValueError, "the truth of an array is ambiguous: use any or all");
    return op == PY_LEN && at->shape.rank ? py_int(at->shape.lengths[0]) : NULL;
}

object array_subscript(object self, object index, object value) {
    if (!value) return NULL; /* it is being deleted */
    size_t count;
    const fc_index *indices = indices_of(index, &count);
    session *s = session_start();
    const fc_expr *part = session_node(s, fc_slice(session_operand(s, self, NULL), indices, count));
    object result = py_none();
    if (value == PY_READ) {
        const fc_view *view = fc_expr_view(part);
        array *a = new_object(TYPE_ARRAY, sizeof *a);
        a->at = s->inputs->at;
        a->at.shape = dimensions_like(view->shape);
        a->at.offset += (char *)view->data - s->inputs->address;
        for (int axis = 0; axis < view->shape.rank; axis++)
            a->at.strides[axis] = view->strides[axis];
        result = array_or_number(a);
    } else {
        session_check(s, fc_assign(part, session_operand(s, value, NULL), &s->error));
    }
    session_end(s);
    return result;
}

/* A memoryview of a later part would not keep the block alive. */
intptr_t array_buffer(object self, py_buffer *buffer, uintptr_t flags) {
    enum { FOR_WRITING = 2 };
    const layout *at = &((const array *)self)->at;
    bool writable;
    char *address = address_of(at, &writable);
    if (at->offset || !is_in_c_order(at) || (flags & FOR_WRITING && !writable)) return 1;
    size_t bytes = (size_t)fc_shape_size(shape_of(&at->shape)) * fc_dtype_size(at->dtype);
    *buffer = (py_buffer){address, bytes, "BbBhHiIqQefd"[at->dtype - FC_BOOL]};
    return 0;
}
