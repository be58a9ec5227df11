/* Turns the VALUE of an argument NAME=VALUE into a leaf. */
#ifndef CLI_OPERAND_H
#define CLI_OPERAND_H

#include "base/buffer.h"
#include "npy_file.h"
#include "table/table.h"

/* Starts zeroed, but for the graph and the dialect, and ends with free(input_text.data). */
typedef struct operand_loader {
    fc_graph *graph;
    table_dialect dialect;
    byte_buffer input_text; /* standard input, from which several columns may be taken */
    bool input_taken;
} operand_loader;

/* NULL on failure. `value` must last as long as the graph. */
const fc_expr *operand_load(operand_loader *loader, const char *name, const char *value,
                            operand_use use, fc_error *error);

#endif
