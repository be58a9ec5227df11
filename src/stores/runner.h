/* Running the passes of one evaluation. */
#ifndef FC_STORES_RUNNER_H
#define FC_STORES_RUNNER_H

#include "core/context.h"
#include "stores/passes.h"

typedef struct fc_runner {
    const fc_context *callers;
    /* The caller's without its caps, which hold for the whole and not for a piece. Only the first
     * reports progress, and the last has one thread. */
    fc_context watched, unwatched, single;
    fc_budget budget;
    uint64_t done, total; /* elements, over all the passes */
    ptrdiff_t written;    /* of the caller's destinations */
    fc_error *error;
} fc_runner;

/* Tells the caller, who may cancel the run. */
fc_status fc_runner_advance(fc_runner *runner, ptrdiff_t elements, fc_error *error);

fc_status fc_run_store_pass(fc_runner *runner, const fc_store_pass *pass);

#endif
