/* Cuts text into rows of cells, keeping count of lines. */
#ifndef CLI_TABLE_ROWS_H
#define CLI_TABLE_ROWS_H

#include <csv.h>

#include "base/buffer.h"
#include "fusecast/base.h"

/* The text that remains, and the number of its first line. */
typedef struct place {
    const char *at, *end;
    size_t line;
} place;

typedef enum row_kind { ROW_CELLS, ROW_BLANK, ROW_COMMENT, ROW_BAD_QUOTE } row_kind;

typedef struct row_reader {
    row_kind kind; /* of the row just read, like the next four */
    place start;
    size_t count;
    size_t filled; /* cells that are not empty */
    size_t extent; /* cells up to the last that is not empty */

    place rest;
    char delimiter;
    bool complete;
    struct csv_parser parser;
    byte_buffer text, offsets;
} row_reader;

/* Moves past one line, which may end in LF, CRLF or CR, and returns its length without that. */
size_t place_skip_line(place *text);

void rows_open(row_reader *rows, place text, char delimiter);
void rows_close(row_reader *rows);

/* False at the end of the text. A ROW_BAD_QUOTE is the last row. */
bool rows_next(row_reader *rows);

/* Without its quotes and the blanks around it; "" past the end of the row. */
const char *rows_cell(const row_reader *rows, size_t column);

#endif
