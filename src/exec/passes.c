/* Shares the blocks of a pass among threads. */
#include "core/context.h"
#include "exec/job.h"
#include "platform/platform.h"

enum { SHARES = FC_CONFIG_THREADS < 32 ? FC_CONFIG_THREADS : 32, TASKS_PER_WORKER = 16 };

/* Each worker starts on a share of its own, so that from one call to the next it meets the same
 * memory, and then helps with the others. */
typedef struct share {
    _Alignas(FC_CONFIG_THREADS > 1 ? 64 : sizeof(ptrdiff_t)) atomic_ptrdiff_t next;
    ptrdiff_t end;
} share;

/* A task is a run of blocks. In a reduction or a sweep it is a chunk. */
typedef struct tasks {
    fc_job *job;
    const fc_engine_pass *pass;
    const fc_strided *sweep; /* if the pass builds one in chunks */
    ptrdiff_t first_chunk, task_blocks;
    uint64_t float_mode;
    atomic_int helpers;   /* at work now, beside the caller */
    atomic_uint warnings; /* theirs, for the caller */
    int share_count;
    share shares[SHARES];
} tasks;

static fc_worker worker_for(fc_job *job, int index, char *scratch) {
    return (fc_worker){.job = job,
                       .origins = {[FC_ORIGIN_SCRATCH] = (uintptr_t)scratch,
                                   [FC_ORIGIN_HELD] = job->held,
                                   [FC_ORIGIN_NUMBERS] = job->numbers},
                       .is_caller = index == 0};
}

static void start_cursor(fc_cursor *cursor, const fc_nest *nest) {
    cursor->nest = nest;
    cursor->has_run = false;
    cursor->states = (fc_states){0};
    cursor->first_state = 0;
}

/* The total comes first, then one for each chunk under way. */
static fc_states states_at(const fc_job *job, const fc_engine_pass *pass, ptrdiff_t index) {
    char *values = (char *)(job->held + pass->states_offset) + (size_t)index * pass->states_bytes;
    return (fc_states){values, values + pass->extras_offset};
}

static char *built_result(const fc_job *job, const fc_hold *hold) {
    uintptr_t origin = hold->origin == FC_ORIGIN_HELD ? job->held : 0;
    if (hold->origin >= FC_ORIGIN_INPUTS)
        origin = (uintptr_t)job->arguments[hold->origin - FC_ORIGIN_INPUTS];
    return (char *)(origin + hold->offset);
}

static bool fold_chunk(const tasks *list, ptrdiff_t task, fc_worker *worker, fc_cursor *cursor) {
    const fc_engine_pass *pass = list->pass;
    bool is_chunked = FC_CONFIG_THREADS > 1 && pass->nest->chunk;
    fc_range box[FC_CONFIG_RANK];
    ptrdiff_t index = list->first_chunk + task;
    for (int axis = 0; is_chunked && axis < pass->nest->rank; axis++) {
        ptrdiff_t length = pass->nest->axes[axis].length, each = pass->nest->chunk[axis];
        ptrdiff_t count = (length - 1) / each + 1, low = index % count * each;
        box[axis] = (fc_range){low, length - low < each ? length : low + each};
        index /= count;
    }
    if (!FC_HAS_GROUP(ROUTINES) || !list->sweep) {
        cursor->states = states_at(list->job, pass, is_chunked ? 1 + task : 0);
    } else if (list->sweep->as.sweep.lanes) {
        char *own = states_at(list->job, pass, task).value;
        worker->origins[FC_HAS_GROUP(ROUTINES) ? FC_ORIGIN_CHUNK : 0] = (uintptr_t)own;
        fc_start_scatter_chunk(list->sweep, own, built_result(list->job, pass->hold));
    }
    return fc_fold_box(worker, cursor, is_chunked ? box : NULL);
}

static bool run_task(const tasks *list, ptrdiff_t task, fc_worker *worker, fc_cursor *cursor) {
    const fc_engine_pass *pass = list->pass;
    if ((FC_HAS_GROUP(REDUCTIONS) && pass->nest->reducer) ||
        (FC_HAS_GROUP(ROUTINES) && list->sweep))
        return fold_chunk(list, task, worker, cursor);
    ptrdiff_t first = task * list->task_blocks;
    ptrdiff_t left = pass->blocks - first;
    return fc_run_blocks(worker, cursor, first,
                         left < list->task_blocks ? left : list->task_blocks);
}

