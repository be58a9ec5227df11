/* Steps that fold a block into the states of a reduction: by its reducer, or in a compiled loop. */
#include "exec/job.h"

/* Some rows and columns of the block. */
typedef struct piece {
    const fc_cursor *cursor;
    const fc_step *step;
    char *const *at;
    ptrdiff_t row, column, rows, columns;
} piece;

static char *start_of(const piece *p, int place) {
    const fc_loop *loops = p->step->loops;
    ptrdiff_t offset = p->row * loops[1].strides[place] + p->column * loops[0].strides[place];
    return (char *)((uintptr_t)p->at[place] + (uintptr_t)offset);
}

static fc_states states_of(const piece *p) {
    const fc_cursor *cursor = p->cursor;
    const fc_reducer *reducer = cursor->nest->reducer;
    ptrdiff_t state = fc_as_position(start_of(p, 0)) - cursor->first_state;
    return (fc_states){(char *)cursor->states.value + state * reducer->value_size,
                       (char *)cursor->states.extra + state * reducer->extra_size};
}

static bool folds_along(const fc_step *step) { return step->loops[0].strides[0] == 0; }

/* A reducer takes several rows if they have the next states, or down columns the same ones. */
static ptrdiff_t rows_at_once(const piece *p) {
    const fc_term_groups *groups = p->cursor->nest->groups;
    if (FC_ROOMY && groups && groups->for_reducer.run == 1) return 1;
    return p->step->loops[1].strides[0] == (folds_along(p->step) ? 1 : 0) ? p->rows : 1;
}

static void fold_by_reducer(piece p) {
    const fc_nest *nest = p.cursor->nest;
    const fc_loop *loops = p.step->loops;
    bool along = folds_along(p.step);
    fc_fold fold = {.rows = rows_at_once(&p),
                    .columns = p.columns,
                    .row_stride = loops[1].strides[1],
                    .position_step = loops[along ? 0 : 1].strides[2],
                    .uncached = nest->folds_uncached,
                    .grouping = FC_ROOMY && nest->groups ? &nest->groups->for_reducer : NULL};
    for (; p.row < p.rows; p.row += fold.rows) {
        fold.states = states_of(&p);
        fold.in = start_of(&p, 1);
        fold.position = fc_as_position(start_of(&p, 2));
        (along ? nest->reducer->along : nest->reducer->across)(&fold);
    }
}

#if FC_HAVE_COMPILER
enum { PARTIAL_BYTES = 4096 };

static ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

/* The loop folds into `into`, whose rows are `stride` bytes apart. */
static void run_loop(const piece *p, void *into, ptrdiff_t stride) {
    char *at[FC_LOOP_PLACES];
    ptrdiff_t strides[FC_LOOP_PLACES];
    at[0] = into;
    strides[0] = stride;
    for (int i = 1; i < p->step->place_count; i++) {
        at[i] = start_of(p, i);
        strides[i] = p->step->loops[1].strides[i];
    }
    fc_loop_run(p->step->as.loop->code, p->rows, p->columns, at, strides);
}

/* The reducer takes the registers that the loop leaves: one for each row, or for each run. */
static void fold_registers(piece p, const char *registers, ptrdiff_t runs) {
    const fc_nest *nest = p.cursor->nest;
    fc_partials partials = fc_loop_partials(p.step->as.loop->code);
    fc_fold fold = {.rows = rows_at_once(&p),
                    .columns = nest->groups ? runs : partials.lanes,
                    .row_stride = runs * partials.bytes,
                    .summed = nest->groups != NULL};
    for (ptrdiff_t done = 0; done < p.rows; done += fold.rows, p.row += fold.rows) {
        fold.states = states_of(&p);
        fold.in = registers + done * fold.row_stride;
        nest->reducer->along(&fold);
    }
}

static void fold_rows_in_a_loop(const piece *all) {
    _Alignas(64) char registers[PARTIAL_BYTES];
    ptrdiff_t room = PARTIAL_BYTES / fc_loop_partials(all->step->as.loop->code).bytes;
    ptrdiff_t run = all->cursor->nest->groups ? FC_SUM_RUN : all->columns;
    ptrdiff_t runs = smaller((all->columns - 1) / run + 1, room);
    piece p = *all;
    for (p.row = 0; p.row < all->rows; p.row += p.rows) {
        p.rows = smaller(all->rows - p.row, room / runs);
        for (p.column = 0; p.column < all->columns; p.column += p.columns) {
            p.columns = smaller(all->columns - p.column, runs * run);
            run_loop(&p, registers, 0);
            fold_registers(p, registers, (p.columns - 1) / run + 1);
        }
    }
}

/* A float sum adds each group of rows apart, and merges that into its states. */
static void fold_columns_in_a_loop(const piece *all) {
    const fc_reducer *reducer = all->cursor->nest->reducer;
    if (!all->cursor->nest->groups) {
        run_loop(all, states_of(all).value, all->step->loops[1].strides[0] * reducer->value_size);
        return;
    }
    _Alignas(64) char sums[PARTIAL_BYTES], errors[PARTIAL_BYTES];
    const fc_states group = {sums, errors};
    piece p = *all;
    for (p.row = 0; p.row < all->rows; p.row += p.rows) {
        p.rows = smaller(all->rows - p.row, smaller(rows_at_once(all), FC_SUM_ROWS));
        for (p.column = 0; p.column < all->columns; p.column += p.columns) {
            p.columns = smaller(all->columns - p.column, PARTIAL_BYTES / reducer->value_size);
            reducer->start(group, p.columns);
            run_loop(&p, sums, 0);
            reducer->merge(states_of(&p), group, p.columns);
        }
    }
}
#endif

void fc_fold_rows(const fc_cursor *cursor, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                  char *const *at) {
    piece all = {cursor, step, at, .rows = rows, .columns = columns};
#if FC_HAVE_COMPILER
    if (step->kind == FC_STEP_LOOP) {
        (folds_along(step) ? fold_rows_in_a_loop : fold_columns_in_a_loop)(&all);
        return;
    }
#endif
    fold_by_reducer(all);
}
