/* One run of a plan, and the threads that work on it. */
#ifndef FC_EXEC_JOB_H
#define FC_EXEC_JOB_H

#include <stdatomic.h>

#include "plan/plan.h"

enum {
    FC_TICK = FC_ROOMY ? 1 << 19 : 1 << 14
}; /* elements, by their weights, between reports of progress */

typedef struct fc_job {
    const fc_engine_plan *plan;
    void *const *arguments; /* the data of a prepared plan's inputs */
    uintptr_t held, numbers;
    fc_error *error;
    atomic_int status;   /* the first failure */
    atomic_size_t ticks; /* of progress */
    size_t stack_bytes;  /* the most scratch that the caller's stack can take */
    int threads;         /* that `large_scratch` has room for */
    char *large_scratch; /* for passes whose scratch does not fit the stack */
} fc_job;

typedef struct fc_worker {
    fc_job *job;
    uintptr_t origins[FC_ORIGIN_INPUTS];
    ptrdiff_t unreported; /* elements, by their weights */
    bool is_caller;
} fc_worker;

typedef struct fc_range {
    ptrdiff_t low, high;
} fc_range;

/* A position among the blocks of a nest. The entries past the last axis are 0 and 1. */
typedef struct fc_cursor {
    const fc_nest *nest;
    bool has_run; /* so the slots hold the values of `start` */
    fc_states states;
    ptrdiff_t first_state;
    ptrdiff_t start[FC_CONFIG_RANK + 1], length[FC_CONFIG_RANK + 1];
} fc_cursor;

/* Ends the job with `status`. Returns where to describe it, or NULL if a failure came before. */
static inline fc_error *fc_job_fail(fc_job *job, fc_status status) {
    int expected = FC_OK;
    return atomic_compare_exchange_strong(&job->status, &expected, (int)status) ? job->error : NULL;
}

static inline fc_status fc_job_status(const fc_job *job) {
    return (fc_status)atomic_load_explicit(&job->status, memory_order_relaxed);
}

/* Whether no further element can change the result. */
static inline bool fc_is_settled(const fc_nest *nest, fc_states states) {
    if (!FC_ROOMY || !nest->settles || nest->state_count > 1) return false;
    bool seeks_true =
        nest->reduction == FC_ANY || nest->reduction == FC_MAX || nest->reduction == FC_SUM;
    return (*(const uint8_t *)states.value != 0) == seeks_true;
}

/* Each of these returns false once the job has failed. */

/* steps.c */
bool fc_run_step(fc_worker *worker, const fc_cursor *cursor, const fc_step *step);

/* callbacks.c: one run of a step that calls the user's code. */
bool fc_call_user(fc_job *job, const fc_step *step, ptrdiff_t count, char *const *at);
bool fc_call_array(fc_job *job, const fc_step *step, ptrdiff_t count, char *const *at);
bool fc_call_kernel(fc_job *job, fc_strided_function *run, const fc_strided *kernel,
                    const fc_strided_block *block);
/* The same for a look-up or a sweep, over several rows. */
bool fc_call_strided(fc_job *job, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                     char *const *at);

/* folds.c: the two innermost loops of a step that folds. Its first place counts states. */
void fc_fold_rows(const fc_cursor *cursor, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                  char *const *at);

/* lookups.c: the same for a compiled loop with look-ups. */
bool fc_run_lookups(fc_job *job, const fc_step *step, ptrdiff_t rows, ptrdiff_t columns,
                    char *const *at);

/* nests.c */
bool fc_report_progress(fc_worker *worker);
bool fc_run_blocks(fc_worker *worker, fc_cursor *cursor, ptrdiff_t first, ptrdiff_t count);
/* Starts the cursor's states, and folds into them a range of each axis, or all for NULL. */
bool fc_fold_box(fc_worker *worker, fc_cursor *cursor, const fc_range *box);
bool fc_run_inner_nest(fc_worker *worker, const fc_cursor *outer, const fc_nest *nest,
                       void *results, fc_states states);

/* passes.c */
bool fc_run_pass(fc_job *job, const fc_engine_pass *pass);

/* small.c: false, with nothing written, for an assignment that needs the planner. */
bool fc_assign_small(const fc_assignment *assignment);

#endif
