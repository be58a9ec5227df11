/* Runs one step over one block. */
#include "core/dtype.h"
#include "exec/job.h"

/* Not always an address: it may count states, positions, or the elements of an array type. */
static char *locate(const fc_worker *worker, const fc_cursor *cursor, const fc_place *place) {
    int origin = place->origin;
    uintptr_t address = place->offset;
    address += origin < FC_ORIGIN_INPUTS
                   ? worker->origins[origin]
                   : (uintptr_t)worker->job->arguments[origin - FC_ORIGIN_INPUTS];
    for (fc_axes axes = origin == FC_ORIGIN_SCRATCH ? 0 : place->axes; axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        address += (uintptr_t)(cursor->start[axis] * place->strides[axis]);
    }
    return (char *)address;
}

static void advance(char **at, const ptrdiff_t *strides, int count, ptrdiff_t times) {
    for (int i = 0; i < count; i++) {
        at[i] = (char *)((uintptr_t)at[i] + (uintptr_t)(strides[i] * times));
    }
}

static ptrdiff_t turns(const fc_cursor *cursor, const fc_loop *loop) {
    return loop->factor * cursor->length[loop->axis];
}

static void move_rows(const fc_worker *worker, const fc_step *step, ptrdiff_t rows,
                      ptrdiff_t columns, char *const *at) {
    const fc_loop *loops = step->loops;
    fc_move move = {.to = at[0],
                    .from = at[1],
                    .rows = rows,
                    .columns = columns,
                    .to_row = loops[1].strides[0],
                    .to_column = loops[0].strides[0],
                    .from_row = loops[1].strides[1],
                    .from_column = loops[0].strides[1],
                    .item_size = (uint8_t)fc_item_size(step->dtype),
                    .swap_size = step->as.swap_size};
    worker->job->plan->kernels->move(&move);
}

static void fold_whole_rows(const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                            char *const *at) {
    fc_fold fold = {{at[1], at[2]}, at[3], rows, columns, .row_stride = step->loops[1].strides[3]};
    step->as.reducer->start(fold.states, rows);
    step->as.reducer->along(&fold);
    step->as.reducer->finish(at[0], fold.states, rows);
}

__attribute__((cold)) static bool refuse_exponent(fc_job *job) {
    fc_fail(fc_job_fail(job, FC_ERROR_VALUE), FC_ERROR_VALUE,
            "power: an integer cannot be raised to a negative integer power");
    return false;
}

static bool run_row(const fc_worker *worker, const fc_step *step, ptrdiff_t columns, char **at) {
    if (step->kind == FC_STEP_KERNEL) {
        return step->as.kernel(columns, at[0], (const void *const *)at + 1, step->scalars) ||
               refuse_exponent(worker->job);
    }
    if (step->kind == FC_STEP_CHAIN) {
        step->as.chain->set->run(step->as.chain, columns, at);
        return true;
    }
    if (step->kind == FC_STEP_USER) return fc_call_user(worker->job, step, columns, at);
    return fc_call_array(worker->job, step, columns, at);
}

/* Runs the two innermost loops. `at` is left at the last row that was run on its own. */
static inline bool run_rows(const fc_worker *worker, const fc_cursor *cursor, const fc_step *step,
                            char **at, ptrdiff_t *advanced) {
    ptrdiff_t columns = turns(cursor, &step->loops[0]);
    ptrdiff_t rows = turns(cursor, &step->loops[1]);
    const ptrdiff_t *strides = step->loops[1].strides;
    *advanced = 0;
    if (FC_ROOMY && step->kind == FC_STEP_ROWS) {
        step->as.rows(rows, columns, at, strides);
        return true;
    }
    if (FC_HAVE_COMPILER && step->kind == FC_STEP_LOOP && !step->as.loop->folds) {
        if (step->as.loop->lookups) return fc_run_lookups(worker->job, step, rows, columns, at);
        fc_loop_run(step->as.loop->code, rows, columns, at, strides);
        return true;
    }
    if (FC_HAS_GROUP(ROUTINES) && step->kind == FC_STEP_STRIDED)
        return fc_call_strided(worker->job, step, rows, columns, at);
    if (FC_ROOMY && step->kind == FC_STEP_ROW_FOLD) {
        fold_whole_rows(step, rows, columns, at);
        return true;
    }
    if (step->kind == FC_STEP_MOVE) {
        move_rows(worker, step, rows, columns, at);
        return true;
    }
    if (FC_HAS_GROUP(REDUCTIONS) && (step->kind == FC_STEP_FOLD || step->kind == FC_STEP_LOOP)) {
        fc_fold_rows(cursor, step, rows, columns, at);
        return true;
    }
    *advanced = rows - 1;
    while (run_row(worker, step, columns, at)) {
        if (--rows == 0) return true;
        advance(at, strides, step->place_count, 1);
    }
    return false;
}

__attribute__((noinline)) static bool
run_outer_loops(const fc_worker *worker, const fc_cursor *cursor, const fc_step *step, char **at) {
    ptrdiff_t done[FC_CONFIG_RANK + 2];
    for (int level = 2; level < step->loop_count; level++) done[level] = 0;
    for (;;) {
        ptrdiff_t advanced = 0;
        if (!run_rows(worker, cursor, step, at, &advanced)) return false;
        advance(at, step->loops[1].strides, step->place_count, -advanced);
        int level = 2;
        for (; level < step->loop_count; level++) {
            const fc_loop *loop = &step->loops[level];
            if (++done[level] < turns(cursor, loop)) break;
            advance(at, loop->strides, step->place_count, 1 - done[level]);
            done[level] = 0;
        }
        if (level >= step->loop_count) return true;
        advance(at, step->loops[level].strides, step->place_count, 1);
    }
}

bool fc_run_step(fc_worker *worker, const fc_cursor *cursor, const fc_step *step) {
    char *at[FC_MAX_PLACES + FC_CHAIN_CELLS];
    at[1] = at[2] = NULL;
    int place = 0;
    do {
        at[place] = locate(worker, cursor, step->places[place]);
    } while (++place < step->place_count);
    if (FC_HAS_GROUP(REDUCTIONS) && step->kind == FC_STEP_REDUCE) {
        return fc_run_inner_nest(worker, cursor, step->as.inner, at[0], (fc_states){at[1], at[2]});
    }
    if (step->loop_count > 2) return run_outer_loops(worker, cursor, step, at);
    ptrdiff_t advanced = 0;
    return run_rows(worker, cursor, step, at, &advanced);
}
