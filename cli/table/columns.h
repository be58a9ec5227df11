/* One pass over a table's data, which turns the chosen columns into numbers. */
#ifndef CLI_TABLE_COLUMNS_H
#define CLI_TABLE_COLUMNS_H

#include "table/layout.h"

/* The columns of one operand. */
typedef struct selection {
    byte_buffer columns; /* of size_t, from 0 */
    bool is_whole_table;
    bool may_be_text, is_text; /* it is only being listed, and so a bad cell is no error */
    table_notation notation;
    column_notation *of_column;
    number_list numbers; /* row by row */
} selection;

static inline size_t selection_width(const selection *chosen) {
    return chosen->columns.size / sizeof(size_t);
}

static inline size_t selection_column(const selection *chosen, size_t index) {
    return ((const size_t *)chosen->columns.data)[index];
}

/* Things of one kind that deserve a warning, and where the first was. */
typedef struct tally {
    size_t count, line, column;
} tally;

/* A row that is labelled as a total. */
typedef struct total_row {
    size_t row, line;
} total_row;

/* Starts zeroed below `count`, and ends with free(totals.data). */
typedef struct table_pass {
    const table_layout *layout;
    const table_dialect *dialect;
    selection *selections;
    size_t count;

    size_t rows;
    size_t extent; /* the columns up to the last that any row fills */
    place next;
    tally missing, empty_rows;
    tally waiting_rows; /* empty ones, which are inside the table only if another row follows */
    uint64_t empty_places;
    byte_buffer totals; /* of total_row */
    bool has_comments, has_marks;
} table_pass;

/* Reads on from `next` up to `end`. */
fc_status pass_read(table_pass *pass, const table_bytes *bytes, off_t end, fc_error *error);

#endif
