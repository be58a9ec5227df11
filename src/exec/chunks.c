/* Runs a reduction or a sweep chunk by chunk, and merges what the chunks give in their order. */
#include "exec/tasks.h"

/* The total comes first, then one for each chunk under way. */
static fc_states states_at(const fc_job *job, const fc_engine_pass *pass, ptrdiff_t index) {
    char *values = (char *)(job->held + pass->states_offset) + (size_t)index * pass->states_bytes;
    return (fc_states){values, values + pass->extras_offset};
}

static bool run_chunk(const fc_nest *nest, ptrdiff_t index, fc_worker *worker, fc_cursor *cursor) {
    if (FC_CONFIG_THREADS == 1 || !nest->chunk) return fc_fold_box(worker, cursor, NULL);
    fc_range box[FC_CONFIG_RANK];
    for (int axis = 0; axis < nest->rank; axis++) {
        ptrdiff_t length = nest->axes[axis].length, each = nest->chunk[axis];
        ptrdiff_t count = (length - 1) / each + 1, low = index % count * each;
        box[axis] = (fc_range){low, length - low < each ? length : low + each};
        index /= count;
    }
    return fc_fold_box(worker, cursor, box);
}

/* Runs the next chunks, at most `most`, and returns how many there were, or 0 after a failure. */
static ptrdiff_t run_round(fc_tasks *list, ptrdiff_t most) {
    const fc_engine_pass *pass = list->pass;
    ptrdiff_t left = pass->chunks - list->first_chunk, count = left < most ? left : most;
    list->task_blocks = pass->blocks / pass->chunks + 1;
    if (count) fc_run_tasks(list, count);
    list->first_chunk += count;
    return fc_job_status(list->job) == FC_OK ? count : 0;
}

/* ---- Reductions ---- */

/* The next of the passes that take each chunk together, or NULL. */
static const fc_engine_pass *sibling_of(const fc_engine_pass *pass) {
    return FC_CONFIG_THREADS > 1 && pass->next && pass->next->joins_previous ? pass->next : NULL;
}

static bool fold_chunk(const fc_tasks *list, ptrdiff_t task, fc_worker *worker, fc_cursor *cursor) {
    for (const fc_engine_pass *pass = list->pass; pass; pass = sibling_of(pass)) {
        if (cursor->nest != pass->nest) fc_start_cursor(cursor, pass->nest);
        cursor->states = states_at(list->job, pass, pass->chunks ? 1 + task : 0);
        if (!run_chunk(pass->nest, list->first_chunk + task, worker, cursor)) return false;
    }
    return true;
}

static void fold_and_merge(fc_tasks *list) {
    const fc_job *job = list->job;
    const fc_engine_pass *first = list->pass;
    /* A search often ends in its first chunk, and then needs no threads. */
    ptrdiff_t count = run_round(list, first->nest->settles ? 1 : first->chunks_at_once);
    for (const fc_engine_pass *pass = first; pass; pass = sibling_of(pass))
        pass->nest->reducer->start(states_at(job, pass, 0), pass->nest->state_count);
    for (; count; count = run_round(list, first->chunks_at_once)) {
        for (const fc_engine_pass *pass = first; pass; pass = sibling_of(pass)) {
            for (ptrdiff_t i = 1; i <= count; i++) {
                pass->nest->reducer->merge(states_at(job, pass, 0), states_at(job, pass, i),
                                           pass->nest->state_count);
            }
        }
        if (fc_is_settled(first->nest, states_at(job, first, 0))) return;
    }
}

void fc_reduce_chunks(fc_tasks *list) {
    const fc_job *job = list->job;
    list->run = fold_chunk;
    if (FC_CONFIG_THREADS > 1 && list->pass->chunks) {
        fold_and_merge(list);
    } else {
        list->task_blocks = list->pass->blocks;
        fc_run_tasks(list, 1);
    }
    for (const fc_engine_pass *pass = list->pass; pass && fc_job_status(job) == FC_OK;
         pass = sibling_of(pass)) {
        pass->nest->reducer->finish((void *)(job->held + pass->hold->offset),
                                    states_at(job, pass, 0), pass->nest->state_count);
    }
}

/* ---- Sweeps ---- */

static char *built_result(const fc_job *job, const fc_hold *hold) {
    uintptr_t origin = hold->origin == FC_ORIGIN_HELD ? job->held : 0;
    if (hold->origin >= FC_ORIGIN_INPUTS)
        origin = (uintptr_t)job->arguments[hold->origin - FC_ORIGIN_INPUTS];
    return (char *)(origin + hold->offset);
}

static bool sweep_chunk(const fc_tasks *list, ptrdiff_t task, fc_worker *worker,
                        fc_cursor *cursor) {
    const fc_engine_pass *pass = list->pass;
    if (list->sweep->as.sweep.lanes) {
        char *own = states_at(list->job, pass, task).value;
        worker->origins[FC_HAS_GROUP(ROUTINES) ? FC_ORIGIN_CHUNK : 0] = (uintptr_t)own;
        fc_start_scatter_chunk(list->sweep, own, built_result(list->job, pass->hold));
    }
    return run_chunk(pass->nest, list->first_chunk + task, worker, cursor);
}

void fc_sweep_chunks(fc_tasks *list) {
    const fc_engine_pass *pass = list->pass;
    list->run = sweep_chunk;
    for (ptrdiff_t count = 0; (count = run_round(list, pass->chunks_at_once)) > 0;) {
        for (ptrdiff_t i = 0; list->sweep->as.sweep.lanes && i < count; i++)
            fc_merge_scatter_chunk(list->sweep, built_result(list->job, pass->hold),
                                   states_at(list->job, pass, i).value);
    }
}
