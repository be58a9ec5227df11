/* Runs one pass, in the way that suits its kind. */
#include "exec/tasks.h"

static bool run_blocks(const fc_tasks *list, ptrdiff_t task, fc_worker *worker, fc_cursor *cursor) {
    ptrdiff_t first = task * list->task_blocks, left = list->pass->blocks - first;
    return fc_run_blocks(worker, cursor, first,
                         left < list->task_blocks ? left : list->task_blocks);
}

static void share_blocks(fc_tasks *list) {
    /* With larger tasks, one thread could run out of them long before the others. */
    enum { TASKS_PER_WORKER = 16, LARGEST_TASK = 1 << 22 };
    const fc_engine_pass *pass = list->pass;
    list->run = run_blocks;
    list->task_blocks = pass->blocks;
    if (FC_CONFIG_THREADS > 1 && list->workers > 1) {
        ptrdiff_t most = LARGEST_TASK / pass->nest->block_size;
        ptrdiff_t even = pass->blocks / (list->workers * TASKS_PER_WORKER);
        list->task_blocks = even > most ? most : even > 0 ? even : 1;
    }
    fc_run_tasks(list, (pass->blocks - 1) / list->task_blocks + 1);
}

/* The last step, if it builds a sweep. */
static const fc_step *sweep_of(const fc_engine_pass *pass) {
    const fc_step *step = FC_HAS_GROUP(ROUTINES) && pass->hold ? pass->nest->steps : NULL;
    while (step && step->next) step = step->next;
    return step && step->kind == FC_STEP_STRIDED && !step->dtype ? step : NULL;
}

__attribute__((noinline)) static void run_as_tasks(fc_job *job, const fc_engine_pass *pass) {
    fc_tasks list;
    list.job = job;
    list.pass = pass;
    list.first_chunk = 0;
    list.workers = fc_pass_workers(job->plan, pass);
    if (pass->scratch_bytes > job->stack_bytes && list.workers > job->threads)
        list.workers = job->threads;
    if (FC_HAS_GROUP(REDUCTIONS) && pass->nest->reducer) {
        fc_reduce_chunks(&list);
    } else if (FC_HAS_GROUP(ROUTINES) && pass->chunks) {
        list.sweep = sweep_of(pass)->as.strided;
        fc_sweep_chunks(&list);
    } else {
        share_blocks(&list);
    }
}

static bool run_counted_sweep(fc_job *job, const fc_engine_pass *pass, const fc_step *sweep) {
    const fc_strided *kernel = sweep->as.strided;
    atomic_ptrdiff_t *length = (void *)(job->held + sweep->places[FC_SWEEP_STATE]->offset);
    atomic_init(length, 0);
    run_as_tasks(job, pass);
    if (fc_job_status(job) == FC_OK && atomic_load(length) != kernel->axes[0].length)
        fc_fail(fc_job_fail(job, FC_ERROR_VALUE), FC_ERROR_VALUE,
                "%s: the values that gave this result its length of %td have changed, so build "
                "the tree again",
                kernel->name, kernel->axes[0].length);
    return fc_job_status(job) == FC_OK;
}

bool fc_run_pass(fc_job *job, const fc_engine_pass *pass) {
    if (FC_CONFIG_THREADS > 1 && pass->joins_previous) return true;
    const fc_step *sweep = sweep_of(pass);
    if (sweep && sweep->as.strided->as.sweep.counted) return run_counted_sweep(job, pass, sweep);
    if (FC_ROOMY && pass->blocks == 1 && !pass->scratch_bytes && !pass->nest->reducer &&
        !pass->chunks) {
        fc_worker worker = fc_worker_for(job, 0, NULL);
        fc_cursor cursor;
        fc_start_cursor(&cursor, pass->nest);
        return fc_run_blocks(&worker, &cursor, 0, 1);
    }
    run_as_tasks(job, pass);
    return fc_job_status(job) == FC_OK;
}
