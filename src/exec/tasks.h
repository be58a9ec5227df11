/* The work of a pass, cut into tasks that threads share. */
#ifndef FC_EXEC_TASKS_H
#define FC_EXEC_TASKS_H

#include "exec/job.h"

enum { FC_SHARES = FC_CONFIG_THREADS < 32 ? FC_CONFIG_THREADS : 32 };

/* Each worker starts on a share of its own, so that from one call to the next it meets the same
 * memory, and then helps with the others. */
typedef struct fc_share {
    _Alignas(FC_CONFIG_THREADS > 1 ? 64 : sizeof(ptrdiff_t)) atomic_ptrdiff_t next;
    ptrdiff_t end;
} fc_share;

/* A task is a run of blocks. In a reduction or a sweep it is a chunk. */
typedef struct fc_tasks {
    fc_job *job;
    const fc_engine_pass *pass;
    bool (*run)(const struct fc_tasks *list, ptrdiff_t task, fc_worker *worker, fc_cursor *cursor);
    const fc_strided *sweep; /* if the pass builds one in chunks */
    ptrdiff_t first_chunk, task_blocks;
    int workers;

    /* The rest is for tasks.c. */
    uint64_t float_mode;
    atomic_int helpers;   /* at work now, beside the caller */
    atomic_uint warnings; /* theirs, for the caller */
    int share_count;
    fc_share shares[FC_SHARES];
} fc_tasks;

/* tasks.c */
fc_worker fc_worker_for(fc_job *job, int index, char *scratch);
void fc_start_cursor(fc_cursor *cursor, const fc_nest *nest);
void fc_run_tasks(fc_tasks *list, ptrdiff_t count);

/* chunks.c */
void fc_reduce_chunks(fc_tasks *list);
void fc_sweep_chunks(fc_tasks *list);

#endif