static void take_tasks(tasks *list, int index, char *scratch) {
    fc_worker worker = worker_for(list->job, index, scratch);
    fc_cursor cursor;
    start_cursor(&cursor, list->pass->nest);
    for (int i = 0; i < list->share_count; i++) {
        share *own = &list->shares[(index + i) % list->share_count];
        while (atomic_load_explicit(&own->next, memory_order_relaxed) < own->end) {
            ptrdiff_t task = atomic_fetch_add_explicit(&own->next, 1, memory_order_relaxed);
            if (task >= own->end) break;
            if (fc_job_status(list->job) != FC_OK || !run_task(list, task, &worker, &cursor))
                return;
        }
    }
}

static void work_on_stack(tasks *list, int index) {
#if FC_ROOMY
    _Alignas(FC_SLOT_ALIGNMENT) char scratch[list->pass->scratch_bytes + 1];
#else
    _Alignas(FC_SLOT_ALIGNMENT) char scratch[FC_CONFIG_SCRATCH_BYTES];
#endif
    take_tasks(list, index, scratch);
}

static void work_in_scratch(tasks *list, int index) {
    size_t bytes = list->pass->scratch_bytes;
    if (bytes > list->job->stack_bytes) {
        take_tasks(list, index, list->job->large_scratch + (size_t)index * bytes);
    } else if (!FC_ROOMY || index == 0 || fc_platform_stack_holds(bytes)) {
        work_on_stack(list, index);
    } else {
        /* A thread of the user's executor. If this fails, the others do its share. */
        char *scratch = fc_platform_allocate(NULL, bytes, FC_SLOT_ALIGNMENT);
        if (scratch) take_tasks(list, index, scratch);
        fc_platform_release(NULL, scratch, bytes);
    }
}

/* Only the caller reports progress, so it goes on doing that while others finish long tasks. */
static void report_until_alone(tasks *list) {
    enum { LONG_TASK = 32 * FC_TICK };
    const fc_engine_pass *pass = list->pass;
    if (pass->cost / (float)pass->blocks * (float)list->task_blocks < 16.0F * LONG_TASK) return;
    fc_worker worker = worker_for(list->job, 0, NULL);
    while (fc_job_status(list->job) == FC_OK && atomic_load(&list->helpers) > 0 &&
           fc_report_progress(&worker))
        fc_platform_nap();
}

static void work(void *data, int index) {
    tasks *list = data;
    if (FC_CONFIG_THREADS == 1 || index == 0) {
        work_in_scratch(list, 0);
        if (FC_ROOMY && list->job->plan->context->progress) report_until_alone(list);
        return;
    }
    uint64_t own_mode = fc_platform_float_mode();
    unsigned own_warnings = fc_take_warnings();
    fc_platform_set_float_mode(list->float_mode);
    atomic_fetch_add(&list->helpers, 1);
    work_in_scratch(list, index);
    atomic_fetch_or(&list->warnings, fc_take_warnings());
    atomic_fetch_sub(&list->helpers, 1);
    fc_platform_set_float_mode(own_mode);
    fc_warn(own_warnings);
}

static void run_tasks(tasks *list, ptrdiff_t count, int workers) {
    if (workers > count) workers = (int)count;
    int shares = list->share_count = workers < SHARES ? workers : SHARES;
    for (int i = 0; i < shares; i++) {
        atomic_init(&list->shares[i].next, count * i / shares);
        list->shares[i].end = count * (i + 1) / shares;
    }
    if (FC_CONFIG_THREADS == 1 || workers == 1) {
        work_in_scratch(list, 0);
        return;
    }
    const fc_context *context = list->job->plan->context;
    fc_executor *execute = context->executor ? context->executor : fc_platform_execute;
    list->float_mode = fc_platform_float_mode();
    atomic_init(&list->helpers, 0);
    atomic_init(&list->warnings, 0);
    execute(context->executor_data, workers, work, list);
    fc_warn(atomic_load(&list->warnings));
}

