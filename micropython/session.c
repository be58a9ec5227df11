/* A graph over MicroPython's heap, and the operands in it. */
#include "binding.h"

/* The library keeps pointers into the middle of its memory, which the collector does not follow. So
 * the session lists every block by its start. */
typedef struct block {
    struct block *next, *previous;
} block;

static void *take_memory(void *data, size_t bytes, size_t alignment) {
    session *s = data;
    if (alignment < sizeof(void *)) alignment = sizeof(void *);
    block *b = bytes < PTRDIFF_MAX ? py_allocate(sizeof *b + alignment + bytes) : NULL;
    if (!b) return NULL;
    *b = (block){.next = s->blocks};
    if (b->next) b->next->previous = b;
    s->blocks = b;
    block **memory = (block **)(((uintptr_t)(b + 1) + alignment) & -alignment);
    memory[-1] = b;
    return memory;
}

static void give_back_memory(void *data, void *memory, size_t bytes) {
    (void)bytes;
    block *b = ((block **)memory)[-1];
    *(b->previous ? &b->previous->next : &((session *)data)->blocks) = b->next;
    if (b->next) b->next->previous = b->previous;
    py_free(b);
}

/* A callback that runs now may resize a buffer that the library is in the middle of. */
static bool let_others_run(void *data, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    py_handle_pending();
    bool writable;
    for (const input *in = ((session *)data)->inputs; in; in = in->next) {
        if (address_of(&in->at, &writable) != in->address)
            raise_new(NAME_RuntimeError, "a buffer was resized while it was in use");
    }
    return true;
}

session *session_start(void) {
    session *s = allocate(sizeof *s);
    s->context = fc_context_new(&(fc_allocator){take_memory, give_back_memory, s});
    s->graph = s->context ? fc_graph_new(s->context) : NULL;
    if (!s->graph) raise_new(NAME_MemoryError, "the heap is full");
    fc_context_set_progress(s->context, let_others_run, s);
    return s;
}

void session_end(session *s) {
    for (block *b = s->blocks, *next; b; b = next) {
        next = b->next;
        py_free(b);
    }
    for (input *in = s->inputs, *next; in; in = next) {
        next = in->next;
        py_free(in);
    }
    py_free(s);
}

void session_check(session *s, fc_status status) {
    if (status != FC_OK) raise_error(&s->error);
}

const fc_expr *session_node(session *s, const fc_expr *node) {
    session_check(s, fc_expr_status(node, &s->error));
    return node;
}

static const fc_expr *weak_number(fc_graph *graph, object x) {
    if (py_type_is_named(x, NAME_float)) return fc_numf(graph, py_to_float(x));
    if (py_type_is_named(x, NAME_int)) return fc_int(graph, integer_of(x));
    return fc_weak(graph, FC_BOOL, &(bool){py_is_true(x)});
}

const fc_expr *session_operand(session *s, object operand, const char *name_in_formula) {
    if (is_number(operand)) return weak_number(s->graph, operand);
    if (has_type(operand, TYPE_LAZY)) return lazy_tree(s, operand);
    for (const input *in = s->inputs; in && !name_in_formula; in = in->next) {
        if (in->source == operand) return in->leaf;
    }
    input *in = allocate(sizeof *in);
    *in = (input){s->inputs, operand, name_in_formula, .at = layout_of(operand)};
    in->address = address_of(&in->at, &in->writable);
    /* A list is a copy, so what is written to it would be lost. */
    unsigned flags = in->writable && !is_sequence(operand) ? 0 : FC_READ_ONLY;
    fc_view view = {in->address, in->at.dtype, flags, shape_of(&in->at.shape), in->at.strides};
    in->leaf = session_node(s, fc_wrap_view(s->graph, &view));
    s->inputs = in;
    s->input_count++;
    return in->leaf;
}

const fc_expr *session_destination(session *s, object *out, const fc_expr *value) {
    if (!*out) *out = new_array(fc_expr_dtype(value), fc_expr_shape(value));
    if (is_number(*out) || is_sequence(*out) || has_type(*out, TYPE_LAZY))
        raise_new(NAME_TypeError, "out must have a buffer");
    const fc_expr *leaf = session_operand(s, *out, NULL);
    /* A bare buffer has no shape of its own, so it takes the result's if their sizes agree. */
    bool is_bare = !has_type(*out, TYPE_ARRAY) && !py_type_is_named(*out, NAME_ndarray);
    fc_shape shape = fc_expr_shape(value);
    return is_bare && fc_shape_size(shape) == fc_shape_size(fc_expr_shape(leaf))
               ? fc_reshape(leaf, shape)
               : leaf;
}
