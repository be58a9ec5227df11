/* Runs a compiled loop that reads tables itself. The block is cut into pieces over which each
 * shifted table lies at even strides. For `roll(x, 1, axis=1) + roll(x, -1, axis=1)` they are the
 * first column, the columns between, and the last.
 *
 * The loop checks nothing. What it cannot read in place, such as a pad's zeros or negative indices,
 * is first put right in a buffer. */
#include "exec/job.h"
#include "kernels/take.h"

#if FC_HAVE_COMPILER
enum { BUFFER_BYTES = 8192 };

typedef struct piece {
    ptrdiff_t row, column, rows, columns;
} piece;

typedef struct runner {
    fc_job *job;
    const fc_step *step;
    char *const *at;
    uint32_t unresolved; /* the tables' places of the gathers with an index out of range */
    ptrdiff_t room;      /* in the buffer, for each look-up */
} runner;

static ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

/* The block of the look-up's kernel, but for its result. */
static fc_strided_block block_of(const runner *r, const fc_loop_lookup *lookup, piece p,
                                 char **at) {
    const fc_loop *loops = r->step->loops;
    int before = lookup->table - 1;
    return (fc_strided_block){p.rows, p.columns, at + before, loops[1].strides + before,
                              loops[0].strides + before};
}

/* As unsigned numbers, negative indices are out of range too. */
static bool are_in_range(const runner *r, const fc_loop_lookup *lookup, piece all) {
    const fc_indexed_axis *axis = lookup->kernel->axes;
    fc_dtype dtype = axis->index_dtype + fc_has_sign(axis->index_dtype);
    if (fc_item_size(dtype) <= 2 && axis->length >> 8 * fc_item_size(dtype)) return true;
    const fc_reducer *largest = r->job->plan->kernels->reducer(FC_MAX, dtype);
    uint64_t most = 0;
    fc_fold fold = {{&most, NULL}, r->at[lookup->table + 1], 1, all.columns, .uncached = true};
    ptrdiff_t stride = r->step->loops[1].strides[lookup->table + 1];
    for (ptrdiff_t row = 0; row < (stride ? all.rows : 1); row++) {
        fold.in = r->at[lookup->table + 1] + row * stride;
        largest->along(&fold);
    }
    return most < (uint64_t)axis->length;
}

/* The item size of what the look-up puts in the buffer. */
static ptrdiff_t buffered_size(const fc_loop_lookup *lookup) {
    const fc_strided *kernel = lookup->kernel;
    return (ptrdiff_t)fc_item_size(lookup->gathers ? kernel->axes->index_dtype : kernel->dtype);
}

/* Points the loop's places at the piece, which it shrinks to what one call can do. Returns the
 * tables' places of the look-ups that need the buffer. */
static uint32_t find_places(const runner *r, piece *p, char **at, ptrdiff_t *strides) {
    const fc_loop *loops = r->step->loops;
    for (int i = 0; i < r->step->place_count; i++) {
        strides[i] = loops[1].strides[i];
        ptrdiff_t offset = p->row * strides[i] + p->column * loops[0].strides[i];
        at[i] = (char *)((uintptr_t)r->at[i] + (uintptr_t)offset);
    }
    uint32_t buffered = r->unresolved;
    ptrdiff_t widest = 0;
    for (const fc_loop_lookup *lookup = r->step->as.loop->lookups; lookup; lookup = lookup->next) {
        ptrdiff_t size = buffered_size(lookup);
        if (!lookup->gathers) {
            fc_strided_block block = block_of(r, lookup, *p, at);
            fc_even_part part = fc_take_evenly(lookup->kernel, &block);
            p->rows = part.rows, p->columns = part.columns;
            if (part.from && (part.column_stride == size || part.columns == 1)) {
                at[lookup->table] = part.from;
                strides[lookup->table] = part.row_stride;
            } else {
                buffered |= 1U << lookup->table;
            }
        }
        if (buffered >> lookup->table & 1 && size > widest) widest = size;
    }
    if (!widest) return 0;
    p->columns = smaller(p->columns, r->room / widest);
    p->rows = smaller(p->rows, r->room / (widest * p->columns));
    return buffered;
}

static bool fill_buffer(const runner *r, const fc_loop_lookup *lookup, piece p, char *buffer,
                        char **at, ptrdiff_t *strides) {
    fc_strided_block block = block_of(r, lookup, p, at);
    char *own[FC_LOOP_PLACES] = {buffer};
    ptrdiff_t along[FC_LOOP_PLACES] = {buffered_size(lookup)};
    ptrdiff_t down[FC_LOOP_PLACES] = {p.columns * along[0]};
    for (int i = 1; i <= 1 + lookup->kernel->axis_count; i++)
        own[i] = block.at[i], down[i] = block.row_strides[i], along[i] = block.column_strides[i];
    block = (fc_strided_block){p.rows, p.columns, own, down, along};
    at[lookup->table + lookup->gathers] = buffer;
    strides[lookup->table + lookup->gathers] = down[0];
    return fc_call_kernel(r->job, lookup->gathers ? fc_resolve_indices : fc_take_kernel,
                          lookup->kernel, &block);
}

/* Runs as much as it can from the piece's first element on, and shrinks the piece to that. */
static bool run_corner(const runner *r, piece *p) {
    _Alignas(64) char buffer[BUFFER_BYTES];
    char *at[FC_LOOP_PLACES], *free = buffer;
    ptrdiff_t strides[FC_LOOP_PLACES];
    uint32_t buffered = find_places(r, p, at, strides);
    for (const fc_loop_lookup *lookup = r->step->as.loop->lookups; buffered && lookup;
         lookup = lookup->next, free += r->room) {
        if (buffered >> lookup->table & 1 && !fill_buffer(r, lookup, *p, free, at, strides))
            return false;
    }
    fc_loop_run(r->step->as.loop->code, p->rows, p->columns, at, strides);
    return true;
}

/* The first piece sets the height of a band, and the first of each strip its width. */
static bool run_band(const runner *r, piece *band) {
    piece p = *band;
    for (ptrdiff_t column = 0; column < band->columns; column += p.columns) {
        p.columns = band->columns - column;
        for (ptrdiff_t done = 0; done < band->rows; done += p.rows) {
            p = (piece){band->row + done, column, band->rows - done, p.columns};
            if (!run_corner(r, &p)) return false;
            if (!column) band->rows = p.rows;
        }
    }
    return true;
}

bool fc_run_lookups(fc_job *job, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                    char *const *at) {
    runner r = {job, step, at, 0, 0};
    piece band = {0, 0, rows, columns};
    int count = 0;
    for (const fc_loop_lookup *lookup = step->as.loop->lookups; lookup; lookup = lookup->next) {
        if (lookup->gathers && !are_in_range(&r, lookup, band)) r.unresolved |= 1U << lookup->table;
        count++;
    }
    r.room = count ? BUFFER_BYTES / count & -64 : 0;
    for (; band.row < rows; band.row += band.rows) {
        band.rows = rows - band.row;
        if (!run_band(&r, &band)) return false;
    }
    return true;
}
#endif
