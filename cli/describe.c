/* The commands that compute nothing: `explain`, `info` and `functions`. */
#include <string.h>

#include "commands.h"
#include "fusecast/explain.h"
#include "fusecast/functions.h"
#include "fusecast/routines.h"
#include "job.h"

static fc_status explain(const formula_job *job, fc_error *error) {
    const char *text = NULL;
    fc_status status =
        fc_explain_formula(job->formula, job->graph, job->operands, &job->binding, &text, error);
    if (text) fputs(text, stdout);
    if (status == FC_OK && job->line->dtype)
        printf("\nThe result is cast to %s in the same pass.\n", fc_dtype_name(job->line->dtype));
    fflush(stdout);
    /* The explanation has shown the rest of the message. */
    if (status != FC_OK && text) error->message[strcspn(error->message, "\n")] = '\0';
    return status;
}

fc_status command_explain(const command_line *line, fc_error *error) {
    return job_run(line, false, explain, error);
}

fc_status command_info(const command_line *line, fc_error *error) {
    (void)error;
    printf("version:         %s\n", fc_version());
    printf("instruction set: %s\n", fc_instruction_set());
    printf("compiled loops:  %s\n", fc_can_compile(NULL) ? "available" : "not available");
    printf("maths library:   %s\n", fc_math_library());
    printf("threads:         %d\n", line->threads ? line->threads : fc_context_threads(NULL));
    return FC_OK;
}

static const char *parameters_of(fc_op op) {
    switch (op) {
    case FC_WHERE: return "condition, x, y";
    case FC_CLIP: return "x, low, high";
    case FC_ROUND: return "x, decimals=0";
    default: return fc_op_arity(op) == 1 ? "x" : "x, y";
    }
}

fc_status command_functions(const command_line *line, fc_error *error) {
    (void)line;
    (void)error;
    puts("Element-wise functions (NumPy's aliases, such as abs and atan2, work too):");
    for (int op = FC_CAST + 1; fc_op_name((fc_op)op); op++)
        printf("  %s(%s)\n", fc_op_name((fc_op)op), parameters_of((fc_op)op));
    puts("\nReductions:");
    for (int reduction = FC_SUM; fc_reduction_name((fc_reduction)reduction); reduction++)
        printf("  %s(x, axis=None, keepdims=False%s)\n", fc_reduction_name((fc_reduction)reduction),
               reduction == FC_VAR || reduction == FC_STD ? ", ddof=0" : "");
    puts("\nRoutines, with NumPy's arguments (arrays and masks may also be indices):");
    for (size_t i = 0; fc_routine_name(i); i++) {
        const char *name = fc_routine_name(i);
        bool is_indexing = strcmp(name, "getitem") == 0 || strcmp(name, "setitem") == 0;
        if (!is_indexing) printf("  %s%s\n", *name == '.' ? "FUNCTION" : "", name);
    }
    puts("\nCasts:");
    for (int dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
        printf("  %s(x)\n", fc_dtype_name((fc_dtype)dtype));
    return FC_OK;
}
