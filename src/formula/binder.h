/* What the parts of binding share, and what explain reads afterwards. A function that fails fills
 * in the binder's error and returns false or NULL. */
#ifndef FC_FORMULA_BINDER_H
#define FC_FORMULA_BINDER_H

#include "expr/node.h"
#include "formula/schedule.h"
#include "formula/spelling.h"
#include "formula/syntax.h"

/* The most nodes that binding computes, for indices, axes and lengths. */
enum { FC_MOST_NODES_READ = 10 * FC_MAX_NODES };

typedef enum fc_holding {
    FC_NOT_HELD,
    FC_HELD_IMPURE,
    FC_HELD_OVERWRITTEN,
    FC_HELD_COSTLY,
    FC_HELD_OPERAND /* the copy of an operand, so that the temporary itself need not be held */
} fc_holding;

/* The value that one statement gave to a name that is no passed array. */
typedef struct fc_temporary fc_temporary;
struct fc_temporary {
    const fc_statement *statement;
    fc_extent name;
    const fc_expr *value;
    fc_holding holding;
    fc_temporary *next; /* among those that are lazy, or else those that are held */
};

/* What stands behind the public fc_program. */
typedef struct fc_bound {
    fc_program program;
    fc_graph *graph;
    size_t held_bytes;
    size_t nodes_read;       /* of trees that binding has computed, for an index or the like */
    const fc_expr *assigned; /* the value, if the last statement is an assignment */
} fc_bound;

typedef struct fc_binder {
    const fc_formula *formula;
    fc_graph *graph;
    const fc_expr *const *operands;
    fc_error *error;
    bool explaining; /* held temporaries get no memory, and the memory cap does not apply */
    bool names_only; /* nothing is built: a view stands for its operand, and the rest for 0 */

    fc_bind_options options;
    fc_bound *bound;
    const fc_expr **values;        /* by term */
    const fc_statement *statement; /* the one being bound, and so the one that failed */
    const fc_term *failed;         /* in it, or NULL if all its terms were built */

    /* For a formula that assigns. */
    fc_temporary **temporaries; /* by name */
    fc_temporary *lazy, *held;
    const fc_expr **sources; /* the operands that lazy temporaries have been made from */
    size_t source_count;
    bool *is_source;       /* by name */
    size_t searched;       /* nodes of lazy temporaries */
    size_t passes_weighed; /* how many there were when costly temporaries were last looked for */
    ptrdiff_t largest_written; /* the elements of any destination so far */
    fc_scheduler *scheduler;
} fc_binder;

/* ---- bind.c ---- */

/* fc_formula_bind, for a binder whose first five fields are set and whose others are 0. */
bool fc_bind(fc_binder *binder, const fc_bind_options *options);

/* Puts the error that is already filled in at a place in the source. Always false. */
bool fc_blame(const fc_binder *binder, uint32_t at);

/* ---- build.c ---- */

/* Builds every term of the statement, and stops at the first that fails. */
bool fc_build_terms(fc_binder *binder, const fc_statement *statement);

/* What a name stands for now, or NULL. */
static inline const fc_expr *fc_meaning(const fc_binder *binder, uint32_t name) {
    const fc_temporary *temporary = binder->temporaries ? binder->temporaries[name] : NULL;
    return temporary ? temporary->value : binder->operands[name];
}

/* Offers `speller` every name that has a meaning now. */
void fc_try_bound_names(const fc_binder *binder, fc_speller *speller);

/* ---- temporaries.c ---- */

/* Makes `value` the meaning of the name that the current statement assigns to. */
bool fc_define_temporary(fc_binder *binder, const fc_expr *value);

/* Makes each impure operand a temporary, of which what several statements need is held. */
bool fc_hold_impure_operands(fc_binder *binder);

/* Holds each temporary that reads `destination` and is used after the current statement. */
bool fc_hold_readers(fc_binder *binder, const fc_expr *destination);

/* Checks an assignment of the current statement, and schedules it after all before it. */
bool fc_schedule_assignment(fc_binder *binder, fc_assignment assignment);

/* What stands before its name in a message. */
static inline const char *fc_held_part(const fc_temporary *held) {
    return held->holding == FC_HELD_OPERAND ? "an operand of " : "";
}

/* A clause that follows "because". */
const char *fc_holding_reason(fc_holding holding);

/* ---- workload.c ---- */

/* Refuses a bound formula that would compute too many nodes for a context with an element cap. */
bool fc_check_workload(const fc_binder *binder);

/* ---- run.c ---- */

/* Extends the passes of a copy of a program so that they also assign its values. */
fc_status fc_add_results(fc_program *program, fc_graph *graph, const fc_expr *const *destinations,
                         fc_casting casting, fc_error *error);

#endif