static void fold_chunks(tasks *list, fc_states total, int workers) {
    const fc_engine_pass *pass = list->pass;
    const fc_nest *nest = pass->nest;
    list->task_blocks = pass->blocks / pass->chunks + 1;
    /* A search often ends in its first chunk, and then needs no threads. */
    ptrdiff_t count = nest->settles ? 1 : pass->chunks_at_once;
    while (list->first_chunk < pass->chunks && !fc_is_settled(nest, total)) {
        if (count > pass->chunks - list->first_chunk) count = pass->chunks - list->first_chunk;
        run_tasks(list, count, workers);
        if (fc_job_status(list->job) != FC_OK) return;
        for (ptrdiff_t i = 1; i <= count; i++)
            nest->reducer->merge(total, states_at(list->job, pass, i), nest->state_count);
        list->first_chunk += count;
        count = pass->chunks_at_once;
    }
}

static void reduce(tasks *list, int workers) {
    const fc_engine_pass *pass = list->pass;
    const fc_reducer *reducer = pass->nest->reducer;
    ptrdiff_t states = pass->nest->state_count;
    fc_states total = states_at(list->job, pass, 0);
    if (FC_CONFIG_THREADS > 1 && pass->nest->chunk) {
        reducer->start(total, states);
        fold_chunks(list, total, workers);
    } else {
        run_tasks(list, 1, 1);
    }
    if (fc_job_status(list->job) != FC_OK) return;
    reducer->finish((void *)(list->job->held + pass->hold->offset), total, states);
}

static void sweep_chunks(tasks *list, int workers) {
    const fc_engine_pass *pass = list->pass;
    list->task_blocks = pass->blocks / pass->chunks + 1;
    while (list->first_chunk < pass->chunks) {
        ptrdiff_t count = pass->chunks - list->first_chunk;
        if (count > pass->chunks_at_once) count = pass->chunks_at_once;
        run_tasks(list, count, workers);
        if (fc_job_status(list->job) != FC_OK) return;
        for (ptrdiff_t i = 0; list->sweep->as.sweep.lanes && i < count; i++)
            fc_merge_scatter_chunk(list->sweep, built_result(list->job, pass->hold),
                                   states_at(list->job, pass, i).value);
        list->first_chunk += count;
    }
}

/* The last step, if it builds a sweep. */
static const fc_step *sweep_of(const fc_engine_pass *pass) {
    const fc_step *step = FC_HAS_GROUP(ROUTINES) && pass->hold ? pass->nest->steps : NULL;
    while (step && step->next) step = step->next;
    return step && step->kind == FC_STEP_STRIDED && !step->dtype ? step : NULL;
}

__attribute__((noinline)) static void run_as_tasks(fc_job *job, const fc_engine_pass *pass) {
    /* Beyond this, one thread could run out of tasks long before the others. */
    enum { LARGEST_TASK = 1 << 22 };
    int workers = fc_pass_workers(job->plan, pass);
    if (pass->scratch_bytes > job->stack_bytes && workers > job->threads) {
        workers = job->threads;
    }
    tasks list;
    list.job = job;
    list.pass = pass;
    list.first_chunk = 0;
    if (FC_HAS_GROUP(ROUTINES)) {
        list.sweep = !pass->nest->reducer && pass->chunks ? sweep_of(pass)->as.strided : NULL;
        if (list.sweep) {
            sweep_chunks(&list, workers);
            return;
        }
    }
    if (FC_HAS_GROUP(REDUCTIONS) && pass->nest->reducer) {
        reduce(&list, workers);
        return;
    }
    list.task_blocks = pass->blocks;
    if (workers > 1) {
        ptrdiff_t most = LARGEST_TASK / pass->nest->block_size;
        ptrdiff_t even = pass->blocks / (workers * TASKS_PER_WORKER);
        list.task_blocks = even > most ? most : even > 0 ? even : 1;
    }
    run_tasks(&list, (pass->blocks - 1) / list.task_blocks + 1, workers);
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
    const fc_step *sweep = sweep_of(pass);
    if (sweep && sweep->as.strided->as.sweep.counted) return run_counted_sweep(job, pass, sweep);
    if (FC_ROOMY && pass->blocks == 1 && !pass->scratch_bytes && !pass->nest->reducer &&
        !pass->chunks) {
        fc_worker worker = worker_for(job, 0, NULL);
        fc_cursor cursor;
        start_cursor(&cursor, pass->nest);
        return fc_run_blocks(&worker, &cursor, 0, 1);
    }
    run_as_tasks(job, pass);
    return fc_job_status(job) == FC_OK;
}
