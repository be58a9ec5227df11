/* What the files of the sparse style share. */
#ifndef FC_STYLES_SPARSE_H
#define FC_STYLES_SPARSE_H

#include <string.h>

#include "fusecast/reduction.h"
#include "fusecast/sparse.h"
#include "fusecast/tree.h"

extern const fc_array_type fc_sparse_type;

/* ---- Lines: the rows of CSR, the columns of CSC, or a vector as a single line ---- */

typedef struct fc_entry {
    ptrdiff_t index;  /* along the line */
    ptrdiff_t source; /* among the caller's values */
} fc_entry;

/* Where lines lie among an array's elements, which are numbered in C order. Axis 0 counts lines
 * and axis 1 runs along one. */
typedef struct fc_place {
    ptrdiff_t first, lengths[2], steps[2];
} fc_place;

/* Entries by line and then by index. Equal indices are neighbours. */
typedef struct fc_lines {
    fc_sparse sparse;
    fc_place place;
    size_t item_size;
    /* Both NULL where the caller's own arrays are in this order. */
    const ptrdiff_t *starts;
    const fc_entry *entries;
} fc_lines;

static inline ptrdiff_t fc_stored_index(const fc_sparse *sparse, const void *indices, ptrdiff_t i) {
    if (sparse->index_dtype == FC_INT32) return ((const int32_t *)indices)[i];
    return (ptrdiff_t)((const int64_t *)indices)[i];
}

static inline ptrdiff_t fc_line_start(const fc_lines *lines, ptrdiff_t line) {
    const fc_sparse *sparse = &lines->sparse;
    if (lines->starts) return lines->starts[line];
    if (sparse->format == FC_SPARSE_VECTOR) return line ? sparse->count : 0;
    return fc_stored_index(sparse, sparse->starts, line);
}

static inline fc_entry fc_entry_at(const fc_lines *lines, ptrdiff_t at) {
    if (lines->entries) return lines->entries[at];
    return (fc_entry){fc_stored_index(&lines->sparse, lines->sparse.indices, at), at};
}

/* memcpy of one element, without a call. */
static inline void fc_copy_item(void *to, const void *from, size_t size) {
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else if (size == 1)
        memcpy(to, from, 1);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 16);
}

/* Adds one element to another as SciPy sums duplicates: in their own dtype. */
void fc_add_item(fc_dtype dtype, void *sum, const void *item);

/* Stores the value of the entry at `at` with its duplicates before `end`. Returns the next entry.
 */
static inline ptrdiff_t fc_take_value(const fc_lines *lines, ptrdiff_t at, ptrdiff_t end,
                                      void *value) {
    const char *values = lines->sparse.values;
    size_t size = lines->item_size;
    fc_entry entry = fc_entry_at(lines, at);
    fc_copy_item(value, values + (size_t)entry.source * size, size);
    while (++at < end && fc_entry_at(lines, at).index == entry.index)
        fc_add_item(lines->sparse.dtype, value,
                    values + (size_t)fc_entry_at(lines, at).source * size);
    return at;
}

/* The memory that fc_arrange_lines needs, or SIZE_MAX. */
size_t fc_arranged_size(const fc_lines *from, const fc_place *place);

/* The entries of `from`, sorted or not, that lie at `place`, which is a view's. */
fc_lines fc_arrange_lines(const fc_lines *from, const fc_place *place, void *memory);

/* ---- Arrays ---- */

enum { FC_SPARSE_PARTS = 3 };

typedef struct fc_sparse_state {
    fc_lines lines;
    fc_array *owned[FC_SPARSE_PARTS]; /* what the array keeps alive; any may be NULL */
} fc_sparse_state;

/* The caller's arrays as lines, in whatever order they are. */
fc_lines fc_stored_lines(const fc_sparse *sparse);

/* Takes over what `state` owns, also on failure. */
fc_array *fc_sparse_new(const fc_context *context, fc_sparse_state *state, fc_error *error);
void fc_sparse_release(void *state);

/* Writes a run of the array's elements, zeros included. */
void fc_expand_run(const fc_lines *lines, fc_run run, void *values);

/* ---- Trees ---- */

/* What a tree reads, laid out like the lines of its result. An axis on which it stretches has
 * length 1 and step 0. */
typedef struct fc_source {
    const fc_expr *node;
    const fc_lines *lines; /* NULL unless it is sparse */
    fc_place place;        /* in bytes from `data`, if it is dense */
    char *data;
    unsigned flags;
} fc_source;

/* A tree and its sources, from the left, in the memory of its graph. A reduction is a dense one. */
typedef struct fc_sparse_tree {
    const fc_expr *root;
    fc_graph *graph;
    fc_sparse_format format; /* of the result */
    ptrdiff_t lengths[2];    /* its lines, and the length of one */
    fc_source *sources;
    size_t source_count;
} fc_sparse_tree;

/* Finds the sources, and computes those that are neither sparse nor in memory. */
fc_status fc_list_tree(fc_sparse_tree *tree, const fc_expr *root, fc_error *error);

/* Builds the tree in `graph` over a leaf for each source. `revise`, which may be NULL, is shown
 * each new node, operands first, and answers as in fc_rewrite_options. */
typedef const fc_expr *fc_leaf_maker(fc_graph *graph, const fc_source *source, void *data);
const fc_expr *fc_over_sources(const fc_sparse_tree *tree, fc_graph *graph, fc_leaf_maker *make,
                               fc_replacer *revise, void *data);

/* A leaf over `count` lines of a dense source from `first`, or over the one that it has. */
const fc_expr *fc_dense_leaf(fc_graph *graph, const fc_source *source, ptrdiff_t first,
                             ptrdiff_t count);

/* An upper bound on the elements of the result at which a sparse source has an entry. */
ptrdiff_t fc_source_reach(const fc_sparse_tree *tree, const fc_source *source);

/* FC_OK if the tree is zero wherever its sparse sources all are; FC_DECLINED if it may not be. */
fc_status fc_check_zeros(fc_sparse_tree *tree, fc_error *error);

/* Computes the tree wherever a sparse source has an entry. */
fc_status fc_merge_entries(fc_sparse_tree *tree, fc_array **result, fc_error *error);

/* Computes a tree of any style as a sparse array, or declines. */
fc_status fc_sparse_result(const fc_expr *root, fc_array **result, fc_error *error);

/* ---- Reductions ---- */

/* Reduces a result of evaluation over every axis but `kept_axis`, which may be -1. */
fc_status fc_fold_entries(const fc_context *context, const fc_sparse *sparse,
                          const fc_expr *reduction, int kept_axis, fc_array *result,
                          fc_error *error);

/* Puts its value in the place of each reduction that can follow the stored entries. Declines if
 * there is none. */
fc_status fc_settle_reductions(const fc_expr **root, fc_error *error);

/* Hooks that the sparse styles share with that of their reductions. */
const fc_expr *fc_sparse_reduced(fc_style self, fc_reduction reduction, const fc_expr *x,
                                 const fc_reduce_options *options);
fc_status fc_sparse_copyto(fc_style self, const fc_expr *destination, const fc_expr *tree,
                           fc_error *error);

/* ---- For all ---- */

fc_status fc_sparse_out_of_memory(fc_error *error);

/* The style of a sparse array of this rank. */
fc_style fc_sparse_style(int rank);

#endif
