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

typedef struct range {
    ptrdiff_t low, high;
} range;

static range range_of(const fc_cursor *cursor, int axis) {
    const fc_axis *info = &cursor->nest->axes[axis];
    if (!FC_HAS_GROUP(REDUCTIONS) || !cursor->outer || info->outer == FC_REDUCED_AXIS) {
        return (range){0, info->length};
    }
    ptrdiff_t low = cursor->outer->start[info->outer];
    return (range){low, low + cursor->outer->length[info->outer]};
}

static void move_to(fc_cursor *cursor, int axis, ptrdiff_t start, ptrdiff_t high) {
    ptrdiff_t block = cursor->nest->axes[axis].block;
    cursor->start[axis] = start;
    cursor->length[axis] = high - start < block ? high - start : block;
}

/* Returns the axes along which it moved, or none after the last block. */
static fc_axes next_block(fc_cursor *cursor) {
    const fc_nest *nest = cursor->nest;
    fc_axes moved = 0;
    for (int i = 0; i < nest->rank; i++) {
        int axis = nest->walk[i];
        range span = range_of(cursor, axis);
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
        if (--count == 0 || fc_is_settled(cursor->nest, cursor->states)) return true;
        moved = next_block(cursor);
    }
    return false;
}

bool fc_run_inner_nest(fc_worker *worker, const fc_cursor *outer, const fc_nest *nest,
                       void *results, fc_states states) {
    fc_cursor cursor;
    cursor.nest = nest;
    cursor.outer = outer;
    cursor.has_run = false;
    cursor.states = states;
    cursor.first_state = 0;
    cursor.length[nest->rank] = 1;
    for (int axis = 0; axis < nest->rank; axis++) {
        range span = range_of(&cursor, axis);
        move_to(&cursor, axis, span.low, span.high);
        if (fc_has_axis(nest->states.axes, axis)) {
            cursor.first_state += span.low * nest->states.strides[axis];
        }
    }
    nest->reducer->start(states, nest->state_count);
    for (fc_axes moved = nest->block_size > 0; moved; moved = next_block(&cursor)) {
        if (!run_block(worker, &cursor, moved)) return false;
        if (fc_is_settled(nest, states)) break;
    }
    nest->reducer->finish(results, states, nest->state_count);
    return true;
}
