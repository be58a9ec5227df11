/* Walks the blocks of a nest, and runs for each the steps whose operands have changed. */
#include "core/context.h"
#include "exec/job.h"

bool fc_report_progress(fc_worker *worker) {
    fc_job *job = worker->job;
    size_t ticks = (size_t)(worker->unreported / FC_TICK);
    worker->unreported %= FC_TICK;
    ticks += atomic_fetch_add_explicit(&job->ticks, ticks, memory_order_relaxed);
    const fc_context *context = job->plan->context;
    if (worker->is_caller && context->progress) {
        uint64_t total = job->plan->work;
        uint64_t done = (uint64_t)ticks * FC_TICK;
        if (!context->progress(context->progress_data, done < total ? done : total, total)) {
            fc_fail(fc_job_fail(job, FC_ERROR_CANCELLED), FC_ERROR_CANCELLED, "cancelled");
        }
    }
    return fc_job_status(job) == FC_OK;
}

static inline bool run_block(fc_worker *worker, fc_cursor *cursor, fc_axes moved) {
    bool first = !cursor->has_run;
    cursor->has_run = true;
    for (const fc_step *step = cursor->nest->steps; step; step = step->next) {
        if ((first || (step->depends & moved)) && !fc_run_step(worker, cursor, step)) return false;
    }
    worker->unreported += cursor->nest->block_size * cursor->nest->weight;
    return worker->unreported < FC_TICK || fc_report_progress(worker);
}

static fc_range range_of(const fc_nest *nest, const fc_range *box, int axis) {
    return box ? box[axis] : (fc_range){0, nest->axes[axis].length};
}

static void move_to(fc_cursor *cursor, int axis, ptrdiff_t start, ptrdiff_t high) {
    ptrdiff_t block = cursor->nest->axes[axis].block;
    cursor->start[axis] = start;
    cursor->length[axis] = high - start < block ? high - start : block;
}

/* Returns the axes along which it moved, or none after the last block. */
static fc_axes next_block(fc_cursor *cursor, const fc_range *box) {
    const fc_nest *nest = cursor->nest;
    fc_axes moved = 0;
    for (int i = 0; i < nest->rank; i++) {
        int axis = nest->walk[i];
        fc_range span = range_of(nest, box, axis);
        ptrdiff_t next = cursor->start[axis] + cursor->length[axis];
        if (next < span.high) {
            move_to(cursor, axis, next, span.high);
            return moved | fc_axis_bit(axis);
        }
        if (cursor->start[axis] == span.low) continue;
        move_to(cursor, axis, span.low, span.high);
        moved |= fc_axis_bit(axis);
    }
    return 0;
}

static fc_axes seek_block(fc_cursor *cursor, ptrdiff_t index) {
    const fc_nest *nest = cursor->nest;
    fc_axes moved = 0;
    for (int i = 0; i < nest->rank; i++) {
        int axis = nest->walk[i];
        const fc_axis *info = &nest->axes[axis];
        ptrdiff_t start = 0;
        if (index) {
            ptrdiff_t blocks = (info->length - 1) / info->block + 1;
            start = index % blocks * info->block;
            index /= blocks;
        }
        if (cursor->has_run && start != cursor->start[axis]) moved |= fc_axis_bit(axis);
        move_to(cursor, axis, start, info->length);
    }
    cursor->length[nest->rank] = 1;
    return moved;
}

bool fc_run_blocks(fc_worker *worker, fc_cursor *cursor, ptrdiff_t first, ptrdiff_t count) {
    fc_axes moved = seek_block(cursor, first);
    while (run_block(worker, cursor, moved)) {
        if (--count == 0) return true;
        moved = next_block(cursor, NULL);
    }
    return false;
}

bool fc_fold_box(fc_worker *worker, fc_cursor *cursor, const fc_range *box) {
    const fc_nest *nest = cursor->nest;
    if (!FC_HAS_GROUP(ROUTINES) || nest->reducer)
        nest->reducer->start(cursor->states, nest->state_count);
    if (!nest->block_size) return true;
    fc_axes moved = 0;
    cursor->length[nest->rank] = 1;
    for (int axis = 0; axis < nest->rank; axis++) {
        fc_range span = range_of(nest, box, axis);
        if (cursor->has_run && span.low != cursor->start[axis]) moved |= fc_axis_bit(axis);
        move_to(cursor, axis, span.low, span.high);
    }
    do {
        if (!run_block(worker, cursor, moved)) return false;
    } while (!fc_is_settled(nest, cursor->states) && (moved = next_block(cursor, box)));
    /* The cursor has gone back to the first block, but the slots hold the last. */
    for (int axis = 0; axis < nest->rank; axis++) {
        fc_range span = range_of(nest, box, axis);
        if (span.high - span.low > nest->axes[axis].block) cursor->start[axis] = -1;
    }
    return true;
}

bool fc_run_inner_nest(fc_worker *worker, const fc_cursor *outer, const fc_nest *nest,
                       void *results, fc_states states) {
    fc_range box[FC_CONFIG_RANK];
    fc_cursor cursor;
    cursor.nest = nest;
    cursor.has_run = false;
    cursor.states = states;
    cursor.first_state = 0;
    for (int axis = 0; axis < nest->rank; axis++) {
        int kept = nest->axes[axis].outer;
        box[axis] = (fc_range){0, nest->axes[axis].length};
        if (kept == FC_REDUCED_AXIS) continue;
        box[axis] = (fc_range){outer->start[kept], outer->start[kept] + outer->length[kept]};
        cursor.first_state += box[axis].low * nest->states.strides[axis];
    }
    if (!fc_fold_box(worker, &cursor, box)) return false;
    nest->reducer->finish(results, states, nest->state_count);
    return true;
}
