/* A formula and its operands, as `eval` and `explain` both take them from the command line. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "fusecast/context.h"
#include "fusecast/formula.h"
#include "operand.h"
#include "options.h"

typedef struct formula_job {
    const command_line *line;
    char *spill_folder;
    fc_context *context;
    fc_graph *graph;
    fc_formula *formula;
    operand_set given;        /* those that the formula uses */
    const fc_expr **operands; /* one for each name of the formula */
    const char **names;       /* one for each operand on the command line */
    fc_bind_options binding;
} formula_job;

/* Where large temporary files go. The caller frees it. */
char *spill_folder(const command_line *line);

typedef fc_status job_action(const formula_job *job, fc_error *error);

/* Parses the formula, loads its operands, with or without their elements, and calls `action`. */
fc_status job_run(const command_line *line, bool with_elements, job_action *action,
                  fc_error *error);

#endif
