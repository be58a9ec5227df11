/* Computing one piece of a pass, from parts that are in memory. */
#ifndef FC_STORES_PIECES_H
#define FC_STORES_PIECES_H

#include "stores/passes.h"

/* A reduction's state; or in `value` a scan's last result, a selection, or sums to add. */
typedef struct fc_partial {
    fc_array *value, *extra, *residue;
    ptrdiff_t count;
} fc_partial;

void fc_partial_release(fc_partial *partial);

/* What a task carries from piece to piece: a partial for each run of pieces that is under way. */
typedef struct fc_carried {
    fc_partial *partials;
    ptrdiff_t count;
    ptrdiff_t taken; /* by a selection so far */
} fc_carried;

/* How many a task needs. */
ptrdiff_t fc_partial_count(const fc_store_pass *pass, const fc_task *task);

/* Whether pieces give partials, which are then taken in order, and not parts of the destination. */
bool fc_gives_partials(const fc_store_pass *pass, const fc_task *task);

typedef struct fc_piece_work {
    const fc_store_pass *pass;
    fc_piece piece;
    fc_part *inputs;      /* for each read */
    fc_part *outputs;     /* these three are for each task */
    fc_partial *partials; /* given */
    fc_carried *carried;
} fc_piece_work;

/* Only scans and gathers need the pieces to come one at a time. */
fc_status fc_compute_piece(const fc_piece_work *work, const fc_context *context, fc_error *error);

/* Takes in the partial that a piece gave for one task, and writes the results that it completes.
 * Their number is added to `*written`. */
fc_status fc_take_partial(const fc_piece_work *work, size_t task, const fc_context *context,
                          ptrdiff_t *written, fc_error *error);

/* The elements of a destination that a piece stands for. */
ptrdiff_t fc_elements_in_piece(const fc_store_pass *pass, const fc_piece *piece,
                               const fc_expr *leaf);

/* For a gather: the int64 number of the piece of the table in which each index falls, ascending. */
fc_status fc_gathered_pieces(const fc_store_pass *pass, const fc_context *context,
                             fc_array **numbers, fc_error *error);

#endif
