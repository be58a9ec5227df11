/* The parts of the binding. No object keeps a pointer into a buffer: it keeps the buffer's owner,
 * and asks for the address each time, since a resized bytearray moves. */
#ifndef FUSECAST_MICROPYTHON_BINDING_H
#define FUSECAST_MICROPYTHON_BINDING_H

#include <string.h>

#include "core/config.h"
#include "fusecast/fusecast.h"
#include "runtime.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct dimensions {
    int rank;
    ptrdiff_t lengths[FC_CONFIG_RANK];
} dimensions;

static inline fc_shape shape_of(const dimensions *d) { return (fc_shape){d->rank, d->lengths}; }

/* Where an array's elements lie in the buffer of `owner`. */
typedef struct layout {
    object owner;
    fc_dtype dtype;
    dimensions shape;
    ptrdiff_t strides[FC_CONFIG_RANK];
    ptrdiff_t offset;
    size_t bytes; /* that the buffer must still have */
} layout;

typedef struct array {
    const void *type;
    layout at;
} array;

/* ---- values.c: arguments, numbers and errors ---- */

SHARED _Noreturn FC_PRINTF(2, 3) void raise_new(name exception, const char *format, ...);
SHARED _Noreturn void raise_error(const fc_error *error);

/* Zeroed, and raises if the heap is full. */
SHARED void *allocate(size_t bytes);
SHARED void *new_object(own_type type, size_t bytes);
SHARED object new_function(function_body *body, object owner, int detail);

static inline bool has_type(object x, own_type type) { return py_type(x) == py_own_type(type); }
SHARED bool is_sequence(object x);
SHARED bool is_number(object x);
SHARED size_t length_of(object x);
SHARED const char *text_of(object string);
SHARED int64_t integer_of(object x);
SHARED fc_dtype dtype_of(object x);
/* An integer, or a tuple or list of them. */
SHARED dimensions dimensions_of(object x);
SHARED dimensions dimensions_like(fc_shape shape);
/* The indices of a subscript, in a new block. */
SHARED fc_index *indices_of(object subscript, size_t *count);

/* Matches the arguments with `names`, each of which ends in a zero byte. One that is left out or
 * None becomes NULL. */
SHARED void take_arguments(arguments given, const char *names, size_t required, size_t count,
                           object *taken);

/* shape, ndim, size and dtype; else NULL. */
SHARED object describing_attribute(const char *attribute, const dimensions *shape, fc_dtype dtype);

/* ---- operands.c ---- */

/* Of an Array, a ulab array or any buffer. A list is copied. */
SHARED layout layout_of(object operand);
/* Where its first element is now. It raises if the buffer has become too short. */
SHARED char *address_of(const layout *at, bool *writable);
SHARED array *new_array(fc_dtype dtype, fc_shape shape);
SHARED object element_at(const char *address, fc_dtype dtype);
/* The array, or its element if it has no axes. */
SHARED object array_or_number(array *a);
SHARED bool is_in_c_order(const layout *at);

/* ---- session.c ---- */

/* A buffer that a session's trees read or write. */
typedef struct input {
    struct input *next;
    object source;    /* as it was given */
    const char *name; /* in a formula, or NULL */
    layout at;
    char *address;
    bool writable;
    const fc_expr *leaf;
} input;

/* A graph and all its memory, which lives as long as the session can be reached. */
typedef struct session {
    struct block *blocks;
    fc_context *context;
    fc_graph *graph;
    input *inputs;
    size_t input_count;
    fc_error error;
} session;

SHARED session *session_start(void);
/* Frees at once what the collector would otherwise have to find. */
SHARED void session_end(session *s);
SHARED void session_check(session *s, fc_status status);
/* The same for a node, which it returns. */
SHARED const fc_expr *session_node(session *s, const fc_expr *node);

/* A weak number, a Lazy's tree or an array's leaf. */
SHARED const fc_expr *session_operand(session *s, object operand, const char *name_in_formula);
/* The leaf of `*out`, which becomes a new array like `value` if it is NULL. */
SHARED const fc_expr *session_destination(session *s, object *out, const fc_expr *value);

/* ---- lazy.c ---- */

SHARED const fc_expr *lazy_tree(session *s, object x);

/* ---- evaluate.c ---- */

/* `source` is a formula or a Lazy. Returns the result, or with `prepares` a Step that gives it. */
SHARED object run(object source, object names, object out, object casting, bool prepares);

#endif
