/* An array is one allocation: this header, its lengths and strides, then its elements or state. */
#ifndef FC_CORE_ARRAY_H
#define FC_CORE_ARRAY_H

#include "fusecast/context.h"
#include "fusecast/style.h"

enum { FC_ARRAY_ALIGNMENT = 64 };

struct fc_array {
    fc_view view;  /* always has strides; if `indirect` they count elements and `data` is NULL */
    bool indirect; /* made by fc_array_custom: it has no strided memory */
    const fc_array_type *type; /* NULL for a plain array */
    void *state;
    fc_array *storage; /* retained: the array whose elements this one shares, or NULL */
    _Atomic size_t references;
    fc_allocator allocator; /* a copy, since an array may outlive its context */
    size_t bytes;
    ptrdiff_t lengths_and_strides[];
};

/* An array that owns uninitialised elements. `strides` lays them out without gaps in any order of
 * the axes; NULL is C order. */
fc_array *fc_array_dense(const fc_context *context, fc_dtype dtype, fc_shape shape,
                         const ptrdiff_t *strides, fc_error *error);

/* A plain array over `view`, which has strides and lies within `storage`, which it retains. */
fc_array *fc_array_over(const fc_array *storage, const fc_view *view, fc_error *error);

/* Refuses NULL, and an array without strided memory. */
fc_status fc_check_strided(const fc_array *array, fc_error *error);

#endif
