#include "table/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "table/fit.h"
#include "table/footer.h"
#include "table/one_column.h"

/* Excel takes the delimiter from a first line such as "sep=;". */
static place start_of_table(const table_bytes *bytes, draft *table, char *delimiter) {
    record_reader records;
    size_t length = 0;
    records_open(&records, bytes, (place){bytes->start, 1}, bytes->end, NO_DELIMITER);
    const char *line = NULL;
    while (records.next.line <= table->dialect->skipped_lines &&
           (line = records_line(&records, &length)) != NULL)
        table->skipped_a_comma = memchr(line, ',', length) != NULL;
    place start = records.next;
    line = records_line(&records, &length);
    if (line && length == 5 && memcmp(line, "sep=", 4) == 0 && strchr(",;\t| ", line[4])) {
        if (!*delimiter) *delimiter = line[4];
        start = records.next;
    }
    records_close(&records);
    return start;
}

static fc_status no_numbers(const table_sample *sample, fc_error *error) {
    if (sample->count == 0) return fc_fail(error, FC_ERROR_FORMAT, "the table is empty");
    const sample_row *row = &sample->rows[sample->count > 1]; /* the first may be a header */
    return fc_fail(error, FC_ERROR_FORMAT, "the table has no numbers: line %zu holds '%s'%s",
                   row->start.line, excerpt_of(row->line).text,
                   row->is_comment ? "; --comments keep reads such lines as rows" : "");
}

static cell_kind commonest_kind(const size_t count[CELL_KINDS]) {
    if (count[CELL_NUMBER] > 0 && count[CELL_NUMBER] >= count[CELL_CODE] + count[CELL_LABEL])
        return CELL_NUMBER;
    if (count[CELL_CODE] > 0 && count[CELL_CODE] >= count[CELL_LABEL]) return CELL_CODE;
    return count[CELL_LABEL] > 0 ? CELL_LABEL : CELL_EMPTY;
}

/* Sets the columns of the layout, `width` of them, from the rows with numbers from `top` on. */
static void describe_columns(const draft *table, size_t top, size_t width) {
    table_layout *layout = table->layout;
    size_t(*counts)[CELL_KINDS] = must_have(calloc(width + 1, sizeof *counts));
    free(layout->kinds);
    free(layout->spans);
    layout->kinds = must_have(calloc(width + 1, sizeof *layout->kinds));
    layout->spans = must_have(calloc(width + 1, sizeof *layout->spans));
    layout->width = width;
    layout->columns = 0;
    for (size_t i = top; i < table->sample.count; i++) {
        const sample_row *row = &table->sample.rows[i];
        if (!has_number(row) || row->extent > width ||
            (i > table->run.last && layout->delimiter == ' ' && row->count != width))
            continue;
        if (row->extent > layout->columns) layout->columns = row->extent;
        for (size_t column = 0; column < row->extent; column++) {
            counts[column][row->cells[column].kind]++;
            if (row->extent == width) layout->spans[column] = row->cells[column].span;
        }
    }
    for (size_t column = 0; column < width; column++)
        layout->kinds[column] = commonest_kind(counts[column]);
    free((void *)counts);
}

/* A table above this one, or below it, is neither a preamble nor a footer. */
static fc_status check_no_other_table(const draft *table, fc_error *error) {
    const table_sample *sample = &table->sample;
    size_t start =
        table->header.names < table->header.top ? table->header.names : table->header.top;
    for (row_run run = run_after(sample, 0, NULL); run.first != NO_ROW;
         run = run_after(sample, run.last + 1, NULL)) {
        const sample_row *first = &sample->rows[run.first];
        bool outside = run.last < start || first->start.offset >= table->layout->end;
        bool is_table =
            run.rows > 1 && (sample->delimiter == ' ' ? run.is_pure : run.is_headed || run.is_pure);
        if (outside && is_table)
            return fc_fail(error, FC_ERROR_FORMAT,
                           "there are two tables, with data on line %zu and on line %zu; choose a "
                           "column by its name, or leave one table out with --skip N or --footer N",
                           first->start.line, sample->rows[table->header.top].start.line);
    }
    return FC_OK;
}

