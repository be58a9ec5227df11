/* The rows at one end of a table's text, held in memory with the kind of each cell. */
#ifndef CLI_TABLE_SAMPLE_H
#define CLI_TABLE_SAMPLE_H

#include "table/cell.h"
#include "table/records.h"

#define NO_ROW SIZE_MAX

typedef struct sample_cell {
    const char *text;
    cell_span span;
    cell_kind kind;
} sample_cell;

typedef struct sample_row {
    place start, next;
    const char *line; /* its first, as it stands in the text */
    sample_cell *cells;
    size_t count, extent;
    size_t of_kind[CELL_KINDS];
    bool is_comment;
    bool is_set_apart; /* by an empty line or row above it */
} sample_row;

/* Empty lines and rows are not among them. */
typedef struct table_sample {
    char delimiter;
    sample_row *rows;
    size_t count;
} table_sample;

/* Where a sample that begins at `start` should end, to reach well into the data. */
off_t sample_end(const table_bytes *bytes, place start, off_t end);

/* `columns` is 0 until they are known. Whether or not it fails, sample_free must follow. */
fc_status sample_take(table_sample *sample, const table_bytes *bytes, place start, off_t end,
                      char delimiter, size_t columns, const table_dialect *dialect,
                      fc_error *error);
void sample_free(table_sample *sample);

static inline cell_kind kind_at(const sample_row *row, size_t column) {
    return column < row->count ? row->cells[column].kind : CELL_EMPTY;
}

static inline size_t filled_cells(const sample_row *row) {
    return row->count - row->of_kind[CELL_EMPTY];
}

static inline bool has_number(const sample_row *row) {
    return !row->is_comment && row->of_kind[CELL_NUMBER] > 0;
}

#endif
