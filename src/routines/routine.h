/* What the routines share. A routine is a row in table.c and a function that spells it in simpler
 * nodes. That function reads its arguments by NumPy's names:
 *
 *   const fc_expr *x = fc_read_value(call, "a");
 *   int axis = fc_read_axis(call, "axis", x->shape.rank, 0);
 *   if (call->failure) return NULL;
 *
 * A reader that fails keeps the first error node in `failure`, which becomes the routine's result,
 * and returns something harmless. */
#ifndef FC_ROUTINES_ROUTINE_H
#define FC_ROUTINES_ROUTINE_H

#include "core/dtype.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/typing.h"
#include "fusecast/routines.h"

enum { FC_MOST_PARAMETERS = 8 };

typedef struct fc_routine_call fc_routine_call;
typedef const fc_expr *fc_routine_builder(fc_routine_call *call);

typedef struct fc_routine_row {
    const char *name;
    /* NumPy's, in order and with spaces between. Those after a `*` need their keyword. */
    const char *parameters;
    fc_routine_builder *build;
    int required;
    int variant; /* tells apart the rows that share a builder */
} fc_routine_row;

struct fc_routine_call {
    fc_graph *graph;
    const char *name;
    const fc_routine_row *row;
    fc_op function; /* the `add` of "add.reduce" */
    const fc_argument *given[FC_MOST_PARAMETERS];
    const fc_expr *failure;
};

/* ---- table.c ---- */

/* NULL if there is none. `function` may be NULL. */
const fc_routine_row *fc_find_routine(const char *name, fc_op *function);

/* ---- arguments.c ---- */

/* The position of a parameter, or -1. */
int fc_parameter_position(const fc_routine_row *row, const char *name);

/* Fills in `call->given`, or fails. */
void fc_match_arguments(fc_routine_call *call, const fc_argument *arguments, size_t count);

/* Fails the call with "name: message", unless it has failed already. Returns the failure. */
const fc_expr *fc_routine_fail(fc_routine_call *call, fc_status status, const char *format, ...)
    FC_PRINTF(3, 4);
/* Fails the call if `x` is an error node. Returns `x`. */
const fc_expr *fc_checked(fc_routine_call *call, const fc_expr *x);

/* NULL for an argument that is left out or None, or that the routine does not have. */
const fc_argument *fc_given(const fc_routine_call *call, const char *name);

/* For the few parameters where None is not the default. */
bool fc_is_given_as_none(const fc_routine_call *call, const char *name);

/* A list becomes an array. These give an error node for what is no value. */
const fc_expr *fc_argument_value(fc_routine_call *call, const fc_argument *argument);
const fc_expr *fc_read_value(fc_routine_call *call, const char *name);
/* The same, but never a weak number. */
const fc_expr *fc_read_array(fc_routine_call *call, const char *name);
const fc_expr *fc_read_optional(fc_routine_call *call, const char *name, const fc_expr *otherwise);

ptrdiff_t fc_argument_integer(fc_routine_call *call, const fc_argument *argument, const char *name);
ptrdiff_t fc_read_integer(fc_routine_call *call, const char *name, ptrdiff_t otherwise);
/* One integer or a tuple of at most FC_CONFIG_RANK. Returns how many, and 0 if it is left out. */
int fc_read_integers(fc_routine_call *call, const char *name, ptrdiff_t *values);
double fc_read_real(fc_routine_call *call, const char *name, double otherwise);
bool fc_read_flag(fc_routine_call *call, const char *name, bool otherwise);
fc_dtype fc_read_dtype(fc_routine_call *call, fc_dtype otherwise);
/* The position of the text among `choices`, which end with NULL; 0 if it is left out. */
int fc_read_choice(fc_routine_call *call, const char *name, const char *const *choices);

int fc_checked_axis(fc_routine_call *call, ptrdiff_t axis, int rank);
int fc_read_axis(fc_routine_call *call, const char *name, int rank, int otherwise);
/* Distinct axes, in the order given. Returns how many, and 0 if they are left out. */
int fc_read_axes(fc_routine_call *call, const char *name, int rank, int *axes);
/* `axis`, `keepdims`, `dtype` and `ddof`. `axes` has room for FC_CONFIG_RANK, and backs them. */
fc_reduce_options fc_read_reduce_options(fc_routine_call *call, int rank, int *axes);

/* ---- parts.c: what several routines are built from ---- */

static inline const fc_expr *fc_truth(fc_graph *graph, bool value) {
    return fc_weak(graph, FC_BOOL, &value);
}

/* `x` with axes of length 1 around its own, which then start at `first`. */
const fc_expr *fc_with_rank(const fc_expr *x, int rank, int first);
const fc_expr *fc_slice_along(const fc_expr *x, int axis, fc_index index);
const fc_expr *fc_flattened(const fc_expr *x);
/* `x` as float64, unless it is a float or complex already. */
const fc_expr *fc_inexact(const fc_expr *x);
/* `x`, or its held values if computing it twice would be noticed. */
const fc_expr *fc_rereadable(const fc_expr *x);
/* Parts of one shape along a new axis. */
const fc_expr *fc_stacked(const fc_expr **parts, size_t count, int axis, fc_dtype dtype);
/* `indices` broadcast, and there is one for each axis of `table`. */
const fc_expr *fc_taken(const fc_expr *table, const fc_expr *const *indices, fc_edge edge);
/* Where each element of `x` belongs in the sorted vector `table`. */
const fc_expr *fc_searched(const fc_expr *table, const fc_expr *x, bool right);

/* ---- The builders, by file ---- */

fc_routine_builder fc_build_masked_reduction, fc_build_nan_reduction, fc_build_nan_to_num,
    fc_build_isclose, fc_build_count_nonzero, fc_build_select; /* gaps.c */
fc_routine_builder fc_build_average, fc_build_ptp, fc_build_norm,
    fc_build_quantile; /* statistics.c */
fc_routine_builder fc_build_getitem, fc_build_setitem, fc_build_at, fc_build_take,
    fc_build_take_along_axis; /* indexing.c */
fc_routine_builder fc_build_searchsorted, fc_build_digitize, fc_build_isin,
    fc_build_interp; /* searches.c */
fc_routine_builder fc_build_roll, fc_build_diff, fc_build_flip, fc_build_pad,
    fc_build_join; /* shifts.c */
fc_routine_builder fc_build_swapaxes, fc_build_moveaxis, fc_build_expand_dims, fc_build_squeeze,
    fc_build_ravel, fc_build_broadcast_to, fc_build_outer, fc_build_measure;  /* shapes.c */
fc_routine_builder fc_build_arange, fc_build_linspace, fc_build_full;         /* sources.c */
fc_routine_builder fc_build_cumulative, fc_build_accumulate, fc_build_reduce; /* scans.c */
fc_routine_builder fc_build_bincount, fc_build_histogram;                     /* counts.c */

/* Variants. */
enum { FC_SKIPS_NAN = 1, FC_IN_PERCENT = 2, FC_IS_MEDIAN = 4, FC_MULTIPLIES = 8 };
enum { FC_MEASURE_SIZE, FC_MEASURE_LENGTH, FC_MEASURE_RANK, FC_MEASURE_SHAPE };

/* gaps.c: the reduction of `x` with the call's `where` and `initial`. */
const fc_expr *fc_reduction_of_call(fc_routine_call *call, fc_reduction reduction, const fc_expr *x,
                                    const fc_reduce_options *options, bool skips_nan);
/* sources.c */
const fc_expr *fc_evenly_spaced(const fc_expr *start, const fc_expr *stop, ptrdiff_t count,
                                bool endpoint);

#endif