static void take_names(const draft *table) {
    table_layout *layout = table->layout;
    const sample_row *row = &table->sample.rows[table->header.names];
    bool one_short = lacks_first_name(layout, &table->sample, table->header.names,
                                      table->header.top, table->run.named != NO_ROW);
    layout->names = names_from(row, layout->delimiter, one_short);
    layout->names_line = row->start.line;
    layout->has_header = !row->is_comment;
    layout->has_row_names =
        layout->names.count > 1 && *layout->names.of_column[0] == '\0' && layout->has_header;
}

static void gather_marks(const draft *table) {
    table_layout *layout = table->layout;
    for (size_t i = table->header.top; i < table->sample.count; i++) {
        const sample_row *row = &table->sample.rows[i];
        for (size_t column = 0;
             column < row->count && has_number(row) && row->start.offset < layout->end; column++)
            if (column_kind(layout, column) == CELL_NUMBER)
                evidence_add(&layout->marks, row->cells[column].text);
    }
}

static void place_data(const draft *table, place start) {
    table_layout *layout = table->layout;
    header_rows header = table->header;
    const sample_row *top = &table->sample.rows[header.top];
    if (header.names != NO_ROW) take_names(table);
    bool names_set_width = layout->has_header || layout->names.count > top->count;
    describe_columns(table, header.top, names_set_width ? layout->names.count : top->count);
    layout->model_line = names_set_width ? layout->names_line : top->start.line;
    for (size_t column = layout->columns; column < layout->names.count && column < layout->width;
         column++)
        if (*layout->names.of_column[column]) layout->columns = column + 1;
    if (layout->columns == 0) layout->columns = layout->width;
    layout->data = header.top > 0 ? top[-1].next : start;
    layout->preamble_lines = (header.names != NO_ROW ? layout->names_line : layout->data.line) - 1;
    layout->note_lines = header.names < header.top ? header.top - header.names - 1 : 0;
}

/* `bytes` leaves out what --footer does. */
static fc_status find_rows(draft *table, const table_bytes *bytes, place start, char delimiter,
                           fc_error *error) {
    sample_free(&table->sample);
    if (run_find_best(bytes, start, delimiter, table->dialect, table->choice, &table->sample,
                      &table->run, error) != FC_OK)
        return error->status;
    if (table->run.first == NO_ROW) return no_numbers(&table->sample, error);
    table->layout->delimiter = table->sample.delimiter;
    /* The run's first row may yet be the header. */
    size_t first = table->run.first;
    describe_columns(table, first + (table->run.rows > 1), table->sample.rows[first].count);
    return header_find(table->layout, &table->sample, table->run, table->dialect, &table->header,
                       error);
}

static fc_status draw_up(draft *table, const table_bytes *bytes, fc_error *error) {
    char given = table->dialect->delimiter;
    place start = start_of_table(bytes, table, &given);
    fc_status status = find_rows(table, bytes, start, given, error);
    /* With the wrong delimiter, a doubt about the header is beside the point. */
    answer one_column = given ? NO : is_one_column(table);
    if (one_column == UNANSWERED) return ask_about_columns(table, error);
    if (one_column == YES) status = find_rows(table, bytes, start, NO_DELIMITER, error);
    if (status != FC_OK) return status;
    place_data(table, start);
    if (footer_find(table->layout, bytes, table->dialect, error) != FC_OK) return error->status;
    gather_marks(table);
    /* A name settles which table is meant. */
    if (table->run.named != NO_ROW) return FC_OK;
    if (header_check_preamble(table->layout, &table->sample, table->header, error) != FC_OK)
        return error->status;
    return check_no_other_table(table, error);
}

fc_status layout_find(table_layout *layout, const table_bytes *bytes, const table_dialect *dialect,
                      const char *choice, fc_error *error) {
    *layout = (table_layout){0};
    draft table = {.layout = layout, .dialect = dialect, .choice = choice};
    fc_status status = draw_up(&table, bytes, error);
    sample_free(&table.sample);
    return status;
}

void layout_free(table_layout *layout) {
    free(layout->kinds);
    free(layout->spans);
    names_free(&layout->names);
}
