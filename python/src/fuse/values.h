/* What a run of a region has on its stack and in its variables, in place of Python's objects. */
#ifndef FUSECAST_PYTHON_FUSE_VALUES_H
#define FUSECAST_PYTHON_FUSE_VALUES_H

#include "../binding.h"

/* Arrays of more axes and longer tuples are left to Python. */
enum { MOST_AXES = 6, MOST_ITEMS = 12 };

typedef enum value_kind {
    VALUE_OBJECT,    /* anything that is none of the rest */
    VALUE_NUMBER,    /* Python's, or a NumPy scalar */
    VALUE_MEMORY,    /* an array, or a view of one that may have no object yet */
    VALUE_PENDING,   /* an array that is not computed yet; computing it turns it into MEMORY */
    VALUE_SELECTION, /* `x[mask]`, kept as its two operands in case it is assigned back */
    VALUE_TUPLE,
    VALUE_SLICE, /* its items are start, stop and step */
    VALUE_METHOD /* a known method; its operand is the receiver */
} value_kind;

typedef struct known_function known_function;

/* No user's function reaches a region, so its number can mean a window: see windows.c. */
#define OP_WINDOW FC_USER_FUNCTION
#define OP_ROUTINE ((fc_op)-2)

/* How a pending array comes from its operands. */
typedef struct recipe {
    fc_op op;          /* FC_CAST also stretches a number; FC_NO_OP for a reduction */
    uint8_t reduction; /* an fc_reduction */
    uint8_t axes;      /* those that are reduced, a bit for each */
    uint8_t dtype;     /* the `dtype=` of a reduction */
    bool keepdims;
    int32_t ddof;
} recipe;

typedef struct value {
    struct value *previous; /* in its pool */
    struct value *became;   /* what a pending array is after `t += x`, for all that name it */
    struct value *owner;    /* of MEMORY: the value whose object keeps the elements alive */
    PyObject *object;       /* owned, or NULL until one is needed */
    uint64_t visit;         /* the last walk that came by */
    uint32_t place;         /* its position in that walk */
    uint32_t serial;        /* operands have lower ones than their users */
    value_kind kind;
    fc_dtype dtype;
    uint16_t height;     /* of the pending arrays under it */
    int16_t input_of;    /* 1 more than the variable that it came in, or 0 */
    uint8_t rank, count; /* `count` is of operands, or items */
    bool is_weak;        /* a Python number */
    bool is_literal;     /* a constant of the code, which a plan may build in */
    bool is_named;       /* more than the stack refers to it */
    bool is_fresh;       /* new memory, which nothing outside the run has seen */
    bool is_writable, is_mapped;
    bool is_expendable; /* an input that may be overwritten once it is dead */
    bool has_windows;
    bool is_dense;    /* a mask that has been counted, and picks many */
    bool is_wanted;   /* by the computation under way */
    ptrdiff_t offset; /* of a view, in bytes from the start of what it is taken from */
    ptrdiff_t elements;
    struct value *operands[4]; /* three, and the record of a routine */
    union {
        char *data;
        recipe how;
        const known_function *method;
        bool truth;
        int32_t small_integer;
        int64_t integer;
        double real;
        npy_cdouble element; /* room for any number */
    };
    union {
        /* A pending array has the strides that NumPy would have given it. */
        struct {
            ptrdiff_t lengths[MOST_AXES], strides[MOST_AXES];
        };
        struct value *items[MOST_ITEMS];
    };
} value;

/* Values that are freed together. */
typedef struct pool {
    value *last;
    value *room, *room_end;
    struct chunk *chunks;
    uint32_t count;
} pool;

/* These give NULL, with MemoryError set, when out of memory. */
value *new_value(pool *values, value_kind kind);
value *value_of_object(pool *values, PyObject *object);
/* Takes over a new reference, which may be NULL. */
value *value_of_result(pool *values, PyObject *object);
/* Turns a tuple or a slice that is still an OBJECT into its items. Leaves the rest alone. */
bool open_value(pool *values, value *x);
void free_pool(pool *values);

/* Borrowed. `x` has no part that is pending or a selection. */
PyObject *object_of_value(value *x);

/* A number that no earlier walk over values has had. */
uint64_t new_visit(void);

static inline bool is_array_value(const value *x) {
    return x->kind == VALUE_MEMORY || x->kind == VALUE_PENDING;
}
static inline bool is_window(const value *x) {
    return x->kind == VALUE_PENDING && x->how.op == OP_WINDOW;
}
/* Whether it is pending, and each element comes from those of its operands at the same place. */
static inline bool is_elementwise(const value *x) {
    return x->kind == VALUE_PENDING && x->how.op >= FC_CAST;
}
static inline bool is_none(const value *x) { return x->object == Py_None; }
static inline bool is_weak_integer(const value *x) { return x->is_weak && x->dtype == FC_INT64; }
static inline bool is_integer_dtype(fc_dtype dtype) {
    return dtype >= FC_INT8 && dtype <= FC_UINT64;
}
static inline bool is_complex_dtype(fc_dtype dtype) { return dtype >= FC_COMPLEX64; }
static inline fc_shape shape_of(const value *x) { return (fc_shape){x->rank, x->lengths}; }

static inline value *current(value *x) {
    while (x->became) x = x->became;
    return x;
}

/* FC_NO_DTYPE unless results of this dtype are exactly what the engine makes. */
fc_dtype exact_dtype(const PyArray_Descr *descr);
/* False for anything but an integer that Python would take as an index. */
bool read_integer(const value *x, ptrdiff_t *integer);

/* ---- layouts.c: shapes, and the strides that NumPy gives new arrays ---- */

bool have_one_shape(const value *a, const value *b);
bool is_same_view(const value *a, const value *b);
bool may_overlap(const value *a, const value *b);
bool is_in_c_order(const value *x);
fc_view view_of_value(const value *x);
size_t bytes_of(const value *x);
void copy_shape(value *to, const value *from);
/* Sets the shape of `result`. False if the shapes do not broadcast under `rules`. */
bool broadcast_operands(value *result, value *const *operands, int count, unsigned rules);

void lay_out_in_c_order(value *result);
/* As a ufunc lays out its result. */
void lay_out_as_operands(value *result, value *const *operands, int count);
/* As `np.empty_like` does. */
void lay_out_like(value *result, const value *model);
void lay_out_reduction(value *result, const value *operand);

#endif
