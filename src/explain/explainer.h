/* An explanation in the making. Trees and formulas each feed it their operands and steps. */
#ifndef FC_EXPLAIN_EXPLAINER_H
#define FC_EXPLAIN_EXPLAINER_H

#include "explain/text.h"
#include "expr/node.h"

/* A longer list is cut short, though never at the cost of a fault. */
enum { FC_MOST_LISTED = 40 };

enum { FC_MENTION_SIZE = 48 };

/* A node and what the reader calls it. */
typedef struct fc_mention {
    const fc_expr *node;
    char name[FC_MENTION_SIZE];
    bool needs_parentheses; /* before `.T` or an index */
} fc_mention;

typedef struct fc_tally {
    uint64_t bytes, arrays;
} fc_tally;

/* A reduction that the engine computes in terms of others, as `mean` from a sum. */
typedef struct fc_compound {
    const struct fc_compound *earlier;
    const fc_expr *node;
} fc_compound;

typedef struct fc_explainer fc_explainer;
struct fc_explainer {
    fc_graph *graph;
    fc_text text;
    size_t operand_count, step_count, warning_count, pass_count;
    size_t unlisted_steps;
    bool told_rule, has_own_loop;
    fc_tally results, stepwise;
    uint64_t capped_bytes;
    const fc_compound *compounds;

    /* What to call a node that the plan holds, or NULL. */
    const char *(*name_of)(const fc_explainer *explainer, const fc_expr *node, char *buffer);
    const void *subject;
};

/* ---- steps.c ---- */

void fc_tell_operand(fc_explainer *explainer, const fc_mention *operand, int name_width);
void fc_end_operands(fc_explainer *explainer);

/* One node, which may be an error node, and how its operands combine. It returns whether it said
 * why an error node failed. */
bool fc_tell_step(fc_explainer *explainer, const char *title, const fc_expr *node,
                  const fc_mention *operands, size_t count);
void fc_end_steps(fc_explainer *explainer);

/* "and 3 more steps", if a list of `count` was cut short. */
void fc_tell_unlisted(fc_text *text, size_t count, const char *noun);

/* ---- shapes.c ---- */

/* Whether the operands of a call are more than one shape and some numbers. */
bool fc_shapes_need_telling(const fc_mention *operands, size_t count);
bool fc_is_outer_product(const fc_mention *operands, size_t count, unsigned rules);

/* The two steps of the shape rule, in columns. It returns whether it named a fault. */
bool fc_tell_shapes(fc_explainer *explainer, const fc_mention *operands, size_t count);

/* ---- plan.c ---- */

/* Plans checked, simultaneous assignments and tells their passes. */
fc_status fc_tell_plan(fc_explainer *explainer, const fc_assignment *assignments, size_t count,
                       fc_error *error);

/* ---- summary.c ---- */

void fc_tally_node(fc_tally *tally, const fc_expr *node);
void fc_tell_results(fc_explainer *explainer, const fc_expr *const *values, size_t count);

/* A leaf without data that stands for the array that `value` would be materialized into. */
const fc_expr *fc_result_layout(fc_explainer *explainer, const fc_expr *value);

/* Counts an array that is subject to the memory cap. */
void fc_count_held(fc_explainer *explainer, size_t bytes);
void fc_tell_memory(fc_explainer *explainer);

/* loop.c: its instructions go on lines of their own, and the last is left open. */
struct fc_loop_form;
void fc_tell_loop(fc_text *text, const struct fc_loop_form *form, int indent);

#endif
