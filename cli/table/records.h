/* Cuts text into records of cells, keeping count of lines. A record is one line, unless a quoted
 * cell runs over several. */
#ifndef CLI_TABLE_RECORDS_H
#define CLI_TABLE_RECORDS_H

#include "base/buffer.h"
#include "table/bytes.h"

typedef struct place {
    off_t offset;
    size_t line;
} place;

/* Where a cell lies in its record. */
typedef struct cell_span {
    size_t from, to;
    bool is_quoted;
} cell_span;

typedef struct record_reader {
    /* The record just read. A blank line has no cells. */
    place start, next;
    size_t count;
    size_t extent;     /* its cells up to the last that is not empty */
    size_t open_quote; /* the cell, from 1, whose quote is never closed; or 0 */
    bool is_comment;   /* it starts with #, and is cut into cells all the same */
    bool ends_in_comment;
    bool is_cut_off; /* the text ends without a line ending */

    fc_error failure; /* why there is no next record, if the text has not ended */
    bool keeps_comments;
    size_t columns; /* the table's, if they are known */

    int descriptor;
    off_t end;
    char delimiter;
    byte_buffer window; /* a stretch of the text, and a zero */
    off_t window_start;
    bool has_returns; /* in the window */
    byte_buffer text, spans;
} record_reader;

void records_open(record_reader *records, const table_bytes *bytes, place start, off_t end,
                  char delimiter);
void records_close(record_reader *records);

/* False at the end of the text, or after a failure. */
bool records_next(record_reader *records);

/* Moves past one line, which may end in LF, CRLF or CR, and returns it without that, or NULL. It
 * has no closing zero, and lasts until the next is read. */
const char *records_line(record_reader *records, size_t *length);

/* Goes back, or on, to the start of a line. */
static inline void records_seek(record_reader *records, place where) { records->next = where; }

/* Cuts up text of the caller's. The reader may be zeroed, but for its delimiter. */
void records_split(record_reader *records, const char *line);

/* Without its quotes and the blanks around it; "" past the end of the record. */
const char *record_cell(const record_reader *records, size_t column);

static inline cell_span record_span(const record_reader *records, size_t column) {
    return ((const cell_span *)records->spans.data)[column];
}

#endif
