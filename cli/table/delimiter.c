#include "table/delimiter.h"

#include <string.h>

#include "table/cell.h"

enum { SAMPLE_ROWS = 200 };

typedef struct score {
    size_t bytes, cells; /* of numbers, each with its delimiter */
} score;

static score score_row(const row_reader *rows) {
    score total = {0, 0};
    for (size_t column = 0; column < rows->count; column++) {
        const char *cell = rows_cell(rows, column);
        size_t length = strlen(cell);
        /* "1," is more likely to end in an empty cell than in a decimal comma. */
        if (!cell_is_number(cell) || cell[0] == ',' || cell[length - 1] == ',') continue;
        total.bytes += length + 1;
        total.cells++;
    }
    /* Spaces also stand within names such as "Room 101", so only rows of numbers speak for them. */
    return rows->delimiter == ' ' && total.cells < rows->count ? (score){0, 0} : total;
}

/* Where the sample ends. It counts only lines with a digit, so a long preamble does no harm. */
static const char *sample_end(place text) {
    for (size_t lines = 0; lines < SAMPLE_ROWS && text.at < text.end;) {
        const char *at = text.at;
        place_skip_line(&text);
        if (*at == '#') continue;
        while (at < text.at && (*at < '0' || *at > '9')) at++;
        lines += at < text.at;
    }
    return text.at;
}

static score score_sample(place sample, char delimiter) {
    score total = {0, 0};
    row_reader rows;
    rows_open(&rows, sample, delimiter);
    while (rows_next(&rows)) {
        score row = score_row(&rows);
        total.bytes += row.bytes;
        total.cells += row.cells;
    }
    rows_close(&rows);
    return total;
}

char delimiter_find(place text, char decimal_mark) {
    text.end = sample_end(text);
    const char *candidates = decimal_mark == ',' ? ";\t| ," : ",;\t| ";
    char best = *candidates;
    score high = {0, 0};
    for (const char *candidate = candidates; *candidate; candidate++) {
        score found = score_sample(text, *candidate);
        bool splits_finer = found.cells > high.cells && *candidate != decimal_mark;
        if (found.bytes < high.bytes || (found.bytes == high.bytes && !splits_finer)) continue;
        best = *candidate;
        high = found;
    }
    return (char)(high.bytes > 0 ? best : ' ');
}

bool lines_are_single_numbers(place text) {
    row_reader rows;
    rows_open(&rows, text, ';');
    bool single = true;
    while (single && rows_next(&rows))
        single = rows.kind == ROW_BLANK || rows.kind == ROW_COMMENT ||
                 (rows.count == 1 && cell_is_number(rows_cell(&rows, 0)));
    rows_close(&rows);
    return single;
}
