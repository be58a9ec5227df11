/* Lets reductions take their chunks together. The two sums of `mean(x[x > 0])` are passes of their
 * own, but the second then finds each chunk of `x` in the cache. */
#include "plan/draft.h"

enum { MOST_TOGETHER = 8 };

static bool reads_hold(const fc_nest *nest, const fc_hold *hold) {
    for (const fc_step *step = nest->steps; step; step = step->next) {
        if (step->kind == FC_STEP_REDUCE && reads_hold(step->as.inner, hold)) return true;
        for (int i = 0; i < step->place_count; i++) {
            const fc_place *place = step->places[i];
            if (place->origin == FC_ORIGIN_HELD && place->offset - hold->offset < hold->bytes)
                return true;
        }
    }
    return false;
}

static bool is_shared_reduction(const fc_engine_pass *pass) {
    return pass->nest->reducer && pass->chunks && !pass->nest->settles && pass->most_workers > 1;
}

static bool can_join(const fc_engine_pass *first, const fc_engine_pass *pass) {
    if (!is_shared_reduction(first) || !is_shared_reduction(pass) ||
        pass->chunks != first->chunks || pass->chunks_at_once != first->chunks_at_once)
        return false;
    int count = 1;
    for (; first != pass; first = first->next) {
        if (++count > MOST_TOGETHER || reads_hold(pass->nest, first->hold)) return false;
    }
    return true;
}

void fc_join_siblings(fc_engine_plan *plan) {
    fc_engine_pass *first = plan->passes;
    for (fc_engine_pass *pass = first ? first->next : NULL; pass; pass = pass->next) {
        pass->joins_previous = can_join(first, pass);
        if (!pass->joins_previous) first = pass;
        if (pass->scratch_bytes > first->scratch_bytes) first->scratch_bytes = pass->scratch_bytes;
        if (pass->most_workers > first->most_workers) first->most_workers = pass->most_workers;
    }
}
