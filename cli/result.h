/* One value of a formula, and where it goes: to the screen, a file, or an array in a container. */
#ifndef CLI_RESULT_H
#define CLI_RESULT_H

#include "containers/update.h"
#include "destination.h"
#include "fusecast/expr.h"

typedef struct formula_result {
    const char *path; /* NULL if it is printed */
    bool abridged;    /* it is printed for a person to glance at */
    destination place;
    const char *names; /* of a table's columns, or NULL */
    output_file output;
    char default_name[32];
    struct formula_result *writer; /* the first result in the same container, or itself */
    container_update update;       /* of that writer */
    const fc_expr *value;
    const fc_expr *destination; /* NULL if only the elements that are printed are computed */
    fc_array *array; /* that waits to be written or printed; NULL if the destination is a file */
} formula_result;

/* Does all that can be done before computing, for `results[index]`. Whether or not it fails,
 * result_close must follow. */
fc_status result_open(formula_result *results, size_t index, const fc_expr *value,
                      const command_line *line, fc_error *error);

/* Once all `count` destinations have been assigned. A file still has to be published. */
fc_status result_write(formula_result *results, size_t index, size_t count, fc_error *error);

void result_close(formula_result *result);

#endif
