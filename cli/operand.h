/* Turns the VALUE of each argument NAME=VALUE into a leaf. */
#ifndef CLI_OPERAND_H
#define CLI_OPERAND_H

#include "base/number.h"
#include "disk/input.h"
#include "fusecast/expr.h"
#include "table/table.h"

typedef enum operand_use {
    USE_LAYOUT, /* no element is read */
    USE_READ,
    USE_WRITE /* the formula assigns to it, so it gets a copy */
} operand_use;

typedef struct operand {
    const char *name, *value;
    operand_use use;

    /* Loading fills in the rest. */
    const fc_expr *leaf;
    input_file *input;  /* NULL if it is written out on the command line */
    const char *column; /* what follows the colon after a file's name */
    bool is_text;       /* a list or a table, for which nobody chose a dtype */
    number_summary text;
    table_remainder table;
} operand;

/* The caller allocates both lists, with room for an input for each operand. */
typedef struct operand_set {
    fc_graph *graph;
    const char *spill_folder;
    size_t unpack_cap;
    table_dialect dialect;
    operand *operands;
    size_t count;
    input_file *inputs;
    size_t input_count;
} operand_set;

fc_status operands_load(operand_set *set, fc_error *error);

/* Fails if both are tables whose rows would slip against each other, because empty rows were passed
 * over at different places. */
fc_status operands_line_up(const operand *a, const operand *b, fc_error *error);

#endif
