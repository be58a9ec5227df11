/* One value of a formula, and where it goes: to the screen, a table or a .npy file. */
#ifndef CLI_RESULT_H
#define CLI_RESULT_H

#include "disk/output.h"
#include "fusecast/expr.h"
#include "options.h"

typedef struct formula_result {
    const char *path; /* NULL if it is printed */
    bool abridged;    /* it is printed for a person to glance at */
    output_format format;
    const char *names; /* of a table's columns, or NULL */
    output_file output;
    const fc_expr *value;
    const fc_expr *destination; /* NULL if only the elements that are printed are computed */
    fc_array *array;            /* NULL if the destination is the mapped file */
} formula_result;

/* Does all that can be done before computing. Whether or not it fails, result_close must follow. */
fc_status result_open(formula_result *result, const fc_expr *value, const char *path,
                      output_format format, const char *names, fc_error *error);

/* Once the destination has been assigned. A file still has to be published. */
fc_status result_write(formula_result *result, fc_error *error);

void result_close(formula_result *result);

#endif
