/* The functions and methods that a region may call. fusecast/_fuse/known.py lists them. */
#ifndef FUSECAST_PYTHON_FUSE_KNOWN_H
#define FUSECAST_PYTHON_FUSE_KNOWN_H

#include "region.h"

/* These two are in known.py too, in the same order. */
typedef enum form {
    FORM_ELEMENTWISE,
    FORM_FLOAT_ONLY, /* element-wise, but alike in the engine only for float32 and float64 */
    FORM_OUTER,
    FORM_CLIP,
    FORM_ROUND,
    FORM_ROUTINE,
    FORM_ROUTINE_OF_FLOATS,
    FORM_REDUCTION,
    FORM_DENSE_ROUTINE, /* this and the next four are not offered to a style */
    FORM_FALLIBLE_ROUTINE,
    FORM_JOIN,
    FORM_LOOK_UP,
    FORM_BINCOUNT,
    FORM_CAST,
    FORM_COPY_IN_C_ORDER,
    FORM_FULL_LIKE,
    FORM_EMPTY_LIKE,
    FORM_AS_ARRAY,
    FORM_LENGTH,
    FORM_OF_NUMBERS, /* has no effect, and is called as it is if all its arguments are numbers */
    FORM_UNFUSED     /* has no effect, and is called as it is if all its arguments are plain */
} form;

typedef enum role {
    X,
    Y,
    Z,
    OUT,
    AXIS,
    DTYPE,
    KEEPDIMS,
    DDOF,
    OPTION,
    OTHER_OPTION,
    WEIGHTS, /* or any other third array */
    MASK,
    ROLE_COUNT
} role;

struct known_function {
    PyObject *callable;
    form form;
    const char *name;     /* the engine's */
    int code;             /* an fc_op, an fc_reduction, or the number to fill with */
    PyObject *positional; /* bytes: the role of each argument */
    PyObject *keywords;   /* a dict from names to roles */
    const known_function *outer, *accumulate; /* of a ufunc */
};

/* NULL for a callable that is not known. */
const known_function *function_at(PyObject *callable);

/* ---- routines.c ---- */

/* `given` is by role. NULL, with no reason, unless the engine gives NumPy's result and layout. */
value *call_routine(run *r, const known_function *function, value *const *given);

#endif
