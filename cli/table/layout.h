/* Where a table's names and data lie, and how its rows are cut.
 *
 *   Station 44013               preamble
 *   time,wind,gust              names
 *   UTC,m/s,m/s                 notes
 *   12:00,5.1,6.0               data, whose columns are a code and two numbers
 *   13:00,4.8
 *   Total,9.9,6.0               a summary, which only the sums can tell from data
 *   Source: the buoy            footer */
#ifndef CLI_TABLE_LAYOUT_H
#define CLI_TABLE_LAYOUT_H

#include "table/names.h"
#include "table/notation.h"
#include "table/words.h"

typedef struct table_layout {
    char delimiter;
    size_t width;      /* the cells of a full row */
    size_t columns;    /* without those at the right that the sample has only empty */
    size_t model_line; /* the header or first row, which set the width */
    cell_kind *kinds;  /* of most cells in each column */
    cell_span *spans;  /* of the cells of one full row */

    size_t names_line; /* 0 if there are no names */
    column_names names;
    bool has_header;    /* the names are no comment */
    bool has_row_names; /* in a first column that has no name, as R and pandas write them */
    size_t preamble_lines, note_lines, footer_lines;

    place data;
    off_t end;
    off_t summary; /* where the last row starts if it may sum up the others, and otherwise `end` */
    summary_word summary_word;
    bool summary_is_odd; /* it has a label among numbers or dates, or stands apart */

    notation_evidence marks; /* what the sample shows of the decimal mark */
} table_layout;

/* `choice` is the columns that some operand asks for, or NULL. Whether or not it fails,
 * layout_free must follow. */
fc_status layout_find(table_layout *layout, const table_bytes *bytes, const table_dialect *dialect,
                      const char *choice, fc_error *error);
void layout_free(table_layout *layout);

/* Once the data has been read, with its `rows` and its decimal `mark`, which may be 0. */
void layout_print(const table_layout *layout, const char *name, size_t rows, char mark, FILE *file);

#endif
