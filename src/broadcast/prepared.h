/* A prepared plan: made by prepare.c, run by rerun.c. */
#ifndef FC_BROADCAST_PREPARED_H
#define FC_BROADCAST_PREPARED_H

#include <stdatomic.h>

#include "plan/plan.h"

enum { FC_NO_INPUT = -1 };

/* Memory that a run touches: an input's, counted from its data, or that of a leaf that stays. */
typedef struct fc_region {
    int input;
    uintptr_t low, high;
    uintptr_t misalignment; /* the bits of an input's address that should be clear */
    const fc_expr *leaf;
} fc_region;

/* A weak number that depends on a parameter. */
typedef struct fc_variable {
    const fc_expr *node;
    int input;
} fc_variable;

/* For a plan that only stands for others, as those of formula/prepare.c do. */
typedef struct fc_plan_type {
    fc_status (*run)(fc_plan *plan, void *const *arguments, fc_error *error);
    void (*release)(fc_plan *plan);
} fc_plan_type;

/* The plan has its own copy of the trees. There the inputs have no data, and their positions for
 * ids; the variables, operands first, have the ids that follow. */
struct fc_plan {
    fc_graph *graph; /* owns all of this */
    fc_engine_plan engine;
    fc_assignment *assignments;
    size_t assignment_count, input_count;
    fc_region *regions; /* those that are written come first */
    size_t region_count, written_count;
    fc_variable *variables;
    size_t variable_count;
    fc_view *bound_inputs;  /* if the graph had a formula's statements: the inputs, as they were */
    bool has_hidden_memory; /* an array type that only `touches` can compare with new data */

    /* A formula's plan is a chain, with a link for each of its passes. Runs take turns if the links
     * pass temporaries to each other. */
    fc_plan *next;
    bool holds_temporaries;
    atomic_bool is_running;
    const fc_plan_type *type; /* NULL for an ordinary plan */
};

/* fc_plan_run for a plan without a `type`. If it leaves `*started` alone, it has refused its
 * arguments or its numbers and written nothing. */
fc_status fc_run_chain(fc_plan *first, void *const *arguments, bool *started, fc_error *error);

/* Around a run that uses memory of the plan's own. */
void fc_take_turn(fc_plan *plan);
void fc_end_turn(fc_plan *plan);

#endif
