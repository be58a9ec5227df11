/* Numeric text tables, as people and spreadsheets save them. docs/command.md gives the rules. */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include <stdio.h>

#include "base/number.h"

/* What the user has said about the tables. Whatever is zero is worked out from the text. */
typedef struct table_dialect {
    char delimiter; /* ' ' stands for any run of spaces and tabs */
    char decimal_mark;
    size_t skipped_lines;
} table_dialect;

typedef struct table_source {
    const char *name; /* for warnings */
    const char *text;
    size_t size;
    const char *column; /* a name, or a number from 1; NULL for the whole table */
    table_dialect dialect;
    void (*warn)(const char *name, const char *message);
    number_summary *summary;
    const char **surplus;
} table_source;

/* The array has one axis if it is one column, and otherwise two. */
fc_array *table_read(const table_source *source, fc_error *error);

/* The dtype in which elements of `dtype` are written. */
fc_dtype table_dtype(fc_dtype dtype);

/* Takes a native array in C order with at most two axes. The caller checks `file` for errors. */
void table_write(const fc_array *array, char delimiter, FILE *file);

#endif
