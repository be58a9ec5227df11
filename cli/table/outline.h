/* Tells a table's titles, header and data apart, and finds the column that was asked for. */
#ifndef CLI_TABLE_OUTLINE_H
#define CLI_TABLE_OUTLINE_H

#include "table/rows.h"
#include "table/table.h"

typedef struct table_outline {
    char delimiter;
    place data;
    bool has_header, has_title; /* what stands directly above the data */
    bool starts_with_names; /* with no header, the first row has text where others have numbers */
    size_t columns;         /* not counting those at the right that are wholly empty */
    size_t model_line;      /* the header or first row, which set that number */
    size_t first, last;     /* the columns to read, from 0 and inclusive */
} table_outline;

fc_status outline_find(const table_source *source, place text, char delimiter,
                       table_outline *outline, fc_error *error);

#endif
