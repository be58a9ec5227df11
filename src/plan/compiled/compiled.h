/* Scheduling values as compiled loops. */
#ifndef FC_PLAN_COMPILED_H
#define FC_PLAN_COMPILED_H

#include "plan/steps.h"

/* ---- groups.c ---- */

enum { FC_MOST_RESULTS = 8, FC_MOST_INPUTS = FC_LOOP_PLACES - FC_MOST_RESULTS };

/* Values of one shape that one loop computes, operands first, and the values that they read. */
typedef struct fc_group {
    fc_value *members[FC_LOOP_OPERATIONS], *inputs[FC_MOST_INPUTS];
    int member_count, input_count;
    int weight, slots; /* the inputs that lie in scratch */
    int lookup_places; /* those that its look-ups have for themselves */
} fc_group;

/* The value's call, with 0 for its operands. */
fc_instruction fc_instruction_for(const fc_value *value);

/* Leaves `value` for a loop to compute when it is needed, if it has a lowering and enough elements.
 * False on failure. */
bool fc_defer(fc_draft *draft, fc_value *value);

/* Schedules `value`, if it was deferred, with all that it needs. */
bool fc_schedule_deferred(fc_draft *draft, fc_value *value);

/* The same for the sources of the draft's outputs, in as few loops as hold them. */
bool fc_schedule_deferred_outputs(fc_draft *draft);

/* The same for what the draft folds, and the fold too if a loop can do it. */
bool fc_schedule_deferred_fold(fc_draft *draft, bool *folded);

/* ---- lookups.c ---- */

/* As fc_loop_weight, for a strided value. */
int fc_lookup_weight(const fc_draft *draft, const fc_value *value);
/* Whether it reads at indices that are listed along the row, and not at shifted positions. */
bool fc_lookup_gathers(const fc_value *value);

/* ---- forms.c ---- */

/* The members whose values are needed outside the group. Returns how many there are, and leaves
 * up to FC_MOST_RESULTS in `results`. */
int fc_group_results(const fc_group *group, fc_value **results);

/* The size of the largest lanes among its members and inputs. */
size_t fc_widest_lane(const fc_group *group);

/* Adds the group's step. With `folded`, a member or an input, the loop ends in the draft's fold. */
bool fc_schedule_group(fc_draft *draft, const fc_group *group, fc_value *folded);

/* Has the loops of a scheduled draft fetch their large operands ahead, where that pays. */
void fc_loops_fetch_ahead(fc_draft *draft);

/* ---- compiling.c ---- */

bool fc_is_worth_compiling(const fc_draft *draft);

/* False if the code of some loop cannot be had. */
bool fc_acquire_loops(fc_engine_plan *plan);
void fc_release_loops(fc_engine_plan *plan);

#endif
