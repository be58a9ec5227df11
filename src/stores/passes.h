/* Passes: tasks that share their reading, and how they are cut into pieces. Like the splitter's
 * first half, this reads and writes no element. */
#ifndef FC_STORES_PASSES_H
#define FC_STORES_PASSES_H

#include "stores/split.h"

/* What each piece reads of a store, or writes. Leaves that lie close, as a stencil's do, are read
 * as one box, which reaches `spreads` indices past the first of them. */
typedef struct fc_store_access {
    const fc_array *array;
    const fc_store *store;
    fc_span *spans; /* `along` is an axis of the pass */
    ptrdiff_t *spreads;
    ptrdiff_t *steps; /* of the box; 0 where it has one index */
    bool is_cached;   /* a chunk that it reads may serve other pieces too */
} fc_store_access;

typedef struct fc_cuts {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    ptrdiff_t before[FC_CONFIG_RANK]; /* how much of the first piece lies before index 0 */
    ptrdiff_t counts[FC_CONFIG_RANK];
    int order[FC_CONFIG_RANK]; /* in which pieces go through the axes, from the slowest */
    ptrdiff_t count;
    int at_once; /* pieces that the budget lets threads take whole, reading included; or 0 */
} fc_cuts;

typedef struct fc_store_pass {
    fc_shape shape;
    uint32_t uncut;
    uint32_t inner;         /* axes to finish first, since states for the rest would be too large */
    const fc_task *ordered; /* one whose pieces must come in order, or NULL */
    const fc_task **tasks;
    fc_store_access *outputs; /* for each task; the store is NULL for memory */
    size_t task_count;
    fc_walk nodes;   /* of the tasks' streams */
    size_t *sources; /* for each of those that is a store's leaf, its read */
    fc_store_access *reads;
    size_t read_count;
    fc_cuts cuts;
    struct fc_store_pass *next;
} fc_store_pass;

typedef struct fc_piece {
    ptrdiff_t number;
    ptrdiff_t first[FC_CONFIG_RANK], lengths[FC_CONFIG_RANK];
} fc_piece;

/* They live in the graph of the tasks, whose list is used up. */
fc_status fc_gather_passes(fc_task *tasks, const fc_budget *budget, fc_store_pass **passes,
                           fc_error *error);

/* What a piece sees of an axis of some leaf, which has `length` and falls on `axis` of the pass. */
static inline ptrdiff_t fc_seen_length(const fc_store_pass *pass, const fc_piece *piece, int axis,
                                       ptrdiff_t length, ptrdiff_t *first) {
    bool is_whole = length == 1 || pass->uncut >> axis & 1;
    *first = is_whole ? 0 : piece->first[axis];
    return is_whole ? length : piece->lengths[axis];
}

/* The axis of the pass on which the first of a leaf's falls. */
int fc_first_pass_axis(fc_shape pass, const fc_expr *leaf);

void fc_region_of(const fc_store_pass *pass, const fc_store_access *access, const fc_piece *piece,
                  fc_region *region);

/* Whether it calls code of the user's that must stay on the calling thread. */
bool fc_is_serial(const fc_store_pass *pass);

/* ---- cuts.c ---- */

/* The chunks of a store, as they lie over a pass. */
typedef struct fc_grid {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    ptrdiff_t before[FC_CONFIG_RANK]; /* how much of the first chunk lies before index 0 */
} fc_grid;

void fc_grid_of(const fc_store_access *access, int rank, fc_grid *grid);

/* The bytes of the state that a task keeps for a part of its pass that has these lengths. */
double fc_state_bytes(const fc_task *task, const ptrdiff_t *lengths);

/* Fills in `cuts`, and which reads are cached. */
fc_status fc_cut_pass(fc_store_pass *pass, const fc_budget *budget, fc_error *error);

void fc_piece_at(const fc_store_pass *pass, ptrdiff_t number, fc_piece *piece);
/* One from index 0, no longer than the pass. */
void fc_piece_of(const fc_store_pass *pass, const ptrdiff_t *lengths, fc_piece *piece);

#endif
