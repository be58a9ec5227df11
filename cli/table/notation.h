/* Reads cells as numbers, settling from the table itself whether "1.234" is near one or a thousand.
 *
 * Such a cell is read with a decimal mark at first. Once all the cells have been seen,
 * notation_settle says whether that was right. */
#ifndef CLI_TABLE_NOTATION_H
#define CLI_TABLE_NOTATION_H

#include "base/report.h"
#include "table/cell.h"

/* What the cells show that are numbers with one decimal mark only. */
typedef struct notation_evidence {
    char mark;     /* of the first */
    bool grouping; /* the other mark separates thousands */
    bool conflicts;
} notation_evidence;

void evidence_add(notation_evidence *evidence, const char *cell);

typedef struct doubtful_cell {
    excerpt text;
    size_t line, column; /* the line is 0 if there is none */
    bool is_money;
} doubtful_cell;

/* Starts zeroed, but for a mark that is given, and its grouping. */
typedef struct table_notation {
    notation_evidence known;
    doubtful_cell doubts[2]; /* the first with a point, and the first with a comma */
    bool beside_hundreds;    /* one shares its column with a number like 999, as 1,234 would */
} table_notation;

/* What one column's cells have shown. Starts zeroed, but for the column. */
typedef struct column_notation {
    size_t column;    /* from 0 */
    const char *sign; /* a currency, or "%" */
    bool has_doubts, has_hundreds;
} column_notation;

/* The message of a failure quotes the cell. FC_ERROR_TYPE means that it is text. */
fc_status notation_read(table_notation *notation, column_notation *own, const char *cell,
                        size_t line, number *result, fc_error *error);

/* `*read_again` is set if a doubtful mark turns out to separate thousands. `others` is what the
 * table's other columns show. */
fc_status notation_settle(table_notation *notation, notation_evidence others, char delimiter,
                          bool *read_again, fc_error *error);

#endif
