#include "table/rows.h"

#include <string.h>

#include "table/cell.h"

size_t place_skip_line(place *text) {
    const char *at = text->at;
    while (at < text->end && *at != '\n' && *at != '\r') at++;
    size_t length = (size_t)(at - text->at);
    /* Python's csv module writes CR CR LF on Windows, unless it is told not to. */
    if (text->end - at >= 3 && memcmp(at, "\r\r\n", 3) == 0) at++;
    if (text->end - at >= 2 && memcmp(at, "\r\n", 2) == 0) at++;
    text->at = at < text->end ? at + 1 : at;
    text->line++;
    return length;
}

void rows_open(row_reader *rows, place text, char delimiter) {
    *rows = (row_reader){.rest = text, .delimiter = delimiter};
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    /* libcsv grows a cell by this much at a time, which must not make a long cell quadratic. */
    csv_set_blk_size(&rows->parser, 256 + (size_t)(text.end - text.at) / 64);
}

void rows_close(row_reader *rows) {
    csv_free(&rows->parser);
    free(rows->text.data);
    free(rows->offsets.data);
}

const char *rows_cell(const row_reader *rows, size_t column) {
    if (column >= rows->count) return "";
    return (const char *)rows->text.data + ((const size_t *)rows->offsets.data)[column];
}

static void add_cell(void *bytes, size_t length, void *data) {
    row_reader *rows = data;
    const char *text = cell_trim(bytes, &length);
    if (length == 0 && rows->delimiter == ' ') return;
    *(size_t *)buffer_extend(&rows->offsets, sizeof(size_t)) = rows->text.size;
    char *copy = buffer_extend(&rows->text, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    rows->count++;
    if (length == 0) return;
    rows->filled++;
    rows->extent = rows->count;
}

static void end_row(int terminator, void *data) {
    (void)terminator;
    ((row_reader *)data)->complete = true;
}

static bool feed(row_reader *rows, const char *text, size_t length) {
    if (csv_parse(&rows->parser, text, length, add_cell, end_row, rows) == length) return true;
    if (csv_error(&rows->parser) != CSV_EPARSE) must_have(NULL);
    return false;
}

static bool feed_line(row_reader *rows, const char *text, size_t length) {
    const char *tab = NULL;
    while (rows->delimiter == ' ' && (tab = memchr(text, '\t', length)) != NULL) {
        if (!feed(rows, text, (size_t)(tab - text)) || !feed(rows, " ", 1)) return false;
        length -= (size_t)(tab + 1 - text);
        text = tab + 1;
    }
    return feed(rows, text, length) && feed(rows, "\n", 1);
}

/* A stray quote within a line is harmless. One that runs over lines could swallow rows, so those
 * are held to the standard. */
static bool read_cells(row_reader *rows, const char *line, size_t length) {
    rows->complete = false;
    csv_set_opts(&rows->parser, CSV_REPALL_NL);
    while (feed_line(rows, line, length) && !rows->complete && rows->rest.at < rows->rest.end) {
        csv_set_opts(&rows->parser, CSV_REPALL_NL | CSV_STRICT);
        line = rows->rest.at;
        length = place_skip_line(&rows->rest);
    }
    return rows->complete;
}

bool rows_next(row_reader *rows) {
    if (rows->rest.at == rows->rest.end) return false;
    rows->start = rows->rest;
    rows->count = rows->filled = rows->extent = rows->text.size = rows->offsets.size = 0;
    size_t length = place_skip_line(&rows->rest);
    size_t visible = length;
    const char *text = cell_trim(rows->start.at, &visible);
    if (visible > 0 && *text == '#' && !starts_with_error_code(text, visible)) {
        rows->kind = ROW_COMMENT;
    } else if (visible == 0 && (rows->delimiter != '\t' || !memchr(rows->start.at, '\t', length))) {
        rows->kind = ROW_BLANK;
    } else if (read_cells(rows, rows->start.at, length)) {
        rows->kind = ROW_CELLS;
    } else {
        rows->kind = ROW_BAD_QUOTE;
        rows->rest.at = rows->rest.end;
    }
    return true;
}
