/* Arrays: reference-counted values that evaluation returns, and views of them.
 *
 * A function that returns `fc_array *` gives the caller one reference to release, or NULL on
 * failure. An array passed as an argument is only borrowed; whoever keeps it retains it. */
#ifndef FUSECAST_ARRAY_H
#define FUSECAST_ARRAY_H

#include "fusecast/base.h"

FC_BEGIN_DECLS

enum {
    FC_READ_ONLY = 1,
    FC_BYTE_SWAPPED = 2 /* stored in the other byte order than this machine's */
};

/* Describes memory that it does not own. Any byte strides and any alignment are allowed. */
typedef struct fc_view {
    void *data; /* the element at index 0 of every axis */
    fc_dtype dtype;
    unsigned flags;
    fc_shape shape;
    const ptrdiff_t *strides; /* in bytes; NULL, in a view passed to the library, means C order */
} fc_view;

/* ---- Making arrays. Owned elements are in C order. ---- */

FC_API fc_array *fc_array_empty(const fc_context *context, fc_dtype dtype, fc_shape shape,
                                fc_error *error);
FC_API fc_array *fc_array_zeros(const fc_context *context, fc_dtype dtype, fc_shape shape,
                                fc_error *error);
/* `value` points to one element of `dtype`. */
FC_API fc_array *fc_array_full(const fc_context *context, fc_dtype dtype, const void *value,
                               fc_shape shape, fc_error *error);
/* Copies `data`, which is in C order. */
FC_API fc_array *fc_array_from(const fc_context *context, fc_dtype dtype, const void *data,
                               fc_shape shape, fc_error *error);
/* A double rounds integers from 2^53 on, so an integer dtype refuses such a start or step. The
 * second function is exact, and in C the first name calls it when given signed integers alone. */
FC_API fc_array *fc_array_arange(const fc_context *context, fc_dtype dtype, double start,
                                 double stop, double step, fc_error *error);
FC_API fc_array *fc_array_arange_int(const fc_context *context, fc_dtype dtype, int64_t start,
                                     int64_t stop, int64_t step, fc_error *error);
#ifndef __cplusplus
/* clang-format off */
#define fc_array_arange(context, dtype, start, stop, step, error)                                  \
    _Generic((start) + (stop) + (step) + 0LL, long long: fc_array_arange_int,                      \
             default: fc_array_arange)(context, dtype, start, stop, step, error)
/* clang-format on */
#endif
FC_API fc_array *fc_array_linspace(const fc_context *context, fc_dtype dtype, double start,
                                   double stop, ptrdiff_t count, fc_error *error);
/* Borrows the memory, which must outlive the array. */
FC_API fc_array *fc_array_wrap(const fc_context *context, const fc_view *view, fc_error *error);

/* Both are thread-safe and accept NULL. */
FC_API fc_array *fc_array_retain(const fc_array *array);
FC_API void fc_array_release(fc_array *array);

/* ---- Reading arrays. What these return lives as long as the array. ---- */

FC_API fc_dtype fc_array_dtype(const fc_array *array);
FC_API fc_shape fc_array_shape(const fc_array *array);
/* Both are NULL for an array type that has no strided memory. */
FC_API const fc_view *fc_array_view(const fc_array *array);
FC_API void *fc_array_data(const fc_array *array);

/* ---- Views. They share the elements and keep them alive. ---- */

typedef enum fc_index_kind {
    FC_INDEX_SLICE = 0,
    FC_INDEX_AT = 1,
    FC_INDEX_NEW_AXIS = 2,
    FC_INDEX_ELLIPSIS = 3
} fc_index_kind;

/* One entry between the brackets of NumPy's basic indexing. */
typedef struct fc_index {
    fc_index_kind kind;
    ptrdiff_t start, stop, step;
} fc_index;

#define FC_OMITTED PTRDIFF_MIN /* a part of a slice that is left out, as in `x[1:]` */
#define FC_SLICE(start, stop, step) ((fc_index){FC_INDEX_SLICE, (start), (stop), (step)})
#define FC_WHOLE_AXIS FC_SLICE(FC_OMITTED, FC_OMITTED, 1)
#define FC_AT(position) ((fc_index){FC_INDEX_AT, (position), 0, 0})
#define FC_NEW_AXIS ((fc_index){FC_INDEX_NEW_AXIS, 0, 0, 0})
#define FC_ELLIPSIS ((fc_index){FC_INDEX_ELLIPSIS, 0, 0, 0})

#ifndef __cplusplus
/* Expands to both `indices` and `count`: `fc_array_slice(a, FC_INDICES(FC_AT(0)), &error)`. */
#define FC_INDICES(...)                                                                            \
    (const fc_index[]){__VA_ARGS__}, sizeof((fc_index[]){__VA_ARGS__}) / sizeof(fc_index)
#endif

FC_API fc_array *fc_array_slice(const fc_array *array, const fc_index *indices, size_t count,
                                fc_error *error);
/* `axes` has one entry per axis; NULL reverses them. */
FC_API fc_array *fc_array_transpose(const fc_array *array, const int *axes, fc_error *error);
/* One length may be -1. It fails where the strides would need a copy. */
FC_API fc_array *fc_array_reshape(const fc_array *array, fc_shape shape, fc_error *error);
/* The view is read-only. */
FC_API fc_array *fc_array_broadcast_to(const fc_array *array, fc_shape shape, fc_error *error);

/* False if the two are proved to have no byte in common. */
FC_API bool fc_views_may_overlap(const fc_view *a, const fc_view *b);

FC_END_DECLS

#endif
