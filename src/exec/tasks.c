/* Shares tasks among threads, each with its own scratch. */
#include "exec/tasks.h"

#include "core/context.h"
#include "platform/platform.h"

fc_worker fc_worker_for(fc_job *job, int index, char *scratch) {
    return (fc_worker){.job = job,
                       .origins = {[FC_ORIGIN_SCRATCH] = (uintptr_t)scratch,
                                   [FC_ORIGIN_HELD] = job->held,
                                   [FC_ORIGIN_NUMBERS] = job->numbers},
                       .is_caller = index == 0};
}

void fc_start_cursor(fc_cursor *cursor, const fc_nest *nest) {
    cursor->nest = nest;
    cursor->has_run = false;
    cursor->states = (fc_states){0};
    cursor->first_state = 0;
}

static void take_tasks(fc_tasks *list, int index, char *scratch) {
    fc_worker worker = fc_worker_for(list->job, index, scratch);
    fc_cursor cursor;
    fc_start_cursor(&cursor, list->pass->nest);
    for (int i = 0; i < list->share_count; i++) {
        fc_share *own = &list->shares[(index + i) % list->share_count];
        while (atomic_load_explicit(&own->next, memory_order_relaxed) < own->end) {
            ptrdiff_t task = atomic_fetch_add_explicit(&own->next, 1, memory_order_relaxed);
            if (task >= own->end) break;
            if (fc_job_status(list->job) != FC_OK || !list->run(list, task, &worker, &cursor))
                return;
        }
    }
}

static void work_on_stack(fc_tasks *list, int index) {
#if FC_ROOMY
    _Alignas(FC_SLOT_ALIGNMENT) char scratch[list->pass->scratch_bytes + 1];
#else
    _Alignas(FC_SLOT_ALIGNMENT) char scratch[FC_CONFIG_SCRATCH_BYTES];
#endif
    take_tasks(list, index, scratch);
}

static void work_in_scratch(fc_tasks *list, int index) {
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
static void report_until_alone(fc_tasks *list) {
    enum { LONG_TASK = 32 * FC_TICK };
    const fc_engine_pass *pass = list->pass;
    if (pass->cost / (float)pass->blocks * (float)list->task_blocks < 16.0F * LONG_TASK) return;
    fc_worker worker = fc_worker_for(list->job, 0, NULL);
    while (fc_job_status(list->job) == FC_OK && atomic_load(&list->helpers) > 0 &&
           fc_report_progress(&worker))
        fc_platform_nap();
}

static void work(void *data, int index) {
    fc_tasks *list = data;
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

void fc_run_tasks(fc_tasks *list, ptrdiff_t count) {
    int workers = list->workers < count ? list->workers : (int)count;
    int shares = list->share_count = workers < FC_SHARES ? workers : FC_SHARES;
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
