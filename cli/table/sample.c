#include "table/sample.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_LINES = 4,
    ENOUGH_DATA = 64 << 10, /* bytes of lines that are mostly digits */
    ENOUGH_TEXT = 1 << 20,  /* of any but comments, for a long preamble or a table of many words */
    ENOUGH_OF_ALL = 16 << 20
};

off_t sample_end(const table_bytes *bytes, place start, off_t end) {
    size_t lines = 0;
    size_t data = 0;
    size_t text = 0;
    size_t length = 0;
    record_reader records;
    records_open(&records, bytes, start, end, NO_DELIMITER);
    for (const char *line = NULL; (line = records_line(&records, &length)) != NULL;) {
        ptrdiff_t digits_ahead = 0;
        for (size_t i = 0; i < length; i++)
            digits_ahead +=
                (isdigit((unsigned char)line[i]) != 0) - (isalpha((unsigned char)line[i]) != 0);
        lines += length > 0;
        text += *line == '#' ? 0 : length;
        data += *line == '#' || digits_ahead <= 0 ? 0 : length;
        if (lines >= LEAST_LINES && (data > ENOUGH_DATA || text > ENOUGH_TEXT ||
                                     records.next.offset - start.offset > ENOUGH_OF_ALL))
            break;
    }
    records_close(&records);
    /* Whoever reads up to the end will meet the failure too. */
    return records.failure.status == FC_OK ? records.next.offset : end;
}

/* Its cells, their text and its line are one allocation. */
static sample_row copy_row(record_reader *records, const table_dialect *dialect) {
    sample_row row = {.start = records->start,
                      .next = records->next,
                      .count = records->count,
                      .extent = records->extent,
                      .is_comment = records->is_comment};
    size_t length = 0;
    records_seek(records, row.start);
    const char *line = records_line(records, &length);
    records_seek(records, row.next);
    size_t cell_bytes = row.count * sizeof(sample_cell);
    row.cells = must_have(calloc(1, cell_bytes + records->text.size + length + 2));
    char *text = (char *)row.cells + cell_bytes;
    for (size_t column = 0; column < row.count; column++) {
        const char *cell = record_cell(records, column);
        cell_span span = record_span(records, column);
        memcpy(text + span.from, cell, span.to - span.from);
        row.cells[column] = (sample_cell){text + span.from, span, cell_kind_of(cell, dialect)};
        row.of_kind[row.cells[column].kind]++;
    }
    row.line = text + records->text.size + 1;
    if (line) memcpy(text + records->text.size + 1, line, length);
    return row;
}

fc_status sample_take(table_sample *sample, const table_bytes *bytes, place start, off_t end,
                      char delimiter, size_t columns, const table_dialect *dialect,
                      fc_error *error) {
    byte_buffer rows = {0};
    bool after_empty = false;
    record_reader records;
    /* The last record may run on past `end`. */
    records_open(&records, bytes, start, bytes->end, delimiter);
    records.keeps_comments = dialect->keeps_comments == YES;
    records.columns = columns;
    while (records.next.offset < end && records_next(&records)) {
        if (records.extent > 0) {
            sample_row row = copy_row(&records, dialect);
            row.is_set_apart = after_empty;
            *(sample_row *)buffer_extend(&rows, sizeof row) = row;
        }
        after_empty = records.extent == 0;
    }
    records_close(&records);
    *sample = (table_sample){delimiter, rows.data, rows.size / sizeof(sample_row)};
    if (records.failure.status != FC_OK) *error = records.failure;
    return records.failure.status;
}

void sample_free(table_sample *sample) {
    for (size_t i = 0; i < sample->count; i++) free(sample->rows[i].cells);
    free(sample->rows);
    *sample = (table_sample){0};
}
