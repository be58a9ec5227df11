/* Stores: arrays that are read and written a box at a time, and so may be larger than memory.
 *
 * A store is an fc_array, so it and its views are operands and destinations like any other.
 * fc_assign, fc_materialize, their `_all` forms and formulas run a tree that has one in pieces,
 * within a budget of memory. In each pass a chunk is read once and written once. Reductions take an
 * earlier pass, and what is held between passes goes to a temporary file if it is large.
 *
 * Unless a store is `concurrent`, its functions are called on the thread that started the
 * evaluation, while other threads compute. So is the context's progress function: at the start and
 * between pieces, with a count of elements over all the passes. Shapes, casts and caps are checked
 * before the first write. After any later failure, the message's last line says how much had been
 * written.
 *
 * A prepared plan, fc_expr_read and another style's own loop read a few elements at a time. */
#ifndef FUSECAST_STORE_H
#define FUSECAST_STORE_H

#include "fusecast/evaluate.h"

FC_BEGIN_DECLS

/* Along axis i, `shape.lengths[i]` indices from `first[i]`, which are `steps[i]` apart. It has the
 * store's rank, lies within the store, and is never empty. Steps are positive. */
typedef struct fc_box {
    fc_shape shape;
    const ptrdiff_t *first, *steps;
} fc_box;

typedef struct fc_store {
    size_t size; /* sizeof(fc_store) */
    fc_dtype dtype;
    unsigned flags; /* FC_READ_ONLY; FC_BYTE_SWAPPED for the values of `read` and `write` */
    fc_shape shape;
    /* The lengths of a chunk, of which a part costs as much to read as the whole. NULL for elements
     * that lie in C order. Data in Fortran order is the transpose of such a store. */
    const ptrdiff_t *chunks;
    /* Each box that is written follows the last in C order, as a pipe needs. That holds for one
     * assignment to the whole store. */
    bool written_in_order;
    /* Its functions may be called from any threads at once, for boxes that share no element or
     * chunk that is written. If all stores allow that, each thread reads, computes and writes its
     * own pieces. */
    bool concurrent;
    /* Stores with the same address here, other than NULL, may hold the same elements. */
    const void *shares;
    void *data; /* for the functions */

    /* `values` has the box's elements in C order. Either may be NULL if `lend` never declines, or
     * if the store is never read or never written. */
    fc_status (*read)(void *data, fc_box box, void *values, fc_error *error);
    fc_status (*write)(void *data, fc_box box, const void *values, fc_error *error);
    /* Instead of both, for elements that lie in C order, as in a plain file: moves `count` of them
     * from number `first`. Runs that are close are moved as one, so a write may first read. */
    fc_status (*move_run)(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                          fc_error *error);

    /* Optional, to save a copy: memory of the store's own that has the box, such as a mapping.
     * `view` comes with its dtype, shape and flags, and with `strides` filled in for C order. Set
     * its `data`, and change the flags and strides if need be. `*loan` is yours to set. It may
     * return FC_DECLINED. Several boxes are out at once, and other threads use them. */
    fc_status (*lend)(void *data, fc_box box, bool to_write, fc_view *view, ptrdiff_t *strides,
                      void **loan, fc_error *error);
    /* Ends each loan. `written` is false if it was for reading, or if the piece failed. */
    fc_status (*take_back)(void *data, fc_box box, bool written, void *loan, fc_error *error);

    /* Optional: called when the array's last reference goes. */
    void (*release)(void *data);
} fc_store;

/* Copies `store`, with its lengths. On failure `release` is not called. */
FC_API fc_array *fc_array_store(const fc_context *context, const fc_store *store, fc_error *error);

/* A store in a file without a name, under TMPDIR, which goes when the array does. It starts as
 * zeros. */
FC_API fc_array *fc_array_temporary(const fc_context *context, fc_dtype dtype, fc_shape shape,
                                    fc_error *error);

/* The array's copy of its description, or NULL if it is no store. */
FC_API const fc_store *fc_store_of(const fc_array *array);

/* The bytes for the pieces in flight and for what is held in memory; 0 restores the default. A
 * piece passes it if one chunk needs more. A lower memory cap is the budget instead, and then such
 * a chunk is read in parts. What a routine needs whole, such as the operand of `median`, comes from
 * the context's allocator and counts towards the cap alone. */
#define FC_DEFAULT_STORE_BUDGET ((size_t)32 << 20)
FC_API void fc_context_set_store_budget(fc_context *context, size_t bytes);

/* ---- For a runner of your own, such as one that hands pieces to other machines ---- */

/* Assignments that give the tree's value when they are run in order; the last writes all of it.
 * Each destination is a view of a new store, which later sources read. Each source is element-wise
 * over leaves, or is a reduction or a routine's node over such operands; a reduction's destination
 * keeps its axes. There are none for an empty tree. They live in its graph, and no element is read.
 */
FC_API const fc_assignment *fc_split(const fc_expr *tree, size_t *count, fc_error *error);

/* The indices that a leaf has on one axis of its store. */
typedef struct fc_span {
    ptrdiff_t first, step, length;
    int along; /* the axis of the leaf on which they advance, or -1 if there is only one */
} fc_span;

/* Returns the store that `leaf` is a view of, and fills in a span for each of the store's axes.
 * NULL for any other node, and for a view that is empty or regroups the axes, as most reshapes do.
 */
FC_API const fc_array *fc_expr_window(const fc_expr *leaf, fc_span *spans);

FC_END_DECLS

#endif
