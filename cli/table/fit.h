/* How a row compares with the columns of the table. */
#ifndef CLI_TABLE_FIT_H
#define CLI_TABLE_FIT_H

#include "table/layout.h"

typedef struct row_fit {
    size_t numbers, gaps, codes, labels; /* in columns of numbers */
    size_t dates, labels_for_dates;      /* codes, and labels, in columns of codes */
    bool is_full;                        /* it has as many cells as the table */
} row_fit;

row_fit fit_of(const table_layout *layout, const sample_row *row);

static inline size_t misfits(row_fit fit) { return fit.labels + fit.labels_for_dates; }

static inline cell_kind column_kind(const table_layout *layout, size_t column) {
    return column < layout->width ? layout->kinds[column] : CELL_EMPTY;
}

typedef enum hash_line { A_COMMENT, A_ROW, EITHER } hash_line;

/* What a line that starts with # is, among the data. `rest` is how its other cells fit. */
hash_line hash_line_is(const table_layout *layout, const char *first_cell, row_fit rest,
                       const table_dialect *dialect);

/* Adds a cell to the counts. */
void fit_add(row_fit *fit, cell_kind column, cell_kind cell);

/* Whether a row that adjoins the data belongs to it, be it sound or not. */
bool joins_the_data(const table_layout *layout, const sample_row *row,
                    const table_dialect *dialect);

#endif
