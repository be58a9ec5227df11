/* Turns assignments that run one after another into passes of simultaneous ones. */
#ifndef FC_FORMULA_SCHEDULE_H
#define FC_FORMULA_SCHEDULE_H

#include "core/arena.h"
#include "core/config.h"
#include "fusecast/formula.h"

typedef struct fc_read fc_read;

typedef struct fc_scheduler {
    fc_pass *passes;
    size_t pass_count;

    /* The last pass, which later assignments may still join. */
    fc_assignment *open;
    size_t joined;  /* how many times one has */
    fc_read *reads; /* the leaves of its sources, once `joined` is not 0 */
    fc_arena scratch;
    char buffer[FC_CONFIG_PLAN_BYTES / 32]; /* where the scratch starts */
} fc_scheduler;

/* Starts from a copy of `passes`, with room in the graph for `more` assignments. False when out of
 * memory. */
bool fc_scheduler_start(fc_scheduler *scheduler, fc_graph *graph, const fc_pass *passes,
                        size_t pass_count, size_t more);

/* Adds checked, simultaneous assignments that come after all the others. */
fc_status fc_scheduler_add(fc_scheduler *scheduler, const fc_assignment *group, size_t count,
                           fc_error *error);

/* What `x` will be after the passes so far, over the memory before them. NULL if it reads a part of
 * what one of them writes, or the like. The first argument is the scheduler. */
const fc_expr *fc_scheduler_foresee(const void *scheduler, const fc_expr *x);

/* The passes stay, in the graph. */
void fc_scheduler_end(fc_scheduler *scheduler);

#endif
