/* .npy files as leaves of a tree, mapped where they are large. */
#ifndef CLI_NPY_FILE_H
#define CLI_NPY_FILE_H

#include "disk/output.h"
#include "fusecast/expr.h"

typedef enum operand_use {
    USE_LAYOUT, /* no element is read */
    USE_READ,
    USE_WRITE /* the formula assigns to it, so it gets a copy */
} operand_use;

/* Both return NULL on failure. A mapping lasts until the command ends, and keeps `name`. */
const fc_expr *npy_file_load(fc_graph *graph, FILE *file, const char *name, operand_use use,
                             fc_error *error);

/* Writes the header of an array like `value`, and returns its elements to be assigned to. */
const fc_expr *npy_file_create(const fc_expr *value, const output_file *output, const char *name,
                               fc_error *error);

#endif
